/* The registers of a stopped thread, in the kernel's order.  */
#ifndef TAGPROF_RECORDER_PPC64LE_STOPPED_H
#define TAGPROF_RECORDER_PPC64LE_STOPPED_H

#include "runtime/recorder/arch/arch.h"
#include "runtime/recorder/arch/register-sets.h"

enum {
    TRAP_OF_SC = 0xc00,
    TRAP_OF_SCV = 0x3000,
    FAILURE_FLAG = 1 << 28 /* Among the conditions, after sc.  */
};

static inline bool get_registers(pid_t tid, uint64_t *r)
{
    return get_register_set(tid, NT_PRSTATUS, r, KERNEL_REGISTERS * sizeof *r);
}

static inline bool put_registers(pid_t tid, uint64_t *r)
{
    return put_register_set(tid, NT_PRSTATUS, r, (KERNEL_TRAP + 1) * sizeof *r);
}

/* The negated error with which the thread's system call has failed; or 0.  */
static inline int64_t error_in(const uint64_t *r)
{
    const int64_t result = (int64_t)r[MACHINE_RESULT];

    if (r[KERNEL_TRAP] == TRAP_OF_SC)
        return r[KERNEL_CONDITIONS] & FAILURE_FLAG ? -result : 0;
    return r[KERNEL_TRAP] == TRAP_OF_SCV && result < 0 ? result : 0;
}

#endif
