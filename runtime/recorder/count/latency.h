/* `record --latency`: from the threads' timings to the recording.  See lib/abi/timing.h.  */
#ifndef TAGPROF_RECORDER_COUNT_LATENCY_H
#define TAGPROF_RECORDER_COUNT_LATENCY_H

#include "runtime/recorder/control/target.h"

struct latency {
    struct session *session;
    struct processes *processes;
    const char *level;    /* Null if none is timed.  */
    struct table names;   /* Of its static tags, by their numbers less one.  */
    struct table omitted; /* The names of those that have no timers somewhere.  */
    struct table written; /* By slab, a table of what has been recorded of it.  */
    struct timing *copy;
    struct table sums; /* By each tag's name, over all threads.  */
    uint64_t clock_cost;
    bool has_entries;
};

/* Tells the agents what to time.  Call it before any of them starts.  */
void latency_start(struct latency *latency);

/* timers.c: lists MODULE's timers for the level that is timed, and returns whether it has any.  */
bool choose_timers(struct latency *latency, struct module *module);

/* The number that timers give to the tag with this NAME, or 0 if it is not timed.  */
uint32_t latency_number(struct latency *latency, const char *name);
void switch_run_time_timing(struct latency *latency, struct target *target, bool on);

/* Records what the slab's thread has timed up to now.  */
void latency_collect(struct latency *latency, uint32_t slab);

/* The same, and ends its open entries.  */
void latency_close(struct latency *latency, uint32_t slab);

/* Closes all slabs, and gives notice of what could not be timed.  */
void latency_finish(struct latency *latency);
void latency_free(struct latency *latency);

#endif
