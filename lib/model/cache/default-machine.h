/* Which machine the commands model.  */
#ifndef TAGPROF_MODEL_CACHE_DEFAULT_MACHINE_H
#define TAGPROF_MODEL_CACHE_DEFAULT_MACHINE_H

#include "lib/base/failure.h"
#include "lib/model/cache/machine.h"

/* The machine in the file at PATH.  With a null PATH, that in the default place, or a typical one
   if there is none yet.  */
tagprof_machine *machine_choose(const char *path, struct failure *failure);

/* Why to doubt what MACHINE predicts, and the cure; or null.  */
const char *machine_doubt(const tagprof_machine *machine);

#endif
