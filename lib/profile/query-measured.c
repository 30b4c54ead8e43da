/* The part of a query that sums measurements.  */
#include "lib/profile/formula.h"
#include "lib/profile/summing.h"

struct amount *new_amounts(struct summing *summing)
{
    const size_t count = summing->profile->measured.metrics.count;
    struct amount *amounts =
        count ? arena_new(&summing->answer->storage.arena, count * sizeof *amounts) : NULL;

    for (size_t i = 0; i < count; i++)
        amounts[i] = NO_AMOUNT;
    return amounts;
}

/* The amounts that one measurement has.  */
struct portion {
    const struct profile_metric *metric;
    size_t number;
    struct amount amount;
};

typedef ARRAY(struct portion) portion_array;

/* Files leave out the zeros of stacks.  */
static void gather(const struct measured *measured, size_t measurement, portion_array *portions)
{
    const bool is_stack = measured->measurements.items[measurement].place.extent == EXTENT_STACK;

    portions->count = 0;
    for (size_t i = 0; i < measured->metrics.count; i++) {
        const struct amount amount = metric_amount(&measured->metrics.items[i], measurement);
        if (!amount_is_absent(amount))
            array_push(portions, {&measured->metrics.items[i], i, amount});
        else if (is_stack && measured->metrics.items[i].combination == COMBINE_SUM)
            array_push(portions, {&measured->metrics.items[i], i, {0, NAN}});
    }
}

static void add_to(struct amount *amounts, const struct portion *portion, double exclusive,
                   double inclusive)
{
    amounts[portion->number] =
        amount_combine(portion->metric->combination, amounts[portion->number],
                       (struct amount){exclusive, inclusive});
}

static bool is_by_timer(const struct summing *summing)
{
    return involves(summing, KEY_SYMBOL, KEY_BLOCK) || involves(summing, KEY_PATH, KEY_PATH);
}

static void add_calls(struct summing *summing, struct row *row,
                      const struct measurement *measurement)
{
    const uint64_t calls = measurement->calls;

    if (calls != UNKNOWN_CALLS && is_by_timer(summing) &&
        !involves(summing, KEY_LINE, KEY_PHYSICAL_LINE)) {
        row->has_count = true;
        row->count += calls;
        row->subroutines +=
            measurement->subroutines == UNKNOWN_CALLS ? 0 : measurement->subroutines;
    }
}

static void add_to_whole(struct summing *summing, const portion_array *portions)
{
    ARRAY_EACH (portion, portions)
        add_to(summing->answer->amounts, portion, portion->amount.exclusive,
               portion->amount.exclusive);
}

/* What adds nothing to a combination.  */
static double neutral(const struct portion *portion)
{
    return portion->metric->combination == COMBINE_MINIMUM   ? INFINITY
           : portion->metric->combination == COMBINE_MAXIMUM ? -INFINITY
                                                             : 0;
}

static void add_stack(struct summing *summing, const struct measurement *measurement,
                      const portion_array *portions)
{
    const size_t serial = ++summing->serial;
    const bool follows_callers = involves(summing, KEY_MODULE, KEY_PATH);
    struct fact fact = fact_at(measurement->place);

    for (bool is_own = true; is_own || (follows_callers && fact.code != NO_INDEX); is_own = false) {
        if (selector_accepts(&summing->selector, &fact)) {
            struct row *row = row_of(summing, &fact);

            /* A recursive function has each amount once.  */
            ARRAY_EACH (portion, portions)
                if (row->last_fact != serial &&
                    (is_own || portion->metric->combination != COMBINE_NEVER))
                    add_to(row->amounts, portion,
                           is_own ? portion->amount.exclusive : neutral(portion),
                           portion->amount.exclusive);
            row->last_fact = serial;
            if (is_own) {
                add_calls(summing, row, measurement);
                add_to_whole(summing, portions);
            }
        }
        if (fact.code != NO_INDEX)
            fact.code = profile_code_at(summing->profile, fact.code)->caller;
    }
}

/* Stated inclusive amounts overlap, so they make a sum only within one timer.  */
static void add_stated(struct summing *summing, const struct measurement *measurement,
                       const portion_array *portions)
{
    const struct fact fact = fact_at(measurement->place);
    const bool is_by_code = involves(summing, KEY_MODULE, KEY_PATH);
    const bool keeps_inclusive = is_by_timer(summing);
    struct row *row = row_of(summing, &fact);

    ARRAY_EACH (portion, portions)
        add_to(row->amounts, portion, portion->amount.exclusive,
               keeps_inclusive ? portion->amount.inclusive
               : is_by_code    ? NAN
                               : portion->amount.exclusive);
    add_calls(summing, row, measurement);
    row->overlaps |= measurement->place.extent == EXTENT_OVERLAP;
}

static double known_or(double value, double otherwise)
{
    return isfinite(value) ? value : otherwise;
}

static void finish_row(const struct summing *summing, struct row *row)
{
    const struct measured *measured = &summing->profile->measured;

    for (size_t i = 0; i < measured->metrics.count; i++)
        row->amounts[i] = (struct amount){known_or(row->amounts[i].exclusive, NAN),
                                          known_or(row->amounts[i].inclusive, NAN)};
    formulas_apply(summing->profile, summing->answer, row);
    if (!profile_main_metric(summing->profile))
        return;
    row->total_cost = known_or(row->amounts[measured->main_metric].inclusive, 0);
    row->cost = known_or(row->amounts[measured->main_metric].exclusive, 0);
}

void add_measurements(struct summing *summing)
{
    const struct measured *measured = &summing->profile->measured;
    struct answer *answer = summing->answer;
    const bool is_by_caller = involves(summing, KEY_CALLER, KEY_PATH);
    portion_array portions = {0};
    struct table with_paths = {0};

    answer->amounts = new_amounts(summing);
    ARRAY_EACH (measurement, &measured->measurements) {
        if (!is_by_caller || measurement->place.extent != EXTENT_PATH)
            continue;
        const struct flat_place flat = flat_place_of(summing->profile, measurement->place);
        table_intern(&with_paths, &flat, sizeof flat);
    }
    for (size_t i = 0; i < measured->measurements.count; i++) {
        const struct measurement *measurement = &measured->measurements.items[i];
        const struct fact fact = fact_at(measurement->place);
        const uint32_t extent = measurement->place.extent;

        if ((extent == EXTENT_PATH && !is_by_caller) ||
            (extent == EXTENT_OVERLAP && !is_by_timer(summing) &&
             !involves(summing, KEY_GROUP, KEY_GROUP) && !involves(summing, KEY_LEVEL, KEY_LEVEL)))
            continue;
        if (extent != EXTENT_STACK && !selector_accepts(&summing->selector, &fact))
            continue;
        gather(measured, i, &portions);
        if (extent == EXTENT_STACK) {
            add_stack(summing, measurement, &portions);
            continue;
        }

        /* By caller, a flat one is a row only if no path ends in it.  */
        const struct flat_place flat = flat_place_of(summing->profile, measurement->place);
        if (extent == EXTENT_PATH || table_find(&with_paths, &flat, sizeof flat) == NO_INDEX)
            add_stated(summing, measurement, &portions);
        if (extent == EXTENT_FLAT)
            add_to_whole(summing, &portions);
    }
    if (measured->metrics.count) {
        ARRAY_EACH (row, &answer->rows)
            finish_row(summing, *row);
        finish_row(
            summing,
            &(struct row){.self = answer->sums, .total = answer->sums, .amounts = answer->amounts});
    }
    array_free(&portions);
    table_free(&with_paths);
}
