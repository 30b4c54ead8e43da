#include "runtime/recorder/arch/arch.h"

#include "runtime/recorder/kernel/memory.h"

#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>

/* The kernel's codes for a system call that is to be restarted.  */
enum {
    RESTART_FIRST = 512,
    RESTART_LAST = 514,
    RESTART_BY_BLOCK = 516,
    SYSTEM_CALL_SIZE = 2,
    DIRECTION_FLAG = 0x400,
    TEXT_ROOM = 64,
};

/* The function is in r11, and the result is left in r9.  */
__asm__(".section .rodata\n"
        ".globl arch_errand_code, arch_errand_code_end\n"
        "arch_errand_code:\n"
        "    test %r11, %r11\n"
        "    jz 1f\n"
        "    call *%r11\n"
        "    jmp 2f\n"
        "1:  syscall\n"
        "2:  mov %rax, %r9\n"
        "    mov $14, %eax\n" /* rt_sigprocmask(SIG_SETMASK, %rsp, 0, 8) */
        "    mov $2, %edi\n"
        "    mov %rsp, %rsi\n"
        "    xor %edx, %edx\n"
        "    mov $8, %r10d\n"
        "    syscall\n"
        "errand_return:\n"
        "    .irp name, rax, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11\n"
        "    pop %\\name\n"
        "    .endr\n"
        "    popfq\n"
        "    ret $128\n"
        "arch_errand_code_end:\n"
        ".previous\n");
extern const uint8_t errand_return[] __attribute__((visibility("hidden")));

_Static_assert(sizeof(struct user_regs_struct) <= sizeof(struct saved_registers), "it must fit");

bool arch_is_in_system_call(pid_t tid)
{
    struct user_regs_struct r;

    return ptrace(PTRACE_GETREGS, tid, NULL, &r) == 0 && (long)r.orig_rax >= 0;
}

/* Does what the kernel would on the way back to the program.  */
static void restart_system_call(struct user_regs_struct *r)
{
    const long error = -(long)r->rax;

    if ((long)r->orig_rax < 0 ||
        (error != RESTART_BY_BLOCK && (error < RESTART_FIRST || error > RESTART_LAST)))
        return;
    r->rax = error == RESTART_BY_BLOCK ? SYS_restart_syscall : r->orig_rax;
    r->rip -= SYSTEM_CALL_SIZE;
}

bool arch_start_errand(pid_t tid, const struct errand *errand, struct saved_registers *saved)
{
    const uint64_t all_signals = ~0ULL;
    char text[TEXT_ROOM] = "";
    struct user_regs_struct r;
    uint64_t mask;

    if (ptrace(PTRACE_GETREGS, tid, NULL, &r) != 0 ||
        ptrace(PTRACE_GETSIGMASK, tid, sizeof mask, &mask) != 0)
        return false;
    r.rip = thread_leave_restartable_sequence(tid, r.rip);
    memcpy(saved, &r, sizeof r);
    restart_system_call(&r);

    const uint64_t frame[] = {mask, r.rax, r.rcx, r.rdx, r.rsi,    r.rdi,
                              r.r8, r.r9,  r.r10, r.r11, r.eflags, r.rip};
    const uint64_t *arguments = errand->arguments;
    r.rsp -= MACHINE_RED_ZONE + sizeof frame;
    r.rip = errand->code;
    r.eflags &= ~(uint64_t)DIRECTION_FLAG;
    r.orig_rax = -1ULL;
    r.rax = errand->number;
    r.r11 = errand->function;
    r.rdi = errand->text ? r.rsp - sizeof text : arguments[0];
    r.rsi = arguments[1];
    r.rdx = arguments[2];
    r.r10 = arguments[3];
    r.r8 = arguments[4];
    r.r9 = arguments[5];
    snprintf(text, sizeof text, "%s", errand->text ? errand->text : "");

    return thread_write(tid, r.rsp - sizeof text, text, sizeof text) &&
           thread_write(tid, r.rsp, frame, sizeof frame) &&
           ptrace(PTRACE_SETREGS, tid, NULL, &r) == 0 &&
           ptrace(PTRACE_SETSIGMASK, tid, sizeof all_signals, &all_signals) == 0;
}

bool arch_errand_is_done(pid_t tid, const struct errand *errand, int64_t *result)
{
    struct user_regs_struct r;

    if (ptrace(PTRACE_GETREGS, tid, NULL, &r) != 0 ||
        r.rip != errand->code + (uint64_t)(errand_return - arch_errand_code))
        return false;
    *result = (int64_t)r.r9;
    return true;
}

void arch_end_errand(pid_t tid, const struct saved_registers *saved)
{
    struct user_regs_struct r;

    memcpy(&r, saved, sizeof r);
    r.gs_base = arch_slab_base(tid);
    ptrace(PTRACE_SETREGS, tid, NULL, &r);
}
