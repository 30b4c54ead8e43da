/* Lists of what a trial has.  */
#include "lib/db/store/metrics.h"
#include "lib/db/store/restore.h"

static void start(struct tagprof_db *db, int64_t trial)
{
    db_enter(db, ACCESS_READ);
    db_require_trial(db, trial);
}

static const char **list_texts(struct tagprof_db *db, int64_t trial, const char *sql)
{
    struct list list = {0};

    start(db, trial);
    DB_EACH (row, db, sql, db_integer(trial))
        array_push(&list.items, list_text(&list, datum_text(*row)));
    return list_finish(&list, db);
}

const char **tagprof_db_notices(tagprof_db *db, int64_t trial)
{
    return list_texts(db, trial, "SELECT message FROM notice WHERE trial = $1 ORDER BY id");
}

const char **tagprof_db_phases(tagprof_db *db, int64_t trial)
{
    return list_texts(db, trial, "SELECT name FROM phase WHERE trial = $1 ORDER BY id");
}

const char **tagprof_db_levels(tagprof_db *db, int64_t trial)
{
    return list_texts(
        db, trial,
        "SELECT name FROM level WHERE trial = $1 AND shown_order >= 0 ORDER BY shown_order");
}

struct tagprof_db_thread **tagprof_db_threads(tagprof_db *db, int64_t trial)
{
    struct list list = {0};

    start(db, trial);
    DB_EACH (row, db,
             "SELECT label, name, host, rank, process, number FROM place WHERE trial = $1 ORDER BY "
             "thread",
             db_integer(trial))
        LIST_ADD(&list, struct tagprof_db_thread, list_text(&list, datum_text(row[0])),
                 list_text_in(&list, row[1]), list_text_in(&list, row[2]),
                 list_text_in(&list, row[3]), row[4].integer, row[5].integer);
    return list_finish(&list, db);
}

struct tagprof_db_metric **tagprof_db_metrics(tagprof_db *db, int64_t trial)
{
    struct list list = {0};

    start(db, trial);
    DB_EACH (
        row, db,
        "SELECT * FROM metric WHERE trial = $1 AND (kind NOT IN ('count', 'calls') OR id IN "
        "(SELECT metric FROM summary WHERE trial = $1 AND key IN ('', 'function'))) ORDER BY id",
        db_integer(trial)) {
        const struct stored_metric metric = metric_in(db, row, &list);
        LIST_PUSH(&list, metric.shown);
    }
    return list_finish(&list, db);
}

struct tagprof_db_timer **tagprof_db_timers(tagprof_db *db, int64_t trial)
{
    struct list list = {0};

    start(db, trial);
    DB_EACH (row, db,
             "SELECT t.name, short_name, f.path, line, last_line, first_column, last_column "
             "FROM timer t LEFT JOIN file f ON f.trial = t.trial AND f.id = t.file "
             "WHERE t.trial = $1 ORDER BY t.id",
             db_integer(trial))
        LIST_ADD(&list, struct tagprof_db_timer, list_text(&list, datum_text(row[0])),
                 list_text_in(&list, row[1]), NULL, list_text_in(&list, row[2]),
                 (uint32_t)row[3].integer, (uint32_t)row[4].integer, (uint32_t)row[5].integer,
                 (uint32_t)row[6].integer);
    DB_EACH (row, db, "SELECT timer, name FROM timer_group WHERE trial = $1 ORDER BY timer, id",
             db_integer(trial)) {
        if (datum_index(row[0]) >= list.items.count)
            continue;
        struct tagprof_db_timer *timer = list.items.items[row[0].integer];
        char *more = memory_format("%s|%s", timer->groups ? timer->groups : "", datum_text(row[1]));
        timer->groups = list_text(&list, timer->groups ? more : datum_text(row[1]));
        free(more);
    }
    return list_finish(&list, db);
}

struct tagprof_db_counter **tagprof_db_counters(tagprof_db *db, int64_t trial)
{
    struct list list = {0};

    start(db, trial);
    DB_EACH (row, db,
             "SELECT (SELECT name FROM counter WHERE trial = v.trial AND id = v.counter), "
             "(SELECT label FROM thread WHERE trial = v.trial AND id = v.thread), "
             "(SELECT name FROM timer WHERE trial = v.trial AND id = "
             "(SELECT timer FROM call_path WHERE trial = v.trial AND id = v.call_path)), "
             "(SELECT name FROM phase WHERE trial = v.trial AND id = v.phase), "
             "sample_count, minimum, maximum, mean, deviation "
             "FROM counter_value v WHERE trial = $1 ORDER BY id",
             db_integer(trial))
        LIST_ADD(
            &list, struct tagprof_db_counter, list_text(&list, datum_text(row[0])),
            {list_text_in(&list, row[1]), list_text_in(&list, row[2]), list_text_in(&list, row[3])},
            row[4].integer, datum_real(row[5]), datum_real(row[6]), datum_real(row[7]),
            datum_real(row[8]));
    return list_finish(&list, db);
}

static void list_values(struct profile *profile, const key_array *keys, struct list *list)
{
    const metric_array metrics = metrics_of_profile(profile, list);
    struct table names = {0};
    struct tagprof_db_value value;
    struct answer answer;

    profile_query(profile, keys, &(condition_array){0}, &answer);
    ARRAY_EACH (row, &answer.rows) {
        const char **values = arena_new(&list->arena, keys->count * sizeof *values);

        for (size_t i = 0; i < keys->count; i++) {
            const char **kept = TABLE_GET(&names, (*row)->values[i], const char *);
            values[i] = *kept = *kept ? *kept : list_text(list, (*row)->values[i]);
        }
        ARRAY_EACH (metric, &metrics) {
            if (!metric_value(metric, *row, &value))
                continue;
            value.keys = values;
            LIST_PUSH(list, value);
        }
    }
    answer_free(&answer);
    table_free(&names);
}

struct tagprof_db_value **tagprof_db_values(tagprof_db *db, int64_t trial, const char *const *keys)
{
    struct profile profile;
    struct list list = {0};
    key_array parsed = {0};
    struct failure failure;

    db_enter(db, ACCESS_READ);
    profile_init(&profile, (struct loading){0});
    db_restore(db, trial, &profile, NULL);
    for (; keys && *keys; keys++)
        if (!key_parse(&profile, *keys, array_extend(&parsed, 1), &failure))
            db_fail(db, "%s", failure.message);
    if (!db->has_failed)
        list_values(&profile, &parsed, &list);
    array_free(&parsed);
    profile_free(&profile);
    return list_finish(&list, db);
}
