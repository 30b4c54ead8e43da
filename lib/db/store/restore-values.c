/* The values of a trial whose dimensions have been restored.  */
#include "lib/db/store/restorer.h"

#include "lib/format/dictionary.h"
#include "lib/format/recording.h"
#include "lib/profile/statistics.h"

/* The place in columns of ROW that are a call path, a thread, a context and a phase.  */
static struct place place_in(const struct restorer *restorer, const struct datum *row,
                             enum extent extent)
{
    return (struct place){mapped(restorer, MAP_PATH, row[0]),
                          mapped(restorer, MAP_THREAD, row[1]),
                          mapped(restorer, MAP_CONTEXT, row[2]),
                          mapped(restorer, MAP_PHASE, row[3]),
                          NO_INDEX,
                          extent};
}

/* The metric with that ID, or null.  */
static const struct stored_metric *metric_at(const struct restorer *restorer, struct datum id)
{
    if (datum_index(id) < restorer->metrics.count)
        return &restorer->metrics.items[id.integer];
    damaged(restorer);
    return NULL;
}

static enum extent extent_in(const struct restorer *restorer, struct datum extent)
{
    if (extent.is_null || datum_index(extent) <= EXTENT_OVERLAP)
        return extent.is_null ? EXTENT_STACK : extent.integer;
    damaged(restorer);
    return EXTENT_STACK;
}

/* Adds a row of the table tally.  */
static void add_tally(struct restorer *restorer, const struct datum *row)
{
    struct profile *profile = restorer->profile;
    const struct stored_metric *metric = metric_at(restorer, row[2]);
    struct place place = place_in(restorer, (struct datum[]){row[3], row[4], row[6], row[7]},
                                  extent_in(restorer, db_column(restorer->db, 9)));
    const uint64_t value = row[8].integer;
    const struct datum total = db_column(restorer->db, 10);

    place.cpu = datum_index(row[5]);
    if (!metric || metric->role == ROLE_COUNT || (row[3].is_null && metric->role > ROLE_CPU)) {
        damaged(restorer);
    } else if (place.extent != EXTENT_STACK || !total.is_null) {
        profile_add_amount(
            profile, profile_place(profile, place),
            metric->kind == KIND_COUNT ? profile_need_metric(profile, metric->role)
                                       : metric->source,
            (struct amount){value, total.is_null ? NAN : (quantity)(uint64_t)total.integer});
    } else if (metric->kind == KIND_COUNT) {
        place.thread = mapped(restorer, MAP_COUNTED_THREAD, row[4]);
        if (restorer->is_old && place.code != NO_INDEX &&
            (metric->role == ROLE_EXECUTIONS || metric->role == ROLE_COMPILED_EXECUTIONS))
            upgrade_executions(restorer, &place);
        profile_add_count(profile, place, metric->role, value);
    } else if (metric->kind == KIND_MEASURED) {
        profile_add_amount(profile, profile_place(profile, place), metric->source,
                           (struct amount){value, NAN});
    } else if (metric->source != NO_INDEX) {
        /* Their weight is in a row of its own, if the trial has their twin.  */
        bool is_weighed = false;
        ARRAY_EACH (other, &restorer->metrics)
            is_weighed |= other->twin == metric->id &&
                          profile->metrics.items[metric->source].twin != NO_INDEX;
        profile_add_samples(profile, place, metric->source, value, is_weighed ? 0 : metric->period);
    }
}

/* Returns whether there are any.  Between two times they are the sums too.  */
static bool restore_moments(struct restorer *restorer)
{
    struct profile *profile = restorer->profile;
    bool has_any = false;

    profile->loading.has_sums = !profile->loading.until;
    EACH_OF (
        row, restorer,
        "SELECT call_path, thread, context, phase, cpu, metric, s.* FROM sample s JOIN tally t "
        "ON t.trial = s.trial AND t.id = s.tally WHERE s.trial = $1 ORDER BY s.id") {
        const struct stored_metric *metric = metric_at(restorer, row[5]);
        const struct datum weight = db_column(restorer->db, 12);
        struct place place = place_in(restorer, row, EXTENT_STACK);

        place.cpu = datum_index(row[4]);
        has_any = true;
        if (!metric || metric->kind != KIND_EVENT || metric->source == NO_INDEX || row[0].is_null ||
            (uint64_t)row[11].integer >= ACCESS_KIND_COUNT)
            damaged(restorer);
        else
            profile_add_moment(
                profile, place,
                (struct moment){restorer->start + row[9].integer,
                                weight.is_null ? metric->period : (uint64_t)weight.integer,
                                row[10].integer, .metric = metric->source, row[11].integer});
    }
    profile->loading.has_sums = false;
    return has_any;
}

static void restore_latencies(struct restorer *restorer)
{
    struct profile *profile = restorer->profile;

    EACH_OF (row, restorer,
             "SELECT CAST(NULL AS integer), thread, context, phase, id, entries, wall_time, "
             "total_wall_time, cpu_time "
             "FROM latency WHERE trial = $1 ORDER BY id") {
        const uint32_t place = profile_place(profile, place_in(restorer, row, EXTENT_TIMED));

        define(restorer, MAP_LATENCY, row[4], place);
        profile_add_timed_entries(
            profile, place, row[5].integer,
            (struct amount){(uint64_t)row[6].integer, (uint64_t)row[7].integer}, row[8].integer);
    }
    EACH_OF (row, restorer, "SELECT * FROM latency_bucket WHERE trial = $1 ORDER BY latency, id") {
        const uint32_t place = mapped(restorer, MAP_LATENCY, row[1]);
        if (place != NO_INDEX)
            array_push(&profile->durations, {row[3].integer, row[4].integer, place});
    }
}

static uint64_t calls_in(struct datum calls)
{
    return calls.is_null ? UNKNOWN_CALLS : (uint64_t)calls.integer;
}

static void restore_measurements(struct restorer *restorer)
{
    struct profile *profile = restorer->profile;

    EACH_OF (row, restorer, "SELECT * FROM call_data WHERE trial = $1 ORDER BY id") {
        const uint32_t place =
            profile_place(profile, place_in(restorer, row + 2, extent_in(restorer, row[6])));

        define(restorer, MAP_CALL_DATA, row[1], place);
        profile_add_calls(profile, place, calls_in(row[7]), calls_in(row[8]));
    }
    EACH_OF (row, restorer, "SELECT * FROM timer_value WHERE trial = $1") {
        const uint32_t place = mapped(restorer, MAP_CALL_DATA, row[2]);
        const struct stored_metric *metric = metric_at(restorer, row[1]);

        if (place != NO_INDEX && metric && metric->kind == KIND_MEASURED)
            profile_add_amount(profile, place, metric->source,
                               (struct amount){datum_real(row[3]), datum_real(row[4])});
    }
}

static void restore_counters(struct restorer *restorer)
{
    EACH_OF (row, restorer,
             "SELECT name, call_path, thread, phase, sample_count, minimum, maximum, mean, "
             "sum_of_squares FROM counter_value v JOIN counter c "
             "ON c.trial = v.trial AND c.id = v.counter WHERE v.trial = $1 ORDER BY v.id")
        profile_add_counter(restorer->profile,
                            (struct counter){string_in(restorer, row[0]),
                                             mapped(restorer, MAP_PATH, row[1]),
                                             mapped(restorer, MAP_THREAD, row[2]),
                                             mapped(restorer, MAP_PHASE, row[3]), row[4].integer,
                                             datum_real(row[5]), datum_real(row[6]),
                                             datum_real(row[7]), datum_real(row[8])});
}

static void restore_value_sites(struct restorer *restorer)
{
    struct profile *profile = restorer->profile;

    EACH_OF (row, restorer, "SELECT * FROM value_site WHERE trial = $1 ORDER BY id") {
        if (row[2].is_null || datum_index(row[6]) >= VALUE_KIND_COUNT)
            damaged(restorer);
        define(restorer, MAP_VALUE_SITE, row[1], (uint32_t)profile->values.count);
        array_push(&profile->values, {place_in(restorer, row + 2, EXTENT_STACK),
                                      datum_index(row[6]),
                                      row[7].integer,
                                      row[8].integer,
                                      {0}});
    }
    EACH_OF (row, restorer, "SELECT * FROM value_count WHERE trial = $1 ORDER BY value_site, id") {
        const uint32_t site = mapped(restorer, MAP_VALUE_SITE, row[1]);
        if (site != NO_INDEX)
            array_push(&profile->values.items[site].counts,
                       {string_in(restorer, row[3]), row[4].integer});
    }
}

void restore_values(struct restorer *restorer)
{
    const struct loading *loading = &restorer->profile->loading;
    const bool has_moments =
        (loading->keeps_moments || loading->until) && restore_moments(restorer);

    if (loading->until && !has_moments && !restorer->has_recordings)
        db_fail(restorer->db, "db:%" PRId64 " has no times of samples, which --time needs",
                restorer->trial);
    if (loading->until && restorer->has_recordings)
        profile_add_notice(restorer->profile, TIMELESS_NOTICE);
    ARRAY_EACH (metric, &restorer->metrics)
        if (loading->until && metric->kind == KIND_MEASURED && metric->twin == NO_INDEX &&
            !restorer->has_recordings)
            profile_add_notice(restorer->profile, "%s has no times, so --time leaves it out",
                               metric->shown.name);
    if (loading->until)
        return;
    EACH_OF (row, restorer, "SELECT * FROM tally WHERE trial = $1 ORDER BY id")
        add_tally(restorer, row);
    restore_latencies(restorer);
    restore_value_sites(restorer);
    restore_measurements(restorer);
    restore_counters(restorer);
}
