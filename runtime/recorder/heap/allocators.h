/* Finding a process's allocator, and diverting its functions to the agent.

   Only glibc's, jemalloc and tcmalloc are.  A compiler may know which registers a program's own
   malloc leaves alone, and a hook would not.  */

#ifndef TAGPROF_RECORDER_HEAP_ALLOCATORS_H
#define TAGPROF_RECORDER_HEAP_ALLOCATORS_H

#include "runtime/recorder/control/target.h"
#include "runtime/recorder/process/unwind.h"

/* Does nothing for a module that is no allocator.  False, with a notice, if allocations will be
 * missed.  */
bool divert_allocator(struct target *target, const struct mapping *mapping, struct output *output);

/* Whether a patch at ADDRESS in MODULE's file would be in the way of that.  */
bool is_diverted(const struct module *module, uint64_t address);

/* Whether FRAME is that of an operator new which calls malloc.  */
bool is_operator_new(const struct stack_frame *frame);

#endif
