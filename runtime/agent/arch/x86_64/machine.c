/* On x86-64 a thread's slab is selected by its gs base, which Linux programs leave unused.  */
#include "runtime/agent/agent.h"

#include <asm/prctl.h>
#include <errno.h>
#include <signal.h>
#include <ucontext.h>

/* A trampoline steps over the red zone, pushes the hooked instruction's address and the system
   call's number, and calls this.  It saves the registers in DWARF's order, and restores them
   with whatever changes agent_hook made.  The agent is compiled to use no others.  */
__asm__(
    ".text\n"
    ".globl machine_hook\n"
    ".hidden machine_hook\n"
    "machine_hook:\n"
    "    endbr64\n"
    "    pushfq\n"
    "    pushq 24(%rsp)\n"
    "    .irp name, r15, r14, r13, r12, r11, r10, r9, r8, rsp, rbp, rdi, rsi, rbx, rcx, rdx, rax\n"
    "    push %\\name\n"
    "    .endr\n"
    "    lea 17*8+4*8+128(%rsp), %rax\n"
    "    mov %rax, 7*8(%rsp)\n"
    "    mov %rsp, %rdi\n"
    "    mov 17*8+2*8(%rsp), %rsi\n"
    "    mov %rsp, %rbx\n"
    "    and $-16, %rsp\n"
    "    call agent_hook\n"
    "    mov %rbx, %rsp\n"
    /* The stack pointer's word is popped into r8, and then replaced.  */
    "    .irp name, rax, rdx, rcx, rbx, rsi, rdi, rbp, r8, r8, r9, r10, r11, r12, r13, r14, r15\n"
    "    pop %\\name\n"
    "    .endr\n"
    "    add $8, %rsp\n"
    "    popfq\n"
    "    ret\n"

    /* The same, as if from the call that led here.  */
    ".globl machine_stub_entry\n"
    ".hidden machine_stub_entry\n"
    "machine_stub_entry:\n"
    "    endbr64\n"
    "    lea -120(%rsp), %rsp\n"
    "    pushq 120(%rsp)\n"
    "    mov %edx, %edx\n"
    "    not %rdx\n"
    "    push %rdx\n"
    "    call machine_hook\n"
    "    lea 136(%rsp), %rsp\n"
    "    ret\n"

    /* A timer's detour steps over the red zone, pushes a word, and calls this.  */
    ".globl machine_timer_hook\n"
    ".hidden machine_timer_hook\n"
    "machine_timer_hook:\n"
    "    endbr64\n"
    "    .irp name, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11\n"
    "    push %\\name\n"
    "    .endr\n"
    "    mov 10*8(%rsp), %edi\n"
    "    lea 11*8+128(%rsp), %rsi\n"
    "    call time_site\n"
    "    .irp name, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax\n"
    "    pop %\\name\n"
    "    .endr\n"
    "    ret\n"

    /* The same for a site that needs a sheet, whose detour then has eight bytes that put the stack
       pointer back.  This makes a struct site_state.  */
    ".globl machine_settle_hook\n"
    ".hidden machine_settle_hook\n"
    "machine_settle_hook:\n"
    "    endbr64\n"
    "    .irp name, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11\n"
    "    push %\\name\n"
    "    .endr\n"
    "    mov 9*8(%rsp), %rax\n"
    "    mov 10*8(%rsp), %edi\n"
    "    lea 11*8+128(%rsp), %rcx\n"
    "    add $8, %rax\n"
    "    .irp name, rax, rbp, rcx, rax, r15\n"
    "    push %\\name\n"
    "    .endr\n"
    "    mov %rsp, %rsi\n"
    "    call settle\n"
    "    pop %r15\n"
    "    add $4*8, %rsp\n"
    "    .irp name, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax\n"
    "    pop %\\name\n"
    "    .endr\n"
    "    ret\n"

    /* A probe's detour saves the registers of the arguments.  */
    ".globl machine_probe_hook\n"
    ".hidden machine_probe_hook\n"
    "machine_probe_hook:\n"
    "    endbr64\n"
    "    jmp count_value\n"

    /* The kernel puts a signal's context just above the return address.  */
    ".globl machine_signal_entry\n"
    ".hidden machine_signal_entry\n"
    "machine_signal_entry:\n"
    "    endbr64\n"
    "    lea 8(%rsp), %rax\n"
    "    push %rdi\n"
    "    push %rsi\n"
    "    push %rdx\n"
    "    xor %esi, %esi\n"
    "    cmp %rax, %rdx\n"
    "    cmove %rdx, %rsi\n"
    "    call signal_arrived\n"
    "    pop %rdx\n"
    "    pop %rsi\n"
    "    pop %rdi\n"
    "    mov %rax, %r11\n"
    "    xor %eax, %eax\n"
    "    jmp *%r11\n"

    ".globl machine_signal_return\n"
    ".hidden machine_signal_return\n"
    "machine_signal_return:\n"
    "    mov $15, %rax\n"
    "    syscall\n"

    /* Takes on the registers of an mcontext_t, and these parts of its extended state.  */
    "enter_context:\n"
    "    mov %esi, %eax\n"
    "    shr $32, %rsi\n"
    "    mov %esi, %edx\n"
    "    mov 23*8(%rdi), %rcx\n"
    "    xrstor64 (%rcx)\n"
    "    mov %ss, %eax\n"
    "    push %rax\n"
    "    pushq 15*8(%rdi)\n"
    "    pushq 17*8(%rdi)\n"
    "    mov %cs, %eax\n"
    "    push %rax\n"
    "    .irp n, 16, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0\n"
    "    pushq \\n*8(%rdi)\n"
    "    .endr\n"
    "    .irp name, r8, r9, r10, r11, r12, r13, r14, r15, rdi, rsi, rbp, rbx, rdx, rax, rcx\n"
    "    pop %\\name\n"
    "    .endr\n"
    "    iretq\n");

__attribute__((visibility("hidden"))) _Noreturn void enter_context(const mcontext_t *machine,
                                                                   uint64_t parts);

bool machine_base_is_free(void)
{
    unsigned long base = 1;

    if (SYSTEM(arch_prctl, ARCH_GET_GS, &base) == -EINVAL)
        agent.control->lacks_base = true;
    return base == 0;
}

bool machine_set_base(long base)
{
    if (!failed(SYSTEM(arch_prctl, ARCH_SET_GS, base)))
        return true;
    if (agent.control->can_move_base)
        machine_move_base(base);
    return agent.control->can_move_base;
}

void machine_move_base(long base)
{
    __asm__ volatile("wrgsbase %0" : : "r"(base) : "memory");
}

void machine_site_registers(const struct site_state *site, uint64_t *registers)
{
    registers[MACHINE_PC] = site->pc;
    registers[MACHINE_SP] = site->sp;
    registers[MACHINE_FP] = site->fp;
}

bool machine_takes_base(const uint64_t *registers, long number)
{
    return number == SYS_arch_prctl && (int)registers[MACHINE_FIRST_ARGUMENT] == ARCH_SET_GS;
}

void machine_system_arguments(const uint64_t *registers, long number, long *arguments)
{
    static const unsigned char order[] = {5, 4, 1, 10, 8, 9};

    (void)number;
    for (size_t i = 0; i < sizeof order; i++)
        arguments[i] = (long)registers[order[i]];
}

void machine_signal_registers(const void *context, uint64_t *registers)
{
    static const unsigned char order[MACHINE_REGISTERS] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};

    for (int i = 0; i < MACHINE_REGISTERS; i++)
        registers[i] = (uint64_t)((const ucontext_t *)context)->uc_mcontext.gregs[order[i]];
}

/* The instruction does nothing where there is none.  */
static bool has_shadow_stack(void)
{
    uint64_t top = 0;

    __asm__ volatile("rdsspq %0" : "+r"(top));
    return top;
}

void machine_resume_sleep(const void *context)
{
    const mcontext_t *machine = &((const ucontext_t *)context)->uc_mcontext;

    /* The stopped call has left its end in rcx.  */
    if (machine->gregs[REG_RAX] != SYS_restart_syscall ||
        machine->gregs[REG_RCX] != machine->gregs[REG_RIP] + 2 || !machine->fpregs ||
        has_shadow_stack())
        return;

    /* The kernel describes the extended state at the end of the old one.  */
    const struct _fpx_sw_bytes *extent = (const struct _fpx_sw_bytes *)(machine->fpregs + 1) - 1;
    if (extent->magic1 == FP_XSTATE_MAGIC1 && restore_signal_state(context))
        enter_context(machine, extent->xstate_bv);
}
