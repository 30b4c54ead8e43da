/* Having the agent see the system calls that it must; runtime/recorder/arch/hooks.h lists them.  */
#ifndef TAGPROF_RECORDER_COUNT_THREAD_HOOKS_H
#define TAGPROF_RECORDER_COUNT_THREAD_HOOKS_H

#include "runtime/recorder/control/target.h"

/* Hooks the modules that TARGET has, and gives a slab to each thread that is older than its agent.
   The second is for a module that comes later.  Failures become notices.  Both return false if some
   code may set the register that selects a slab unseen.  */
bool hook_threads(struct target *target, struct output *output);
bool hook_module(struct target *target, const struct mapping *mapping, struct output *output);

#endif
