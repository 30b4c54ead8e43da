/* A prediction while it is being made.  */
#ifndef TAGPROF_MODEL_PREDICTOR_H
#define TAGPROF_MODEL_PREDICTOR_H

#include "lib/model/machine.h"
#include "lib/model/misses.h"

/* The times of a stream, or of a phase.  */
struct times {
    double hits;
    double work;
    double waiting;   /* Overlaps with no instructions: dependent loads and mispredictions.  */
    double streaming; /* What the misses of a sweep add, were it to read just one word of a line. */
    double striding;  /* What its own stride adds to that, or takes from it.  */
    double walking;   /* For the pages of a sweep whose lines are cached.  */
    double cursors;   /* For the lines that nest begins, during which other misses are served.  */
    double scattered; /* What independent random misses add.  */
    double distant;   /* Of that, for those that leave the core's own caches.  */

    /* Not times, but the misses of the first cache and of the last.  */
    double first_misses;
    double last_misses;
};

struct predictor {
    const tagprof_machine *machine;
    bool is_numerical;
    struct schedule schedule;
    struct times *times; /* Of each stream.  */
    double *misses;      /* Of each stream, in the cache at hand.  */
    double *stalls;      /* Of each phase: the time in which the core's window is full.  */
};

/* Whether its accesses are at random, and need not wait for each other.  */
static inline bool basic_is_scattered(const struct tagprof_basic *basic)
{
    return basic_has_data(basic) && !basic_is_in_order(basic) && !basic->is_dependent &&
           basic->kind != TAGPROF_NEST;
}

/* For the misses at hand, each of which has this LATENCY.  */
void overlap_add_stalls(struct predictor *predictor, double latency);

/* Of all the streams of a PHASE together.  */
double overlap_time(const struct predictor *predictor, size_t phase);

#endif
