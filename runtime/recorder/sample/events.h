/* What to sample: event names, through libpfm4, as perf_event_open wants them.  */
#ifndef TAGPROF_RECORDER_SAMPLE_EVENTS_H
#define TAGPROF_RECORDER_SAMPLE_EVENTS_H

#include "lib/base/array.h"
#include "lib/base/failure.h"

#include <perfmon/pfmlib_perf_event.h>

struct event {
    const char *name;
    const char *unit;
    struct perf_event_attr attributes; /* With its period.  */
    bool is_dithered;                  /* Its period is a mean; see event_periods.  */
    uint32_t stack_copy;               /* How many bytes of stack each sample takes along.  */
    bool with_chain; /* And whether the return addresses that frame pointers lead to.  */
};

typedef ARRAY(struct event) event_array;

/* Unless NAME has a period=, the period aims at FREQUENCY samples in a second of CPU time.  It is
   fixed, so that samples are in proportion to events.  */
bool event_encode(const char *name, unsigned frequency, struct event *event,
                  struct failure *failure);

/* Whether EVENT is a core's clock, and so measures time.  */
bool event_counts_cycles(const struct event *event);

/* Has an event that measures time sample the kernel too, if that is permitted and its name is
 * silent.  */
void event_include_kernel(struct event *event);

/* A PMU gives data addresses only for precise events, so this makes EVENT one if it can.  Generic
   events such as cycles have none even then, and stay as they are.  */
void event_ask_for_addresses(struct event *event);

/* A clock with a fixed period would lock on to work that has the same.  So it is opened as two
   events, whose periods are to it, and to each other, in the most irrational of ratios, and whose
   rates add up to its own.  Returns how many PERIODS it filled in.  */
size_t event_periods(const struct event *event, uint64_t periods[2]);

/* How many samples EVENT may take in a second on one CPU, at its busiest.  */
uint64_t event_peak_rate(const struct event *event);

/* Cycles where they can be sampled, and otherwise cpu-clock.  */
struct event event_default(unsigned frequency);

enum event_start {
    START_NEVER,
    START_AT_EXEC,
    START_NOW,
    START_ON_REQUEST
};

enum {
    EVERY_THREAD = -1 /* As a thread's id: those of other programs too.  */
};

/* Returns a descriptor for EVENT on CPU, in thread TID and all that it goes on to create; or -1,
   and errno is ENOENT if that CPU has no such event.  */
int event_open(const struct event *event, pid_t tid, int cpu, enum event_start start);

/* What reading that descriptor gives, summed over its threads.  */
struct event_totals {
    uint64_t count;
    uint64_t running; /* The nanoseconds for which it had a counter.  */
    uint64_t lost;    /* Records that found the ring full.  0 before Linux 6.0.  */
};

/* Whether this process may sample EVENT.  */
bool event_is_available(const struct event *event, struct failure *failure);

/* The cause of, and the cure for, perf_event_open's ERROR.  */
const char *event_refusal(int error);

#endif
