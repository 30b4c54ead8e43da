/* Each thread is queried as a profile of its own.  That keeps the meaning of a row in one place,
   and needs memory for one thread's rows and not for all.  */
#include "lib/db/store/spread.h"

void moments_add(struct moments *moments, double value)
{
    const double distance = value - moments->mean;

    if (isnan(value))
        return;
    if (!moments->count || value < moments->minimum)
        moments->minimum = value;
    if (!moments->count || value > moments->maximum)
        moments->maximum = value;
    moments->mean += distance / (double)++moments->count;
    moments->squares += distance * (value - moments->mean);
}

/* Of one metric in one row.  */
struct over_threads {
    int64_t threads;
    struct moments exclusive;
    struct moments inclusive;
};

/* The indexes of what one thread has.  */
struct holdings {
    index_array facts;
    index_array timings;
    index_array measurements;
};

/* What has no thread comes first, as if it were one.  */
static struct holdings *find_holdings(const struct profile *profile)
{
    struct holdings *holdings = MEMORY_NEW(struct holdings, profile->threads.count + 1);
    const struct measured *measured = &profile->measured;

    for (uint32_t i = 0; i < profile->facts.count; i++) {
        const struct fact *fact = &profile->facts.items[i];
        if (fact->value || fact->thread != NO_INDEX)
            array_push(&holdings[fact->thread + 1].facts, i);
    }
    for (uint32_t i = 0; i < profile->timings.count; i++)
        array_push(&holdings[profile->timings.items[i].place.thread + 1].timings, i);
    for (uint32_t i = 0; i < measured->measurements.count; i++)
        array_push(&holdings[measured->measurements.items[i].place.thread + 1].measurements, i);
    return holdings;
}

/* Gives PART, which shares the rest with WHOLE, values of its own.  */
static void start_part(struct profile *part, const struct profile *whole)
{
    struct measured *measured = &part->measured;

    *part = *whole;
    part->facts = (__typeof__(part->facts)){0};
    part->timings = (__typeof__(part->timings)){0};
    measured->measurements = (__typeof__(measured->measurements)){0};
    measured->metrics = (__typeof__(measured->metrics)){0};
    ARRAY_EACH (metric, &whole->measured.metrics) {
        array_push(&measured->metrics, *metric);
        array_last(&measured->metrics)->amounts = (__typeof__(metric->amounts)){0};
    }
}

static void fill_part(struct profile *part, const struct profile *whole,
                      const struct holdings *held)
{
    part->facts.count = part->timings.count = part->measured.measurements.count = 0;
    ARRAY_EACH (index, &held->facts)
        array_push(&part->facts, whole->facts.items[*index]);
    ARRAY_EACH (index, &held->timings)
        array_push(&part->timings, whole->timings.items[*index]);
    ARRAY_EACH (index, &held->measurements)
        array_push(&part->measured.measurements, whole->measured.measurements.items[*index]);
    ARRAY_EACH (metric, &part->measured.metrics) {
        const size_t number = (size_t)(metric - part->measured.metrics.items);

        metric->amounts.count = 0;
        ARRAY_EACH (index, &held->measurements)
            array_push(&metric->amounts,
                       metric_amount(&whole->measured.metrics.items[number], *index));
    }
}

/* A query adds strings and sets of tags, so WHOLE takes those tables back.  */
static void end_part(struct profile *part, struct profile *whole)
{
    ARRAY_EACH (metric, &part->measured.metrics)
        array_free(&metric->amounts);
    array_free(&part->measured.metrics);
    array_free(&part->measured.measurements);
    array_free(&part->facts);
    array_free(&part->timings);
    part->facts = whole->facts;
    part->timings = whole->timings;
    part->measured = whole->measured;
    *whole = *part;
}

/* One for each metric.  */
static struct over_threads *sums_of(struct table *sums, const struct row *row,
                                    const metric_array *metrics)
{
    const char *name = row->value_count ? row->values[0] : NULL;

    return table_get(sums, &name, sizeof name, metrics->count * sizeof(struct over_threads));
}

static void add_thread(struct profile *part, const key_array *keys, const metric_array *metrics,
                       struct table *table)
{
    struct tagprof_db_value value;
    struct answer answer;

    query(part, keys, &(condition_array){0}, &answer);
    ARRAY_EACH (row, &answer.rows) {
        struct over_threads *sums = sums_of(table, *row, metrics);
        ARRAY_EACH (metric, metrics) {
            if (!metric_value(metric, &answer, *row, &value))
                continue;
            sums[metric->id].threads++;
            moments_add(&sums[metric->id].exclusive, value.exclusive);
            moments_add(&sums[metric->id].inclusive, value.inclusive);
        }
    }
    answer_free(&answer);
}

static void add_threads(struct profile *profile, const key_array *keys, const metric_array *metrics,
                        struct table *sums)
{
    struct holdings *holdings = find_holdings(profile);
    struct profile part;

    start_part(&part, profile);
    for (struct holdings *held = holdings; held <= holdings + profile->threads.count; held++) {
        fill_part(&part, profile, held);
        add_thread(&part, keys, metrics, sums);
        array_free(&held->facts);
        array_free(&held->timings);
        array_free(&held->measurements);
    }
    end_part(&part, profile);
    free(holdings);
}

static struct tagprof_db_spread spread_of(double total, const struct moments *moments)
{
    if (!moments->count)
        return (struct tagprof_db_spread){total, NAN, NAN, NAN, NAN, NAN, NAN};
    return (struct tagprof_db_spread){total,
                                      moments->mean,
                                      sqrt(moments->squares / (double)moments->count),
                                      moments->minimum,
                                      moments->maximum,
                                      NAN,
                                      NAN};
}

summary_array summarise(struct profile *profile, const struct key *key, const metric_array *metrics)
{
    const key_array keys = {(struct key *)key, key != NULL, 0};
    summary_array summaries = {0};
    struct tagprof_db_value value;
    struct table table = {0};
    struct answer answer;

    add_threads(profile, &keys, metrics, &table);
    query(profile, &keys, &(condition_array){0}, &answer);
    ARRAY_EACH (row, &answer.rows) {
        const struct over_threads *sums = sums_of(&table, *row, metrics);
        ARRAY_EACH (metric, metrics)
            if (sums[metric->id].threads && metric_value(metric, &answer, *row, &value))
                array_push(&summaries, {NULL, key ? (*row)->values[0] : NULL, value.metric,
                                        sums[metric->id].threads,
                                        spread_of(value.exclusive, &sums[metric->id].exclusive),
                                        spread_of(value.inclusive, &sums[metric->id].inclusive),
                                        value.is_whole, value.whole});
    }
    answer_free(&answer);
    table_free(&table);
    return summaries;
}
