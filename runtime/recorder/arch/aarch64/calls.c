/* A system call keeps every register but x0, which leaves none for a sequel to jump back through.
 */
#include "runtime/recorder/arch/no-sequels.h"

#include "runtime/recorder/arch/aarch64/instruction.h"
#include "runtime/recorder/kernel/proc.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/user.h>

const uint64_t arch_system_call_size = INSTRUCTION_SIZE;

/* A call's result takes the place of its first argument.  */
struct pending_call arch_note_system_call(pid_t tid)
{
    FILE *file = proc_open(tid, "syscall");
    struct pending_call call = {0};

    if (file && fscanf(file, "%*d %" SCNx64 " %*s %*s %*s %*s %*s %*s %" SCNx64, &call.argument,
                       &call.pc) != 2)
        call.pc = 0;
    if (file)
        fclose(file);
    return call;
}

void arch_hide_interruption(pid_t tid, const struct pending_call *call)
{
    struct user_regs_struct r;

    if (!get_register_set(tid, NT_PRSTATUS, &r, sizeof r) || r.pc != call->pc ||
        (long)r.regs[0] != -EINTR)
        return;
    r.regs[0] = call->argument;
    r.pc -= INSTRUCTION_SIZE;
    put_register_set(tid, NT_PRSTATUS, &r, sizeof r);
}
