/* On IBM Z a function saves its caller's registers in that caller's frame.  */
#include "runtime/agent/arch/base-in-thread.h"
#include "runtime/agent/arch/whole-state.h"

#include <ucontext.h>

/* See HOOK_FRAME.  A hook's own frame has 368 bytes, with the registers from 160 on and then the
   condition code.  The agent is compiled to use no floating-point registers.  */
__asm__(".text\n"
        ".macro entry name\n"
        ".globl \\name\n"
        ".hidden \\name\n"
        ".balign 2\n"
        "\\name:\n"
        ".endm\n"

        ".macro hook name, function\n"
        "entry \\name\n"
        "    stmg 2, 15, 16(15)\n"
        "    lay 15, -368(15)\n"
        "    stmg 0, 13, 160(15)\n"
        "    mvc 160+8*14(8,15), 368+176(15)\n"
        "    la 1, 368+192(15)\n"
        "    stg 1, 160+8*15(15)\n"
        "    .irp n, 0,1,2,3\n"
        "    std 2*\\n, 160+8*(16+\\n)(15)\n"
        "    std 2*\\n+1, 160+8*(20+\\n)(15)\n"
        "    .endr\n"
        "    mvc 160+8*24(8,15), 368+184(15)\n"
        "    ipm 1\n"
        "    st 1, 360(15)\n"
        "    la 2, 160(15)\n"
        "    lgr 3, 0\n"
        "    lgr 4, 14\n"
        "    brasl 14, \\function\n"
        "    mvc 368+8*2(8,15), 160+8*2(15)\n"
        "    mvc 368+8*8(8,15), 160+8*8(15)\n"
        "    l 1, 360(15)\n"
        "    spm 1\n"
        "    lmg 2, 15, 368+16(15)\n"
        "    br 14\n"
        ".endm\n"
        "hook machine_hook, agent_hook\n"
        "hook machine_timer_hook, on_timer\n"
        "hook machine_probe_hook, on_probe\n"
        "hook machine_settle_hook, on_settle\n"

        /* The first of those, as if from the call that led here.  */
        "entry machine_stub_entry\n"
        "    lay 15, -192(15)\n"
        "    stg 14, 176(15)\n"
        "    stg 14, 184(15)\n"
        "    lghi 0, -1\n"
        "    sgr 0, 4\n"
        "    brasl 14, machine_hook\n"
        "    lg 14, 176(15)\n"
        "    la 15, 192(15)\n"
        "    br 14\n"

        /* r0 points to a hook's address and its fifth and sixth arguments.  If there is a sixth
           and no result, this then jumps to the fifth.  */
        "entry machine_wrapper\n"
        "    stmg 2, 15, 16(15)\n"
        "    lay 15, -192(15)\n"
        "    stg 14, 176(15)\n"
        "    stg 11, 184(15)\n"
        "    lgr 7, 0\n"
        "    lg 1, 0(7)\n"
        "    lg 6, 8(7)\n"
        "    mvc 160(8,15), 16(7)\n"
        "    basr 14, 1\n"
        "    ltg 0, 16(7)\n"
        "    jz 1f\n"
        "    cgije 2, 0, 2f\n"
        "1:  lmg 6, 15, 192+48(15)\n"
        "    br 14\n"
        "2:  lg 1, 8(7)\n"
        "    lmg 2, 15, 192+16(15)\n"
        "    br 1\n"

        /* The code that a handler returns to tells whether it was given a context, or only a
           pointer to the registers, which a context has 40 bytes in.  */
        "entry machine_signal_entry\n"
        "    stmg 2, 15, 16(15)\n"
        "    lay 15, -160(15)\n"
        "    clhhsi 0(14), 0x0aad\n"
        "    je 1f\n"
        "    lghi 4, 0\n"
        "    clhhsi 0(14), 0x0a77\n"
        "    jne 1f\n"
        "    lg 4, 8(3)\n"
        "    aghi 4, -40\n"
        "1:  lgr 3, 4\n"
        "    brasl 14, signal_arrived\n"
        "    lgr 1, 2\n"
        "    lmg 2, 15, 160+16(15)\n"
        "    br 1\n"

        "entry machine_signal_return\n"
        "    svc 173\n");

/* A static program's resolvers run before it has a thread pointer.  */
bool machine_base_is_free(void)
{
    static long first_block[BASE_IN_THREAD / sizeof(long) + 1];

    if (!MACHINE_THREAD_POINTER)
        __asm__ volatile("sar %%a0, %0\n\tsar %%a1, %1"
                         :
                         : "d"((uintptr_t)first_block >> 32), "d"(first_block)
                         : "memory");
    return true;
}

void machine_system_arguments(const uint64_t *registers, long number, long *arguments)
{
    const uint64_t *given = registers + MACHINE_FIRST_ARGUMENT;

    copy_bytes(arguments, number == SYS_mmap ? (const uint64_t *)*given : given,
               6 * sizeof *arguments);
}

void machine_signal_registers(const void *context, uint64_t *registers)
{
    const mcontext_t *machine = &((const ucontext_t *)context)->uc_mcontext;
    uint64_t floats[MACHINE_PC - MACHINE_FIRST_FLOAT];

    copy_bytes(registers, machine->gregs, MACHINE_FIRST_FLOAT * sizeof *registers);
    copy_bytes(floats, machine->fpregs.fprs, sizeof floats);
    machine_order_floats(floats, registers);
    registers[MACHINE_PC] = machine->psw.addr;
}

/* No timer is harmless on Z, whose kernel never accounts time by ticks.  */
void machine_resume_sleep(const void *context)
{
    (void)context;
}
