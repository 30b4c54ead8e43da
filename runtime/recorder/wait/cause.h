/* What a blocked thread waits for, going by its system call.  */

#ifndef TAGPROF_RECORDER_WAIT_CAUSE_H
#define TAGPROF_RECORDER_WAIT_CAUSE_H

#include "lib/base/table.h"
#include "lib/format/recording.h"
#include "runtime/recorder/kernel/schedule.h"

/* Whether a thread that waits so has nothing to do.  */
enum idleness {
    IDLE_NEVER,
    IDLE_IF_UNTAGGED,   /* In a program whose work has tags.  */
    IDLE_UNLESS_TAGGED, /* In any program.  */
};

struct wait_cause {
    enum thread_activity state;
    enum idleness idleness;
};

/* PATH is any number for the thread's call path.  KNOWN keeps by those what is slow to find.  */
struct wait_cause find_wait_cause(pid_t pid, pid_t tid, const struct blockage *blockage,
                                  uint32_t path, struct table *known);

#endif
