/* Which of a module's system calls the agent sees, and how.  runtime/agent/system-calls.c has what
   it does then.  */
#ifndef TAGPROF_RECORDER_ARCH_HOOKS_H
#define TAGPROF_RECORDER_ARCH_HOOKS_H

#include "runtime/recorder/arch/entries.h"

#include <sys/syscall.h>

enum hook_set {
    HOOKS_OF_LIFE = 1,       /* Threads, processes and signal handlers.  */
    HOOKS_OF_BASE = 2,       /* Setting the register that selects a slab.  */
    HOOKS_OF_RESTRAINTS = 4, /* Seccomp filters and locked memory.  */
    HOOKS_OF_LOADING = 8,
};

enum hook_style {
    HOOK_NONE,
    HOOK_BEFORE,
    HOOK_IN_CHILD,
    HOOK_INSTEAD, /* The agent makes the call.  */
};

static const struct hooked_call {
    uint32_t number;
    enum hook_set set;
    enum hook_style style;
    bool is_made_by_number; /* Programs commonly make it through syscall(2).  */
} hooked_calls[] = {
    {SYS_clone, HOOKS_OF_LIFE, HOOK_IN_CHILD, false},
    {SYS_clone3, HOOKS_OF_LIFE, HOOK_IN_CHILD, false},
#ifdef SYS_fork
    {SYS_fork, HOOKS_OF_LIFE, HOOK_IN_CHILD, false},
    {SYS_vfork, HOOKS_OF_LIFE, HOOK_IN_CHILD, false},
#endif
    {SYS_exit, HOOKS_OF_LIFE, HOOK_BEFORE, false},
    {SYS_exit_group, HOOKS_OF_LIFE, HOOK_BEFORE, true},
    {SYS_execve, HOOKS_OF_LIFE, HOOK_BEFORE, false},
    {SYS_execveat, HOOKS_OF_LIFE, HOOK_BEFORE, false},
    {SYS_rt_sigaction, HOOKS_OF_LIFE, HOOK_INSTEAD, true},
    {SYS_rt_sigreturn, HOOKS_OF_LIFE, MACHINE_SEES_SIGNAL_RETURN ? HOOK_BEFORE : HOOK_NONE, false},
#ifdef SYS_arch_prctl
    {SYS_arch_prctl, HOOKS_OF_BASE, HOOK_BEFORE, true},
#endif
    {SYS_prctl, HOOKS_OF_RESTRAINTS, HOOK_INSTEAD, true},
    {SYS_seccomp, HOOKS_OF_RESTRAINTS, HOOK_INSTEAD, true},
    {SYS_mlockall, HOOKS_OF_RESTRAINTS, HOOK_INSTEAD, true},
    {SYS_mmap, HOOKS_OF_LOADING, HOOK_INSTEAD, false},
};

static inline enum hook_style hook_style_of(uint64_t number, unsigned sets)
{
    for (size_t i = 0; i < COUNT_OF(hooked_calls); i++)
        if (hooked_calls[i].number == number && (hooked_calls[i].set & sets))
            return hooked_calls[i].style;
    return HOOK_NONE;
}

/* The hooking of one module.  */
struct hooking {
    struct binary *binary;
    uint64_t bias;
    unsigned sets;
    uint64_t
        page; /* Where CODE is to be mapped.  It starts with the address of the agent's hook.  */
    byte_array *code;
    patch_array patches;
    stand_in_array call_ends; /* Of the system calls that the trampolines make themselves.  */
    bool spans_instructions;  /* One of the patches does.  */
    bool takes_base;          /* At an instruction that cannot be hooked.  */
};

/* The code has just got a copy of the system call that ends at ORIGINAL, in the process.  */
static inline void note_call_end(struct hooking *hooking, uint64_t original)
{
    const uint64_t end = hooking->page + hooking->code->count;

    array_push(&hooking->call_ends, {end, end + 1, original});
}

/* Adds to the code a trampoline for each such call, and to the patches a jump to it.  */
void arch_hook_system_calls(struct hooking *hooking);

#endif
