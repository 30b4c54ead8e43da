/* From a profile to a trial's tables.  */
#ifndef TAGPROF_DB_STORE_SAVE_H
#define TAGPROF_DB_STORE_SAVE_H

#include "lib/db/engine/session.h"
#include "lib/profile/profile.h"

/* How many there are; 0 for hosts or ranks if they have no names.  */
struct extent_of_run {
    uint32_t nodes;
    uint32_t ranks;
    uint32_t processes;
    uint32_t threads;
};

/* Writes all of TRIAL but its name, its metadata and its recordings.  */
struct extent_of_run db_save(struct tagprof_db *db, int64_t trial, struct profile *profile);

#endif
