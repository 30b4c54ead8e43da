/* What the model makes of a loop's data, and what they could cost at most.  */
#include "lib/model/explain/routine.h"

#include <math.h>

#define BEYOND_ANY_CACHE 1e9

/* Times the measured, beyond which a model is of the wrong pattern.  */
#define TOO_SLOW 4

static bool use_is_sized(const struct data_use *use)
{
    return use->is_sampled || use->range > 0;
}

/* As a basic pattern with so many STEPS, over data of a SIZE.  */
static struct tagprof_basic basic_of(const struct stretch *stretch, const struct data_use *use,
                                     double steps, double size, const tagprof_machine *machine)
{
    const double line = machine->levels->line;
    const double stride =
        use->stride > 0 ? fmax(1, use->stride) : machine->levels[TAGPROF_TLB].line;
    const struct data_use *feeder =
        use->feeder < stretch->uses.count ? &stretch->uses.items[use->feeder] : NULL;
    struct tagprof_basic basic = {TAGPROF_RR_ACC, .w = line, .r = steps, .writes = use->writes,
                                  .is_dependent = use->walk == WALK_CHASE};

    if (use->walk <= WALK_STRIDED || (use->walk == WALK_CHASE && use->stride > 0)) {
        basic.kind = TAGPROF_RS_TRAV;
        basic.w = stride;
        basic.is_dependent = false;
    } else if (use->walk == WALK_CURSORS && feeder && feeder->footprint > 0 && use->is_sampled) {
        return (struct tagprof_basic){TAGPROF_NEST, .n = steps, .w = fmax(1, use->width),
                                      .m = fmax(1, feeder->footprint / fmax(1, feeder->width)),
                                      .writes = use->writes};
    }
    basic.u = fmin(fmax(1, use->width), basic.w);
    basic.n = fmax(1, ceil(size / basic.w));
    basic.r /= basic.kind == TAGPROF_RS_TRAV ? basic.n : 1;
    return basic;
}

/* Passes down the columns of a matrix go through the same lines again, until they move on to the
   next.  */
static tagprof_pattern *pattern_of(const struct data_use *use, struct tagprof_basic basic,
                                   double line)
{
    if (use->band < 2 * line || basic.kind != TAGPROF_RS_TRAV)
        return tagprof_pattern_new(&basic, NULL);

    const double fresh = fmin(1, use->width / line);
    const double columns = round(use->band / line);
    const struct tagprof_basic whole = {
        TAGPROF_RR_TRAV,          .n = basic.n * columns,         .w = line,
        .u = fmin(line, basic.u), .r = basic.r * fresh / columns, .writes = basic.writes};

    basic.r *= 1 - fresh;
    return tagprof_pattern_with(tagprof_pattern_new(&whole, NULL),
                                tagprof_pattern_new(&basic, NULL));
}

/* Gives a stride to each chain that covers its data in one pass, if the loop IS_TOO_FAST for a
   random one or its samples go one way.  Returns whether any did.  */
static bool put_chains_in_order(struct stretch *stretch, double line, bool is_too_fast)
{
    bool has_any = false;

    ARRAY_EACH (use, &stretch->uses) {
        const double stride = use->footprint * stretch->entries / fmax(1, use->steps);
        const double grain = fmax(sizeof(void *), use->grain);

        if (use->walk == WALK_CHASE && use->is_sampled && use->stride == 0 && stride > 0 &&
            stride <= 4 * line && (is_too_fast || use->goes_one_way)) {
            use->stride = grain * fmax(1, round(stride / grain));
            has_any = true;
        }
    }
    return has_any;
}

/* A sweep that follows another finds the lines of about one pass before.  */
static double size_of(const struct stretch *stretch, const struct data_use *use)
{
    if (!use_is_sized(use))
        return fmax(use->footprint, BEYOND_ANY_CACHE);
    return use->follows && stretch->entries > 0
               ? fmin(use->footprint, use->steps / stretch->entries * use->stride)
               : use->footprint;
}

static double modelled_time(struct stretch *stretch, const tagprof_machine *machine,
                            double instructions)
{
    const struct tagprof_basic work = {TAGPROF_WORK,
                                       .n = instructions / fmax(machine->instruction, 1e-3)};
    tagprof_pattern *pattern = tagprof_pattern_new(&work, NULL);
    struct breakdown *breakdown = &stretch->breakdown;
    struct tagprof_cost cost;

    ARRAY_EACH (use, &stretch->uses) {
        const struct tagprof_basic basic =
            basic_of(stretch, use, stretch->is_counted ? use->steps : stretch->rounds,
                     size_of(stretch, use), machine);

        pattern = tagprof_pattern_with(pattern, pattern_of(use, basic, machine->levels->line));
        /* Other threads may take the line of an atomic operation at any time.  */
        breakdown->lacks_misses |=
            use->is_atomic ||
            (!use_is_sized(use) &&
             use->footprint < 2 * machine->levels[machine_last_cache(machine)].capacity);
    }
    /* Outside a loop, all that comes from a function's arguments looks random.  */
    breakdown->lacks_misses |= !stretch->is_loop && stretch->uses.count;
    breakdown->lacks_misses |=
        !tagprof_predict(machine, pattern, TAGPROF_NUMERICAL, &cost) || !stretch->is_counted;
    for (size_t i = 0; i < TAGPROF_LEVEL_COUNT; i++)
        breakdown->misses[i] = cost.misses[i];
    tagprof_pattern_free(pattern);
    return fmax(0, cost.ns - instructions);
}

/* Data that are far faster than the model allows are not walked as it seems.  A chain may be in
   order.  */
double memory_time(struct stretch *stretch, const tagprof_machine *machine, double instructions)
{
    const double most = stretch->is_counted ? TOO_SLOW * stretch->breakdown.ns : INFINITY;
    double ns = modelled_time(stretch, machine, instructions);

    if (stretch->is_counted && ns > stretch->breakdown.ns &&
        put_chains_in_order(stretch, machine->levels->line, ns > most))
        ns = modelled_time(stretch, machine, instructions);
    stretch->breakdown.lacks_misses |= ns > most;
    return ns;
}

double eviction_time(const struct stretch *stretch, const tagprof_machine *machine)
{
    const double *misses = stretch->breakdown.misses;

    return fmax(0, misses[TAGPROF_L2] - misses[TAGPROF_L3]) *
           machine->levels[TAGPROF_L3].costs[COST_RANDOM];
}

static bool fits(const struct data_use *use, const struct machine_level *cache)
{
    return use_is_sized(use) && use->footprint <= cache->capacity;
}

double serial_time(const struct stretch *stretch, const tagprof_machine *machine)
{
    double ns = 0;

    ARRAY_EACH (use, &stretch->uses)
        if (use->walk > WALK_SEQUENTIAL && !fits(use, &machine->levels[TAGPROF_L2]))
            ns += use->steps * machine->levels[machine_last_cache(machine)].costs[COST_DEPENDENT];
    return ns;
}

double suspect_time(const struct stretch *stretch, const tagprof_machine *machine)
{
    double ns = 0;

    ARRAY_EACH (use, &stretch->uses)
        ns += fits(use, machine->levels) ? 0 : use->stalled;
    return ns;
}
