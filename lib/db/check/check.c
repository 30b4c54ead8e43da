/* Judging a trial by earlier ones: gathers the history of each of its totals for judge_series.  */
#include "lib/base/units.h"
#include "lib/db/check/baseline.h"
#include "lib/db/metadata/trials.h"
#include "lib/db/store/summary.h"

#include <string.h>

/* The history of one total, over the earlier trials that have its metric and its key.  */
struct total {
    struct tagprof_db_verdict verdict; /* With only its key, name and metric.  */
    const double *values;
    const uint64_t *trials; /* Of the values.  */
    size_t count;           /* Of the earlier ones.  The judged one comes after them.  */
    enum noise_kind noise;
};

struct checker {
    struct tagprof_db *db;
    int64_t trial;
    struct tagprof_db_criteria criteria;
    number_array earlier;
    uint64_t accepted; /* The last of those that was, or 0.  */
    bool is_accepted;  /* The trial itself.  */
    ARRAY(struct total) totals;
    struct arena arena; /* For their values and trials.  */
    struct list verdicts;
};

/* Sets AMOUNTS, by name, to TRIAL's exclusive totals in the unit of METRIC.  */
static void read_amounts(struct tagprof_db *db, int64_t trial, const char *key,
                         const struct tagprof_db_metric *metric, struct table *amounts)
{
    struct list texts = {0};
    summary_array summaries =
        summaries_find(db, trial, (struct tagprof_db_subject){key, NULL, metric->name}, &texts);

    ARRAY_EACH (summary, &summaries) {
        const char *name = summary->name ? summary->name : "";
        const double amount = unit_convert(summary->exclusive.total * summary->metric->period,
                                           summary->metric->unit, metric->unit);

        if (!isnan(amount))
            *(double *)table_get(amounts, name, strlen(name) + 1, sizeof amount) += amount;
    }
    array_free(&summaries);
    list_free(&texts);
}

/* Adds to NAMES those that have the least share of TRIAL.  Returns whether it has KEY at all.  */
static bool choose_names(struct checker *checker, int64_t trial, const char *key,
                         const struct tagprof_db_metric *metric, struct table *names)
{
    struct table amounts = {0};
    double whole = 0;

    read_amounts(checker->db, trial, key, metric, &amounts);

    const uint32_t count = table_count(&amounts);
    for (uint32_t i = 0; i < count; i++)
        whole += fabs(*(double *)table_value(&amounts, i));
    for (uint32_t i = 0; i < count; i++)
        if (fabs(*(double *)table_value(&amounts, i)) >= checker->criteria.least_share * whole)
            table_intern(names, table_key(&amounts, i), table_key_size(&amounts, i));
    table_free(&amounts);
    return count;
}

/* Adds a total for each of NAMES, unless no earlier trial has KEY and METRIC.  */
static void add_totals(struct checker *checker, const char *key,
                       const struct tagprof_db_metric *metric, const struct table *names)
{
    const size_t room = checker->earlier.count + 1;
    uint64_t *trials = arena_new(&checker->arena, room * sizeof *trials);
    double *values = arena_new(&checker->arena, table_count(names) * room * sizeof *values);
    size_t count = 0;

    for (size_t i = 0; i < room; i++) {
        struct table amounts = {0};

        trials[count] = i + 1 < room ? checker->earlier.items[i] : (uint64_t)checker->trial;
        read_amounts(checker->db, (int64_t)trials[count], key, metric, &amounts);
        for (uint32_t name = 0; name < table_count(names); name++) {
            const double *amount =
                table_look_up(&amounts, table_key(names, name), table_key_size(names, name));
            values[name * room + count] = amount ? *amount : 0;
        }
        count += table_count(&amounts) > 0;
        table_free(&amounts);
    }
    for (uint32_t i = 0; i < table_count(names) && count > 1; i++) {
        const char *name = table_key(names, i);
        const struct tagprof_db_verdict verdict = {
            list_text(&checker->verdicts, key), *name ? list_text(&checker->verdicts, name) : NULL,
            .metric = metric};

        array_push(&checker->totals, {verdict, &values[i * room], trials, .count = count - 1});
    }
}

/* Adds the totals by KEY that matter in the trial, or did in the one before it.  */
static void gather(struct checker *checker, const char *key, const struct tagprof_db_metric *metric)
{
    struct table names = {0};

    if (choose_names(checker, checker->trial, key, metric, &names))
        choose_names(checker, (int64_t)*array_last(&checker->earlier), key, metric, &names);
    if (table_count(&names))
        add_totals(checker, key, metric, &names);
    table_free(&names);
}

/* One program is as noisy in its parts as in its WHOLE, whose repeats are the surer sign.  */
static enum noise_kind noise_of(const struct total *whole)
{
    const struct tagprof_db_metric *metric = whole->verdict.metric;

    if (metric->is_sampled || metric->is_derived || unit_nanoseconds(metric->unit))
        return NOISE_TIMED;
    return seems_noise_free(whole->values, whole->count) ? NOISE_NONE : NOISE_COUNTED;
}

static void gather_metric(struct checker *checker, const struct tagprof_db_metric *metric)
{
    const char *key = checker->criteria.key;
    const char **levels = key ? NULL : tagprof_db_levels(checker->db, checker->trial);
    const size_t first = checker->totals.count;

    gather(checker, NULL, metric);
    for (const char **level = levels; level && *level; level++) {
        char *level_key = memory_format(LEVEL_PREFIX "%s", *level);
        gather(checker, level_key, metric);
        free(level_key);
    }
    gather(checker, key ? key : "function", metric);
    for (size_t i = first; i < checker->totals.count; i++)
        checker->totals.items[i].noise =
            i == first ? noise_of(&checker->totals.items[i]) : checker->totals.items[first].noise;
    tagprof_db_free(levels);
}

/* The risk of a false alarm is shared among all the totals, so that many functions raise no more
   than few.  Half of each share is set aside for noise that is mistaken for a step.  */
static void judge(struct checker *checker, const struct total *total)
{
    const struct tagprof_db_metric *metric = total->verdict.metric;
    const uint64_t *trials = total->trials;
    struct series series = {total->values,
                            total->count,
                            0,
                            total->noise,
                            metric->is_sampled ? metric->period : 0,
                            checker->criteria.tolerance,
                            (1 - checker->criteria.confidence) / (double)checker->totals.count / 2};

    while (series.start + 1 < series.count && trials[series.start] < checker->accepted)
        series.start++;

    const struct judgement judgement = judge_series(&series);
    const bool is_accepted = judgement.change > 0 && checker->is_accepted;
    LIST_ADD(&checker->verdicts, struct tagprof_db_verdict, total->verdict.key, total->verdict.name,
             metric, series.values[series.count], judgement.baseline.mean, judgement.deviation,
             judgement.allowance, judgement.baseline.count, is_accepted ? 0 : judgement.change,
             (int64_t)trials[judgement.baseline.first],
             judgement.change > 0 ? (int64_t)trials[judgement.since] : 0, is_accepted);
}

/* Finds the earlier trials of FILTER, back to the last that was accepted, and enough before that to
   show the noise.  */
static void find_history(struct checker *checker, const struct tagprof_db_filter *filter)
{
    const struct tagprof_db_condition has_mark = {.key = TAGPROF_DB_ACCEPTED, "prefix", ""};
    number_array *earlier = &checker->earlier;
    number_array marked = db_find_trials(
        checker->db, &(struct tagprof_db_filter){.conditions = &has_mark, 1}, INT64_MAX);
    size_t needed = SIZE_MAX;

    tagprof_db_require_trials(checker->db, filter);
    *earlier = db_find_trials(checker->db, filter, checker->trial);
    for (size_t i = 0; i < earlier->count; i++)
        if (trial_position(&marked, (int64_t)earlier->items[i]) != NO_INDEX) {
            checker->accepted = earlier->items[i];
            needed = earlier->count - i;
        }
    keep_last_trials(earlier, needed > NOISE_WINDOW ? needed : NOISE_WINDOW);
    checker->is_accepted = trial_position(&marked, checker->trial) != NO_INDEX;
    if (!earlier->count)
        db_fail(checker->db, "there is no earlier trial to compare trial %" PRId64 " with",
                checker->trial);
    array_free(&marked);
}

static bool is_judged(const struct checker *checker, const struct stored_metric *metric)
{
    return checker->criteria.metric
               ? metric_is_named(metric, checker->criteria.metric)
               : metric->shown.is_main || strcmp(metric->shown.name, "instructions") == 0;
}

/* A gate that found nothing to judge must not pass.  */
static void require_totals(struct checker *checker)
{
    bool has_key = !checker->criteria.key;

    ARRAY_EACH (total, &checker->totals)
        has_key |= total->verdict.key != NULL;
    if (!checker->totals.count)
        db_fail(checker->db, "none of the earlier trials has the metric of trial %" PRId64,
                checker->trial);
    else if (!has_key)
        db_fail(checker->db,
                "there is nothing to judge by '%s': no earlier trial has it, or no row has the "
                "least share",
                checker->criteria.key);
}

static void check(struct checker *checker, const struct tagprof_db_filter *filter)
{
    const struct tagprof_db_criteria *criteria = &checker->criteria;
    struct tagprof_db *db = checker->db;

    if (!(criteria->confidence > 0.5 && criteria->confidence < 1 && criteria->tolerance >= 0 &&
          criteria->least_share >= 0 && criteria->least_share <= 1))
        db_fail(db, "the confidence must be above 50%% and below 100%%, the least share at most "
                    "100%%, and nothing below 0");
    /* This fails for a trial, a key or a metric that is not there.  */
    tagprof_db_free(tagprof_db_summaries(db, checker->trial, criteria->key, criteria->metric));
    find_history(checker, filter);
    if (db->has_failed)
        return;

    const metric_array metrics = metrics_read(db, checker->trial, &checker->verdicts);
    ARRAY_EACH (metric, &metrics)
        if (is_judged(checker, metric))
            gather_metric(checker, &metric->shown);
    require_totals(checker);
    ARRAY_EACH (total, &checker->totals)
        if (!db->has_failed)
            judge(checker, total);
}

struct tagprof_db_verdict **tagprof_db_check(tagprof_db *db, int64_t trial,
                                             const struct tagprof_db_filter *baseline,
                                             const struct tagprof_db_criteria *criteria)
{
    static const struct tagprof_db_criteria usual = TAGPROF_DB_USUAL_CRITERIA;
    struct checker checker = {db, trial, .criteria = criteria ? *criteria : usual};

    db_enter(db, ACCESS_READ);
    check(&checker, baseline);
    arena_free(&checker.arena);
    array_free(&checker.totals);
    array_free(&checker.earlier);
    return list_finish(&checker.verdicts, db);
}

bool tagprof_db_accept(tagprof_db *db, int64_t trial, const char *reason)
{
    tagprof_db_draft *draft = tagprof_db_draft_new(db);

    tagprof_db_draft_metadata(draft, NULL, TAGPROF_DB_ACCEPTED, reason ? reason : "yes");

    const bool is_done = tagprof_db_update(draft, trial);
    tagprof_db_draft_free(draft);
    return is_done;
}
