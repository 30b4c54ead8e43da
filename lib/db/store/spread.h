/* Statistics over threads.  */
#ifndef TAGPROF_DB_STORE_SPREAD_H
#define TAGPROF_DB_STORE_SPREAD_H

#include "lib/db/store/metrics.h"

typedef ARRAY(struct tagprof_db_summary) summary_array;

/* Returns the summaries of PROFILE by KEY, or if that is null of the whole.  The totals are those
   of a report.  Their keys are not set, nor is what counts all threads; their text is the
   profile's, and their metrics point into METRICS.  */
summary_array summarise(struct profile *profile, const struct key *key,
                        const metric_array *metrics);

#endif
