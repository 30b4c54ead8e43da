/* The values of a trial whose dimensions have been restored.  */
#include "lib/db/store/restorer.h"

#include "lib/format/dictionary.h"
#include "lib/format/recording.h"

/* ROW starts with the columns of tally.  */
static void add_fact(struct restorer *restorer, const struct datum *row, uint64_t value)
{
    const uint32_t metric = mapped(restorer, MAP_TALLIED, row[2]);

    if (metric == NO_INDEX || (metric < METRIC_FIRST_EVENT && row[3].is_null)) {
        damaged(restorer);
        return;
    }

    struct scaling *scaling = &restorer->scalings.items[row[2].integer];
    if (scaling->factor != 1) {
        scaling->remainder += (double)value * scaling->factor;
        value = scaling->remainder < 0x1p63 ? (uint64_t)scaling->remainder : 0;
        scaling->remainder -= (double)value;
    }
    array_push(&restorer->profile->facts,
               {mapped(restorer, MAP_PATH, row[3]), mapped(restorer, MAP_THREAD, row[4]),
                datum_index(row[5]), mapped(restorer, MAP_CONTEXT, row[6]),
                mapped(restorer, MAP_PHASE, row[7]), metric, value});
}

/* ROW has a sample's time, address and access.  */
static void add_moment(struct restorer *restorer, const struct datum *row, size_t fact)
{
    struct profile *profile = restorer->profile;

    if (fact >= profile->facts.count || (uint64_t)row[2].integer >= ACCESS_KIND_COUNT)
        damaged(restorer);
    else if (profile->loading.keeps_moments &&
             profile->facts.items[fact].metric == METRIC_FIRST_EVENT)
        array_push(&profile->moments, {restorer->start + row[0].integer, row[1].integer,
                                       (uint32_t)fact, (uint32_t)row[2].integer});
}

static void restore_facts(struct restorer *restorer)
{
    const size_t first = restorer->profile->facts.count;

    EACH_OF (row, restorer, "SELECT * FROM tally WHERE trial = $1 ORDER BY id")
        add_fact(restorer, row, row[8].integer);
    if (!restorer->profile->loading.keeps_moments)
        return;
    EACH_OF (row, restorer,
             "SELECT sample_time, address, access, tally FROM sample WHERE trial = $1 ORDER BY id")
        add_moment(restorer, row, first + datum_index(row[3]));
}

static void restore_facts_between(struct restorer *restorer, uint64_t from, uint64_t until)
{
    bool has_samples = false;

    EACH_OF (row, restorer,
             "SELECT t.*, sample_time, address, access FROM sample s JOIN tally t "
             "ON t.trial = s.trial AND t.id = s.tally WHERE s.trial = $1 ORDER BY s.id") {
        const uint64_t time = restorer->start + row[9].integer;

        has_samples = true;
        if (time < from || time >= until)
            continue;
        add_fact(restorer, row, 1);
        add_moment(restorer, row + 9, restorer->profile->facts.count - 1);
    }
    if (!has_samples)
        db_fail(restorer->db, "db:%" PRId64 " has no times of samples, which --time needs",
                restorer->trial);
}

static void restore_latencies(struct restorer *restorer)
{
    struct profile *profile = restorer->profile;

    EACH_OF (row, restorer, "SELECT * FROM latency WHERE trial = $1 ORDER BY id") {
        define(restorer, MAP_LATENCY, row[1], (uint32_t)profile->timings.count);
        array_push(&profile->timings, {.place = {.code = NO_INDEX,
                                                 .thread = mapped(restorer, MAP_THREAD, row[2]),
                                                 .cpu = NO_INDEX,
                                                 .tags = mapped(restorer, MAP_CONTEXT, row[3]),
                                                 .phase = mapped(restorer, MAP_PHASE, row[4])},
                                       .count = row[5].integer,
                                       .wall = row[6].integer,
                                       .cpu = row[7].integer,
                                       .total_wall = row[8].integer});
    }
    EACH_OF (row, restorer, "SELECT * FROM latency_bucket WHERE trial = $1 ORDER BY latency, id") {
        const uint32_t timing = mapped(restorer, MAP_LATENCY, row[1]);
        if (timing != NO_INDEX)
            array_push(&profile->timings.items[timing].durations, {row[3].integer, row[4].integer});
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
        const uint32_t measurement = profile_measurement(
            profile, (struct measured_place){
                         mapped(restorer, MAP_PATH, row[2]), mapped(restorer, MAP_THREAD, row[3]),
                         mapped(restorer, MAP_CONTEXT, row[4]), mapped(restorer, MAP_PHASE, row[5]),
                         datum_index(row[6])});
        define(restorer, MAP_CALL_DATA, row[1], measurement);
        profile_add_calls(profile, measurement, calls_in(row[7]), calls_in(row[8]));
    }
    EACH_OF (row, restorer, "SELECT * FROM timer_value WHERE trial = $1") {
        const uint32_t measurement = mapped(restorer, MAP_CALL_DATA, row[2]);
        if (measurement != NO_INDEX)
            profile_add_amount(profile, measurement, mapped(restorer, MAP_MEASURED, row[1]),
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
        array_push(&profile->values, {.place = {.code = mapped(restorer, MAP_PATH, row[2]),
                                                .thread = mapped(restorer, MAP_THREAD, row[3]),
                                                .cpu = NO_INDEX,
                                                .tags = mapped(restorer, MAP_CONTEXT, row[4]),
                                                .phase = mapped(restorer, MAP_PHASE, row[5]),
                                                .value = row[7].integer},
                                      .kind = datum_index(row[6]),
                                      .error = row[8].integer});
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

    if (loading->until) {
        restore_facts_between(restorer, loading->from, loading->until);
        return;
    }
    restore_facts(restorer);
    restore_latencies(restorer);
    restore_value_sites(restorer);
    restore_measurements(restorer);
    restore_counters(restorer);
}
