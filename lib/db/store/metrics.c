#include "lib/db/store/metrics.h"

#include <string.h>

static const char *const kind_names[] = {"count", "event", "measured", "calls", "latency"};
static const char *const combination_names[] = {[COMBINE_SUM] = "sum",
                                                [COMBINE_MINIMUM] = "minimum",
                                                [COMBINE_MAXIMUM] = "maximum",
                                                [COMBINE_NEVER] = "never"};

/* In the order of enum metric.  A stored count is known by its name, so that order may change.  */
static const char *const count_names[] = {"instructions",   "executions",          "symbol calls",
                                          "function calls", "compiled executions", "entries",
                                          "branches"};
_Static_assert(COUNT_OF(count_names) >= METRIC_FIRST_EVENT, "each count needs a name");

uint32_t metric_as_count(const struct stored_metric *metric)
{
    for (uint32_t i = 0; i < METRIC_FIRST_EVENT && metric->kind == KIND_COUNT; i++)
        if (strcmp(metric->shown.name, count_names[i]) == 0)
            return i;
    return NO_INDEX;
}

static struct stored_metric *append(metric_array *metrics, struct stored_metric metric)
{
    const struct stored_metric *last = metrics->count ? array_last(metrics) : NULL;

    metric.id = (uint32_t)metrics->count;
    metric.number = last && last->kind == metric.kind ? last->number + 1 : 0;
    array_push(metrics, metric);
    return array_last(metrics);
}

static struct stored_metric *add(metric_array *metrics, enum metric_kind kind, const char *name,
                                 const char *unit)
{
    return append(metrics, (struct stored_metric){{.name = name, .unit = unit, .period = 1},
                                                  .kind = kind,
                                                  .period = 1});
}

static void add_event(metric_array *metrics, const struct profile_event *event, struct list *list)
{
    char *name = memory_format(EVENT_PREFIX "%s", event->name);
    struct stored_metric *metric =
        add(metrics, KIND_EVENT, list_text(list, name), list_text(list, event->unit));

    metric->shown.is_sampled = true;
    metric->shown.period = (double)event->period;
    metric->period = event->period;
    metric->with_kernel = event->with_kernel;
    metric->unattributed = event->unattributed;
    free(name);
}

static void add_measured(metric_array *metrics, const struct profile_metric *source,
                         struct list *list)
{
    struct stored_metric *metric =
        add(metrics, KIND_MEASURED, list_text(list, source->name), list_text(list, source->unit));

    metric->shown.formula = list_text(list, source->formula);
    metric->shown.is_derived = source->is_derived;
    metric->combination = source->combination;
}

static size_t main_metric(const struct profile *profile)
{
    const struct measured *measured = &profile->measured;

    if (measured->main_metric < measured->metrics.count &&
        !measured->metrics.items[measured->main_metric].formula)
        return METRIC_FIRST_EVENT + profile->events.count + measured->main_metric;
    return profile->events.count ? METRIC_FIRST_EVENT : METRIC_INSTRUCTIONS;
}

metric_array metrics_of_profile(const struct profile *profile, struct list *list)
{
    const bool is_approximate = profile->counts == COUNTS_APPROXIMATE;
    metric_array metrics = {0};

    for (size_t i = 0; i < METRIC_FIRST_EVENT; i++)
        add(&metrics, KIND_COUNT, count_names[i], "count")->shown.is_approximate = is_approximate;
    ARRAY_EACH (event, &profile->events)
        add_event(&metrics, event, list);
    ARRAY_EACH (metric, &profile->measured.metrics)
        add_measured(&metrics, metric, list);
    add(&metrics, KIND_CALLS, "calls", "count")->shown.is_approximate = is_approximate;
    if (profile->timings.count) {
        add(&metrics, KIND_LATENCY, "wall_ns", "ns");
        add(&metrics, KIND_LATENCY, "cpu_ns", "ns");
    }
    metrics.items[main_metric(profile)].shown.is_main = true;
    return metrics;
}

void metrics_write(struct tagprof_db *db, int64_t trial, const metric_array *metrics)
{
    ARRAY_EACH (metric, metrics)
        DB_COPY(db, "metric", db_integer(trial), db_index(metric->id), db_text(metric->shown.name),
                db_text(kind_names[metric->kind]), db_text(metric->shown.unit),
                db_integer(metric->period), db_integer(metric->shown.is_main),
                db_integer(metric->shown.is_approximate), db_integer(metric->shown.is_derived),
                db_text(metric->shown.formula), db_text(combination_names[metric->combination]),
                db_integer(metric->with_kernel), db_integer(metric->unattributed),
                db_index(metric->number));
}

struct stored_metric metric_in(struct tagprof_db *db, const struct datum *row, struct list *list)
{
    const enum metric_kind kind = db_choice(db, row[3], kind_names, COUNT_OF(kind_names));

    return (struct stored_metric){
        .shown = {.name = list_text(list, datum_text(row[2])),
                  .unit = list_text(list, datum_text(row[4])),
                  .period = (double)(uint64_t)row[5].integer,
                  .formula = list_text_in(list, row[9]),
                  .is_sampled = kind == KIND_EVENT,
                  .is_derived = row[8].integer,
                  .is_main = row[6].integer,
                  .is_approximate = row[7].integer},
        .id = datum_index(row[1]),
        .kind = kind,
        .number = datum_index(row[13]),
        .combination = db_choice(db, row[10], combination_names, COUNT_OF(combination_names)),
        .period = row[5].integer,
        .with_kernel = row[11].integer,
        .unattributed = row[12].integer};
}

metric_array metrics_read(struct tagprof_db *db, int64_t trial, struct list *list)
{
    metric_array metrics = {0};

    DB_EACH (row, db, "SELECT * FROM metric WHERE trial = $1 ORDER BY id", db_integer(trial))
        if (append(&metrics, metric_in(db, row, list))->id != datum_index(row[1]))
            db_fail_in(db, "trial %" PRId64 " is damaged: a metric is missing", trial);
    return metrics;
}

const struct stored_metric *metrics_keep(metric_array *metrics, struct list *list)
{
    const struct stored_metric *kept =
        metrics->items ? list_keep(list, metrics->items, metrics->count * sizeof *kept) : NULL;

    array_free(metrics);
    return kept;
}

bool metric_is_named(const struct stored_metric *metric, const char *name)
{
    const char *own = metric->shown.name;

    if (strcasecmp(own, name) == 0)
        return true;
    return metric->kind == KIND_EVENT && strchr(own, ':') &&
           (strcmp(strchr(own, ':') + 1, name) == 0 ||
            (metric->number == 0 && strcmp(name, "samples") == 0));
}

void metric_show_as_named(const struct tagprof_db_metric *metric, const char *name)
{
    if (metric->is_sampled && name && strcmp(name, "samples") == 0) {
        ((struct tagprof_db_metric *)metric)->period = 1;
        ((struct tagprof_db_metric *)metric)->unit = "samples";
    }
}

static bool set_whole(struct tagprof_db_value *value, uint64_t whole, double inclusive)
{
    value->exclusive = (double)whole;
    value->inclusive = inclusive;
    value->is_whole = true;
    value->whole = whole;
    return true;
}

static bool set_sum(struct tagprof_db_value *value, const struct row *row, size_t sum,
                    bool has_total)
{
    return set_whole(value, row->self[sum], has_total ? (double)row->total[sum] : NAN);
}

bool metric_value(const struct stored_metric *metric, const struct answer *answer,
                  const struct row *row, struct tagprof_db_value *value)
{
    *value = (struct tagprof_db_value){.metric = &metric->shown};
    switch (metric->kind) {
    case KIND_COUNT:
        return metric->id == METRIC_INSTRUCTIONS && answer->has_instructions &&
               set_sum(value, row, SUM_INSTRUCTIONS, answer->has_total_instructions);
    case KIND_EVENT:
        return set_sum(value, row, sum_of_metric(metric->id), answer->has_total_samples);
    case KIND_CALLS:
        return row->has_count && set_whole(value, row->count, NAN);
    case KIND_LATENCY:
        return row->timing && (metric->number ? set_whole(value, row->timing->cpu, NAN)
                                              : set_whole(value, row->timing->wall,
                                                          (double)row->timing->total_wall));
    default:
        value->exclusive = row->amounts[metric->number].exclusive;
        value->inclusive = row->amounts[metric->number].inclusive;
        return !amount_is_absent(row->amounts[metric->number]);
    }
}
