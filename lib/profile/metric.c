#include "lib/profile/profile.h"

#include "lib/base/units.h"

#include <string.h>

const char *const count_verdicts[] = {"none", "exact", "approximate"};

static const struct {
    const char *name;
    const char *unit;
} resources[RESOURCE_COUNT] = {
    [RESOURCE_RUNNING] = {"running_ns", "ns"},
    [RESOURCE_RUNNABLE] = {"runnable_ns", "ns"},
    [RESOURCE_BLOCKED] = {"blocked_ns", "ns"},
    [RESOURCE_ALLOCATIONS] = {"allocations", "count"},
    [RESOURCE_ALLOCATED] = {"allocated_bytes", "bytes"},
    [RESOURCE_PEAK] = {"peak_bytes", "bytes"},
    [RESOURCE_LEAKED] = {"leaked_bytes", "bytes"},
};

static quantity combined(enum combination combination, quantity left, quantity right)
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
    return (struct amount){combined(combination, left.self, right.self),
                           combined(combination, left.total, right.total)};
}

static uint32_t find(const struct profile *profile, enum role role, const char *name)
{
    ARRAY_EACH (metric, &profile->metrics)
        if (metric->role == role && strcmp(metric->name, name) == 0)
            return (uint32_t)(metric - profile->metrics.items);
    return NO_INDEX;
}

static uint32_t add(struct profile *profile, enum role role, const char *name, const char *unit)
{
    array_push(&profile->metrics, {table_pool(&profile->strings, name),
                                   table_pool(&profile->strings, unit), role, .twin = NO_INDEX});
    array_push(&profile->roles[role], (uint32_t)profile->metrics.count - 1);
    return *array_last(&profile->roles[role]);
}

uint32_t profile_find_measure(const struct profile *profile, const char *name)
{
    return find(profile, ROLE_MEASURE, name);
}

uint32_t profile_measure(struct profile *profile, const char *name, const char *unit)
{
    uint32_t number = profile_find_measure(profile, name);

    if (number != NO_INDEX && strcmp(profile->metrics.items[number].unit, unit) != 0) {
        char *longer = memory_format("%s (%s)", name, unit);
        number = profile_measure(profile, longer, unit);
        free(longer);
    } else if (number == NO_INDEX && profile->roles[ROLE_MEASURE].count == MOST_METRICS) {
        profile_add_notice(profile, "there are too many metrics, and the later ones are left out");
    } else if (number == NO_INDEX) {
        number = add(profile, ROLE_MEASURE, name, unit);
        for (enum resource each = RESOURCE_RUNNING; each < RESOURCE_COUNT; each++)
            if (strcmp(name, resources[each].name) == 0 && strcmp(unit, resources[each].unit) == 0)
                profile->metrics.items[number].resource = each;
    }
    return number;
}

uint32_t profile_need_resource(struct profile *profile, enum resource resource)
{
    return profile_measure(profile, resources[resource].name, resources[resource].unit);
}

uint32_t profile_resource(const struct profile *profile, enum resource resource)
{
    ARRAY_EACH (number, &profile->roles[ROLE_MEASURE])
        if (profile->metrics.items[*number].resource == resource)
            return *number;
    return NO_INDEX;
}

uint32_t profile_event(struct profile *profile, struct sampled_event event)
{
    char *name = memory_format(EVENT_PREFIX "%s", event.name);
    uint32_t number = find(profile, ROLE_SAMPLES, name);

    if (number == NO_INDEX) {
        number = add(profile, ROLE_SAMPLES, name, "count");
        array_last(&profile->metrics)->event = (struct sampled_event){
            table_pool(&profile->strings, event.name), table_pool(&profile->strings, event.unit),
            event.period, event.with_kernel, 0};
    }
    free(name);
    return number;
}

const struct sampled_event *profile_event_at(const struct profile *profile, size_t n)
{
    return &profile->metrics.items[profile->roles[ROLE_SAMPLES].items[n]].event;
}

void profile_weigh_event(struct profile *profile, uint32_t samples, uint32_t measure)
{
    if (samples != NO_INDEX && measure != NO_INDEX) {
        profile->metrics.items[samples].twin = measure;
        profile->metrics.items[measure].twin = samples;
    }
}

uint32_t profile_metric_in(const struct profile *profile, enum role role)
{
    return profile->roles[role].count ? profile->roles[role].items[0] : NO_INDEX;
}

uint32_t profile_need_metric(struct profile *profile, enum role role)
{
    static const char *const cost_names[ROLE_COUNT] = {
        [ROLE_INSTRUCTIONS] = "instructions", [ROLE_WALL] = "wall_ns", [ROLE_CPU] = "cpu_ns"};

    return profile->roles[role].count
               ? profile->roles[role].items[0]
               : add(profile, role, cost_names[role] ? cost_names[role] : "count",
                     role == ROLE_WALL || role == ROLE_CPU ? "ns" : "count");
}

uint32_t profile_find_cost(const struct profile *profile, const char *name)
{
    for (enum role role = 0; role <= ROLE_CPU; role++)
        if (find(profile, role, name) != NO_INDEX)
            return find(profile, role, name);
    ARRAY_EACH (number, &profile->roles[ROLE_SAMPLES])
        if (strcmp(name, "samples") == 0 ||
            strcmp(name, profile->metrics.items[*number].event.name) == 0)
            return *number;
    return NO_INDEX;
}

uint32_t profile_main_metric(const struct profile *profile)
{
    uint32_t first = NO_INDEX;

    if (profile->chosen_metric != NO_INDEX)
        return profile->chosen_metric;
    ARRAY_EACH (number, &profile->roles[ROLE_MEASURE]) {
        const struct metric *metric = &profile->metrics.items[*number];

        if (metric->resource &&
            (profile->roles[ROLE_SAMPLES].count || profile->roles[ROLE_INSTRUCTIONS].count))
            continue;
        if (metric->combination == COMBINE_SUM && unit_nanoseconds(metric->unit))
            return *number;
        first = first == NO_INDEX && !metric->formula ? *number : first;
    }
    if (first != NO_INDEX)
        return first;
    return profile_metric_in(profile,
                             profile_samples(profile) || !profile->roles[ROLE_INSTRUCTIONS].count
                                 ? ROLE_SAMPLES
                                 : ROLE_INSTRUCTIONS);
}

enum quality profile_quality(const struct profile *profile, uint32_t number)
{
    if (number == NO_INDEX)
        return QUALITY_UNKNOWN;

    const struct metric *metric = &profile->metrics.items[number];
    if (metric_is_sampled(metric) || metric->is_estimated)
        return QUALITY_ESTIMATED;
    if (metric->role == ROLE_INSTRUCTIONS || metric->role > ROLE_SUBROUTINES)
        return profile->run.counts == QUALITY_EXACT ? QUALITY_EXACT : QUALITY_ESTIMATED;
    return profile->run.is_partial ? QUALITY_ESTIMATED : QUALITY_EXACT;
}

enum quality profile_count_quality(const struct profile *profile)
{
    const enum quality calls = profile_quality(profile, profile_metric_in(profile, ROLE_CALLS));

    if (profile->run.counts != QUALITY_UNKNOWN || calls == QUALITY_UNKNOWN)
        return profile->run.counts;
    return profile->run.timed_count ? QUALITY_ESTIMATED : calls;
}

double profile_nanoseconds(const struct profile *profile, uint32_t number)
{
    if (number == NO_INDEX)
        return 0;

    const struct metric *metric = &profile->metrics.items[number];
    const struct run_times *times = &profile->run.times;
    if (metric->role != ROLE_SAMPLES)
        return unit_nanoseconds(metric->unit);
    if (strcmp(metric->event.unit, "ns") == 0)
        return (double)metric->event.period;
    if (metric->paced_units > 0)
        return (double)metric->event.period * metric->paced_time / metric->paced_units;

    /* An unfinished recording, or one of release 0.1, has only the whole run's time to go by.  */
    if (strcmp(metric->event.name, "cycles") != 0 || !metric->samples)
        return 0;
    return (double)(times->user + (metric->event.with_kernel ? times->system : 0)) /
           (double)metric->samples;
}

uint64_t profile_samples(const struct profile *profile)
{
    const uint32_t first = profile_metric_in(profile, ROLE_SAMPLES);

    return first == NO_INDEX ? 0 : profile->metrics.items[first].samples;
}

double profile_sample_time(const struct profile *profile)
{
    return profile_nanoseconds(profile, profile_metric_in(profile, ROLE_SAMPLES));
}
