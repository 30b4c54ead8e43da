/* What the stub, the agent, the recorder and libtagprof-split all know of IBM Z.  x86-64's file
   explains the names.  */
#ifndef TAGPROF_ABI_ARCH_S390X_MACHINE_H
#define TAGPROF_ABI_ARCH_S390X_MACHINE_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>

#define MACHINE_NAME "s390x"

/* Users' binaries have these two in them, so they may not change.  */
#define MACHINE_TAG_REGISTER "r8"
enum {
    STUB_PAGE = 4 << 10
};

/* r0 to r15, the floating-point registers that a leaf function may save those in, and the
   instruction address.  */
enum {
    MACHINE_RESULT = 2,
    MACHINE_FIRST_ARGUMENT = 2,
    MACHINE_SECOND_ARGUMENT = 3,
    MACHINE_TAGS = 8,
    MACHINE_FP = 11,
    MACHINE_LINK = 14,
    MACHINE_SP = 15,
    MACHINE_FIRST_FLOAT = 16,
    MACHINE_PC = 24,
    MACHINE_REGISTERS = 25,
};

/* Sets those from f0 to f7 in FLOATS.  DWARF has the even ones first.  */
static inline void machine_order_floats(const uint64_t *floats, uint64_t *registers)
{
    for (int i = 0; i < MACHINE_PC - MACHINE_FIRST_FLOAT; i++)
        registers[MACHINE_FIRST_FLOAT + i] = floats[i % 4 * 2 + i / 4];
}

#define MACHINE_COLUMN(number) ((number) == MACHINE_PC ? 65 : (number))
#define MACHINE_LINKS_FRAMES 0
#define MACHINE_WRAPPER 192

enum {
    MACHINE_RED_ZONE = 0,
    MACHINE_SAVE_AREA = 160,
    MACHINE_CFA_OFFSET = 160,
    MACHINE_LOOP_SLOTS = 16,
    MACHINE_SAVED_REGISTERS = 16,
    MACHINE_HOOK_ROOM = 4 * STUB_PAGE,
    MACHINE_MOVES = 16,

    /* From the thread pointer, to a word that glibc has for other machines' way into the kernel. */
    BASE_IN_THREAD = 0x20,

    /* Code that calls one of the agent's hooks makes a frame of this size, and has a word for the
       hook in r0 and its address in r1.  The frame has those two registers, r14, and a second value
       for the hook.  */
    HOOK_FRAME = 192,
    HOOK_SAVES = 160,
    HOOK_LINK = 176,
    HOOK_VALUE = 184,
    HOOK_EPILOGUE = 18, /* The size of what follows the call.  */
};

#define MACHINE_FORK SYS_fork
#define MACHINE_VFORK SYS_vfork
#define MACHINE_MAP_LOW 0
#define MACHINE_LOW_HINT 0x70000000

#define MACHINE_BASE_NAME "sysinfo word of the thread control block"
#define MACHINE_BASE_MARK 0L
#define MACHINE_BASE_IS_FREE(base) ((void)(base), true)
#define MACHINE_OWN_BASE CLONE_SETTLS

#define MACHINE_HAS_PRECISE_EVENTS 0
#define MACHINE_GUARDED_CODE 0
#define MACHINE_AUDIT_ARCH 0x80000016
#define MACHINE_SEES_SIGNAL_RETURN 0

#define machine_without_signature(address) (address)

/* The end of a longer instruction may look like svc.  So one before the address counts only if it
   failed with EINTR, or is a call that raises or unblocks signals.  */
static inline bool machine_is_in_system_call(const uint64_t *registers, bool is_fault)
{
    const uint8_t *code = (const uint8_t *)registers[MACHINE_PC];
    const uint8_t system_call = 0x0a;

    if (is_fault || code[0] == system_call)
        return !is_fault;
    return registers[MACHINE_PC] % 4096 && code[-2] == system_call &&
           (registers[MACHINE_RESULT] == (uint64_t)-EINTR ||
            (!registers[MACHINE_RESULT] &&
             (code[-1] == SYS_kill || code[-1] == SYS_tgkill || code[-1] == SYS_rt_sigqueueinfo ||
              code[-1] == SYS_rt_sigprocmask)));
}

/* Without its last two bits, the clock counts about nanoseconds.  */
static inline uint64_t machine_ticks(void)
{
    uint64_t clock;

    __asm__ volatile("stckf %0" : "=Q"(clock) : : "cc");
    return clock >> 2;
}

#define MACHINE_THREAD_POINTER ((char *)__builtin_thread_pointer())

#define MACHINE_OWN
static inline void *machine_own(uintptr_t address)
{
    return (void *)(address + *(uintptr_t *)(MACHINE_THREAD_POINTER + BASE_IN_THREAD));
}

#define MACHINE_KEEPS_REGISTERS

#endif
