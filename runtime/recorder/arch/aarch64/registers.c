#include "runtime/recorder/arch/arch.h"

#include "runtime/recorder/arch/aarch64/instruction.h"
#include "runtime/recorder/kernel/memory.h"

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
