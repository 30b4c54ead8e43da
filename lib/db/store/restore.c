#include "lib/db/store/restorer.h"

#include "lib/db/store/metrics.h"
#include "lib/db/store/save.h"
#include "lib/profile/tags.h"

#include <string.h>

static void restore_levels(struct restorer *restorer)
{
    struct profile *profile = restorer->profile;
    index_array declared = {0};

    EACH_OF (row, restorer, "SELECT id, name FROM level WHERE trial = $1 ORDER BY id")
        define(restorer, MAP_LEVEL, row[0], name_in(restorer, row[1]));
    EACH_OF (row, restorer,
             "SELECT id FROM level WHERE trial = $1 AND level_order >= 0 ORDER BY level_order")
        profile_add_level(profile, mapped(restorer, MAP_LEVEL, *row));
    EACH_OF (
        row, restorer,
        "SELECT id FROM level WHERE trial = $1 AND declared_order >= 0 ORDER BY declared_order")
        array_push(&declared, mapped(restorer, MAP_LEVEL, *row));
    profile_declare_levels(profile, &declared);
    EACH_OF (row, restorer,
             "SELECT id FROM level WHERE trial = $1 AND timed_order >= 0 ORDER BY timed_order")
        if (!profile_is_timed(profile, mapped(restorer, MAP_LEVEL, *row)))
            array_push(&profile->timed_levels, mapped(restorer, MAP_LEVEL, *row));
    EACH_OF (row, restorer,
             "SELECT id, parameter_owner, parameter_key FROM level "
             "WHERE trial = $1 AND parameter_order >= 0 ORDER BY parameter_order") {
        const uint32_t name = mapped(restorer, MAP_LEVEL, row[0]);
        *TABLE_GET(&profile->parameters, name, struct parameter) =
            (struct parameter){name_in(restorer, row[1]), name_in(restorer, row[2])};
    }
    array_free(&declared);
}

static void restore_run(struct restorer *restorer)
{
    struct profile *profile = restorer->profile;

    EACH_OF (row, restorer, "SELECT message FROM notice WHERE trial = $1 ORDER BY id")
        profile_add_notice(profile, "%s", datum_text(*row));
    EACH_OF (row, restorer, "SELECT path, format FROM input WHERE trial = $1 ORDER BY id")
        array_push(&profile->inputs, {table_pool(&profile->strings, datum_text(row[0])),
                                      table_pool(&profile->strings, datum_text(row[1]))});
    EACH_OF (row, restorer, "SELECT * FROM run WHERE trial = $1") {
        const enum exactness counts =
            db_choice(restorer->db, row[1], db_exactness_names, COUNT_OF(db_exactness_names));
        if (row[8].integer > row[9].integer)
            profile_merge_counts(profile, profile->loading.until ? COUNTS_NONE : counts);
        if (restorer->start + row[2].integer > profile->times.wall)
            profile->times.wall = restorer->start + row[2].integer;
        profile->times.user += row[3].integer;
        profile->times.system += row[4].integer;
        profile->times.blocked += row[5].integer;
        profile->lost_samples += row[6].integer;
        profile->throttled += row[7].integer;
        profile->input_count += row[8].integer;
        profile->import_count += row[9].integer;
        profile->copies += row[10].integer;
        profile->lacks_stacks |= row[11].integer != 0;
        profile->lacks_physical_lines |= row[12].integer != 0;
        profile->has_instrumented_code |= row[13].integer != 0;
        profile->has_concurrent_inputs |= row[14].integer != 0;
    }
}

static uint32_t restore_event(struct restorer *restorer, const struct stored_metric *metric)
{
    struct profile *profile = restorer->profile;
    const char *name = strchr(metric->shown.name, ':');

    if (!name || !metric->period)
        return damaged(restorer);

    const uint32_t number =
        profile_event(profile, (struct profile_event){name + 1, metric->shown.unit, metric->period,
                                                      metric->with_kernel, 0});
    struct profile_event *event = &profile->events.items[number];
    event->unattributed += metric->unattributed;
    restorer->scalings.items[metric->id].factor = (double)metric->period / (double)event->period;
    if (event->period != metric->period)
        profile_add_notice(profile, "the inputs were sampled at different rates, and are scaled to "
                                    "the first one's");
    return METRIC_FIRST_EVENT + number;
}

static uint32_t restore_measured(struct profile *profile, const struct stored_metric *stored,
                                 bool sets_main)
{
    struct measured *measured = &profile->measured;
    const size_t known = measured->metrics.count;
    const uint32_t number = profile_metric(profile, stored->shown.name, stored->shown.unit);

    if (measured->metrics.count > known) {
        struct profile_metric *metric = array_last(&measured->metrics);
        metric->combination = stored->combination;
        metric->is_derived = stored->shown.is_derived;
        metric->formula = table_pool(&profile->strings, stored->shown.formula);
        if (sets_main && stored->shown.is_main)
            measured->main_metric = number;
    }
    return number;
}

static void restore_metrics(struct restorer *restorer)
{
    const bool is_first = !restorer->profile->measured.metrics.count;
    struct list texts = {0};
    metric_array metrics = metrics_read(restorer->db, restorer->trial, &texts);

    ARRAY_EACH (metric, &metrics) {
        array_push(&restorer->scalings, {1, 0.5});
        array_push(&restorer->maps[MAP_TALLIED], metric->kind == KIND_EVENT
                                                     ? restore_event(restorer, metric)
                                                     : metric_as_count(metric));
        array_push(&restorer->maps[MAP_MEASURED],
                   metric->kind == KIND_MEASURED
                       ? restore_measured(restorer->profile, metric, is_first)
                       : NO_INDEX);
    }
    array_free(&metrics);
    list_free(&texts);
}

void db_restore_formulas(struct tagprof_db *db, int64_t trial, struct profile *profile)
{
    struct list texts = {0};
    metric_array metrics = metrics_read(db, trial, &texts);

    ARRAY_EACH (metric, &metrics)
        if (metric->shown.formula)
            restore_measured(profile, metric, false);
    array_free(&metrics);
    list_free(&texts);
}

static void restore_files(struct restorer *restorer)
{
    EACH_OF (row, restorer, "SELECT * FROM file WHERE trial = $1 ORDER BY id") {
        define(restorer, MAP_FILE, row[1], string_in(restorer, row[2]));
        if (!row[3].is_null)
            profile_add_source(restorer->profile, datum_text(row[2]), row[3].text, row[3].size)
                ->is_ambiguous |= row[4].integer != 0;
    }
}

static void restore_timer(struct restorer *restorer, const struct datum *row)
{
    struct profile *profile = restorer->profile;
    const uint32_t name = name_in(restorer, row[2]);

    define(restorer, MAP_TIMER, row[1], name);
    if (!row[3].is_null)
        *TABLE_GET(&profile->linkage_names, name, uint32_t) = name_in(restorer, row[3]);
    if (row[4].integer)
        table_intern(&profile->inlined, &name, sizeof name);
    if (row[5].integer)
        *profile_timer(profile, name) = (struct timer){.short_name = string_in(restorer, row[6]),
                                                       .groups = NO_INDEX,
                                                       .file = mapped(restorer, MAP_FILE, row[7]),
                                                       .line = (uint32_t)row[8].integer,
                                                       .last_line = (uint32_t)row[9].integer,
                                                       .column = (uint32_t)row[10].integer,
                                                       .last_column = (uint32_t)row[11].integer};
}

static void restore_timers(struct restorer *restorer)
{
    struct profile *profile = restorer->profile;

    EACH_OF (row, restorer, "SELECT * FROM timer WHERE trial = $1 ORDER BY id")
        restore_timer(restorer, row);
    EACH_OF (row, restorer, "SELECT * FROM timer_group WHERE trial = $1 ORDER BY timer, id") {
        struct timer *timer = profile_timer(profile, mapped(restorer, MAP_TIMER, row[1]));
        const char *earlier = profile_text(profile, timer->groups);
        char *groups = memory_format("%s%s%s", earlier ? earlier : "", row[2].integer ? "|" : "",
                                     datum_text(row[3]));

        timer->groups = profile_string(profile, groups);
        free(groups);
    }
}

/* Further ranks of the same run start when the others do.  */
static void find_start(struct restorer *restorer)
{
    struct profile *profile = restorer->profile;
    struct table ranks = {0};

    ARRAY_EACH (thread, &profile->threads)
        table_intern(&ranks, &thread->rank, sizeof thread->rank);

    bool are_new = table_count(&ranks) &&
                   table_find(&ranks, &(uint32_t){NO_INDEX}, sizeof(uint32_t)) == NO_INDEX;
    bool has_any = false;
    EACH_OF (row, restorer, "SELECT rank FROM place WHERE trial = $1 AND is_numbered = 0") {
        const uint32_t rank = string_in(restorer, *row);
        are_new &= rank != NO_INDEX && table_find(&ranks, &rank, sizeof rank) == NO_INDEX;
        has_any = true;
        if (rank != NO_INDEX)
            table_intern(&profile->ranks, &rank, sizeof rank);
    }
    profile->has_concurrent_inputs |= are_new && has_any;
    restorer->start = are_new && has_any ? 0 : profile->times.wall;
    table_free(&ranks);
}

static void restore_threads(struct restorer *restorer)
{
    struct profile *profile = restorer->profile;

    EACH_OF (row, restorer,
             "SELECT thread, process, number, name, host, rank, is_numbered FROM place "
             "WHERE trial = $1 ORDER BY thread") {
        const struct profile_thread thread = {
            (uint32_t)row[1].integer,    (uint32_t)row[2].integer,    string_in(restorer, row[3]),
            string_in(restorer, row[4]), string_in(restorer, row[5]), row[6].integer};
        uint32_t number = (uint32_t)profile->threads.count;

        if (thread.is_numbered)
            number = profile_numbered_thread(
                profile, (uint32_t)strtoul(datum_text(row[5]), NULL, 10), thread.pid, thread.tid);
        else
            array_extend(&profile->threads, 1);
        profile->threads.items[number] = thread;
        define(restorer, MAP_THREAD, row[0], number);
    }
}

static void restore_call_paths(struct restorer *restorer)
{
    EACH_OF (row, restorer, "SELECT * FROM call_path WHERE trial = $1 ORDER BY id") {
        const struct code code = {
            .caller = mapped(restorer, MAP_PATH, row[2]),
            .function = mapped(restorer, MAP_TIMER, row[3]),
            .symbol = mapped(restorer, MAP_TIMER, row[4]),
            .module = mapped(restorer, MAP_FILE, row[5]),
            .file = mapped(restorer, MAP_FILE, row[6]),
            .line = (uint32_t)row[7].integer,
            .physical_file = mapped(restorer, MAP_FILE, row[8]),
            .physical_line = (uint32_t)row[9].integer,
            .home = mapped(restorer, MAP_FILE, row[10]),
            .block = datum_index(row[11]),
            .copy = row[12].is_null ? NO_INDEX : datum_index(row[12]) + restorer->first_copy,
            .frame = (uint32_t)row[13].integer};
        define(restorer, MAP_PATH, row[1], profile_code(restorer->profile, code));
    }
}

static void restore_contexts(struct restorer *restorer)
{
    struct profile *profile = restorer->profile;
    tag_array members = {0};

    /* Backwards within each, so that member 0 ends it.  */
    EACH_OF (row, restorer,
             "SELECT m.context, m.id, m.share, t.level, t.name FROM context_member m "
             "LEFT JOIN tag t ON t.trial = m.trial AND t.id = m.tag "
             "WHERE m.trial = $1 ORDER BY m.context, m.id DESC") {
        if (!row[2].is_null)
            array_push(&members, {SHARE_LEVEL, mapped(restorer, MAP_CONTEXT, row[2])});
        else if (!row[3].is_null)
            array_push(&members,
                       {mapped(restorer, MAP_LEVEL, row[3]), string_in(restorer, row[4])});
        else
            damaged(restorer);
        if (row[1].integer == 0)
            define(restorer, MAP_CONTEXT, row[0], profile_set_of(profile, &members));
    }
    EACH_OF (row, restorer, "SELECT level, source, target FROM flow WHERE trial = $1 ORDER BY id") {
        const struct data_flow flow = {mapped(restorer, MAP_LEVEL, row[0]),
                                       mapped(restorer, MAP_CONTEXT, row[1]),
                                       mapped(restorer, MAP_CONTEXT, row[2])};
        table_intern(&profile->flows, &flow, sizeof flow);
    }
    array_free(&members);
}

static void restore_phases(struct restorer *restorer)
{
    EACH_OF (row, restorer, "SELECT id, name FROM phase WHERE trial = $1 ORDER BY id")
        define(restorer, MAP_PHASE, row[0], string_in(restorer, row[1]));
    EACH_OF (row, restorer, "SELECT end_time, phase FROM snapshot WHERE trial = $1 ORDER BY id")
        array_push(&restorer->profile->phase_ends,
                   {restorer->start + row[0].integer, mapped(restorer, MAP_PHASE, row[1])});
}

void db_restore(struct tagprof_db *db, int64_t trial, struct profile *profile)
{
    struct restorer restorer = {db, profile, trial, .first_copy = profile->copies};

    db_require_trial(db, trial);
    restore_levels(&restorer);
    restore_metrics(&restorer);
    restore_files(&restorer);
    restore_timers(&restorer);
    find_start(&restorer);
    restore_threads(&restorer);
    restore_call_paths(&restorer);
    restore_contexts(&restorer);
    restore_phases(&restorer);
    restore_values(&restorer);
    restore_run(&restorer);

    for (enum map map = 0; map < MAP_COUNT; map++)
        array_free(&restorer.maps[map]);
    array_free(&restorer.scalings);
}
