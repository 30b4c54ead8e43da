/* Giving each thread a slab of its own.

   A new thread or process inherits its parent's slab, so the agent must run in it first.  Wrapping
   pthread_create and its kin would miss static programs and the C library's own threads; hooking
   the few places where the library makes the system call misses neither.  */
#ifndef TAGPROF_RECORDER_COUNT_THREAD_HOOKS_H
#define TAGPROF_RECORDER_COUNT_THREAD_HOOKS_H

#include "runtime/recorder/control/target.h"

/* Hooks those system calls in the target's program, and gives slabs to the threads that it has
   already.  Call it once for each program.  It does nothing if the agent cannot count.  */
void hook_threads(struct target *target, struct output *output);

#endif
