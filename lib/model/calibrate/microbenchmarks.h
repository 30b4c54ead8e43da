/* The calibration's microbenchmarks.  Each returns the nanoseconds of one access, or step.  */
#ifndef TAGPROF_MODEL_CALIBRATE_MICROBENCHMARKS_H
#define TAGPROF_MODEL_CALIBRATE_MICROBENCHMARKS_H

#include "lib/base/array.h"
#include "lib/model/cache/machine.h"

enum {
    MOST_CURSORS = 4096,
    LEAST_PART = 4096, /* The bytes for each.  */
    WIDE_WORDS = 4,
    PADDED_INSTRUCTIONS = 69,
    SKIPPING_LINES = 9, /* The stride of the sweep whose gaps are probed.  */
};

/* What is done at each place that is picked.  Each kind of read has its write after it.  */
enum pick {
    PICK_READ,
    PICK_WRITE,
    PICK_WIDE_READ, /* Of WIDE_WORDS, one by one.  */
    PICK_WIDE_WRITE,
    PICK_PADDED_READ, /* In a loop of PADDED_INSTRUCTIONS.  */
    PICK_PADDED_WRITE,
    PICK_BESIDE_SWEEP, /* A read, and one of the next SWEPT_BYTES of memory.  */
    PICK_BESIDE_HITS,  /* The same loop, with those in the first cache.  */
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
    byte_array percents;
    size_t batches; /* Of those, that have been used.  */
};

/* A cycle of pointers, one in each of COUNT blocks of a SPACING.  With HOP, a second in each block
   lies that far before or after the first.  */
struct chain {
    size_t count;
    size_t spacing;
    size_t hop;
    bool is_staggered; /* Each is in another line of its block, so that all the sets are used.  */
};

double probe_chain(struct workspace *space, struct chain chain);

/* The same places, picked at random with no dependence.  */
double probe_picks(struct workspace *space, struct chain chain, enum pick pick);

/* Going round and round them, in order.  */
double probe_laps(struct workspace *space, struct chain chain, bool writes);

/* Through memory that is in no cache.  */
double probe_stride(struct workspace *space, size_t stride, bool writes);

/* Dependent loads after a sweep with gaps, a DISTANCE in lines before or after those that it read.
 */
double probe_gaps(struct workspace *space, size_t distance);

/* For each line that COUNT cursors go through: in a random order, and taking turns.  COUNT is even.
 */
double probe_cursors(struct workspace *space, size_t count);
double probe_turns(struct workspace *space, size_t count, bool writes);

/* A loop that counts the random numbers below a limit, by a branch with probability P, which is
   a whole percentage.  */
double probe_branch(struct workspace *space, double p);

double probe_cycle(void);
double probe_instruction(void);

#endif
