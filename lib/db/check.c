/* Judging a trial by others.  Their spread predicts where one more run will fall.  The chance of a
   false alarm is shared among all the verdicts, so that many functions raise no more than few.  */
#include "lib/db/store/spread.h"
#include "lib/db/student.h"
#include "lib/db/store/summary.h"
#include "lib/db/metadata/trials.h"

#include <string.h>

struct checker {
    struct tagprof_db *db;
    int64_t trial;
    number_array others;
    struct tagprof_db_criteria criteria;
    struct list verdicts;
};

/* A function's or a tag's numbers in one metric.  */
struct record_of_name {
    double value;
    struct moments others;
};

/* In the unit of METRIC; NAN if its own does not convert to that.  */
static double total_in(const struct tagprof_db_summary *summary,
                       const struct tagprof_db_metric *metric)
{
    const char *unit = summary->metric->unit;
    const double total = summary->exclusive.total * summary->metric->period;

    if (strcmp(unit, metric->unit) == 0)
        return total;
    return unit_nanoseconds(unit) && unit_nanoseconds(metric->unit)
               ? total * unit_nanoseconds(unit) / unit_nanoseconds(metric->unit)
               : NAN;
}

/* Adds TRIAL's numbers to the RECORDS, and returns whether it had any.  */
static bool gather(struct checker *checker, int64_t trial, const char *key,
                   const struct tagprof_db_metric *metric, struct table *records)
{
    struct list summaries = {0};
    bool has_any = false;

    summaries_find(checker->db, trial, key, metric->name, &summaries);
    ARRAY_EACH (item, &summaries.items) {
        const struct tagprof_db_summary *summary = *item;
        const char *name = summary->name ? summary->name : "";
        const double total = total_in(summary, metric);

        if (isnan(total))
            continue;
        struct record_of_name *record = table_get(records, name, strlen(name) + 1, sizeof *record);
        if (trial == checker->trial)
            record->value = total;
        else
            moments_add(&record->others, total);
        has_any = true;
    }
    list_free(&summaries);
    return has_any;
}

/* Adds the verdicts by KEY, without their allowances.  */
static void compare(struct checker *checker, const char *key,
                    const struct tagprof_db_metric *metric)
{
    struct list *verdicts = &checker->verdicts;
    struct table records = {0};
    size_t trials = 0;
    double whole = 0;
    double usual_whole = 0;

    if (gather(checker, checker->trial, key, metric, &records))
        ARRAY_EACH (other, &checker->others)
            trials += gather(checker, (int64_t)*other, key, metric, &records);
    for (uint32_t i = 0; trials && i < table_count(&records); i++) {
        struct record_of_name *record = table_value(&records, i);
        while (record->others.count < trials)
            moments_add(&record->others, 0);
        whole += fabs(record->value);
        usual_whole += fabs(record->others.mean);
    }
    for (uint32_t i = 0; trials && i < table_count(&records); i++) {
        const struct record_of_name *record = table_value(&records, i);
        const char *name = table_key(&records, i);
        const double share = checker->criteria.least_share;

        if (fabs(record->value) >= share * whole ||
            fabs(record->others.mean) >= share * usual_whole)
            LIST_ADD(verdicts, struct tagprof_db_verdict, list_text(verdicts, key),
                     *name ? list_text(verdicts, name) : NULL, metric, record->value,
                     record->others.mean,
                     trials > 1 ? sqrt(record->others.squares / (double)(trials - 1)) : NAN,
                     .trials = trials);
    }
    table_free(&records);
}

static void compare_metric(struct checker *checker, const struct tagprof_db_metric *metric)
{
    const char **levels = tagprof_db_levels(checker->db, checker->trial);

    compare(checker, NULL, metric);
    for (const char **level = levels; !checker->criteria.key && level && *level; level++) {
        char *key = memory_format(LEVEL_PREFIX "%s", *level);
        compare(checker, key, metric);
        free(key);
    }
    compare(checker, checker->criteria.key ? checker->criteria.key : "function", metric);
    tagprof_db_free(levels);
}

/* A number of samples may vary by its square root, however alike the other trials happen to be.
   Enough of them show how much it does, unless it is small.  */
static double sampling_deviation(const struct tagprof_db_verdict *verdict)
{
    const size_t enough_trials = 5;
    const double few_samples = 25;
    const double period = verdict->metric->period;
    const double samples = fmax(verdict->mean, verdict->value) / period;

    if (!verdict->metric->is_sampled)
        return 0;
    return period * sqrt(verdict->trials < enough_trials ? samples : fmin(samples, few_samples));
}

static void judge(struct checker *checker)
{
    /* With one degree of freedom, t is so large that nothing would ever be found.  */
    const size_t fewest_degrees = 2;
    const double chance =
        (1 - checker->criteria.confidence) / (double)checker->verdicts.items.count;
    const double normal = student_quantile(chance, SIZE_MAX);
    size_t degrees = 0;
    double t = 0;

    ARRAY_EACH (item, &checker->verdicts.items) {
        struct tagprof_db_verdict *verdict = (struct tagprof_db_verdict *)*item;
        const double widening = sqrt(1 + 1 / (double)verdict->trials);

        if (degrees != verdict->trials - 1) {
            degrees = verdict->trials - 1;
            t = student_quantile(chance, degrees < fewest_degrees ? fewest_degrees : degrees);
        }
        verdict->allowance =
            fmax(widening * fmax(t * verdict->deviation, normal * sampling_deviation(verdict)),
                 checker->criteria.tolerance * fabs(verdict->mean));
        if (fabs(verdict->value - verdict->mean) > verdict->allowance)
            verdict->change = COMPARE(verdict->value, verdict->mean);
    }
}

static bool is_judged(const struct checker *checker, const struct stored_metric *metric)
{
    return checker->criteria.metric
               ? metric_is_named(metric, checker->criteria.metric)
               : metric->shown.is_main || metric_as_count(metric) == METRIC_INSTRUCTIONS;
}

static void check(struct checker *checker)
{
    const struct tagprof_db_criteria *criteria = &checker->criteria;
    struct tagprof_db *db = checker->db;

    if (!(criteria->confidence > 0.5 && criteria->confidence < 1 && criteria->tolerance >= 0 &&
          criteria->least_share >= 0 && criteria->least_share <= 1))
        db_fail(db, "the confidence must be above 50%% and below 100%%, the least share at most "
                    "100%%, and nothing below 0");
    /* This fails for a trial, a key or a metric that is not there.  */
    tagprof_db_free(tagprof_db_summaries(db, checker->trial, criteria->key, criteria->metric));
    if (!checker->others.count)
        db_fail(db, "there is no other trial to compare trial %" PRId64 " with", checker->trial);

    metric_array metrics = metrics_read(db, checker->trial, &checker->verdicts);
    ARRAY_EACH (metric, &metrics)
        if (is_judged(checker, metric))
            compare_metric(checker,
                           list_keep(&checker->verdicts, &metric->shown, sizeof metric->shown));
    if (!checker->verdicts.items.count)
        db_fail(db, "none of the other trials has the metric of trial %" PRId64, checker->trial);
    else
        judge(checker);
    array_free(&metrics);
}

struct tagprof_db_verdict **tagprof_db_check(tagprof_db *db, int64_t trial,
                                             const struct tagprof_db_filter *baseline,
                                             const struct tagprof_db_criteria *criteria)
{
    static const struct tagprof_db_criteria usual = TAGPROF_DB_USUAL_CRITERIA;

    db_enter(db, ACCESS_READ);

    struct checker checker = {db, trial, db_find_trials(db, baseline, trial),
                              .criteria = criteria ? *criteria : usual};
    check(&checker);
    array_free(&checker.others);
    return list_finish(&checker.verdicts, db);
}
