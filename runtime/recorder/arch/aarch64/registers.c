#include "runtime/recorder/arch/arch.h"

#include "runtime/recorder/arch/aarch64/instruction.h"
#include "runtime/recorder/kernel/memory.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/user.h>

/* The kernel's order is DWARF's; see <asm/perf_regs.h>.  */
const uint64_t arch_sampled_registers = (1ULL << MACHINE_REGISTERS) - 1;

void arch_order_sampled_registers(const uint64_t *sampled, uint64_t *registers)
{
    memcpy(registers, sampled, MACHINE_REGISTERS * sizeof *registers);
}

bool arch_read_registers(pid_t tid, uint64_t *registers)
{
    return get_register_set(tid, NT_PRSTATUS, registers, MACHINE_REGISTERS * sizeof *registers);
}

static uint64_t base_address(pid_t tid)
{
    uint64_t thread_pointer = 0;

    get_register_set(tid, NT_ARM_TLS, &thread_pointer, sizeof thread_pointer);
    return thread_pointer + BASE_IN_THREAD;
}

uint64_t arch_slab_base(pid_t tid)
{
    return (uint64_t)ptrace(PTRACE_PEEKDATA, tid, base_address(tid), NULL);
}

bool arch_set_slab_base(pid_t tid, uint64_t base)
{
    return thread_write(tid, base_address(tid), &base, sizeof base);
}

/* A call's result takes the place of its first argument.  */
struct pending_call arch_note_system_call(pid_t tid)
{
    char *path = memory_format("/proc/%d/syscall", (int)tid);
    FILE *file = fopen(path, "re");
    struct pending_call call = {0};

    if (file && fscanf(file, "%*d %" SCNx64 " %*s %*s %*s %*s %*s %*s %" SCNx64, &call.argument,
                       &call.pc) != 2)
        call.pc = 0;
    if (file)
        fclose(file);
    free(path);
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
