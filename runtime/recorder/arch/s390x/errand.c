#include "runtime/recorder/arch/errand-frame.h"

#include "runtime/recorder/arch/calls.h"
#include "runtime/recorder/arch/s390x/stopped.h"

#include <sys/syscall.h>

enum {
    FUNCTION_REGISTER = 9 /* Which then keeps the result.  */
};

__asm__(".section .rodata\n"
        ".balign 2\n"
        ".globl arch_errand_code, arch_errand_code_end\n"
        "arch_errand_code:\n"
        "    cgije 9, 0, 1f\n"
        "    basr 14, 9\n"
        "    j 2f\n"
        "1:  svc 0\n"
        "2:  lgr 9, 2\n"
        "    svc 173\n"
        "arch_errand_code_end:\n"
        ".previous\n");

/* The kernel has no use for its INFO, which makes room for a text or for the arguments of mmap.  */
struct signal_frame {
    uint8_t save_area[MACHINE_SAVE_AREA];
    uint64_t way_back;
    siginfo_t info;
    ucontext_t context;
    uint64_t lower_halves[16]; /* Of the vectors that overlay the floating-point registers.  */
    uint64_t vectors[16][2];
    uint8_t reserved[128];
};

static bool will_restart(pid_t tid, const struct stopped *r)
{
    return pending_call_size(tid) && is_restart((int64_t)r->general[MACHINE_RESULT]);
}

bool arch_is_in_system_call(pid_t tid)
{
    struct stopped r;

    return get_registers(tid, &r) && will_restart(tid, &r);
}

static bool fill_frame(pid_t tid, const struct stopped *r, struct signal_frame *frame)
{
    mcontext_t *machine = &frame->context.uc_mcontext;

    memcpy(machine, r, offsetof(mcontext_t, fpregs));
    if (will_restart(tid, r)) {
        machine->gregs[MACHINE_FIRST_ARGUMENT] = r->first_argument;
        machine->psw.addr -= pending_call_size(tid);
    }
    machine->psw.addr = thread_leave_restartable_sequence(tid, machine->psw.addr);

    /* These two fail on a processor that has no vectors.  */
    get_register_set(tid, NT_S390_VXRS_LOW, frame->lower_halves, sizeof frame->lower_halves);
    get_register_set(tid, NT_S390_VXRS_HIGH, frame->vectors, sizeof frame->vectors);
    return get_register_set(tid, NT_PRFPREG, &machine->fpregs, sizeof machine->fpregs) &&
           save_signal_state(tid, &frame->context);
}

bool arch_start_errand(pid_t tid, const struct errand *errand, struct saved_registers *saved)
{
    const bool takes_block = !errand->function && errand->number == SYS_mmap;
    struct signal_frame frame = {0};
    struct stopped r;

    (void)saved;
    if (!get_registers(tid, &r) || !fill_frame(tid, &r, &frame))
        return false;

    const uint64_t address = (r.general[MACHINE_SP] - sizeof frame) & -16ULL;
    const uint64_t room = address + offsetof(struct signal_frame, info);
    r.pc = errand->code;
    r.general[1] = errand->number;
    r.general[FUNCTION_REGISTER] = errand->function;
    r.general[MACHINE_SP] = address;
    memcpy(r.general + MACHINE_FIRST_ARGUMENT, errand->arguments, sizeof errand->arguments);
    memcpy(&frame.info, errand->arguments, sizeof errand->arguments);
    if (errand->text || takes_block)
        r.general[MACHINE_FIRST_ARGUMENT] = room;
    return thread_write(tid, address, &frame, sizeof frame) &&
           (takes_block || write_text(tid, room, errand)) && put_registers(tid, &r) &&
           put_register_set(tid, NT_S390_SYSTEM_CALL, &(uint32_t){0}, sizeof(uint32_t)) &&
           block_signals(tid);
}

bool arch_errand_is_done(pid_t tid, const struct errand *errand, int64_t *result)
{
    struct stopped r;

    if (!get_registers(tid, &r) || r.pc != errand_end(errand))
        return false;
    *result = (int64_t)r.general[FUNCTION_REGISTER];
    return true;
}
