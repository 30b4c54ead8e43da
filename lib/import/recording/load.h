/* From a recording to a profile.  */
#ifndef TAGPROF_IMPORT_RECORDING_LOAD_H
#define TAGPROF_IMPORT_RECORDING_LOAD_H

#include "lib/profile/profile.h"

#include <stdio.h>

#define RECORDING_FORMAT "tagprof"

/* Adds the recording at PATH, or that in FILE, which is read twice from its start.  If it is
   damaged this fails, yet adds what came before the damage.  */
bool profile_load_recording(struct profile *profile, const char *path, struct failure *failure);
bool profile_load_recording_from(struct profile *profile, FILE *file, const char *path,
                                 struct failure *failure);

/* The same for a recording that only lists the modules of the file at PATH, and so is no run.  */
bool profile_load_modules_from(struct profile *profile, FILE *file, const char *path,
                               struct failure *failure);

#endif
