#include "lib/db/store/restorer.h"

#include "lib/import/recording/load.h"
#include "lib/profile/fold.h"

#include <errno.h>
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
    bool has_edges = false;

    ARRAY_EACH (metric, &restorer->metrics)
        has_edges |= metric->role == ROLE_EDGE_CALLS;
    EACH_OF (row, restorer, "SELECT message FROM notice WHERE trial = $1 ORDER BY id")
        profile_add_notice(profile, "%s", datum_text(*row));
    EACH_OF (row, restorer, "SELECT path, format FROM input WHERE trial = $1 ORDER BY id")
        profile_add_input(profile, datum_text(row[0]), datum_text(row[1]));
    EACH_OF (row, restorer, "SELECT * FROM run WHERE trial = $1") {
        const enum quality counts =
            db_choice(restorer->db, row[1], count_verdicts, COUNT_OF(count_verdicts));
        const struct datum cut_stacks = db_column(restorer->db, 16);

        profile_add_timed_runs(
            profile, (uint32_t)(row[8].integer - row[9].integer), restorer->start,
            (struct run_times){row[2].integer, row[3].integer, row[4].integer, row[5].integer,
                               db_column(restorer->db, 17).integer},
            profile->loading.until ? QUALITY_UNKNOWN : counts);
        profile->run.lost_samples += row[6].integer;
        profile->run.throttled += row[7].integer;
        profile->run.knows_cuts |= !cut_stacks.is_null;
        profile->run.cut_stacks +=
            profile->loading.until || cut_stacks.is_null ? 0 : cut_stacks.integer;
        profile->run.count += row[9].integer;
        profile->lacks_stacks |= row[11].integer != 0;
        profile->lacks_call_edges |= row[13].integer && counts != QUALITY_UNKNOWN && !has_edges;
        profile->lacks_physical_lines |= row[12].integer != 0;
        profile->has_instrumented_code |= row[13].integer != 0;
        profile->run.is_concurrent |= row[14].integer != 0;
    }
}

static uint32_t restore_event(struct restorer *restorer, const struct stored_metric *stored)
{
    struct profile *profile = restorer->profile;
    const char *name = strchr(stored->shown.name, ':');

    if (!name || !stored->period)
        return damaged(restorer);

    const uint32_t number =
        profile_event(profile, (struct sampled_event){name + 1, stored->shown.unit, stored->period,
                                                      stored->with_kernel, 0});
    profile->metrics.items[number].event.unattributed +=
        profile->loading.until ? 0 : stored->unattributed;
    if (stored->pace > 0) {
        profile->metrics.items[number].paced_units += 1;
        profile->metrics.items[number].paced_time += stored->pace;
    }
    return number;
}

static uint32_t restore_measure(struct restorer *restorer, const struct stored_metric *stored)
{
    struct profile *profile = restorer->profile;
    const size_t known = profile->metrics.count;
    const uint32_t number = profile_measure(profile, stored->shown.name, stored->shown.unit);
    const uint32_t event =
        stored->twin < stored->id ? restorer->metrics.items[stored->twin].source : NO_INDEX;

    if (profile->metrics.count > known) {
        struct metric *metric = array_last(&profile->metrics);
        metric->combination = stored->combination;
        metric->is_derived = stored->shown.is_derived;
        metric->formula = table_pool(&profile->strings, stored->shown.formula);
    }
    if (number != NO_INDEX) {
        profile->metrics.items[number].is_estimated |= stored->shown.is_approximate;
        profile->metrics.items[number].has_sampled_paths |= stored->has_sampled_paths;
    }
    if (event != NO_INDEX && !profile->metrics.items[event].samples)
        profile_weigh_event(profile, event, number);
    return number;
}

static void restore_metrics(struct restorer *restorer)
{
    struct profile *profile = restorer->profile;
    uint32_t first = NO_INDEX;
    const bool has_measures = profile->roles[ROLE_MEASURE].count;

    ARRAY_EACH (metric, &restorer->metrics) {
        if (metric->kind == KIND_EVENT)
            metric->source = restore_event(restorer, metric);
        if (metric->kind == KIND_MEASURED)
            metric->source = restore_measure(restorer, metric);
        first = metric->kind == KIND_MEASURED && metric->shown.is_main ? metric->source : first;
    }
    /* A file may name its own main metric.  */
    if (!has_measures && first != NO_INDEX && first != profile_main_metric(profile))
        profile->chosen_metric = first;
}

static void restore_files(struct restorer *restorer)
{
    EACH_OF (row, restorer, "SELECT * FROM file WHERE trial = $1 ORDER BY id") {
        define(restorer, MAP_FILE, row[1], string_in(restorer, row[2]));
        if (!db_column(restorer->db, 5).is_null)
            profile_name_file(restorer->profile, name_in(restorer, row[2]),
                              name_in(restorer, row[5]));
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
        profile_set_linkage_name(profile, name, name_in(restorer, row[3]));
    if (row[4].integer)
        table_intern(&profile->inlined, &name, sizeof name);
    if (row[5].integer)
        *profile_describe(profile, name) =
            (struct description){.short_name = string_in(restorer, row[6]),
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
        struct description *timer = profile_describe(profile, mapped(restorer, MAP_TIMER, row[1]));
        const char *earlier = profile_text(profile, timer->groups);
        char *groups = memory_format("%s%s%s", earlier ? earlier : "", row[2].integer ? "|" : "",
                                     datum_text(row[3]));

        timer->groups = profile_string(profile, groups);
        free(groups);
    }
}

static void find_start(struct restorer *restorer)
{
    index_array ranks = {0};

    EACH_OF (
        row, restorer,
        "SELECT DISTINCT rank FROM place WHERE trial = $1 AND is_numbered = 0 AND rank IS NOT NULL")
        array_push(&ranks, string_in(restorer, *row));
    restorer->start = profile_start_run(restorer->profile, &ranks);
    array_free(&ranks);
}

static void restore_threads(struct restorer *restorer)
{
    struct profile *profile = restorer->profile;

    EACH_OF (
        row, restorer,
        "SELECT count(*) FROM tally WHERE trial = $1 AND thread IS NOT NULL AND metric = "
        "(SELECT id FROM metric WHERE trial = $1 AND kind = 'count' AND name = 'symbol calls')")
        profile_expect_readings(profile, row->integer);
    EACH_OF (row, restorer,
             "SELECT thread, process, number, name, host, rank, is_numbered FROM place "
             "WHERE trial = $1 ORDER BY thread") {
        const struct profile_thread thread = {
            (uint32_t)row[1].integer,    (uint32_t)row[2].integer,    string_in(restorer, row[3]),
            string_in(restorer, row[4]), string_in(restorer, row[5]), row[6].integer};
        const uint32_t number = profile_thread(profile, thread);

        define(restorer, MAP_THREAD, row[0], number);
        define(restorer, MAP_COUNTED_THREAD, row[0], profile_fold_thread(profile, number));
    }
}

static void restore_call_paths(struct restorer *restorer)
{
    struct profile *profile = restorer->profile;
    const char *directory = NULL;
    struct table copies = {0};

    EACH_OF (row, restorer, "SELECT * FROM run WHERE trial = $1")
        restorer->is_old = db_column(restorer->db, 15).is_null || row[15].integer == 1;
    EACH_OF (row, restorer,
             "SELECT value FROM primary_metadata WHERE trial = $1 AND key = 'directory'")
        directory = directory ? directory : table_pool(&profile->strings, datum_text(*row));
    EACH_OF (row, restorer, "SELECT * FROM call_path WHERE trial = $1 ORDER BY id") {
        struct code code = {.caller = mapped(restorer, MAP_PATH, row[2]),
                            .function = mapped(restorer, MAP_TIMER, row[3]),
                            .symbol = mapped(restorer, MAP_TIMER, row[4]),
                            .module = mapped(restorer, MAP_FILE, row[5]),
                            .file = mapped(restorer, MAP_FILE, row[6]),
                            .line = (uint32_t)row[7].integer,
                            .physical_file = mapped(restorer, MAP_FILE, row[8]),
                            .physical_line = (uint32_t)row[9].integer,
                            .home = mapped(restorer, MAP_FILE, row[10]),
                            .block = datum_index(row[11]),
                            .copy = datum_index(row[12]),
                            .frame = (uint32_t)row[13].integer};

        if (restorer->is_old)
            upgrade_code(profile, &code, directory, &copies);
        define(restorer, MAP_PATH, row[1], profile_code(profile, code));
    }
    table_free(&copies);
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
        array_push(&restorer->profile->run.phase_ends,
                   {restorer->start + row[0].integer, mapped(restorer, MAP_PHASE, row[1])});
}

/* Adds the machine code and the moments of RECORDINGS.  What they say of the run is in the tables.
 */
static void attach(struct restorer *restorer, const recording_array *recordings)
{
    struct profile *profile = restorer->profile;
    struct run run = profile->run;
    char *name = memory_format("db:%" PRId64, restorer->trial);
    struct failure failure;

    profile->run = (struct run){.times.wall = restorer->start};
    profile->loading.has_sums = !profile->loading.until;
    ARRAY_EACH (bytes, recordings) {
        FILE *file = fmemopen(bytes->items, bytes->count, "r");

        if (!file)
            db_fail(restorer->db, "%s: %s", name, strerror(errno));
        else if (!profile_load_recording_from(profile, file, name, &failure))
            db_fail(restorer->db, "%s", failure.message);
        if (file)
            fclose(file);
        restorer->has_recordings = true;
    }
    profile->loading.has_sums = false;
    run.cut_stacks += profile->run.cut_stacks;
    run_free(&profile->run);
    profile->run = run;
    free(name);
}

void db_restore(struct tagprof_db *db, int64_t trial, struct profile *profile,
                const recording_array *recordings)
{
    struct restorer restorer = {db, profile, .trial = trial};
    struct list texts = {0};

    db_require_trial(db, trial);
    restorer.metrics = metrics_read(db, trial, &texts);
    restore_levels(&restorer);
    restore_metrics(&restorer);
    restore_files(&restorer);
    restore_timers(&restorer);
    find_start(&restorer);
    restore_threads(&restorer);
    if (recordings)
        attach(&restorer, recordings);
    restore_call_paths(&restorer);
    restore_contexts(&restorer);
    restore_phases(&restorer);
    restore_values(&restorer);
    restore_run(&restorer);

    for (enum map map = 0; map < MAP_COUNT; map++)
        array_free(&restorer.maps[map]);
    table_free(&restorer.repeats);
    list_free(&texts);
}
