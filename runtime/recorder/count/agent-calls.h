/* The sites that call the agent, by way of an annex of their own: timers and probes.  */
#ifndef TAGPROF_RECORDER_COUNT_AGENT_CALLS_H
#define TAGPROF_RECORDER_COUNT_AGENT_CALLS_H

#include "runtime/recorder/control/target.h"

/* Adds to PATCHES those that switch the timers and probes of LOADED.  The first time that they go
   on, this maps their annex.  */
bool switch_agent_calls(struct target *target, struct loaded_module *loaded, bool on,
                        patch_array *patches, struct failure *failure);

#endif
