#include "runtime/recorder/arch/no-sequels.h"

#include "runtime/recorder/arch/s390x/stopped.h"

#include <errno.h>

const uint64_t arch_system_call_size = 2;

struct pending_call arch_note_system_call(pid_t tid)
{
    (void)tid;
    return (struct pending_call){0};
}

void arch_hide_interruption(pid_t tid, const struct pending_call *call)
{
    struct stopped r;

    (void)call;
    if (!pending_call_size(tid) || !get_registers(tid, &r) ||
        r.general[MACHINE_RESULT] != (uint64_t)-EINTR)
        return;
    r.general[MACHINE_RESULT] = (uint64_t)RESTART;
    put_registers(tid, &r);
}
