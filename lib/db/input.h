/* A trial of the database as an input of reports: db:ID.  */
#ifndef TAGPROF_DB_INPUT_H
#define TAGPROF_DB_INPUT_H

#include "include/tagprof-db.h"
#include "lib/profile/profile.h"

/* Whether INPUT starts with "db:".  A file of such a name is ./db:NAME.  */
bool db_names_trial(const char *input);

/* The ID of such an INPUT.  Anything but digits there fails.  */
int64_t db_trial_named(tagprof_db *db, const char *input);

/* Adds the trial that INPUT names, in the default database.  */
bool db_load_profile(struct profile *profile, const char *input, struct failure *failure);

#endif
