/* The calibration's microbenchmarks.  Each returns the nanoseconds of one access, or step.  */
#ifndef TAGPROF_MODEL_PROBES_H
#define TAGPROF_MODEL_PROBES_H

#include "lib/base/array.h"
#include "lib/model/machine.h"

enum {
    MOST_CURSORS = 4096,
    LEAST_PART = 4096 /* The bytes for each.  */
};

/* The memory that they work on.  */
struct workspace {
    char *memory;
    size_t size;
    char *data; /* Where the probes of a given size start.  */
    size_t line;
    size_t cached; /* No cache holds more than this.  */
    size_t unread; /* Sweeps through memory go on from here, so that they find nothing cached.  */
    index_array order; /* A random permutation.  */
};

/* A cycle of pointers, one in each of COUNT blocks of a SPACING.  With HOP, a second in each block
   comes that far before the first.  */
struct chain {
    size_t count;
    size_t spacing;
    size_t hop;
    bool is_staggered; /* Each is in another line of its block, so that all the sets are used.  */
};

double probe_chain(struct workspace *space, struct chain chain);

/* The same places, picked at random with no dependence.  */
double probe_picks(struct workspace *space, struct chain chain, bool writes);

/* Going round and round SIZE bytes, a line at a time.  */
double probe_laps(struct workspace *space, size_t size, bool writes);

/* Through memory that is in no cache.  */
double probe_stride(struct workspace *space, size_t stride);
double probe_cursors(struct workspace *space, size_t count); /* For each line.  */

/* A loop that counts the random numbers below a limit, by a branch with probability P.  */
double probe_branch(struct workspace *space, double p);

double probe_cycle(void);
double probe_instruction(void);

#endif
