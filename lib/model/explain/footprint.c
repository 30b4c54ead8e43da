/* The sizes and strides of a loop's data, from its counts and the sampled addresses.  */
#include "lib/model/explain/routine.h"

#include <math.h>

enum {
    FEWEST_ADDRESSES = 8,
    FEWEST_FOR_ORDER = 32,
    FARTHEST_AHEAD = 8, /* As in the recorder, which looks so far for an access.  */
    WIDE_GAP = 16,      /* Times the usual one.  */
    SMALLEST_HOLE = 4096,
};

/* The use that the recorder took a sample's address from: see
 * runtime/recorder/sample/data-address.h.  */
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

/* Whether ADDRESSES, in order of time, go one way three times out of four.  Random ones go up as
   often as down, and this is five standard deviations from that at least.  */
static bool go_one_way(const number_array *addresses)
{
    double drift = 0;

    for (size_t i = 1; i < addresses->count; i++)
        drift += COMPARE(addresses->items[i], addresses->items[i - 1]);
    return addresses->count >= FEWEST_FOR_ORDER && fabs(drift) > (double)addresses->count / 2;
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
    use->goes_one_way = go_one_way(&use->addresses);
    array_sort(&use->addresses, array_compare_keys);
    use->grain = common_step(&use->addresses);

    const double spread = spread_of(&use->addresses) + use->width;
    if (use->walk == WALK_STRIDED && use->stride == 0) {
        /* Passes that start in different places, as down the columns of a matrix, share no step. */
        use->stride = trips > 0 && use->grain <= use->width && spread / trips > 2 * use->width
                          ? row_length(routine, loop, use, spread / trips)
                          : use->grain;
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
