/* The size of a loop's data, and what the model makes of them.  */
#include "lib/model/explain/routine.h"

#include <math.h>

enum {
    FEWEST_ADDRESSES = 8,
    FARTHEST_AHEAD = 8, /* As in the recorder, which looks so far for an access.  */
    WIDE_GAP = 16,      /* Times the usual one.  */
    SMALLEST_HOLE = 4096,
    TOO_SLOW = 4, /* Times the measured, for a model to be of the right pattern.  */
};

#define BEYOND_ANY_CACHE 1e9

/* The use that the recorder took a sample's address from: see runtime/recorder/access.h.  */
static uint32_t use_at(const struct routine *routine, const struct sampled_address *sampled,
                       uint32_t step)
{
    const struct listed_instruction *listed = routine->listing.instructions.items;
    const size_t count = routine->listing.instructions.count;
    const uint32_t block = listed[step].block;

    if (sampled->access == ACCESS_DECODED && step && listed[step - 1].block == block &&
        routine->steps[step - 1].use != NO_INDEX && reaches_heap(&routine->steps[step - 1].effect))
        return routine->steps[step - 1].use;
    for (size_t i = step; i < step + FARTHEST_AHEAD && i < count && listed[i].block == block; i++)
        if (reaches_heap(&routine->steps[i].effect))
            return routine->steps[i].use;
    return NO_INDEX;
}

/* The bytes among which sorted ADDRESSES are spread, without the holes between allocations.  */
static double spread_of(const number_array *addresses)
{
    number_array gaps = {0};
    double sum = 0;
    size_t kept = 0;

    for (size_t i = 1; i < addresses->count; i++)
        array_push(&gaps, addresses->items[i] - addresses->items[i - 1]);
    array_sort(&gaps, array_compare_keys);

    const uint64_t usual = gaps.count ? gaps.items[gaps.count * 3 / 4] : 0;
    for (; kept < gaps.count &&
           (gaps.items[kept] / WIDE_GAP <= usual || gaps.items[kept] <= SMALLEST_HOLE);
         kept++)
        sum += (double)gaps.items[kept];
    array_free(&gaps);
    return kept ? sum * (double)(addresses->count + 1) / (double)kept : 0;
}

/* The largest number that divides all their distances.  */
static double common_step(const number_array *addresses)
{
    uint64_t step = 0;

    ARRAY_EACH (address, addresses)
        for (uint64_t other = *address - addresses->items[0]; other;) {
            const uint64_t rest = step % other;
            step = other;
            other = rest;
        }
    return (double)step;
}

/* The rounds that a LOOP makes each time; 0 without counts.  */
static double trips_of(const struct routine *routine, uint32_t loop)
{
    return routine->listing.blocks.items[routine->loops.items[loop].header].trips;
}

/* A stride that is known only from the spread of the samples is a little off, which would hide a
   power of two.  But a row of a matrix mostly has an item for each round of this LOOP, or of one
   around it.  */
static double row_length(const struct routine *routine, uint32_t loop, const struct data_use *use,
                         double rough)
{
    const double tolerance = rough * (0.01 + 8 / (double)use->addresses.count);
    double best = INFINITY;

    for (; loop; loop = routine->loops.items[loop].parent) {
        const double length = round(trips_of(routine, loop)) * use->width;

        best = fabs(length - rough) < fabs(best - rough) ? length : best;
    }
    return fabs(best - rough) < tolerance ? best : round(rough / use->width) * use->width;
}

/* The bytes of each stride among which a USE's addresses lie.  */
static double band_of(const struct data_use *use)
{
    number_array offsets = {0};

    ARRAY_EACH (address, &use->addresses)
        array_push(&offsets, (*address - use->addresses.items[0]) % (uint64_t)use->stride);
    array_sort(&offsets, array_compare_keys);

    const double band = fmin(use->stride, spread_of(&offsets) + use->width);
    array_free(&offsets);
    return band;
}

static void size_up(const struct routine *routine, uint32_t loop, struct data_use *use)
{
    const double entries = loop ? routine->loops.items[loop].stretch->entries : 0;
    const double trips = entries > 0 ? use->steps / entries : 0;

    use->footprint = trips * use->stride;
    if (use->range > 0 && (use->footprint == 0 || use->footprint > use->range))
        use->footprint = use->range;
    use->is_sampled = use->addresses.count >= FEWEST_ADDRESSES;
    if (!use->is_sampled)
        return;
    array_sort(&use->addresses, array_compare_keys);

    const double spread = spread_of(&use->addresses) + use->width;
    if (use->walk == WALK_STRIDED && use->stride == 0) {
        const double step = common_step(&use->addresses);

        /* Passes that start in different places, as down the columns of a matrix, share no step. */
        use->stride = trips > 0 && step <= use->width && spread / trips > 2 * use->width
                          ? row_length(routine, loop, use, spread / trips)
                          : step;
        use->footprint = trips * use->stride;
        use->walk = use->stride <= 2 * use->width ? WALK_SEQUENTIAL : use->walk;
    }
    if (use->walk == WALK_STRIDED && use->stride >= 1 && spread <= 1.25 * use->footprint)
        use->band = band_of(use);
    /* One pass is known exactly, and the samples show only whether there is more.  */
    use->footprint =
        spread > 1.25 * use->footprint || use->footprint > 2 * spread ? spread : use->footprint;
}

static double span_of(const number_array *sorted)
{
    return (double)(*array_last(sorted) - sorted->items[0]);
}

/* Whether two sweeps go through the same data, as over the rows of a stencil.  */
static bool sweep_together(const struct data_use *one, const struct data_use *other)
{
    if (!one->is_sampled || !other->is_sampled || one->walk != WALK_SEQUENTIAL ||
        other->walk != WALK_SEQUENTIAL || one->stride != other->stride)
        return false;

    const double first = fmax((double)one->addresses.items[0], (double)other->addresses.items[0]);
    const double last =
        fmin((double)*array_last(&one->addresses), (double)*array_last(&other->addresses));
    const double span = fmax(span_of(&one->addresses), span_of(&other->addresses));

    return last - first > span / 2 && span < 2 * fmin(one->footprint, other->footprint);
}

void find_footprints(struct routine *routine, uint32_t loop)
{
    struct stretch *stretch = routine->loops.items[loop].stretch;

    ARRAY_EACH (sampled, &routine->addresses) {
        const uint32_t step = routine_step_at(routine, sampled->place);
        const uint32_t use = step != NO_INDEX && routine_loop_at(routine, sampled->place) == loop
                                 ? use_at(routine, sampled, step)
                                 : NO_INDEX;

        if (use < stretch->uses.count)
            array_push(&stretch->uses.items[use].addresses, sampled->address);
    }
    ARRAY_EACH (use, &stretch->uses) {
        size_up(routine, loop, use);
        for (const struct data_use *other = stretch->uses.items; other < use; other++)
            use->follows |= sweep_together(use, other);
    }
    ARRAY_EACH (use, &stretch->uses)
        array_free(&use->addresses);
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
 * next.  */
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

/* Gives a stride to each chain that covers its data in one pass.  Returns whether any did.  */
static bool put_chains_in_order(struct stretch *stretch, double line)
{
    bool has_any = false;

    ARRAY_EACH (use, &stretch->uses) {
        const double stride = use->footprint * stretch->entries / fmax(1, use->steps);

        if (use->walk == WALK_CHASE && use->is_sampled && use->stride == 0 && stride > 0 &&
            stride <= 4 * line) {
            use->stride = sizeof(void *) * fmax(1, round(stride / sizeof(void *)));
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
 * order.  */
double memory_time(struct stretch *stretch, const tagprof_machine *machine, double instructions)
{
    const double most = stretch->is_counted ? TOO_SLOW * stretch->breakdown.ns : INFINITY;
    double ns = modelled_time(stretch, machine, instructions);

    if (ns > most && put_chains_in_order(stretch, machine->levels->line))
        ns = modelled_time(stretch, machine, instructions);
    stretch->breakdown.lacks_misses |= ns > most;
    return ns;
}
