#include "runtime/recorder/arch/no-sequels.h"

#include "runtime/recorder/arch/ppc64le/stopped.h"

#include <errno.h>

const uint64_t arch_system_call_size = 4;

struct pending_call arch_note_system_call(pid_t tid)
{
    (void)tid;
    return (struct pending_call){0};
}

void arch_hide_interruption(pid_t tid, const struct pending_call *call)
{
    uint64_t r[KERNEL_REGISTERS];

    (void)call;
    if (!get_registers(tid, r) || error_in(r) != -EINTR)
        return;
    r[MACHINE_RESULT] = (uint64_t)(r[KERNEL_TRAP] == TRAP_OF_SC ? -RESTART : RESTART);
    put_registers(tid, r);
}
