/* For the machine.c of a back end that keeps a thread's base in its control block.  */
#ifndef TAGPROF_AGENT_ARCH_BASE_IN_THREAD_H
#define TAGPROF_AGENT_ARCH_BASE_IN_THREAD_H

#include "runtime/agent/agent.h"

static long *base_word(void)
{
    return (long *)(MACHINE_THREAD_POINTER + BASE_IN_THREAD);
}

bool machine_set_base(long base)
{
    *base_word() = base;
    return true;
}

void machine_move_base(long base)
{
    machine_set_base(base);
}

bool machine_takes_base(const uint64_t *registers, long number)
{
    (void)registers, (void)number;
    return false;
}

/* On these machines GCC calls this to clear a structure, even with no library.  */
void *memset(void *to, int byte, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((char *)to)[i] = (char)byte;
    return to;
}

#endif
