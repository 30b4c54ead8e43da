/* One function or tag across trials.  */
#include "lib/db/metadata/quantity.h"
#include "lib/db/store/summary.h"
#include "lib/db/metadata/trials.h"

#include <string.h>

/* What one of the trials has under the subject's name.  */
struct finding {
    uint32_t position; /* Of the trial.  */
    struct tagprof_db_summary summary;
    bool is_sum; /* Of several functions that have that name.  */
};

typedef ARRAY(struct finding) finding_array;

static void find_in_table(struct tagprof_db *db, const number_array *ids,
                          const struct tagprof_db_subject *subject, finding_array *findings,
                          struct list *list)
{
    DB_EACH (
        row, db,
        "SELECT s.*, (SELECT max(id) + 1 FROM thread WHERE trial = s.trial), m.* FROM summary s "
        "JOIN metric m ON m.trial = s.trial AND m.id = s.metric "
        "WHERE substr(s.name, 1, 200) = substr($1, 1, 200) AND s.name || '' = $1",
        db_text(subject->name ? subject->name : "")) {
        const uint32_t position = trial_position(ids, row[0].integer);
        const bool is_sum = strcmp(datum_text(row[2]), "function" NAMESAKES_SUFFIX) == 0;
        const char *key = is_sum ? "function" : datum_text(row[2]);

        if (position == NO_INDEX ||
            (subject->name ? subject->key && !summary_key_is(key, subject->key) : *key))
            continue;
        const struct stored_metric metric = metric_in(db, row + SUMMARY_COLUMNS + 1, list);
        array_push(findings, {position,
                              summary_in(row, list_keep(list, &metric, sizeof metric),
                                         row[SUMMARY_COLUMNS].integer, list),
                              is_sum});
        if (is_sum)
            array_last(findings)->summary.key = "function";
    }
}

static void find_trial_by_trial(struct tagprof_db *db, const number_array *ids,
                                const struct tagprof_db_subject *subject, finding_array *findings,
                                struct list *list)
{
    const struct tagprof_db_subject wanted = {subject->key, db_stored_text(db, subject->name),
                                              NULL};

    for (uint32_t i = 0; i < ids->count; i++) {
        summary_array summaries = summaries_find(db, (int64_t)ids->items[i], wanted, list);

        ARRAY_EACH (summary, &summaries)
            array_push(findings, {i, *summary, false});
        array_free(&summaries);
    }
}

/* A function goes before a tag of the same name, and that before anything else.  */
static int preference(const struct finding *finding)
{
    const char *key = finding->summary.key ? finding->summary.key : "";

    return 2 * (strcmp(key, "function") == 0) +
           (strncmp(key, LEVEL_PREFIX, strlen(LEVEL_PREFIX)) == 0);
}

/* The finding whose key and metric the history is of, or null.  */
static const struct finding *choose(const finding_array *findings, const char *metric)
{
    const struct finding *best = NULL;

    ARRAY_EACH (finding, findings) {
        const struct tagprof_db_metric *own = finding->summary.metric;

        if (metric ? !metric_is_named(metric_as_stored(own), metric) : !own->is_main)
            continue;
        const int order = best ? preference(finding) - preference(best) : 1;
        if (order > 0 || (order == 0 && finding->position > best->position))
            best = finding;
    }
    return best;
}

static bool is_like(const struct finding *finding, const struct finding *chosen)
{
    const char *key = finding->summary.key;

    return (!key || strcmp(key, chosen->summary.key) == 0) &&
           strcasecmp(finding->summary.metric->name, chosen->summary.metric->name) == 0;
}

static int by_value(const void *left, const void *right)
{
    const struct tagprof_db_point *a = *(struct tagprof_db_point *const *)left;
    const struct tagprof_db_point *b = *(struct tagprof_db_point *const *)right;
    const int order = compare_quantities(a->value, b->value);

    return order ? order : COMPARE(a->trial, b->trial);
}

/* Fills LIST with points that have no summaries yet, and returns their trials.  */
static number_array start_points(struct tagprof_db *db, const struct tagprof_db_filter *filter,
                                 const char *against, struct list *list)
{
    struct tagprof_db_trial **trials =
        tagprof_db_trials(db, filter, (const char *[]){against, NULL});
    number_array ids = {0};

    for (struct tagprof_db_trial **trial = trials; trial && *trial; trial++) {
        const char *value = against ? (*trial)->values[0] : NULL;
        LIST_ADD(list, struct tagprof_db_point, (*trial)->id, list_text(list, (*trial)->name),
                 list_text(list, value), value ? (double)number_in_text(value) : NAN, NULL);
        array_push(&ids, (uint64_t)(*trial)->id);
    }
    tagprof_db_free(trials);
    return ids;
}

struct tagprof_db_point **tagprof_db_history(tagprof_db *db, const struct tagprof_db_filter *filter,
                                             const struct tagprof_db_subject *subject,
                                             const char *against)
{
    static const struct tagprof_db_subject whole = {0};
    finding_array findings = {0};
    struct list list = {0};

    db_enter(db, ACCESS_READ);
    subject = subject ? subject : &whole;

    number_array ids = start_points(db, filter, against, &list);
    if (!subject->name || !subject->key || summaries_are_stored(subject->key))
        find_in_table(db, &ids, subject, &findings, &list);
    else
        find_trial_by_trial(db, &ids, subject, &findings, &list);

    const struct finding *chosen = choose(&findings, subject->metric);
    ARRAY_EACH (finding, &findings) {
        struct tagprof_db_point *point = list.items.items[finding->position];

        if (chosen && is_like(finding, chosen) && (!point->summary || finding->is_sum))
            point->summary = list_keep(&list, &finding->summary, sizeof finding->summary);
        metric_show_as_named(finding->summary.metric, subject->metric);
    }
    array_sort(&list.items, by_value);
    array_free(&findings);
    array_free(&ids);
    return list_finish(&list, db);
}
