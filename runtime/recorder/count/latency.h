/* `record --latency`: from the threads' timings to the recording.  See lib/abi/timing.h.  */
#ifndef TAGPROF_RECORDER_COUNT_LATENCY_H
#define TAGPROF_RECORDER_COUNT_LATENCY_H

#include "runtime/recorder/control/target.h"

struct latency {
    const char *level;    /* Null if none is timed.  */
    struct table names;   /* Of its static tags, by their numbers less one.  */
    struct table omitted; /* The names of those that have no timers somewhere.  */
    struct table written; /* By slab, a table of what has been recorded of it.  */
    struct timing *copy;
    bool has_entries;
};

struct counting;

/* Before any agent starts.  */
void latency_start(struct latency *latency, struct control *control);

/* The number that sites give to the tag with this NAME, or 0 if it is not timed.  */
uint32_t latency_number(struct counting *counting, const char *name);
void switch_run_time_timing(struct counting *counting, struct target *target, bool on);

/* These record what a thread has timed up to now.  After the second, its open entries have ended.
 */
void collect_timing(struct counting *counting, uint32_t slab);
void close_timing(struct counting *counting, uint32_t slab);

void latency_finish(struct counting *counting);
void latency_free(struct latency *latency);

#endif
