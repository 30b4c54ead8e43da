/* From a trial's tables to a profile.  */
#ifndef TAGPROF_DB_STORE_RESTORE_H
#define TAGPROF_DB_STORE_RESTORE_H

#include "lib/db/engine/session.h"
#include "lib/profile/profile.h"

/* Adds TRIAL to PROFILE, as loading its inputs would, but for their metadata and machine code.  */
void db_restore(struct tagprof_db *db, int64_t trial, struct profile *profile);

/* Adds just the metrics that have formulas.  */
void db_restore_formulas(struct tagprof_db *db, int64_t trial, struct profile *profile);

/* The ID of INPUT, which is db:ID.  Anything else fails.  */
int64_t db_trial_named(struct tagprof_db *db, const char *input);

#endif
