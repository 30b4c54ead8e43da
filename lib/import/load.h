/* From any file or folder to a profile.  */
#ifndef TAGPROF_IMPORT_LOAD_H
#define TAGPROF_IMPORT_LOAD_H

#include "lib/profile/profile.h"

/* Adds the recording, other profiler's file, or folder of either at PATH, whatever its name.  If it
   is damaged this fails, yet adds what came before the damage.  */
bool profile_load(struct profile *profile, const char *path, struct failure *failure);

#endif
