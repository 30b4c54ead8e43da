/* The table summary.  */
#ifndef TAGPROF_DB_STORE_SUMMARY_H
#define TAGPROF_DB_STORE_SUMMARY_H

#include "lib/db/store/spread.h"

#define LEVEL_PREFIX "level:"

/* After "function" or "symbol", it makes the key of the rows that sum functions of one name.
   Trials are compared by those, since what tells such functions apart varies from trial to trial.
 */
#define NAMESAKES_SUFFIX " name"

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

/* Those that tagprof_db_summaries gives for the key and the metric of WANTED, and only for its name
   if it has one.  Where that fails for a level or a metric that TRIAL lacks, there are none.  Free
   the array; their text and their metrics belong to LIST.  */
summary_array summaries_find(struct tagprof_db *db, int64_t trial, struct tagprof_db_subject wanted,
                             struct list *list);

/* Whether every trial has its summaries by KEY in the table, if it has any.  */
bool summaries_are_stored(const char *key);

/* Whether KEY, as a user gives it, means the STORED one.  */
bool summary_key_is(const char *stored, const char *key);

#endif
