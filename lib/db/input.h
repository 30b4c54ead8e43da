/* A trial of the database as an input of reports: db:ID.  */
#ifndef TAGPROF_DB_INPUT_H
#define TAGPROF_DB_INPUT_H

#include "lib/profile/profile.h"

/* Whether INPUT starts with "db:".  A file of such a name is ./db:NAME.  */
bool db_names_trial(const char *input);

/* Adds the trial that INPUT names, in the default database.  */
bool db_load_profile(struct profile *profile, const char *input, struct failure *failure);

#endif
