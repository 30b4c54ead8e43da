#include "runtime/agent/agent.h"

#include <errno.h>
#include <linux/futex.h>

/* The kernel reads the word, to compare it, and then moves no waiters.  */
static long try_reading(uintptr_t address)
{
    return SYSTEM(futex, address & -sizeof(uint32_t), FUTEX_CMP_REQUEUE_PRIVATE, 0, 0,
                  &agent.program, 0);
}

bool is_readable(uintptr_t address)
{
    const long result = try_reading(address);

    return result != -EFAULT && result != -EPERM;
}

bool is_unmapped(uintptr_t address)
{
    return try_reading(address) == -EFAULT;
}

size_t readable_stack(uintptr_t top, size_t limit)
{
    uintptr_t end = top & -(uintptr_t)SMALLEST_PAGE;

    while (end < top + limit && is_readable(end))
        end += SMALLEST_PAGE;

    const size_t size = end > top ? end - top : 0;
    return size < limit ? size : limit;
}

void capture_thread(const uint64_t *registers, struct thread_state *state, uint8_t *stack,
                    size_t limit)
{
    const uintptr_t top = registers[MACHINE_SP];

    state->stack_size = readable_stack(top, limit);
    copy_bytes(state->registers, registers, sizeof state->registers);
    copy_bytes(stack, (const void *)top, state->stack_size);
}
