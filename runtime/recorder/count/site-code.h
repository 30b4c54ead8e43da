/* The patches that switch a module's counters and turns, and the annex that they lead to.  */
#ifndef TAGPROF_RECORDER_COUNT_SITE_CODE_H
#define TAGPROF_RECORDER_COUNT_SITE_CODE_H

#include "runtime/recorder/control/target.h"

/* How the sites of LOADED get at their sheets, in the form that TARGET's process has.  */
struct sheet_access sheet_access_of(const struct target *target,
                                    const struct loaded_module *loaded);

/* Adds to PATCHES those that switch LOADED's sites ON or off.  The first time that they go on in a
   form, maps their annex.  */
bool switch_counters(struct target *target, struct loaded_module *loaded, bool on,
                     patch_array *patches, struct failure *failure);

#endif
