#include "lib/profile/profile.h"

#include <stddef.h>
#include <string.h>

static double combined(enum combination combination, double left, double right)
{
    if (combination == COMBINE_NEVER || isnan(left) || isnan(right))
        return NAN;
    if (combination == COMBINE_SUM)
        return left + right;
    return (left < right) == (combination == COMBINE_MINIMUM) ? left : right;
}

struct amount amount_combine(enum combination combination, struct amount left, struct amount right)
{
    if (amount_is_absent(left) || amount_is_absent(right))
        return amount_is_absent(left) ? right : left;
    return (struct amount){combined(combination, left.exclusive, right.exclusive),
                           combined(combination, left.inclusive, right.inclusive)};
}

uint32_t profile_find_metric(const struct profile *profile, const char *name)
{
    ARRAY_EACH (metric, &profile->measured.metrics)
        if (strcmp(metric->name, name) == 0)
            return (uint32_t)(metric - profile->measured.metrics.items);
    return NO_INDEX;
}

uint32_t profile_metric(struct profile *profile, const char *name, const char *unit)
{
    struct measured *measured = &profile->measured;
    uint32_t number = profile_find_metric(profile, name);

    if (number != NO_INDEX && strcmp(measured->metrics.items[number].unit, unit) != 0) {
        char *longer = memory_format("%s (%s)", name, unit);
        number = profile_metric(profile, longer, unit);
        free(longer);
    } else if (number == NO_INDEX && measured->metrics.count == MOST_METRICS) {
        profile_add_notice(profile, "there are too many metrics, and the later ones are left out");
    } else if (number == NO_INDEX) {
        number = (uint32_t)measured->metrics.count;
        array_push(&measured->metrics, {.name = table_pool(&profile->strings, name),
                                        .unit = table_pool(&profile->strings, unit)});
    }
    return number;
}

const struct profile_metric *profile_main_metric(const struct profile *profile)
{
    const struct measured *measured = &profile->measured;

    return measured->main_metric < measured->metrics.count
               ? &measured->metrics.items[measured->main_metric]
               : NULL;
}

struct flat_place flat_place_of(const struct profile *profile, struct measured_place place)
{
    return (struct flat_place){
        place.code == NO_INDEX ? NO_INDEX : profile_code_at(profile, place.code)->function,
        place.thread, place.phase};
}

uint32_t profile_measurement(struct profile *profile, struct measured_place place)
{
    struct measured *measured = &profile->measured;
    const uint32_t key[] = {place.code, place.tags, place.phase, place.extent};
    const uint32_t slot = place.thread + 1;

    while (measured->places.count <= slot)
        array_extend(&measured->places, 1);

    struct table *places = &measured->places.items[slot];
    const uint32_t known = table_count(places);
    uint32_t *number = TABLE_GET(places, key, uint32_t);
    if (table_count(places) > known) {
        *number = (uint32_t)measured->measurements.count;
        array_push(&measured->measurements, {place, UNKNOWN_CALLS, UNKNOWN_CALLS});
    }
    return *number;
}

void profile_add_amount(struct profile *profile, uint32_t measurement, uint32_t metric,
                        struct amount amount)
{
    if (metric == NO_INDEX || amount_is_absent(amount))
        return;

    struct profile_metric *column = &profile->measured.metrics.items[metric];
    while (column->amounts.count <= measurement)
        array_push(&column->amounts, NO_AMOUNT);
    column->amounts.items[measurement] =
        amount_combine(column->combination, column->amounts.items[measurement], amount);
}

static void add_count(uint64_t *sum, uint64_t count)
{
    if (count != UNKNOWN_CALLS)
        *sum = *sum == UNKNOWN_CALLS ? count : *sum + count;
}

void profile_add_calls(struct profile *profile, uint32_t measurement, uint64_t calls,
                       uint64_t subroutines)
{
    add_count(&profile->measured.measurements.items[measurement].calls, calls);
    add_count(&profile->measured.measurements.items[measurement].subroutines, subroutines);
}

void counter_merge(struct counter *sum, const struct counter *other)
{
    if (!other->count)
        return;
    if (!sum->count || other->minimum < sum->minimum)
        sum->minimum = other->minimum;
    if (!sum->count || other->maximum > sum->maximum)
        sum->maximum = other->maximum;
    sum->mean = sum->count ? sum->mean + (other->mean - sum->mean) * (double)other->count /
                                             ((double)sum->count + (double)other->count)
                           : other->mean;
    sum->sum_of_squares += other->sum_of_squares;
    sum->count += other->count;
}

double counter_deviation(const struct counter *counter)
{
    return sqrt(
        fabs(counter->sum_of_squares / (double)counter->count - counter->mean * counter->mean));
}

void profile_add_counter(struct profile *profile, struct counter counter)
{
    struct measured *measured = &profile->measured;
    const uint32_t number =
        table_intern(&measured->counter_places, &counter, offsetof(struct counter, count));

    if (number == measured->counters.count)
        array_push(&measured->counters, counter);
    else
        counter_merge(&measured->counters.items[number], &counter);
}

struct timer *profile_timer(struct profile *profile, uint32_t function)
{
    struct table *timers = &profile->measured.timers;
    const uint32_t known = table_count(timers);
    struct timer *timer = TABLE_GET(timers, function, struct timer);

    if (table_count(timers) > known)
        *timer = (struct timer){.short_name = NO_INDEX, .groups = NO_INDEX, .file = NO_INDEX};
    return timer;
}

const struct timer *profile_find_timer(const struct profile *profile, uint32_t function)
{
    const uint32_t found = table_find(&profile->measured.timers, &function, sizeof function);

    return found == NO_INDEX ? NULL : table_value(&profile->measured.timers, found);
}

void measured_free(struct measured *measured)
{
    ARRAY_EACH (metric, &measured->metrics)
        array_free(&metric->amounts);
    array_free(&measured->metrics);
    array_free(&measured->measurements);
    array_free(&measured->counters);
    table_free(&measured->timers);
    ARRAY_EACH (places, &measured->places)
        table_free(places);
    array_free(&measured->places);
    table_free(&measured->counter_places);
}
