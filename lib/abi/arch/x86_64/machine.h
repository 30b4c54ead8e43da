/* What the stub, the agent, the recorder and libtagprof-split all know of x86-64.  */
#ifndef TAGPROF_ABI_ARCH_X86_64_MACHINE_H
#define TAGPROF_ABI_ARCH_X86_64_MACHINE_H

#include <stdint.h>

#define MACHINE_NAME "x86_64" /* As uname has it.  */

/* Users' binaries have these two in them, so they may not change.  The second is the largest size
   that the kernel may have chosen for its pages.  */
#define MACHINE_TAG_REGISTER "r15"
enum {
    STUB_PAGE = 4 << 10
};

/* DWARF's order: rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8 to r15, rip.  */
enum {
    MACHINE_SECOND_ARGUMENT = 4,
    MACHINE_FIRST_ARGUMENT = 5,
    MACHINE_FP = 6,
    MACHINE_SP = 7,
    MACHINE_TAGS = 15,
    MACHINE_PC = 16,
    MACHINE_REGISTERS = 17,
};

/* Below the stack pointer, and safe from signals.  Counted loops fill it from its far end.  */
enum {
    MACHINE_RED_ZONE = 128
};

#define MACHINE_FORK SYS_fork
#define MACHINE_VFORK SYS_vfork
#define MACHINE_MAP_LOW MAP_32BIT /* Within reach of a site's displacement.  */
#define MACHINE_LOW_HINT 0

/* What selects a thread's slab, a constant that is added to it, and the flags of clone that a
   thread needs to have one of its own.  */
#define MACHINE_BASE_NAME "gs base"
#define MACHINE_BASE_MARK 0L
#define MACHINE_BASE_IS_FREE(base) ((base) == 0)
#define MACHINE_OWN_BASE 0

#define MACHINE_MARKS_TRAMPOLINE 0

/* A clock that runs at a steady rate, and that programs can read.  */
static inline uint64_t machine_ticks(void)
{
    uint32_t low;
    uint32_t high;

    __asm__ volatile("rdtsc" : "=a"(low), "=d"(high));
    return (uint64_t)high << 32 | low;
}

/* What the calling thread's slab has at ADDRESS in the fallback.  */
#define MACHINE_OWN __seg_gs
static inline MACHINE_OWN void *machine_own(uintptr_t address)
{
    return (MACHINE_OWN void *)address;
}

/* For a function whose hook saves only its arguments' registers.  */
#define MACHINE_KEEPS_REGISTERS __attribute__((no_caller_saved_registers))

#endif
