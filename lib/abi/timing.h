/* What a thread keeps in its slab for `record --latency`.  Times are in nanoseconds.  */
#ifndef TAGPROF_ABI_TIMING_H
#define TAGPROF_ABI_TIMING_H

#include "lib/abi/registry.h"

/* A run-time tag's id is its field in the register.  The recorder numbers the others after those.
 */
enum {
    FIRST_STATIC_ID = FIELD_VALUES,
    TIMED_IDS = 2 * FIELD_VALUES,
};

/* What a site tells the agent.  */
enum timing_step {
    STEP_ENTER,
    STEP_LEAVE,
    STEP_RESUME,
    STEP_RETURN,
    STEP_SUSPEND,
    STEP_CONTINUE,
};

enum {
    STEP_BITS = 3
};

/* TAG is an id less FIRST_STATIC_ID, or 0 for none.  SITE tells most sites apart.  */
static inline uint32_t timing_word(enum timing_step step, uint32_t tag, uint32_t site)
{
    return step | tag << STEP_BITS | site << (STEP_BITS + FIELD_BITS);
}

/* Durations are counted in buckets, sixteen to each power of two.  */
enum {
    OCTAVE_BITS = 4,
    OCTAVE_BUCKETS = 1 << OCTAVE_BITS,
    OCTAVES = 42,
};

static inline uint32_t bucket_of(uint64_t duration)
{
    const unsigned shift = 63 - OCTAVE_BITS - (unsigned)__builtin_clzll(duration | OCTAVE_BUCKETS);
    const uint64_t bucket = shift * OCTAVE_BUCKETS + (duration >> shift);

    return bucket < OCTAVES * OCTAVE_BUCKETS ? (uint32_t)bucket : OCTAVES * OCTAVE_BUCKETS - 1;
}

static inline uint64_t bucket_start(uint32_t bucket)
{
    return bucket < OCTAVE_BUCKETS ? bucket
                                   : (uint64_t)(OCTAVE_BUCKETS + bucket % OCTAVE_BUCKETS)
                                         << (bucket / OCTAVE_BUCKETS - 1);
}

struct timed_tag {
    uint64_t entries;
    uint64_t wall; /* While it was the innermost.  */
    uint64_t blocked;
    uint64_t total_wall;
    uint64_t longest;
    uint32_t open;             /* Its entries that have not ended.  */
    uint16_t octaves[OCTAVES]; /* Their cells, or 0.  */
};

union timing_cell {
    struct timed_tag tag;
    uint64_t buckets[OCTAVE_BUCKETS];
};

struct timed_entry {
    uint64_t start; /* 0 if the tag was the innermost already, so that this is no new entry.  */
    uintptr_t stack;
    uint32_t word; /* 0 for a run-time tag.  */
    uint16_t id;
    uint16_t cell;
    bool is_resumed; /* These are for a coroutine's.  */
    bool is_suspended;
    uint64_t first_start; /* Before it was ever suspended, or 0 if that is unknown.  */
};

enum {
    TIMING_DEPTH = 1024,
    TIMING_CELLS = 64000,
};

struct timing {
    uint32_t is_current; /* The recorder clears it, to have the thread start afresh.  */
    uint32_t is_busy;
    uint32_t depth;
    uint32_t excess; /* The entries that are open beyond the deepest.  */
    uint32_t cells_used;
    uint64_t last; /* When the innermost tag was last charged.  */
    uint64_t checked_at;
    uint64_t checked_cpu; /* The thread's CPU time then.  */
    uint64_t missed;
    uint64_t abandoned;
    uint64_t unmeasured;                   /* The entries that ended without a first_start.  */
    struct timed_entry open[TIMING_DEPTH]; /* The first is that of tagprof_set.  */
    uint16_t cell_of[TIMED_IDS];
    union timing_cell cells[TIMING_CELLS]; /* Cell 0 takes what belongs to no tag.  */
};

/* SCALE is the nanoseconds in 2^32 ticks.  */
static inline uint64_t time_of_ticks(uint64_t ticks, uint64_t scale)
{
    return (uint64_t)((unsigned __int128)ticks * scale >> 32);
}

#endif
