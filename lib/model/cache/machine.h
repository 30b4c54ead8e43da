/* What is known of a machine: the points that were measured, and the equations fitted to them.  */
#ifndef TAGPROF_MODEL_CACHE_MACHINE_H
#define TAGPROF_MODEL_CACHE_MACHINE_H

#include "lib/format/pattern.h"

#include <math.h>
#include <stdio.h>

enum {
    MACHINE_VERSION = 1,
    MOST_POINTS = 96,
    MOST_STATES = 64,
    CACHE_COUNT = TAGPROF_TLB,
    SWEPT_BYTES = 4, /* For each random miss, in the sweep whose distraction is measured.  */
};

/* Misses that the prefetcher foresees cost least, and those that cannot overlap cost most.  */
enum access_cost {
    COST_SEQUENTIAL,
    COST_RANDOM,
    COST_DEPENDENT,
    COST_SEQUENTIAL_WRITE,
    COST_RANDOM_WRITE,
    COST_COUNT,
};

/* The time of one access.  The first are those of each access_cost, by the size of the data.  */
enum curve_kind {
    CURVE_STRIDE = COST_COUNT, /* Of a sweep through memory, by its stride.  */
    CURVE_WRITE_STRIDE,        /* The same for writes.  */
    CURVE_CACHED_STRIDE,       /* For reads from the third cache.  */
    CURVE_RANDOM_PAGES,        /* What the TLB adds, by the size of the pages in use.  */
    CURVE_DEPENDENT_PAGES,
    CURVE_CURSORS,    /* Of a line of memory that so many cursors write, in a random order.  */
    CURVE_READ_TURNS, /* The same for cursors that take turns.  */
    CURVE_WRITE_TURNS,
    CURVE_BRANCH, /* Of a loop around a random branch, by its probability.  */
    CURVE_COUNT,
};

extern const char *const level_names[TAGPROF_LEVEL_COUNT];
extern const char *const curve_names[CURVE_COUNT];

struct curve {
    size_t count;
    double x[MOST_POINTS]; /* Ascending.  */
    double ns[MOST_POINTS];
};

struct machine_level {
    double capacity; /* 0 if there is no such level.  */
    double line;
    double costs[COST_COUNT]; /* What a miss adds to a hit.  */
    double reported_capacity; /* By hwloc, or 0.  */
    double reported_line;
};

/* The numerical model is a cache with a level at each size that was measured, whose costs are such
   that it passes through every point.  */
struct ladder {
    size_t count;
    double hits[COST_COUNT];
    double capacities[2 * MOST_POINTS];
    double costs[2 * MOST_POINTS][COST_COUNT];
};

/* How misses get in each other's way.  Pairs are for reads and for writes.  */
struct overlap {
    double window[2];       /* The instructions that go on past a miss.  */
    double further_word[2]; /* What each but the first adds to a random item from memory.  */
    double distraction; /* A sweep's wait for a line, while random misses occupy the prefetcher.  */
    double skipping_room; /* In lines, taken in a cache by each that a sweep with gaps uses.  */
    bool is_hashed;       /* The third cache spreads any stride over all its sets.  */
};

extern const struct overlap typical_overlap;

struct tagprof_machine {
    char cpu[128];
    char host[80];
    char date[32];
    struct machine_level levels[TAGPROF_LEVEL_COUNT];
    double hits[COST_COUNT];
    double page; /* That large allocations get, which may be a huge one.  */
    double cycle;
    double instruction;
    double bandwidth; /* Of one core at best, in bytes for each nanosecond.  */
    double penalty;
    unsigned states;
    double branch_rounds[2]; /* A round of the branch's loop, never and always taken.  */
    double streams;          /* How many cursors can write before a line gets dearer.  */
    double followed;         /* What it costs up to there; if 0, as much as in a sweep.  */
    double unfollowed;       /* And beyond.  */
    struct overlap overlap;
    double noise; /* How far the runs of a typical point differed, as a part of it.  */
    bool is_noisy;
    bool is_typical;
    struct curve curves[CURVE_COUNT];
    bool has_ladders; /* Not without points, or if the equations are no longer theirs.  */
    struct ladder cache_ladder;
    struct ladder page_ladder;
};

/* The default place of the machine file, to be freed; null without a home.  */
char *machine_default_path(void);
bool machine_write(const tagprof_machine *machine, FILE *out);

/* The index of the outermost cache.  */
enum tagprof_level machine_last_cache(const tagprof_machine *machine);

/* What TLB entries that cover a CAPACITY of the smallest pages cover of the usual ones.  */
static inline double machine_reach(const tagprof_machine *machine, double capacity)
{
    return capacity / machine->levels[TAGPROF_TLB].line * machine->page;
}

/* The least time of a line from memory.  */
static inline double machine_transfer_time(const tagprof_machine *machine)
{
    return machine->bandwidth > 0 ? machine->levels->line / machine->bandwidth : 0;
}

/* The characteristic equations: what the fitted figures give for a curve at X.  */
double machine_equation(const tagprof_machine *machine, enum curve_kind curve, double x);

/* The part of a probe's accesses that miss a CAPACITY, on data of a SIZE.  Going round and round
   makes a step at the capacity, and picking at random a ramp.  */
double probe_miss_rate(bool is_random, double capacity, double size);

static inline enum access_cost cost_for(bool is_random, bool writes)
{
    if (is_random)
        return writes ? COST_RANDOM_WRITE : COST_RANDOM;
    return writes ? COST_SEQUENTIAL_WRITE : COST_SEQUENTIAL;
}

static inline bool cost_is_random(enum access_cost cost)
{
    return cost == COST_RANDOM || cost == COST_RANDOM_WRITE;
}

/* What must be joined with a PART to give a WHOLE, as times that overlap are: see overlap.c.  */
static inline double beyond_overlap(double whole, double part)
{
    return whole > part ? sqrt(whole * whole - part * part) : 0;
}

/* Between the points by the logarithm of X, and level beyond them.  */
double curve_at(const struct curve *curve, double x);

/* Derives the numerical model from the curves.  */
void machine_build_ladders(tagprof_machine *machine);

#endif
