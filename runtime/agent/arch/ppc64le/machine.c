/* On POWER the agent has a table of contents of its own, which each way into it finds from r12.  */
#include "runtime/agent/arch/base-in-thread.h"
#include "runtime/agent/arch/whole-state.h"

#include <ucontext.h>

/* See HOOK_FRAME.  A hook's own frame has the same size, with the registers from 32 on and the
   special ones from 304.  The agent is compiled to use no others.  */
__asm__(
    ".text\n"
    ".macro entry name\n"
    ".globl \\name\n"
    ".hidden \\name\n"
    ".balign 4\n"
    "\\name:\n"
    ".endm\n"

    ".macro hook name, function\n"
    "entry \\name\n"
    "    stdu 1, -352(1)\n"
    "    .irp n, 0,2,3,4,5,6,7,8,9,10,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
    "    std \\n, 32+8*\\n(1)\n"
    "    .endr\n"
    "    addis 2, 12, (.TOC.-\\name)@ha\n"
    "    addi 2, 2, (.TOC.-\\name)@l\n"
    "    mflr 5\n"
    "    std 5, 304(1)\n"
    "    mfctr 0\n"
    "    std 0, 312(1)\n"
    "    mfxer 0\n"
    "    std 0, 320(1)\n"
    "    mfcr 0\n"
    "    std 0, 328(1)\n"
    "    addi 0, 1, 2*352\n"
    "    std 0, 32+8*1(1)\n"
    "    ld 0, 352+48(1)\n"
    "    std 0, 32+8*32(1)\n"
    "    ld 0, 352+56(1)\n"
    "    std 0, 32+8*33(1)\n"
    "    addi 3, 1, 32\n"
    "    mr 4, 11\n"
    "    bl \\function\n"
    "    nop\n"
    "    ld 0, 304(1)\n"
    "    mtlr 0\n"
    "    ld 0, 312(1)\n"
    "    mtctr 0\n"
    "    ld 0, 320(1)\n"
    "    mtxer 0\n"
    "    ld 0, 328(1)\n"
    "    mtcr 0\n"
    "    .irp n, 0,2,3,4,5,6,7,8,9,10,14\n"
    "    ld \\n, 32+8*\\n(1)\n"
    "    .endr\n"
    "    addi 1, 1, 352\n"
    "    blr\n"
    ".endm\n"
    "hook machine_hook, agent_hook\n"
    "hook machine_timer_hook, on_timer\n"
    "hook machine_probe_hook, on_probe\n"
    "hook machine_settle_hook, on_settle\n"

    /* The first of those, as if from the call that led here.  */
    "entry machine_stub_entry\n"
    "    mflr 0\n"
    "    stdu 1, -352(1)\n"
    "    std 0, 48(1)\n"
    "    std 0, 56(1)\n"
    "    not 11, 5\n"
    "    addi 12, 12, machine_hook-machine_stub_entry\n"
    "    bl machine_hook\n"
    "    nop\n"
    "    ld 0, 48(1)\n"
    "    mtlr 0\n"
    "    addi 1, 1, 352\n"
    "    blr\n"

    /* It calls the hook in r11, and gives its caller's table of contents back.  If there is a
       sixth argument and no result, it then jumps to the fifth.  */
    "entry machine_wrapper\n"
    "    mflr 0\n"
    "    stdu 1, -96(1)\n"
    "    std 0, 80(1)\n"
    "    std 31, 88(1)\n"
    "    .irp n, 2,3,4,5\n"
    "    std \\n, 16+8*\\n(1)\n"
    "    .endr\n"
    "    std 7, 64(1)\n"
    "    std 8, 72(1)\n"
    "    mr 12, 11\n"
    "    mtctr 12\n"
    "    bctrl\n"
    "    ld 2, 32(1)\n"
    "    ld 0, 80(1)\n"
    "    mtlr 0\n"
    "    ld 8, 72(1)\n"
    "    cmpdi 8, 0\n"
    "    beq 1f\n"
    "    cmpdi 3, 0\n"
    "    beq 2f\n"
    "1:  addi 1, 1, 96\n"
    "    blr\n"
    "2:  .irp n, 3,4,5\n"
    "    ld \\n, 16+8*\\n(1)\n"
    "    .endr\n"
    "    ld 12, 64(1)\n"
    "    mtctr 12\n"
    "    addi 1, 1, 96\n"
    "    bctr\n"

    /* The kernel puts a signal's context 128 bytes up the stack.  QEMU puts it 16 further, and
           always points to it.  */
    "entry machine_signal_entry\n"
    "    mflr 0\n"
    "    stdu 1, -96(1)\n"
    "    .irp n, 0,2,3,4,5,6\n"
    "    std \\n, 32+8*\\n(1)\n"
    "    .endr\n"
    "    addis 2, 12, (.TOC.-machine_signal_entry)@ha\n"
    "    addi 2, 2, (.TOC.-machine_signal_entry)@l\n"
    "    addi 4, 1, 96+128\n"
    "    subf 0, 4, 5\n"
    "    cmpldi 0, 16\n"
    "    iseleq 4, 5, 4\n"
    "    bl signal_arrived\n"
    "    nop\n"
    "    mr 12, 3\n"
    "    mtctr 12\n"
    "    .irp n, 0,2,3,4,5,6\n"
    "    ld \\n, 32+8*\\n(1)\n"
    "    .endr\n"
    "    mtlr 0\n"
    "    addi 1, 1, 96\n"
    "    bctr\n"

    "entry machine_signal_return\n"
    "    addi 1, 1, 128\n"
    "    li 0, 172\n"
    "    sc\n"

    /* Takes on the general registers of a context that is at a system call, which may change ctr
       and xer anyway, and the floating-point status, which the kernel clears for a handler.  */
    "enter_context:\n"
    "    addi 4, 1, -16\n"
    "    stxvd2x 0, 0, 4\n"
    "    lfd 0, 8*(48+32)(3)\n"
    "    mtfsf 255, 0, 1, 0\n"
    "    lxvd2x 0, 0, 4\n"
    "    ld 0, 8*32(3)\n"
    "    mtctr 0\n"
    "    ld 0, 8*36(3)\n"
    "    mtlr 0\n"
    "    ld 0, 8*38(3)\n"
    "    mtcr 0\n"
    "    mr 1, 3\n"
    "    .irp n, "
    "0,2,3,4,5,6,7,8,9,10,11,12,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31,1\n"
    "    ld \\n, 8*\\n(1)\n"
    "    .endr\n"
    "    bctr\n");

__attribute__((visibility("hidden"))) _Noreturn void enter_context(const unsigned long *registers);

bool machine_base_is_free(void)
{
    return MACHINE_THREAD_POINTER;
}

void machine_system_arguments(const uint64_t *registers, long number, long *arguments)
{
    (void)number;
    copy_bytes(arguments, registers + MACHINE_FIRST_ARGUMENT, 6 * sizeof *arguments);
}

void machine_signal_registers(const void *context, uint64_t *registers)
{
    machine_order_registers(((const ucontext_t *)context)->uc_mcontext.gp_regs, registers);
}

void machine_resume_sleep(const void *context)
{
    const mcontext_t *machine = &((const ucontext_t *)context)->uc_mcontext;
    const uint32_t *code = (const uint32_t *)machine->gp_regs[32];
    const uint32_t system_call = 0x44000002;
    const uint32_t vectored_call = 0x44000001;

    if (machine->gp_regs[0] == SYS_restart_syscall &&
        (*code == system_call || *code == vectored_call) && restore_signal_state(context))
        enter_context(machine->gp_regs);
}
