/* The table summary.  */
#ifndef TAGPROF_DB_STORE_SUMMARY_H
#define TAGPROF_DB_STORE_SUMMARY_H

#include "lib/db/store/metrics.h"

#define LEVEL_PREFIX "level:"

enum {
    SUMMARY_COLUMNS = 17
};

/* A thread works out a new trial's summaries while its values are being written.  Between these two
   calls, PROFILE's values may be read, but not its strings or its sets of tags.  */
struct summarising *summaries_start(struct profile *profile, const metric_array *metrics);
void summaries_finish(struct summarising *job, struct tagprof_db *db, int64_t trial);

/* From the columns of the table, for a trial with so many THREADS.  Its text belongs to LIST.  */
struct tagprof_db_summary summary_in(const struct datum *row, const struct stored_metric *metric,
                                     int64_t threads, struct list *list);

/* One of those in another list, with its metric, as LIST's own.  */
const struct tagprof_db_summary *summary_copy(const struct tagprof_db_summary *summary,
                                              struct list *list);

/* Adds to LIST the summaries that tagprof_db_summaries gives.  Where that fails for a level or a
   metric that TRIAL lacks, this adds none.  */
void summaries_find(struct tagprof_db *db, int64_t trial, const char *key, const char *metric,
                    struct list *list);

/* Whether every trial has its summaries by KEY in the table, if it has any.  */
bool summaries_are_stored(const char *key);

/* Whether KEY, as a user gives it, means the STORED one.  */
bool summary_key_is(const char *stored, const char *key);

#endif
