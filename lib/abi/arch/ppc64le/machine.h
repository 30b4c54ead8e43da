/* What the stub, the agent, the recorder and libtagprof-split all know of POWER.  x86-64's file
   explains the names.  */
#ifndef TAGPROF_ABI_ARCH_PPC64LE_MACHINE_H
#define TAGPROF_ABI_ARCH_PPC64LE_MACHINE_H

#include <stdbool.h>
#include <stdint.h>

#define MACHINE_NAME "ppc64le"

/* Users' binaries have these two in them, so they may not change.  */
#define MACHINE_TAG_REGISTER "r14"
enum {
    STUB_PAGE = 64 << 10
};

/* r0 to r31, the link register, and the program counter.  */
enum {
    MACHINE_SP = 1,
    MACHINE_RESULT = 3,
    MACHINE_FIRST_ARGUMENT = 3,
    MACHINE_SECOND_ARGUMENT = 4,
    MACHINE_THREAD = 13,
    MACHINE_TAGS = 14,
    MACHINE_FP = 31,
    MACHINE_LINK = 32,
    MACHINE_PC = 33,
    MACHINE_REGISTERS = 34,
};

/* The kernel has r0 to r31, and then these.  */
enum {
    KERNEL_PC = 32,
    KERNEL_STATE = 33,
    KERNEL_FIRST_ARGUMENT = 34, /* Of a system call.  */
    KERNEL_LINK = 36,
    KERNEL_CONDITIONS = 38,
    KERNEL_TRAP = 40,
    KERNEL_REGISTERS = 48,
};

static inline void machine_order_registers(const uint64_t *kernels, uint64_t *registers)
{
    for (int i = 0; i < MACHINE_LINK; i++)
        registers[i] = kernels[i];
    registers[MACHINE_LINK] = kernels[KERNEL_LINK];
    registers[MACHINE_PC] = kernels[KERNEL_PC];
}

#define MACHINE_COLUMN(number) \
    ((number) == MACHINE_PC ? 67 : (number) == MACHINE_LINK ? 65 : (number))
#define MACHINE_LINKS_FRAMES 0
#define MACHINE_WRAPPER 96

enum {
    MACHINE_RED_ZONE = 288,
    MACHINE_SAVE_AREA = 32,
    MACHINE_CFA_OFFSET = 0,
    MACHINE_LOOP_SLOTS = -MACHINE_RED_ZONE,
    MACHINE_SAVED_REGISTERS = 20,
    MACHINE_HOOK_ROOM = STUB_PAGE,
    MACHINE_MOVES = 2,

    /* From the thread pointer, to a word that glibc keeps in reserve for event-based branches.  */
    BASE_IN_THREAD = -0x7020,

    /* Code that calls one of the agent's hooks makes a frame of this size, and has a word for the
       hook in r11 and its address in r12.  The frame has those two registers, the link register,
       and a second value for the hook.  */
    HOOK_FRAME = 352,
    HOOK_SAVES = 32,
    HOOK_LINK = 48,
    HOOK_VALUE = 56,
    HOOK_EPILOGUE = 20, /* The size of what follows the call.  */
};

#define MACHINE_FORK SYS_fork
#define MACHINE_VFORK SYS_vfork
#define MACHINE_MAP_LOW 0
#define MACHINE_LOW_HINT 0x70000000

#define MACHINE_BASE_NAME "reserved word of the thread control block"
#define MACHINE_BASE_MARK 0L
#define MACHINE_BASE_IS_FREE(base) ((void)(base), true)
#define MACHINE_OWN_BASE CLONE_SETTLS

#define MACHINE_HAS_PRECISE_EVENTS 0
#define MACHINE_GUARDED_CODE 0
#define MACHINE_AUDIT_ARCH 0xc0000015
#define MACHINE_SEES_SIGNAL_RETURN 0

#define machine_without_signature(address) (address)

/* It is sc or scv.  */
static inline bool machine_is_system_call(uint32_t instruction)
{
    return instruction == 0x44000002 || instruction == 0x44000001;
}

static inline bool machine_is_in_system_call(const uint64_t *registers, bool is_fault)
{
    const uint32_t *code = (const uint32_t *)registers[MACHINE_PC];

    return !is_fault && (machine_is_system_call(code[0]) ||
                         (registers[MACHINE_PC] % 4096 && machine_is_system_call(code[-1])));
}

static inline uint64_t machine_ticks(void)
{
    uint64_t ticks;

    __asm__ volatile("mfspr %0, 268" : "=r"(ticks));
    return ticks;
}

#define MACHINE_THREAD_POINTER machine_thread_pointer()
static inline char *machine_thread_pointer(void)
{
    char *pointer;

    __asm__("mr %0, 13" : "=r"(pointer));
    return pointer;
}

#define MACHINE_OWN
static inline void *machine_own(uintptr_t address)
{
    return (void *)(address + *(uintptr_t *)(MACHINE_THREAD_POINTER + BASE_IN_THREAD));
}

#define MACHINE_KEEPS_REGISTERS

#endif
