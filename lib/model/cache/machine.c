#include "lib/model/cache/machine.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

const char *const level_names[] = {"L1", "L2", "L3", "TLB"};
const char *const curve_names[] = {"sequential",       "random",        "dependent",
                                   "sequential_write", "random_write",  "stride",
                                   "write_stride",     "cached_stride", "random_pages",
                                   "dependent_pages",  "cursors",       "read_turns",
                                   "write_turns",      "branch"};

const struct overlap typical_overlap = {{250, 1200}, {1, 0.5}, 4, 2, false};

static double reported(int name, double otherwise)
{
    const long value = sysconf(name);

    return value > 0 ? (double)value : otherwise;
}

/* The costs are round figures for a server of the early 2020s.  */
tagprof_machine *tagprof_machine_typical(void)
{
    const double line = reported(_SC_LEVEL1_DCACHE_LINESIZE, 64);
    const double page = reported(_SC_PAGESIZE, 4096);
    tagprof_machine *machine = malloc(sizeof *machine);

    if (machine)
        *machine = (tagprof_machine){
            .levels = {{reported(_SC_LEVEL1_DCACHE_SIZE, 32 << 10), line, {0.3, 0.4, 3, 1, 1}},
                       {reported(_SC_LEVEL2_CACHE_SIZE, 1 << 20), line, {1.5, 2, 20, 1.5, 2}},
                       {reported(_SC_LEVEL3_CACHE_SIZE, 16 << 20), line, {3, 5, 75, 3.5, 6}},
                       {1536 * page, page, {2, 4, 15, 2, 4}}},
            .hits = {0.35, 0.5, 1.6, 0.35, 0.7},
            .page = page,
            .cycle = 0.33,
            .instruction = 0.1,
            .bandwidth = 12,
            .penalty = 7,
            .states = 6,
            .branch_rounds = {0.5, 0.7},
            .streams = 32,
            .unfollowed = 45,
            .overlap = typical_overlap,
            .is_typical = true};
    return machine;
}

void tagprof_machine_free(tagprof_machine *machine)
{
    free(machine);
}

double tagprof_machine_capacity(const tagprof_machine *machine, enum tagprof_level level)
{
    return (unsigned)level < TAGPROF_LEVEL_COUNT ? machine->levels[level].capacity : 0;
}

double tagprof_machine_line(const tagprof_machine *machine, enum tagprof_level level)
{
    return tagprof_machine_capacity(machine, level) > 0 ? machine->levels[level].line : 0;
}

unsigned tagprof_machine_states(const tagprof_machine *machine)
{
    return machine->states;
}

double tagprof_machine_penalty(const tagprof_machine *machine)
{
    return machine->penalty;
}

enum tagprof_level machine_last_cache(const tagprof_machine *machine)
{
    enum tagprof_level last = TAGPROF_L3;

    while (last && machine->levels[last].capacity == 0)
        last--;
    return last;
}

double probe_miss_rate(bool is_random, double capacity, double size)
{
    return size <= capacity ? 0 : is_random ? 1 - capacity / size : 1;
}

/* What a miss of every cache costs.  */
static double memory_cost(const tagprof_machine *machine, enum access_cost cost)
{
    double ns = 0;

    for (size_t i = 0; i < CACHE_COUNT; i++)
        ns += machine->levels[i].costs[cost];
    return ns;
}

static double size_equation(const tagprof_machine *machine, enum access_cost cost, double size)
{
    const struct machine_level *tlb = &machine->levels[TAGPROF_TLB];
    const double reach = machine_reach(machine, tlb->capacity);
    const bool is_in_order = cost == COST_SEQUENTIAL || cost == COST_SEQUENTIAL_WRITE;
    double ns = machine->hits[cost];

    for (const struct machine_level *level = machine->levels; level < tlb; level++)
        ns += level->costs[cost] * probe_miss_rate(cost_is_random(cost), level->capacity, size);
    return ns + tlb->costs[cost] * probe_miss_rate(!is_in_order, reach, size) *
                    (is_in_order ? machine->levels->line / machine->page : 1);
}

/* Once a sweep skips lines, the prefetcher is of no more help than to random accesses.  */
static enum access_cost stride_cost(const tagprof_machine *machine, double stride, bool writes)
{
    return cost_for(stride >= 2 * machine->levels->line, writes);
}

static double stride_equation(const tagprof_machine *machine, double stride, bool writes)
{
    const double line = machine->levels->line;
    const double each_line = memory_cost(machine, stride_cost(machine, stride, writes));

    return fmax(machine->hits[COST_SEQUENTIAL],
                each_line * fmin(1, stride / line) +
                    machine->levels[TAGPROF_TLB].costs[COST_SEQUENTIAL] *
                        fmin(1, stride / machine->page));
}

/* A few cursors that take turns are just so many sweeps.  */
static double cursors_equation(const tagprof_machine *machine, enum curve_kind curve,
                               double cursors)
{
    const enum access_cost cost = cost_for(false, curve != CURVE_READ_TURNS);

    if (cursors > machine->streams)
        return machine->unfollowed;
    return curve == CURVE_CURSORS && machine->followed > 0
               ? machine->followed
               : machine->hits[cost] + memory_cost(machine, cost);
}

double machine_equation(const tagprof_machine *machine, enum curve_kind curve, double x)
{
    const struct machine_level *tlb = &machine->levels[TAGPROF_TLB];

    switch (curve) {
    case CURVE_STRIDE:
    case CURVE_WRITE_STRIDE:
        return stride_equation(machine, x, curve == CURVE_WRITE_STRIDE);
    case CURVE_CACHED_STRIDE:
        return machine->hits[COST_SEQUENTIAL] +
               machine->levels[TAGPROF_L1].costs[stride_cost(machine, x, false)] +
               machine->levels[TAGPROF_L2].costs[stride_cost(machine, x, false)];
    case CURVE_RANDOM_PAGES:
        return tlb->costs[COST_RANDOM] * probe_miss_rate(true, tlb->capacity, x);
    case CURVE_DEPENDENT_PAGES:
        return tlb->costs[COST_DEPENDENT] * probe_miss_rate(false, tlb->capacity, x);
    case CURVE_CURSORS:
    case CURVE_READ_TURNS:
    case CURVE_WRITE_TURNS:
        return cursors_equation(machine, curve, x);
    case CURVE_BRANCH:
        return machine->branch_rounds[0] * (1 - x) + machine->branch_rounds[1] * x +
               tagprof_branch_cost(machine, x);
    default:
        return size_equation(machine, (enum access_cost)curve, x);
    }
}

double curve_at(const struct curve *curve, double x)
{
    size_t above = 0;

    while (above < curve->count && curve->x[above] < x)
        above++;
    if (above == 0 || above == curve->count)
        return curve->ns[above ? above - 1 : 0];

    const double part = log(x / curve->x[above - 1]) / log(curve->x[above] / curve->x[above - 1]);
    return curve->ns[above - 1] * (1 - part) + curve->ns[above] * part;
}
