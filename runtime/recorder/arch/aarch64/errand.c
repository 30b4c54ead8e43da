/* No instruction restores both the program counter and every other register, so an errand ends in
   rt_sigreturn, from a frame like the kernel's own.  */
#include "runtime/recorder/arch/arch.h"

#include "runtime/recorder/arch/aarch64/instruction.h"
#include "runtime/recorder/kernel/memory.h"

#include <signal.h>
#include <stdio.h>
#include <sys/user.h>
#include <ucontext.h>

enum {
    TEXT_ROOM = 64,
    BRANCH_TYPE = 3 << 10, /* In pstate.  */
    VECTORS_ARE_LIVE = 1,  /* SVE_PT_REGS_SVE */
};

/* The function is in x16, and the result is left in x9.  */
__asm__(".section .rodata\n"
        ".balign 4\n"
        ".globl arch_errand_code, arch_errand_code_end\n"
        "arch_errand_code:\n"
        "    cbz x16, 1f\n"
        "    blr x16\n"
        "    b 2f\n"
        "1:  svc 0\n"
        "2:  mov x9, x0\n"
        "    mov x8, 139\n"
        "    svc 0\n"
        "arch_errand_code_end:\n"
        ".previous\n");

struct signal_frame {
    siginfo_t info;
    ucontext_t context;
};

/* By the time of a stop, the kernel has moved the thread back to repeat the call.  */
bool arch_is_in_system_call(pid_t tid)
{
    struct user_regs_struct r;

    return get_register_set(tid, NT_PRSTATUS, &r, sizeof r) && is_system_call_at(tid, r.pc);
}

/* Any system call drops the upper parts of scalable vectors.  False if there is no room.  */
static bool save_scalable_vectors(pid_t tid, struct sve_context *saved, size_t room)
{
    struct {
        uint32_t size, largest_size;
        uint16_t length, largest_length, flags, unused;
        uint8_t registers[sizeof((mcontext_t *)0)->__reserved];
    } state = {0};

    if (!get_register_set(tid, NT_ARM_SVE, &state, sizeof state) ||
        !(state.flags & VECTORS_ARE_LIVE))
        return true;

    const size_t size = SVE_SIG_CONTEXT_SIZE(sve_vq_from_vl(state.length));
    if (size + 2 * sizeof *saved > room)
        return false;
    *saved = (struct sve_context){.head = {SVE_MAGIC, (size + 15) & -16U}, .vl = state.length};
    memcpy((char *)saved + SVE_SIG_REGS_OFFSET, state.registers, size - SVE_SIG_REGS_OFFSET);
    return true;
}

static bool fill_frame(pid_t tid, const struct user_regs_struct *r, struct signal_frame *frame)
{
    mcontext_t *machine = &frame->context.uc_mcontext;
    struct fpsimd_context *floating = (struct fpsimd_context *)machine->__reserved;
    struct user_fpsimd_struct vectors;

    if (!get_register_set(tid, NT_PRFPREG, &vectors, sizeof vectors) ||
        ptrace(PTRACE_GETSIGMASK, tid, sizeof(uint64_t), &frame->context.uc_sigmask) != 0)
        return false;
    /* The kernel refuses this, and so leaves the alternate stack as it is.  */
    frame->context.uc_stack.ss_flags = SS_ONSTACK | SS_DISABLE;
    memcpy(machine->regs, r->regs, sizeof r->regs);
    machine->sp = r->sp;
    machine->pc = thread_leave_restartable_sequence(tid, r->pc);
    machine->pstate = r->pstate;
    *floating = (struct fpsimd_context){
        .head = {FPSIMD_MAGIC, sizeof *floating}, .fpsr = vectors.fpsr, .fpcr = vectors.fpcr};
    memcpy(floating->vregs, vectors.vregs, sizeof vectors.vregs);
    return save_scalable_vectors(tid, (struct sve_context *)(floating + 1),
                                 sizeof machine->__reserved - sizeof *floating);
}

bool arch_start_errand(pid_t tid, const struct errand *errand, struct saved_registers *saved)
{
    const uint64_t all_signals = ~0ULL;
    char text[TEXT_ROOM] = "";
    struct signal_frame frame = {0};
    struct user_regs_struct r;

    (void)saved;
    if (!get_register_set(tid, NT_PRSTATUS, &r, sizeof r) || !fill_frame(tid, &r, &frame))
        return false;
    r.sp = (r.sp - sizeof frame) & -16ULL;
    r.pc = errand->code;
    r.pstate &= ~(uint64_t)BRANCH_TYPE;
    r.regs[8] = errand->number;
    r.regs[IP0] = errand->function;
    memcpy(r.regs, errand->arguments, sizeof errand->arguments);
    if (errand->text)
        r.regs[0] = r.sp - sizeof text;
    snprintf(text, sizeof text, "%s", errand->text ? errand->text : "");

    return thread_write(tid, r.sp - sizeof text, text, sizeof text) &&
           thread_write(tid, r.sp, &frame, sizeof frame) &&
           put_register_set(tid, NT_PRSTATUS, &r, sizeof r) &&
           ptrace(PTRACE_SETSIGMASK, tid, sizeof all_signals, &all_signals) == 0;
}

bool arch_errand_is_done(pid_t tid, const struct errand *errand, int64_t *result)
{
    struct user_regs_struct r;

    if (!get_register_set(tid, NT_PRSTATUS, &r, sizeof r) ||
        r.pc != errand->code + (uint64_t)(arch_errand_code_end - arch_errand_code))
        return false;
    *result = (int64_t)r.regs[9];
    return true;
}

void arch_end_errand(pid_t tid, const struct saved_registers *saved)
{
    (void)tid, (void)saved; /* rt_sigreturn has done it all.  */
}
