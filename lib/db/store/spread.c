#include "lib/db/store/spread.h"

/* Sums that give a mean and a deviation without losing digits.  A zeroed one is empty.  */
struct running {
    size_t count;
    double mean;
    double squares; /* Of the distances from the mean.  */
    double minimum;
    double maximum;
};

/* NAN is ignored.  */
static void running_add(struct running *running, double value)
{
    const double distance = value - running->mean;

    if (isnan(value))
        return;
    if (!running->count || value < running->minimum)
        running->minimum = value;
    if (!running->count || value > running->maximum)
        running->maximum = value;
    running->mean += distance / (double)++running->count;
    running->squares += distance * (value - running->mean);
}

/* Of one metric in one row.  */
struct over_threads {
    int64_t threads;
    struct running exclusive;
    struct running inclusive;
};

/* One for each metric.  */
static struct over_threads *sums_of(struct table *sums, const struct answer *answer,
                                    const struct row *row, const metric_array *metrics)
{
    const char *name = answer->keys.count ? row->values[0] : NULL;

    return table_get(sums, &name, sizeof name, metrics->count * sizeof(struct over_threads));
}

struct thread_sums {
    const metric_array *metrics;
    struct table rows;
};

static void add_thread(void *state, const char *thread, const struct answer *answer)
{
    struct thread_sums *all = state;
    struct tagprof_db_value value;

    (void)thread;
    ARRAY_EACH (row, &answer->rows) {
        struct over_threads *sums = sums_of(&all->rows, answer, *row, all->metrics);
        ARRAY_EACH (metric, all->metrics) {
            if (!metric_value(metric, *row, &value))
                continue;
            sums[metric->id].threads++;
            running_add(&sums[metric->id].exclusive, value.exclusive);
            running_add(&sums[metric->id].inclusive, value.inclusive);
        }
    }
}

static struct tagprof_db_spread spread_of(double total, const struct running *running)
{
    if (!running->count)
        return (struct tagprof_db_spread){total, NAN, NAN, NAN, NAN, NAN, NAN};
    return (struct tagprof_db_spread){total,
                                      running->mean,
                                      sqrt(running->squares / (double)running->count),
                                      running->minimum,
                                      running->maximum,
                                      NAN,
                                      NAN};
}

summary_array summarise(struct profile *profile, const struct key *key, const metric_array *metrics)
{
    const key_array keys = {(struct key *)key, key != NULL, 0};
    summary_array summaries = {0};
    struct tagprof_db_value value;
    struct thread_sums all = {.metrics = metrics};
    struct answer answer;

    profile_query_parts(profile, &keys, &(condition_array){0}, KEY_THREAD, add_thread, &all);
    profile_query(profile, &keys, &(condition_array){0}, &answer);
    ARRAY_EACH (row, &answer.rows) {
        const struct over_threads *sums = sums_of(&all.rows, &answer, *row, metrics);
        ARRAY_EACH (metric, metrics)
            if (sums[metric->id].threads && metric_value(metric, *row, &value))
                array_push(&summaries, {NULL, key ? (*row)->values[0] : NULL, value.metric,
                                        sums[metric->id].threads,
                                        spread_of(value.exclusive, &sums[metric->id].exclusive),
                                        spread_of(value.inclusive, &sums[metric->id].inclusive),
                                        value.is_whole, value.whole});
    }
    answer_free(&answer);
    table_free(&all.rows);
    return summaries;
}
