/* On AArch64 a thread's slab is selected by a word of its control block that glibc leaves unused.
 */
#include "runtime/agent/arch/base-in-thread.h"

#include <signal.h>
#include <ucontext.h>

/* A trampoline pushes x16, x30, the hooked instruction's address and the system call's number, and
   calls this.  It saves the registers in DWARF's order, and restores them with whatever changes
   agent_hook made.  The agent is compiled to use no others.  */
__asm__(
    ".text\n"
    ".globl machine_hook\n"
    ".hidden machine_hook\n"
    "machine_hook:\n"
    "    sub sp, sp, 288\n"
    "    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,17,18,19,20,21,22,23,24,25,26,27,28,29\n"
    "    str x\\n, [sp, 8*\\n]\n"
    "    .endr\n"
    "    mrs x0, nzcv\n"
    "    stp x0, x30, [sp, 272]\n"
    "    ldp x0, x1, [sp, 288]\n"
    "    str x0, [sp, 8*16]\n"
    "    str x1, [sp, 8*30]\n"
    "    ldp x0, x1, [sp, 288+16]\n"
    "    add x2, sp, 288+32\n"
    "    stp x2, x0, [sp, 8*31]\n"
    "    mov x0, sp\n"
    "    bl agent_hook\n"
    "    ldp x0, x30, [sp, 272]\n"
    "    msr nzcv, x0\n"
    "    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,17,18,19,20,21,22,23,24,25,26,27,28,29\n"
    "    ldr x\\n, [sp, 8*\\n]\n"
    "    .endr\n"
    "    add sp, sp, 288\n"
    "    ret\n"

    /* The same, as if from the call that led here.  */
    ".globl machine_stub_entry\n"
    ".hidden machine_stub_entry\n"
    "machine_stub_entry:\n"
    "    stp x16, x30, [sp, -32]!\n"
    "    mov w16, w2\n"
    "    mvn x16, x16\n"
    "    stp x30, x16, [sp, 16]\n"
    "    bl machine_hook\n"
    "    ldp x16, x30, [sp], 32\n"
    "    ret\n"

    /* These detours push x16, x30, x17 and a probe's value, and have a word in x17.  */
    ".macro site_hook name, function, second:vararg\n"
    ".globl \\name\n"
    ".hidden \\name\n"
    "\\name:\n"
    "    sub sp, sp, 144\n"
    "    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
    "    str x\\n, [sp, 8*\\n]\n"
    "    .endr\n"
    "    stp x18, x30, [sp, 128]\n"
    "    mov w0, w17\n"
    "    \\second\n"
    "    bl \\function\n"
    "    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
    "    ldr x\\n, [sp, 8*\\n]\n"
    "    .endr\n"
    "    ldp x18, x30, [sp, 128]\n"
    "    add sp, sp, 144\n"
    "    ret\n"
    ".endm\n"
    "site_hook machine_timer_hook, time_site, add x1, sp, 144+32\n"
    "site_hook machine_probe_hook, count_value, ldr x1, [sp, 144+24]\n"

    /* This one's detour pushes x16 and x30, has a word in x17, and then has one instruction
       that pops them.  The flags are in use, and a struct site_state is made at the top.  */
    ".globl machine_settle_hook\n"
    ".hidden machine_settle_hook\n"
    "machine_settle_hook:\n"
    "    sub sp, sp, 192\n"
    "    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
    "    str x\\n, [sp, 48+8*\\n]\n"
    "    .endr\n"
    "    stp x18, x30, [sp, 176]\n"
    "    add x0, x30, 4\n"
    "    stp x28, x0, [sp]\n"
    "    add x0, sp, 192+16\n"
    "    stp x0, x29, [sp, 16]\n"
    "    ldr x0, [sp, 192+8]\n"
    "    mrs x1, nzcv\n"
    "    stp x0, x1, [sp, 32]\n"
    "    mov w0, w17\n"
    "    mov x1, sp\n"
    "    bl settle\n"
    "    ldr x28, [sp]\n"
    "    ldr x1, [sp, 40]\n"
    "    msr nzcv, x1\n"
    "    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
    "    ldr x\\n, [sp, 48+8*\\n]\n"
    "    .endr\n"
    "    ldp x18, x30, [sp, 176]\n"
    "    add sp, sp, 192\n"
    "    ret\n"

    /* The kernel puts a signal's context after its siginfo_t, at the top of the stack.  */
    ".globl machine_signal_entry\n"
    ".hidden machine_signal_entry\n"
    "machine_signal_entry:\n"
    "    bti c\n"
    "    stp x0, x1, [sp, -32]!\n"
    "    stp x2, x30, [sp, 16]\n"
    "    add x1, sp, 32+128\n"
    "    bl signal_arrived\n"
    "    mov x16, x0\n"
    "    ldp x2, x30, [sp, 16]\n"
    "    ldp x0, x1, [sp], 32\n"
    "    br x16\n"

    ".globl machine_signal_return\n"
    ".hidden machine_signal_return\n"
    "machine_signal_return:\n"
    "    mov x8, 139\n"
    "    svc 0\n"

    /* Takes on the registers of an mcontext_t that is about to call restart_syscall, but for x0,
       which that ignores.  */
    "enter_context:\n"
    "    ldr x1, [x0, 8+8*33]\n"
    "    msr nzcv, x1\n"
    "    .irp n, 1,2,3,4,5,6,7,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30\n"
    "    ldr x\\n, [x0, 8+8*\\n]\n"
    "    .endr\n"
    "    ldp x8, x0, [x0, 8+8*31]\n"
    "    mov sp, x8\n"
    "    mov x8, 128\n"
    "    ret x0\n");

__attribute__((visibility("hidden"))) _Noreturn void enter_context(const mcontext_t *machine);

/* A static program's resolvers run before it has a thread pointer.  */
bool machine_base_is_free(void)
{
    static long first_block[2];

    if (!MACHINE_THREAD_POINTER) {
        __asm__ volatile("msr tpidr_el0, %0" : : "r"(first_block) : "memory");
        return true;
    }
    return MACHINE_BASE_IS_FREE(*base_word());
}

void machine_site_registers(const struct site_state *site, uint64_t *registers)
{
    registers[MACHINE_PC] = site->pc;
    registers[MACHINE_SP] = site->sp;
    registers[MACHINE_FP] = site->fp;
    registers[MACHINE_LINK] = site->link;
}

void machine_system_arguments(const uint64_t *registers, long number, long *arguments)
{
    (void)number;
    copy_bytes(arguments, registers, 6 * sizeof *arguments);
}

void machine_signal_registers(const void *context, uint64_t *registers)
{
    const mcontext_t *machine = &((const ucontext_t *)context)->uc_mcontext;

    copy_bytes(registers, machine->regs, sizeof machine->regs);
    registers[MACHINE_SP] = machine->sp;
    registers[MACHINE_PC] = machine->pc;
}

/* Whether the kernel has changed more for the handler than enter_context can change back: a guarded
   stack of calls, the rights of protection keys, or a matrix that is in use.  */
static bool has_other_state(const mcontext_t *machine)
{
    const uint32_t guarded_stack = 0x47435300;
    const uint32_t key_rights = 0x504f4530;
    const uint32_t matrix = 0x54366345;
    const uint32_t empty_matrix = 16;
    const uint32_t overflow = 0x45585401; /* The rest are elsewhere.  */

    for (const struct _aarch64_ctx *part = (const void *)machine->__reserved; part->magic;
         part = (const void *)((const char *)part + part->size))
        if (part->magic == guarded_stack || part->magic == key_rights || part->magic == overflow ||
            (part->magic == matrix && part->size > empty_matrix))
            return true;
    return false;
}

void machine_resume_sleep(const void *context)
{
    const mcontext_t *machine = &((const ucontext_t *)context)->uc_mcontext;
    const uint32_t system_call = 0xd4000001;

    if (machine->regs[8] == SYS_restart_syscall && *(const uint32_t *)machine->pc == system_call &&
        !has_other_state(machine) && restore_signal_state(context))
        enter_context(machine);
}
