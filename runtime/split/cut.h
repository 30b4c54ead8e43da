/* How a stage is cut into batches, by the size of the L2 cache.  */
#ifndef TAGPROF_SPLIT_CUT_H
#define TAGPROF_SPLIT_CUT_H

#include "runtime/split/stage.h"

enum {
    /* Pieces start at multiples of this, so that a library's SIMD tails fall where they did.  */
    GRAIN = 64
};

struct cut {
    size_t batches; /* If there is anything to merge, this does not depend on the threads.  */
    size_t batches_per_turn;
    size_t threads;
    bool prefetches;
    bool is_needed; /* Results depend on its batches.  */
};

struct cut cut_stage(const struct stage *stage);

/* The nearest to plain calls that gives the same results as CUT.  */
struct cut cut_simply(struct cut cut);

/* Whether that differs from CUT, and may stand in for it.  */
bool cut_has_rival(struct cut cut);

/* Whether CALL has so little memory that there is nothing to gain.  */
bool call_is_small(struct call *call);

#endif
