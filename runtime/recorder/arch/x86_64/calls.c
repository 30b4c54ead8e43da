#include "runtime/recorder/arch/calls.h"

#include <errno.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/user.h>

const uint64_t arch_system_call_size = 2;

/* Every system call spoils rcx and r11.  */
__asm__(".section .rodata\n"
        ".globl arch_sequel_code, arch_sequel_code_end\n"
        "arch_sequel_code:\n"
        "    syscall\n"
        "    mov %rsp, %r11\n"
        "    test %rax, %rax\n"
        "    js 1f\n"
        "    lea 24(%rsp), %r11\n"
        "    jz 1f\n"
        "    lea 48(%rsp), %r11\n"
        "1:  and (%r11), %rax\n"
        "    add 8(%r11), %rax\n"
        "    mov 16(%r11), %rcx\n"
        "    add $72, %rsp\n"
        "    .irp name, rdi, rsi, rdx, r10, r8, r9, rsp\n"
        "    pop %\\name\n"
        "    .endr\n"
        "    notrack jmp *%rcx\n"
        "arch_sequel_code_end:\n"
        ".previous\n");

_Static_assert(offsetof(struct sequel_frame, original) == 72, "the code has this offset");

bool arch_read_call(pid_t tid, struct system_call *call)
{
    const uint64_t long_mode = 0x33;
    struct user_regs_struct r;

    if (ptrace(PTRACE_GETREGS, tid, NULL, &r) != 0 || (long)r.orig_rax < 0 || r.cs != long_mode)
        return false;
    *call = (struct system_call){
        {r.rdi, r.rsi, r.rdx, r.r10, r.r8, r.r9}, r.rsp, r.rip, (long)r.orig_rax, (long)r.rax};
    return true;
}

bool arch_write_call(pid_t tid, const struct system_call *call)
{
    struct user_regs_struct r;

    if (ptrace(PTRACE_GETREGS, tid, NULL, &r) != 0)
        return false;
    r.rdi = call->arguments[0];
    r.rsi = call->arguments[1];
    r.rdx = call->arguments[2];
    r.r10 = call->arguments[3];
    r.r8 = call->arguments[4];
    r.r9 = call->arguments[5];
    r.rsp = call->sp;
    r.rip = call->pc;
    r.orig_rax = (uint64_t)call->number;
    r.rax = (uint64_t)call->result;
    return ptrace(PTRACE_SETREGS, tid, NULL, &r) == 0;
}

struct pending_call arch_note_system_call(pid_t tid)
{
    (void)tid;
    return (struct pending_call){0};
}

void arch_hide_interruption(pid_t tid, const struct pending_call *call)
{
    struct user_regs_struct r;

    (void)call;
    if (ptrace(PTRACE_GETREGS, tid, NULL, &r) == 0 && (long)r.orig_rax >= 0 &&
        (long)r.rax == -EINTR)
        ptrace(PTRACE_POKEUSER, tid, offsetof(struct user, regs.rax), (long)RESTART);
}
