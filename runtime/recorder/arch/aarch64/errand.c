#include "runtime/recorder/arch/errand-frame.h"

#include "runtime/recorder/arch/aarch64/instruction.h"

#include <sys/user.h>

enum {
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
        !save_signal_state(tid, &frame->context))
        return false;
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
        r.regs[0] = r.sp - TEXT_ROOM;
    return write_text(tid, r.sp - TEXT_ROOM, errand) &&
           thread_write(tid, r.sp, &frame, sizeof frame) &&
           put_register_set(tid, NT_PRSTATUS, &r, sizeof r) && block_signals(tid);
}

bool arch_errand_is_done(pid_t tid, const struct errand *errand, int64_t *result)
{
    struct user_regs_struct r;

    if (!get_register_set(tid, NT_PRSTATUS, &r, sizeof r) || r.pc != errand_end(errand))
        return false;
    *result = (int64_t)r.regs[9];
    return true;
}
