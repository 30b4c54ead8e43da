/* Looking at a blocked thread from outside, without waking it.  */

#ifndef TAGPROF_RECORDER_WAIT_LOOK_H
#define TAGPROF_RECORDER_WAIT_LOOK_H

#include "runtime/recorder/kernel/schedule.h"
#include "runtime/recorder/sample/attribute.h"

/* Where a thread was, in the recording's numbers, and what it was doing.  It has no padding.  */
struct scene {
    uint32_t frame; /* 0 if it was not seen.  */
    uint32_t tag_set;
    enum thread_activity state;
};

struct onlooker {
    struct attributor *attributor;
    struct table causes;
    uint8_t stack[LARGE_STACK_COPY];
};

/* The scene of thread TID, whose BLOCKAGE has just been read.  It is nonsense if the thread has
   woken since.  DEPTH is how much of its stack to read first, which this raises to what was needed.
 */
struct scene look_at_thread(struct onlooker *onlooker, pid_t pid, pid_t tid,
                            const struct blockage *blockage, size_t *depth);

#endif
