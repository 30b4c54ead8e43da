/* What the stub, the agent, the recorder and libtagprof-split all know of x86-64.  This file
   explains the names that every back end defines.  */
#ifndef TAGPROF_ABI_ARCH_X86_64_MACHINE_H
#define TAGPROF_ABI_ARCH_X86_64_MACHINE_H

#include <stdbool.h>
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
    MACHINE_RESULT = 0,
    MACHINE_SECOND_ARGUMENT = 4,
    MACHINE_FIRST_ARGUMENT = 5,
    MACHINE_FP = 6,
    MACHINE_SP = 7,
    MACHINE_TAGS = 15,
    MACHINE_PC = 16,
    MACHINE_LINK = MACHINE_PC, /* The register that a call leaves its return address in, if any.  */
    MACHINE_REGISTERS = 17,
};

#define MACHINE_COLUMN(number) (number) /* In unwind information.  */

enum {
    MACHINE_RED_ZONE = 128,                 /* Below the stack pointer, and safe from signals.  */
    MACHINE_SAVE_AREA = 0,                  /* Above it, for a callee to save registers in.  */
    MACHINE_CFA_OFFSET = 0,                 /* From it to a callee's canonical frame address.  */
    MACHINE_LOOP_SLOTS = -MACHINE_RED_ZONE, /* From it to counted loops' slots; 0 for registers.  */
    MACHINE_SAVED_REGISTERS = 14,           /* The most that a plain frame saves.  */
    MACHINE_HOOK_ROOM = STUB_PAGE,          /* For the code that hooks a module's system calls.  */
    MACHINE_MOVES = 3,                      /* The most that one instruction moves.  */
};

/* A frame pointer leads to the caller's, and to the return address after that.  */
#define MACHINE_LINKS_FRAMES 1

/* The size of the frame, if there is one, between an allocator's hook and its caller.  The caller's
   frame pointer is its last word, and the return address is before that.  */
#define MACHINE_WRAPPER 0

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

/* Events that are asked to be precise give the address of their data.  */
#define MACHINE_HAS_PRECISE_EVENTS 1

/* The protection of code that indirect branches may enter only at marked places, if there is one.
 */
#define MACHINE_GUARDED_CODE 0

/* A saved return address may have a signature in its upper bits.  */
static inline uint64_t machine_without_signature(uint64_t address)
{
    return address;
}
#define MACHINE_AUDIT_ARCH 0xc000003e /* As seccomp filters see it.  */

/* Whether the way back from a signal handler is in the C library, where it can be hooked.  */
#define MACHINE_SEES_SIGNAL_RETURN 1

/* Whether the thread that has these REGISTERS stands at a system call, or just after one.  That
   leaves its address in rcx, and the flags in r11.  With IS_FAULT, the code may not be there to
   read.  */
static inline bool machine_is_in_system_call(const uint64_t *registers, bool is_fault)
{
    const uint64_t distance = registers[2] - registers[MACHINE_PC];

    (void)is_fault;
    return (distance == 0 || distance == 2) && (registers[11] & ~0x3ffdd5ULL) == 0x202;
}

/* A clock that runs at a steady rate, and that programs can read.  */
static inline uint64_t machine_ticks(void)
{
    uint32_t low;
    uint32_t high;

    __asm__ volatile("rdtsc" : "=a"(low), "=d"(high));
    return (uint64_t)high << 32 | low;
}

#define MACHINE_THREAD_POINTER ((char *)__builtin_thread_pointer())

/* What the calling thread's slab has at ADDRESS in the fallback.  */
#define MACHINE_OWN __seg_gs
static inline MACHINE_OWN void *machine_own(uintptr_t address)
{
    return (MACHINE_OWN void *)address;
}

/* For a function whose hook saves only its arguments' registers.  */
#define MACHINE_KEEPS_REGISTERS __attribute__((no_caller_saved_registers))

#endif
