#include "lib/profile/project.h"

#include "lib/profile/select.h"

struct function_sums {
    double flat;
    double on_paths;
};

static struct function_sums *sums_of(const struct profile *profile, struct table *sums,
                                     struct measured_place place)
{
    const struct flat_place flat = flat_place_of(profile, place);

    return TABLE_GET(sums, flat, struct function_sums);
}

/* Paths are used unless they have more than their function, beyond the rounding of a file.  The
   flat measurement keeps what they leave.  */
static double share_of(const struct function_sums *sums, enum extent extent)
{
    const double rounding = 1.01;

    if (!(sums->flat > 0) || sums->on_paths > rounding * sums->flat)
        return extent == EXTENT_FLAT;
    return extent == EXTENT_FLAT ? fmax(0, 1 - sums->on_paths / sums->flat)
                                 : fmin(1, sums->flat / sums->on_paths);
}

static void add_fact(struct profile *profile, struct measured_place place, uint32_t event,
                     double value)
{
    struct fact fact = fact_at(place);

    if (value <= -1)
        profile_add_notice(profile,
                           "amounts below zero cannot be shown in this format, and are left out");
    if (!(value >= 0.5 && value < 0x1p63))
        return;
    if (fact.code == NO_INDEX)
        fact.code = profile_code(profile, code_of_function(NO_INDEX, NO_INDEX));
    fact.metric = METRIC_FIRST_EVENT + event;
    fact.value = (uint64_t)llround(value);
    array_push(&profile->facts, fact);
}

static void project_metric(struct profile *profile, const struct profile_metric *metric)
{
    const struct measurement *measurements = profile->measured.measurements.items;
    const double nanoseconds = unit_nanoseconds(metric->unit);
    const uint32_t event = profile_event(
        profile,
        (struct profile_event){metric->name, nanoseconds ? "ns" : metric->unit, 1, true, 0});
    struct table sums = {0};

    for (size_t i = 0; i < metric->amounts.count; i++) {
        const struct measured_place place = measurements[i].place;
        const double value = metric->amounts.items[i].exclusive;

        if (place.extent == EXTENT_FLAT && !isnan(value))
            sums_of(profile, &sums, place)->flat += value;
        else if (place.extent == EXTENT_PATH && !isnan(value))
            sums_of(profile, &sums, place)->on_paths += value;
    }
    for (size_t i = 0; i < metric->amounts.count; i++) {
        const struct measured_place place = measurements[i].place;
        const double value = metric->amounts.items[i].exclusive * (nanoseconds ? nanoseconds : 1);

        if (place.extent == EXTENT_FLAT && isnan(value) &&
            !amount_is_absent(metric->amounts.items[i]))
            profile_add_notice(profile, "timers without exclusive amounts cannot be shown in this "
                                        "format, and are left out");
        if (place.extent != EXTENT_OVERLAP && !isnan(value))
            add_fact(profile, place, event,
                     place.extent == EXTENT_STACK
                         ? value
                         : value * share_of(sums_of(profile, &sums, place), place.extent));
    }
    table_free(&sums);
}

void profile_project_measurements(struct profile *profile)
{
    const struct profile_metric *main_metric = profile_main_metric(profile);

    if (!main_metric || profile->facts.count || profile->events.count) {
        if (main_metric && profile->input_count > 1)
            profile_add_notice(
                profile, "this format shows the inputs' samples, and leaves out their metrics");
        return;
    }
    if (main_metric->combination == COMBINE_SUM)
        project_metric(profile, main_metric);
    else
        profile_add_notice(profile, "%s cannot be summed, so this format leaves it out",
                           main_metric->name);
    ARRAY_EACH (metric, &profile->measured.metrics)
        if (metric != main_metric && metric->combination == COMBINE_SUM)
            project_metric(profile, metric);
    profile->measured.is_projected = true;
}
