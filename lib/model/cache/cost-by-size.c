/* The numerical model: costs for a level at each measured size, such that the probes' own patterns
   take the times that were measured.  Any other pattern is then priced by its misses at each.  */
#include "lib/model/cache/machine.h"

#include <math.h>

enum {
    PARTS = 4
};

#define STEEP 1.2

/* Data of this size are taken to miss every cache.  Accesses to more keep getting slower, but that
   is because the page tables no longer stay cached, and so is charged to the TLB.  */
static double beyond_caches(const tagprof_machine *machine)
{
    const struct curve *pages = &machine->curves[CURVE_DEPENDENT_PAGES];

    return fmax(2 * machine->levels[machine_last_cache(machine)].capacity,
                pages->x[pages->count - 1]);
}

/* Sets the costs of the rungs from FIRST on, so that a probe takes the times of CURVE.  */
static void climb(struct ladder *ladder, size_t first, enum access_cost cost, bool is_random,
                  const struct curve *curve)
{
    const double *sizes = curve->x;
    const double *times = curve->ns;
    double below = times[0];

    for (size_t i = 0; i + 1 < curve->count; i++) {
        /* The time of an access whose line was last used between these two sizes ago.  */
        const double between = is_random ? (times[i + 1] * sizes[i + 1] - times[i] * sizes[i]) /
                                               (sizes[i + 1] - sizes[i])
                                         : times[i + 1];

        ladder->capacities[first + i] = sizes[i];
        ladder->costs[first + i][cost] = between - below;
        below = between;
    }
    ladder->count = first + curve->count - 1;
}

/* What the first so many RUNGS of a ladder add to a probe of a SIZE.  */
static double time_on(const struct ladder *ladder, size_t rungs, enum access_cost cost,
                      bool is_random, double size)
{
    double ns = 0;

    for (size_t i = 0; i < rungs; i++)
        ns += ladder->costs[i][cost] * probe_miss_rate(is_random, ladder->capacities[i], size);
    return ns;
}

static void add_pages(tagprof_machine *machine, enum access_cost cost)
{
    const struct curve *measured =
        &machine->curves[cost == COST_DEPENDENT ? CURVE_DEPENDENT_PAGES : CURVE_RANDOM_PAGES];
    struct curve pages = machine->curves[CURVE_DEPENDENT_PAGES];

    for (size_t i = 0; i < pages.count; i++) {
        pages.ns[i] = curve_at(measured, pages.x[i]);
        pages.x[i] = machine_reach(machine, pages.x[i]);
    }
    climb(&machine->page_ladder, 0, cost, cost != COST_DEPENDENT, &pages);
}

/* A sweep that fits the first cache gets the lowest mean of four points in a row.  The smallest
   sizes take longer only because the probe's own loop ends often.  */
static void level_hits(struct curve *curve, double capacity)
{
    double least = curve->count < 4 ? curve->ns[0] : INFINITY;

    for (const double *ns = curve->ns; ns + 4 <= curve->ns + curve->count; ns++)
        least = fmin(least, (ns[0] + ns[1] + ns[2] + ns[3]) / 4);
    for (size_t i = 0; i < curve->count && curve->x[i] < capacity; i++)
        curve->ns[i] = least;
}

/* The sizes that were measured, and where the time climbs steeply some between them.  */
static struct curve sizes_of(const tagprof_machine *machine)
{
    const struct curve *points = &machine->curves[COST_DEPENDENT];
    const struct curve *sweeps = &machine->curves[COST_SEQUENTIAL];
    struct curve sizes = {1, .x = {points->x[0]}};

    for (size_t i = 1; i < points->count; i++) {
        const double below = points->x[i - 1];
        const double above = points->x[i];
        const bool is_steep = points->ns[i] > STEEP * points->ns[i - 1] ||
                              curve_at(sweeps, above) > STEEP * curve_at(sweeps, below);
        const bool is_cut = is_steep && below > machine->levels->capacity &&
                            above <= beyond_caches(machine) &&
                            sizes.count + PARTS + points->count - i <= MOST_POINTS;

        for (int part = 1; is_cut && part < PARTS; part++)
            sizes.x[sizes.count++] = below * pow(above / below, (double)part / PARTS);
        sizes.x[sizes.count++] = above;
    }
    return sizes;
}

/* A point above both of its neighbours, or below both, is noise that a ladder would magnify.  */
static struct curve without_spikes(const struct curve *points)
{
    struct curve curve = *points;

    for (size_t i = 1; i + 1 < curve.count; i++) {
        const double *ns = &points->ns[i];

        curve.ns[i] = fmax(fmin(ns[-1], ns[1]), fmin(ns[0], fmax(ns[-1], ns[1])));
    }
    return curve;
}

static void add_cost(tagprof_machine *machine, const struct curve *sizes, enum access_cost cost)
{
    const double beyond = beyond_caches(machine);
    const size_t page_rungs = machine->curves[CURVE_DEPENDENT_PAGES].count - 1;
    const bool uses_tlb = cost == COST_DEPENDENT || cost_is_random(cost);
    const struct curve points = without_spikes(&machine->curves[cost]);
    struct ladder *caches = &machine->cache_ladder;
    struct curve near = *sizes;
    struct curve far = {.count = 1};

    if (uses_tlb)
        add_pages(machine, cost);
    for (size_t i = 0; i < sizes->count; i++)
        near.ns[i] = curve_at(&points, near.x[i]) -
                     time_on(&machine->page_ladder, page_rungs, cost, true, near.x[i]);
    if (!uses_tlb)
        level_hits(&near, machine->levels->capacity);
    caches->hits[cost] = near.ns[0];
    while (near.count > 2 && near.x[near.count - 2] >= beyond)
        near.count--;
    climb(caches, 0, cost, cost_is_random(cost), &near);

    far.x[0] = near.x[near.count - 1];
    for (size_t i = near.count; i < sizes->count; i++) {
        far.x[far.count] = near.x[i];
        far.ns[far.count++] = near.ns[i] - near.ns[0] -
                              time_on(caches, caches->count, cost, cost_is_random(cost), near.x[i]);
    }
    if (uses_tlb)
        climb(&machine->page_ladder, page_rungs, cost, true, &far);
}

static bool is_optional(enum curve_kind kind)
{
    return kind == CURVE_WRITE_STRIDE || kind == CURVE_CACHED_STRIDE || kind == CURVE_READ_TURNS ||
           kind == CURVE_WRITE_TURNS;
}

void machine_build_ladders(tagprof_machine *machine)
{
    for (enum curve_kind kind = 0; kind < CURVE_COUNT; kind++)
        if (machine->curves[kind].count < 2 && !is_optional(kind))
            return;

    const struct curve sizes = sizes_of(machine);
    for (enum access_cost cost = 0; cost < COST_COUNT; cost++)
        add_cost(machine, &sizes, cost);
    machine->has_ladders = true;
}
