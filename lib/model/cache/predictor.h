/* A prediction while it is being made.  */
#ifndef TAGPROF_MODEL_CACHE_PREDICTOR_H
#define TAGPROF_MODEL_CACHE_PREDICTOR_H

#include "lib/model/cache/machine.h"
#include "lib/model/cache/misses.h"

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

    /* Not times, but the misses of the first cache, the second of three, and the last.  */
    double first_misses;
    double second_misses;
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

/* The mean distance between the places that a sweep reaches: each item, or each line of a wide one.
 */
static inline double mean_stride(const tagprof_machine *machine, const struct tagprof_basic *basic)
{
    return basic->w / fmax(1, basic->u / machine->levels->line);
}

static inline bool is_strided(const tagprof_machine *machine, const struct tagprof_basic *basic)
{
    return basic_is_in_order(basic) && mean_stride(machine, basic) > machine->levels->line;
}

/* The second cache holds nothing of a sweep of this size.  */
static inline double beyond_second_cache(const tagprof_machine *machine)
{
    return 4 * machine->levels[TAGPROF_L2].capacity;
}

/* Of an access to items of a WIDTH.  The probe's stores each go to a line of their own; further
   ones to that line take no longer than loads.  */
static inline double hit_time(const tagprof_machine *machine, const double *hits,
                              enum access_cost cost, double width)
{
    const double further =
        cost == COST_SEQUENTIAL_WRITE ? fmax(0, 1 - width / machine->levels->line) : 0;

    return hits[cost] - further * fmax(0, hits[cost] - hits[COST_SEQUENTIAL]);
}

/* Sets the striding and walking of a sweep over so many LINES in all, from its misses.  */
void stride_price(const tagprof_machine *machine, const struct tagprof_basic *basic, double lines,
                  double page_misses, struct times *times);

/* For the misses at hand, each of which has this LATENCY.  */
void overlap_add_stalls(struct predictor *predictor, double latency);

/* Of all the streams of a PHASE together.  */
double overlap_time(const struct predictor *predictor, size_t phase);

#endif
