#include "lib/db/store/metrics.h"

#include <string.h>

static const char *const kind_names[] = {"count", "event", "measured", "calls", "latency"};
static const char *const combination_names[] = {[COMBINE_SUM] = "sum",
                                                [COMBINE_MINIMUM] = "minimum",
                                                [COMBINE_MAXIMUM] = "maximum",
                                                [COMBINE_NEVER] = "never"};

/* A stored count is known by its name.  */
static const struct {
    const char *name;
    enum role role;
} counts[] = {{"instructions", ROLE_INSTRUCTIONS},
              {"executions", ROLE_EXECUTIONS},
              {"symbol calls", ROLE_SYMBOL_CALLS},
              {"function calls", ROLE_FUNCTION_CALLS},
              {"compiled executions", ROLE_COMPILED_EXECUTIONS},
              {"entries", ROLE_ENTRIES},
              {"branches", ROLE_BRANCHES},
              {"edge calls", ROLE_EDGE_CALLS},
              {"inlined calls", ROLE_INLINED_CALLS},
              {"uncounted", ROLE_UNCOUNTED}};

static metric_array moved_to(struct list *list, metric_array metrics)
{
    const size_t size = metrics.count * sizeof *metrics.items;
    const metric_array moved = {size ? list_keep(list, metrics.items, size) : NULL, metrics.count,
                                0};

    array_free(&metrics);
    return moved;
}

/* Adds the metric SOURCE of PROFILE, or if that is NO_INDEX a count with nothing but a NAME.  */
static void add(metric_array *metrics, const struct profile *profile, enum metric_kind kind,
                uint32_t source, const char *name, struct list *list)
{
    const struct metric *metric = source == NO_INDEX
                                      ? &(struct metric){.unit = "count", .twin = NO_INDEX}
                                      : &profile->metrics.items[source];
    const bool is_sampled = kind == KIND_EVENT;
    const uint64_t period = is_sampled ? metric->event.period : 1;
    const struct stored_metric *last = metrics->count ? array_last(metrics) : NULL;
    uint32_t twin = NO_INDEX;

    ARRAY_EACH (earlier, metrics)
        twin = metric->twin != NO_INDEX && earlier->source == metric->twin ? earlier->id : twin;
    array_push(metrics,
               {.shown = {.name = list_text(list, name ? name : metric->name),
                          .unit = list_text(list, is_sampled ? metric->event.unit : metric->unit),
                          .period = (double)period,
                          .formula = list_text(list, metric->formula),
                          .is_sampled = is_sampled,
                          .is_derived = metric->is_derived,
                          .is_approximate =
                              metric->is_estimated || ((kind == KIND_COUNT || kind == KIND_CALLS) &&
                                                       profile->run.counts == QUALITY_ESTIMATED)},
                .id = (uint32_t)metrics->count,
                .kind = kind,
                .number = last && last->kind == kind ? last->number + 1 : 0,
                .role = metric->role,
                .source = source,
                .twin = twin,
                .has_sampled_paths = metric->has_sampled_paths,
                .pace = metric->paced_units > 0 ? metric->paced_time / metric->paced_units : NAN,
                .combination = metric->combination,
                .period = period,
                .with_kernel = metric->event.with_kernel,
                .unattributed = metric->event.unattributed});
}

metric_array metrics_of_profile(const struct profile *profile, struct list *list)
{
    uint32_t first = profile_main_metric(profile);
    metric_array metrics = {0};
    bool has_main = false;

    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        if (counts[i].role == ROLE_UNCOUNTED
                ? !profile->roles[ROLE_UNCOUNTED].count
                : profile->lacks_call_edges &&
                      (counts[i].role == ROLE_EDGE_CALLS || counts[i].role == ROLE_INLINED_CALLS))
            continue;
        add(&metrics, profile, KIND_COUNT, profile_metric_in(profile, counts[i].role),
            counts[i].name, list);
        array_last(&metrics)->role = counts[i].role;
    }
    ARRAY_EACH (number, &profile->roles[ROLE_SAMPLES])
        add(&metrics, profile, KIND_EVENT, *number, NULL, list);
    ARRAY_EACH (number, &profile->roles[ROLE_MEASURE])
        add(&metrics, profile, KIND_MEASURED, *number, NULL, list);
    add(&metrics, profile, KIND_CALLS, NO_INDEX, "calls", list);
    for (enum role role = ROLE_WALL; role <= ROLE_CPU; role++)
        ARRAY_EACH (number, &profile->roles[role])
            add(&metrics, profile, KIND_LATENCY, *number, NULL, list);

    /* Trials are compared by their main metric, which must not change with a run's length.  */
    if (first == metrics.items->source && profile->roles[ROLE_SAMPLES].count)
        first = profile_metric_in(profile, ROLE_SAMPLES);
    ARRAY_EACH (metric, &metrics) {
        metric->shown.is_main = !has_main && metric->source == first;
        has_main |= metric->shown.is_main;
    }
    return moved_to(list, metrics);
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
                db_index(metric->number), db_index(metric->twin),
                db_integer(metric->has_sampled_paths), db_real(metric->pace));
}

struct stored_metric metric_in(struct tagprof_db *db, const struct datum *row, struct list *list)
{
    const enum metric_kind kind = db_choice(db, row[3], kind_names, COUNT_OF(kind_names));
    enum role role = kind == KIND_EVENT      ? ROLE_SAMPLES
                     : kind == KIND_MEASURED ? ROLE_MEASURE
                                             : ROLE_COUNT;

    for (size_t i = 0; i < COUNT_OF(counts) && kind == KIND_COUNT; i++)
        role = strcmp(datum_text(row[2]), counts[i].name) == 0 ? counts[i].role : role;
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
        .role = role,
        .source = NO_INDEX,
        .twin = datum_index(db_column(db, (size_t)(row - db->row.items) + 14)),
        .has_sampled_paths = db_column(db, (size_t)(row - db->row.items) + 15).integer,
        .pace = datum_real(db_column(db, (size_t)(row - db->row.items) + 16)),
        .combination = db_choice(db, row[10], combination_names, COUNT_OF(combination_names)),
        .period = row[5].integer,
        .with_kernel = row[11].integer,
        .unattributed = row[12].integer};
}

metric_array metrics_read(struct tagprof_db *db, int64_t trial, struct list *list)
{
    metric_array metrics = {0};

    DB_EACH (row, db, "SELECT * FROM metric WHERE trial = $1 ORDER BY id", db_integer(trial)) {
        if (datum_index(row[1]) != metrics.count)
            db_fail_in(db, "trial %" PRId64 " is damaged: a metric is missing", trial);
        else
            array_push(&metrics, metric_in(db, row, list));
    }
    return moved_to(list, metrics);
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

bool metric_value(const struct stored_metric *metric, const struct row *row,
                  struct tagprof_db_value *value)
{
    const struct amount amount = metric->kind != KIND_CALLS ? row_amount(row, metric->source)
                                 : row->has_count           ? (struct amount){row->count, NAN}
                                                            : NO_AMOUNT;

    *value = (struct tagprof_db_value){.metric = &metric->shown,
                                       .exclusive = (double)amount.self,
                                       .inclusive = (double)amount.total,
                                       .is_whole = metric->kind != KIND_MEASURED};
    value->whole = value->is_whole && !isnan(amount.self) ? (uint64_t)amount.self : 0;
    return !amount_is_absent(amount);
}
