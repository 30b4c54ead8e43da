#include "runtime/agent/agent.h"

#include <errno.h>

/* The kernel reads the signal set before it looks at what to do with it.  */
bool is_readable(uintptr_t address)
{
    return SYSTEM(rt_sigprocmask, -1, address, 0, sizeof(uint64_t)) != -EFAULT;
}

void capture_thread(const uint64_t *registers, struct thread_state *state, uint8_t *stack,
                    size_t limit)
{
    uintptr_t top = registers[MACHINE_SP];
    uintptr_t end = top & -(uintptr_t)SMALLEST_PAGE;

    while (end < top + limit && is_readable(end))
        end += SMALLEST_PAGE;

    size_t size = end > top ? end - top : 0;
    state->stack_size = size < limit ? size : limit;
    copy_bytes(state->registers, registers, sizeof state->registers);
    copy_bytes(stack, (const void *)top, state->stack_size);
}
