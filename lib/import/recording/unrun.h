/* Code that was built but never run, as an input: objects, archives, libraries and programs.  */
#ifndef TAGPROF_IMPORT_RECORDING_UNRUN_H
#define TAGPROF_IMPORT_RECORDING_UNRUN_H

#include "lib/profile/profile.h"

/* Whether PATH is a regular file of one of those kinds.  */
bool unrun_code_is_at(const char *path);

/* Adds counts of 0 for the functions in the files at PATHS that PROFILE does not have.  Those that
   it has may have run, so recordings must be loaded first.  Stops at a file that cannot be read. */
bool profile_load_unrun_code(struct profile *profile, const string_array *paths,
                             struct failure *failure);

#endif
