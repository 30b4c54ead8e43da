/* How each process ended, which decides whether its counts are exact.  */
#ifndef TAGPROF_RECORDER_COUNT_ENDINGS_H
#define TAGPROF_RECORDER_COUNT_ENDINGS_H

#include "runtime/recorder/write/output.h"

#include <sys/types.h>

/* The frequencies follow from the counters only if the work in flight is known; see in-flight.h. So
   counts are exact if, when their process was about to end, each of its threads had ended or was
   seen where it stood, and counted no further.  */
struct ending {
    bool has_counted;
    bool was_seen;
    bool has_left_handler;
    uint64_t abandoned; /* As a standstill has it, when its window opened.  */
};

struct endings {
    struct table by_process; /* By the agent's number for it.  */
};

struct ending *ending_of(struct endings *endings, uint32_t process);

/* Gives OUTPUT a notice for each way in which an ending made counts inexact.  */
void endings_judge(const struct endings *endings, struct output *output);

/* The same for the processes whose numbers are not keys of PRESENT, which are then forgotten.  */
void endings_judge_past(struct endings *endings, const struct table *present,
                        struct output *output);

#endif
