/* From a trial's tables to a profile.  */
#ifndef TAGPROF_DB_STORE_RESTORE_H
#define TAGPROF_DB_STORE_RESTORE_H

#include "lib/db/store/recordings.h"
#include "lib/profile/profile.h"

/* Adds TRIAL to PROFILE, as loading its inputs would, but for their metadata.  All sums come from
   its tables.  Its RECORDINGS, unless they are null, give the optional parts that the loading
   keeps.  */
void db_restore(struct tagprof_db *db, int64_t trial, struct profile *profile,
                const recording_array *recordings);

#endif
