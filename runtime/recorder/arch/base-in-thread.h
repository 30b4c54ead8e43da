/* For the registers.c of a back end that keeps a thread's base in its control block.  */
#ifndef TAGPROF_RECORDER_ARCH_BASE_IN_THREAD_H
#define TAGPROF_RECORDER_ARCH_BASE_IN_THREAD_H

#include "runtime/recorder/arch/arch.h"
#include "runtime/recorder/kernel/memory.h"

#include <sys/ptrace.h>

/* That file defines this.  */
static uint64_t thread_pointer_of(pid_t tid);

uint64_t arch_slab_base(pid_t tid)
{
    return (uint64_t)ptrace(PTRACE_PEEKDATA, tid, thread_pointer_of(tid) + BASE_IN_THREAD, NULL);
}

bool arch_set_slab_base(pid_t tid, uint64_t base)
{
    return thread_write(tid, thread_pointer_of(tid) + BASE_IN_THREAD, &base, sizeof base);
}

/* Such a base is cheap to move, so sites use no offsets.  */
bool arch_holds_offset(const struct dictionary_function *function, uint64_t address,
                       const uint64_t *registers)
{
    (void)function, (void)address, (void)registers;
    return false;
}

#endif
