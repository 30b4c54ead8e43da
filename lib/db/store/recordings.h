/* The copies of a trial's recordings.  They hold what the tables do not, and in far less room than
   tables could: each sample's time, and the machine code.  A trial has all of its own or none.  */
#ifndef TAGPROF_DB_STORE_RECORDINGS_H
#define TAGPROF_DB_STORE_RECORDINGS_H

#include "lib/db/engine/session.h"
#include "lib/profile/profile.h"

/* One for each input that is a recording.  */
typedef ARRAY(byte_array) recording_array;

/* Appends the regular file at PATH, and returns whether it could.  */
bool recordings_add_file(recording_array *recordings, const char *path);

/* Appends those of TRIAL.  */
void recordings_read(struct tagprof_db *db, int64_t trial, recording_array *recordings);

/* Writes them if PROFILE has an input for each, and no other recording.  */
void recordings_write(struct tagprof_db *db, int64_t trial, const recording_array *recordings,
                      const struct profile *profile);
void recordings_free(recording_array *recordings);

#endif
