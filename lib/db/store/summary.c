#include "lib/db/store/summary.h"

#include "lib/base/nearest.h"
#include "lib/db/store/restore.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>

/* A path's name grows with its depth, so many of them are summed only when they are asked for.  */
enum {
    MOST_STORED_PATHS = 10000
};

#define SPREAD_DATA(spread)                                                       \
    db_real((spread).total), db_real((spread).mean), db_real((spread).deviation), \
        db_real((spread).minimum), db_real((spread).maximum)

struct summary_table {
    const struct key *key; /* Null for the whole.  */
    summary_array rows;
    bool is_of_namesakes;
};

struct summarising {
    struct profile *profile;
    const metric_array *metrics;
    key_array keys;
    ARRAY(struct summary_table) tables;
    locale_t locale;
    pthread_t thread;
    bool has_thread;
};

static void sum_namesakes(struct summarising *job, const struct key *key)
{
    struct profile *profile = job->profile;
    const struct table *names = profile_merge_namesakes(profile);
    summary_array rows =
        table_count(names) ? summarise(profile, key, job->metrics) : (summary_array){0};
    size_t kept = 0;

    ARRAY_EACH (row, &rows) {
        const uint32_t name = profile_string(profile, row->name);

        if (table_find(names, &name, sizeof name) != NO_INDEX)
            rows.items[kept++] = *row;
    }
    rows.count = kept;
    array_push(&job->tables, {key, rows, true});
}

static void *work(void *state)
{
    struct summarising *job = state;

    uselocale(job->locale);
    array_push(&job->tables, {NULL, summarise(job->profile, NULL, job->metrics), false});
    ARRAY_EACH (key, &job->keys)
        array_push(&job->tables, {key, summarise(job->profile, key, job->metrics), false});
    ARRAY_EACH (key, &job->keys)
        if (key->kind == KEY_FUNCTION || key->kind == KEY_SYMBOL)
            sum_namesakes(job, key);
    return NULL;
}

struct summarising *summaries_start(struct profile *profile, const metric_array *metrics)
{
    struct summarising *job = MEMORY_NEW(struct summarising, 1);
    sigset_t all;
    sigset_t kept;

    *job = (struct summarising){profile, metrics, key_levels(profile),
                                .locale = uselocale((locale_t)0)};
    array_push(&job->keys, key_of_kind(KEY_FUNCTION));
    if (profile->roles[ROLE_SAMPLES].count || profile->roles[ROLE_INSTRUCTIONS].count)
        array_push(&job->keys, key_of_kind(KEY_SYMBOL));
    if (table_count(&profile->codes) <= MOST_STORED_PATHS)
        array_push(&job->keys, key_of_kind(KEY_PATH));

    /* The program's signals are not for this thread.  */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &kept);
    job->has_thread = pthread_create(&job->thread, NULL, work, job) == 0;
    pthread_sigmask(SIG_SETMASK, &kept, NULL);
    return job;
}

static void write_table(struct tagprof_db *db, int64_t trial, const struct summary_table *table)
{
    const struct key *key = table->key;
    char *name =
        memory_format("%s%s%s", key && key->kind == KEY_LEVEL ? LEVEL_PREFIX : "",
                      key ? key->name : "", table->is_of_namesakes ? NAMESAKES_SUFFIX : "");

    ARRAY_EACH (summary, &table->rows)
        DB_COPY(db, "summary", db_integer(trial), db_integer(summary - table->rows.items),
                db_text(name), db_text(summary->name ? summary->name : ""),
                db_index(metric_as_stored(summary->metric)->id), db_integer(summary->threads),
                summary->is_whole ? db_integer(summary->whole) : db_index(NO_INDEX),
                SPREAD_DATA(summary->exclusive), SPREAD_DATA(summary->inclusive));
    free(name);
}

void summaries_finish(struct summarising *job, struct tagprof_db *db, int64_t trial)
{
    if (job->has_thread)
        pthread_join(job->thread, NULL);
    else
        work(job);
    ARRAY_EACH (table, &job->tables) {
        write_table(db, trial, table);
        array_free(&table->rows);
    }
    array_free(&job->tables);
    array_free(&job->keys);
    free(job);
}

static void count_all_threads(struct tagprof_db_spread *spread, int64_t having, int64_t all)
{
    const double part = having < all ? (double)having / (double)all : 1;

    spread->mean_of_all = part * spread->mean;
    spread->deviation_of_all = sqrt(part * spread->deviation * spread->deviation +
                                    part * (1 - part) * spread->mean * spread->mean);
}

static struct tagprof_db_summary completed(struct tagprof_db_summary summary, const char *key,
                                           int64_t threads, struct list *list)
{
    summary.key = key && *key ? list_text(list, key) : NULL;
    summary.name = summary.name && *summary.name ? list_text(list, summary.name) : NULL;
    count_all_threads(&summary.exclusive, summary.threads, threads);
    count_all_threads(&summary.inclusive, summary.threads, threads);
    return summary;
}

static struct tagprof_db_spread spread_in(const struct datum *row)
{
    return (struct tagprof_db_spread){datum_real(row[0]),
                                      datum_real(row[1]),
                                      datum_real(row[2]),
                                      datum_real(row[3]),
                                      datum_real(row[4]),
                                      NAN,
                                      NAN};
}

struct tagprof_db_summary summary_in(const struct datum *row, const struct stored_metric *metric,
                                     int64_t threads, struct list *list)
{
    return completed((struct tagprof_db_summary){NULL, datum_text(row[3]), &metric->shown,
                                                 row[5].integer, spread_in(row + 7),
                                                 spread_in(row + 12), !row[6].is_null,
                                                 row[6].integer},
                     datum_text(row[2]), threads, list);
}

/* KEY_LEVEL for any that is not one of the reports' own, or that a level would hide.  */
static enum key_kind kind_of(const char *key)
{
    return key_yields(key_kind_named(key)) ? KEY_LEVEL : key_kind_named(key);
}

static const char *level_in(const char *key)
{
    return strncmp(key, LEVEL_PREFIX, strlen(LEVEL_PREFIX)) == 0 ? key + strlen(LEVEL_PREFIX) : key;
}

bool summaries_are_stored(const char *key)
{
    /* A parameter has a dot.  */
    return kind_of(key) == KEY_FUNCTION ||
           (kind_of(key) == KEY_LEVEL && !strchr(key, '.') && !key_yields(key_kind_named(key)));
}

bool summary_key_is(const char *stored, const char *key)
{
    return strcmp(stored, key) == 0 ||
           (kind_of(key) == KEY_LEVEL && strcmp(level_in(stored), key) == 0);
}

/* A search of one trial's summaries.  */
struct search {
    struct tagprof_db *db;
    int64_t trial;
    struct tagprof_db_subject wanted;
    struct list *list;
    summary_array found;
};

static bool is_wanted(const struct search *search, const char *name,
                      const struct stored_metric *metric)
{
    const struct tagprof_db_subject *wanted = &search->wanted;

    return (!wanted->metric || metric_is_named(metric, wanted->metric)) &&
           (!wanted->name || (name && *name && strcmp(name, wanted->name) == 0));
}

/* Returns whether the table has any by the key, with that SUFFIX.  */
static bool find_stored(struct search *search, const char *suffix)
{
    struct tagprof_db *db = search->db;
    const char *key = search->wanted.key ? search->wanted.key : "";
    const struct datum *counted =
        DB_SELECT(db, "SELECT count(*) FROM thread WHERE trial = $1", db_integer(search->trial));
    const int64_t threads = counted ? counted->integer : 0;
    const metric_array metrics = metrics_read(db, search->trial, search->list);
    char *stored = search->wanted.key && kind_of(key) == KEY_LEVEL
                       ? memory_format(LEVEL_PREFIX "%s", level_in(key))
                       : memory_format("%s%s", key, suffix);
    bool has_any = false;

    DB_EACH (row, db, "SELECT * FROM summary WHERE trial = $1 AND key = $2 ORDER BY id",
             db_integer(search->trial), db_text(stored)) {
        const uint32_t id = datum_index(row[4]);

        has_any = true;
        if (id < metrics.count && is_wanted(search, datum_text(row[3]), &metrics.items[id]))
            array_push(&search->found, summary_in(row, &metrics.items[id], threads, search->list));
    }
    free(stored);
    return has_any;
}

/* Sums the trial's values anew.  Returns whether it has the key.  */
static bool work_out(struct search *search, struct failure *failure)
{
    const char *name = search->wanted.key;
    struct profile profile;
    struct key key;

    profile_init(&profile, (struct loading){0});
    db_restore(search->db, search->trial, &profile, NULL);

    const bool is_known = search->db->has_failed || key_parse(&profile, name, &key, failure);
    if (is_known && !search->db->has_failed) {
        const metric_array metrics = metrics_of_profile(&profile, search->list);
        summary_array all = summarise(&profile, &key, &metrics);

        ARRAY_EACH (summary, &all)
            if (is_wanted(search, summary->name, metric_as_stored(summary->metric)))
                array_push(&search->found,
                           completed(*summary, name, (int64_t)profile.threads.count, search->list));
        array_free(&all);
    }
    profile_free(&profile);
    return is_known;
}

/* Whether LABEL is one of NAMES, or is one of them with what tells it apart.  */
static bool has_name_among(const char *label, const struct table *names)
{
    for (const char *end = label; end && (end = strstr(end, " (")); end++)
        if (table_find(names, label, (size_t)(end - label)) != NO_INDEX)
            return true;
    return label && table_find(names, label, strlen(label)) != NO_INDEX;
}

/* Drops the rows that the first few SUMS stand for.  */
static void drop_namesakes(struct search *search, size_t sums)
{
    summary_array *found = &search->found;
    struct table names = {0};
    size_t kept = sums;

    for (size_t i = 0; i < sums; i++) {
        found->items[i].key = list_text(search->list, search->wanted.key);
        table_intern(&names, found->items[i].name, strlen(found->items[i].name));
    }
    for (size_t i = sums; i < found->count; i++)
        if (!has_name_among(found->items[i].name, &names))
            found->items[kept++] = found->items[i];
    found->count = kept;
    table_free(&names);
}

summary_array summaries_find(struct tagprof_db *db, int64_t trial, struct tagprof_db_subject wanted,
                             struct list *list)
{
    struct search search = {db, trial, wanted, .list = list};
    const enum key_kind kind = wanted.key ? kind_of(wanted.key) : KEY_LEVEL;

    if (kind == KEY_FUNCTION || kind == KEY_SYMBOL)
        find_stored(&search, NAMESAKES_SUFFIX);

    const size_t sums = search.found.count;
    if (!find_stored(&search, "") && wanted.key && !summaries_are_stored(wanted.key))
        work_out(&search, &(struct failure){0});
    drop_namesakes(&search, sums);
    return search.found;
}

static void require_metric(struct tagprof_db *db, int64_t trial, const char *name,
                           struct list *list)
{
    const metric_array metrics = metrics_read(db, trial, list);
    struct nearest nearest = {.wanted = name};

    ARRAY_EACH (metric, &metrics)
        if (metric_is_named(metric, name))
            return;

    /* These are only the ones that have values.  */
    struct tagprof_db_metric **listed = tagprof_db_metrics(db, trial);
    for (struct tagprof_db_metric **metric = listed; metric && *metric; metric++)
        nearest_offer(&nearest, (*metric)->name);
    db_fail(db, "trial %" PRId64 " has no metric '%s'%s; 'tagprof db show %" PRId64 "' lists them",
            trial, name, nearest_hint(&nearest), trial);
    tagprof_db_free(listed);
}

struct tagprof_db_summary **tagprof_db_summaries(tagprof_db *db, int64_t trial, const char *key,
                                                 const char *metric)
{
    struct list list = {0};
    struct search search = {db, trial, {key, NULL, metric}, .list = &list};
    struct failure failure;

    db_enter(db, ACCESS_READ);
    db_require_trial(db, trial);
    if (metric)
        require_metric(db, trial, metric, &list);
    if (!find_stored(&search, "") && key && !work_out(&search, &failure))
        db_fail(db, "%s", failure.message);
    ARRAY_EACH (summary, &search.found) {
        metric_show_as_named(summary->metric, metric);
        LIST_PUSH(&list, *summary);
    }
    array_free(&search.found);
    return list_finish(&list, db);
}
