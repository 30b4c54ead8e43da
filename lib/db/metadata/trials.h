/* Finding trials.  */
#ifndef TAGPROF_DB_METADATA_TRIALS_H
#define TAGPROF_DB_METADATA_TRIALS_H

#include "lib/db/engine/session.h"

/* The ids of the trials of FILTER, which may be null, in order.  Only those below END
   count, even for the last of FILTER.  */
number_array db_find_trials(struct tagprof_db *db, const struct tagprof_db_filter *filter,
                            int64_t end);

/* Drops all but the last COUNT of IDS.  */
void keep_last_trials(number_array *ids, size_t count);

/* The position of TRIAL in such IDS, or NO_INDEX.  */
uint32_t trial_position(const number_array *ids, int64_t trial);

#endif
