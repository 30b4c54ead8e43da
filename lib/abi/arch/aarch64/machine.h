/* What the stub, the agent, the recorder and libtagprof-split all know of AArch64.  */
#ifndef TAGPROF_ABI_ARCH_AARCH64_MACHINE_H
#define TAGPROF_ABI_ARCH_AARCH64_MACHINE_H

#include <stdbool.h>
#include <stdint.h>

#define MACHINE_NAME "aarch64" /* As uname has it.  */

/* Users' binaries have these two in them, so they may not change.  The second is the largest size
   that the kernel may have chosen for its pages.  */
#define MACHINE_TAG_REGISTER "x28"
enum {
    STUB_PAGE = 64 << 10
};

/* DWARF's order: x0 to x30, sp, pc.  */
enum {
    MACHINE_RESULT = 0,
    MACHINE_FIRST_ARGUMENT = 0,
    MACHINE_SECOND_ARGUMENT = 1,
    MACHINE_TAGS = 28,
    MACHINE_FP = 29,
    MACHINE_LINK = 30,
    MACHINE_SP = 31,
    MACHINE_PC = 32,
    MACHINE_REGISTERS = 33,
};

#define MACHINE_COLUMN(number) (number)
#define MACHINE_LINKS_FRAMES 1
#define MACHINE_WRAPPER 0

enum {
    MACHINE_RED_ZONE = 0,
    MACHINE_SAVE_AREA = 0,
    MACHINE_CFA_OFFSET = 0,
    MACHINE_LOOP_SLOTS = 0,
    MACHINE_SAVED_REGISTERS = 14,
    MACHINE_HOOK_ROOM = STUB_PAGE,
    MACHINE_MOVES = 3,
    BASE_IN_THREAD = 8, /* From the thread pointer.  */
};

#define MACHINE_FORK (-1)
#define MACHINE_VFORK (-1)
#define MACHINE_MAP_LOW 0
#define MACHINE_LOW_HINT 0x70000000

/* The word outlives its thread, on a stack that the C library uses again.  So bases are marked,
   in the top byte, which the processor ignores.  */
#define MACHINE_BASE_NAME "second word at the thread pointer"
#define MACHINE_BASE_MARK (0x74L << 56)
#define MACHINE_BASE_IS_FREE(base) ((base) == 0 || (base) >> 56 == MACHINE_BASE_MARK >> 56)
#define MACHINE_OWN_BASE CLONE_SETTLS

/* The kernel accepts the request, and samples as it would without.  */
#define MACHINE_HAS_PRECISE_EVENTS 0

#define MACHINE_GUARDED_CODE 0x10 /* PROT_BTI.  */

/* A saved return address may have a signature in its upper bits.  */
static inline uint64_t machine_without_signature(uint64_t address)
{
    register uint64_t link __asm__("x30") = address;

    __asm__("hint 7" : "+r"(link)); /* xpaclri, which is a no-op where nothing is signed.  */
    return link;
}
#define MACHINE_AUDIT_ARCH 0xc00000b7 /* As seccomp filters see it.  */

/* The way back from a signal handler is in the kernel's own library, which cannot be hooked.  */
#define MACHINE_SEES_SIGNAL_RETURN 0

/* Whether the thread that has these REGISTERS stands at a system call, or just after one.  This
   reads its code, unless IS_FAULT says that it may not be there.  */
static inline bool machine_is_in_system_call(const uint64_t *registers, bool is_fault)
{
    const uint32_t *code = (const uint32_t *)registers[MACHINE_PC];
    const uint32_t system_call = 0xd4000001;

    return !is_fault &&
           (code[0] == system_call || (registers[MACHINE_PC] % 4096 && code[-1] == system_call));
}

/* A clock that runs at a steady rate, and that programs can read.  */
static inline uint64_t machine_ticks(void)
{
    uint64_t ticks;

    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
}

#define MACHINE_THREAD_POINTER ((char *)__builtin_thread_pointer())

/* What the calling thread's slab has at ADDRESS in the fallback.  */
#define MACHINE_OWN
static inline void *machine_own(uintptr_t address)
{
    return (void *)(address + *(uintptr_t *)(MACHINE_THREAD_POINTER + BASE_IN_THREAD));
}

/* The hook of a probe saves them all.  */
#define MACHINE_KEEPS_REGISTERS

#endif
