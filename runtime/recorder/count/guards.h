/* Which of a module's sites must check their thread's sheet; see plugin/count/guards.h.  */
#ifndef TAGPROF_RECORDER_COUNT_GUARDS_H
#define TAGPROF_RECORDER_COUNT_GUARDS_H

#include "runtime/recorder/process/module.h"

/* Fills MODULE's checks, once: whether to check, for each function's sites and then its turns.  */
void choose_checks(struct module *module);

#endif
