/* A trial's metrics.  The database lists all kinds of counts, then the events, then the measures,
   and then what only summaries have.  */
#ifndef TAGPROF_DB_STORE_METRICS_H
#define TAGPROF_DB_STORE_METRICS_H

#include "lib/db/engine/list.h"
#include "lib/profile/query.h"

enum metric_kind {
    KIND_COUNT,
    KIND_EVENT,
    KIND_MEASURED,
    KIND_CALLS,
    KIND_LATENCY
};

struct stored_metric {
    struct tagprof_db_metric shown;
    uint32_t id;
    enum metric_kind kind;
    uint32_t number; /* Among those of its kind.  */
    enum role role;
    uint32_t source; /* The profile's metric, if it was made from a profile that has that.  */
    uint32_t twin;   /* The id of the event whose periods it sums, or NO_INDEX.  */
    enum combination combination;
    uint64_t period;
    bool with_kernel;
    bool has_sampled_paths;
    double pace;
    uint64_t unattributed;
};

typedef ARRAY(struct stored_metric) metric_array;

/* Their items and their text belong to LIST, so they are not to be freed or to grow.  */
metric_array metrics_of_profile(const struct profile *profile, struct list *list);
metric_array metrics_read(struct tagprof_db *db, int64_t trial, struct list *list);

/* From the columns of the table metric.  Its text belongs to LIST.  */
struct stored_metric metric_in(struct tagprof_db *db, const struct datum *row, struct list *list);

void metrics_write(struct tagprof_db *db, int64_t trial, const metric_array *metrics);

/* Every metric that a summary or a value points to is the start of a stored one.  */
static inline const struct stored_metric *metric_as_stored(const struct tagprof_db_metric *metric)
{
    return (const struct stored_metric *)metric;
}

bool metric_is_named(const struct stored_metric *metric, const char *name);

/* If the metric was asked for as "samples", gives it that unit.  It must belong to a list.  */
void metric_show_as_named(const struct tagprof_db_metric *metric, const char *name);

/* Sets all of VALUE but its keys, and returns whether ROW has one for METRIC.  */
bool metric_value(const struct stored_metric *metric, const struct row *row,
                  struct tagprof_db_value *value);

#endif
