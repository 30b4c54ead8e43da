/* Finding the processes that belong together.  */
#ifndef TAGPROF_RECORDER_KERNEL_FAMILY_H
#define TAGPROF_RECORDER_KERNEL_FAMILY_H

#include "lib/base/array.h"
#include "lib/base/failure.h"

#include <sys/types.h>

void add_children(index_array *pids, pid_t parent);

/* Those of a control group and of the groups within it.  GROUP is its folder, or its name as
   /proc/PID/cgroup gives it.  */
bool add_group_members(index_array *pids, const char *group, struct failure *failure);

#endif
