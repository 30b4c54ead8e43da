/* The agent's side of a conversation with the recorder.  */
#include "runtime/agent/agent.h"

#include <errno.h>
#include <linux/futex.h>
#include <time.h>

/* False if the recorder is gone.  */
static bool await_command(uint32_t slab)
{
    const struct timespec patience = {0, 50000000};
    uint32_t *state = &agent.control->slabs[slab].state;

    set_slab_state(slab, SLAB_ASKING);
    ring_doorbell();
    SYSTEM(futex, state, FUTEX_WAKE, 1);
    while (__atomic_load_n(state, __ATOMIC_ACQUIRE) == SLAB_ASKING) {
        if (!recorder_listens())
            return false;
        SYSTEM(futex, state, FUTEX_WAIT, SLAB_ASKING, &patience);
    }
    return __atomic_load_n(state, __ATOMIC_ACQUIRE) == SLAB_ANSWERED;
}

static long obey(const struct message *message)
{
    switch (message->command) {
    case COMMAND_MAP_CODE:
        return map_code(message);
    case COMMAND_PATCH:
        return patch_code(message);
    case COMMAND_GIVE_SLAB:
        return give_slab((long)message->count);
    default:
        return -EINVAL;
    }
}

void ask_recorder(enum request request, const void *address, const uint64_t *registers)
{
    void *memory;
    uint32_t slab = recorder_listens() ? claim_slab(SYSTEM(gettid), &memory) : NO_SLAB;

    if (slab == NO_SLAB)
        return;

    struct message *message = memory;
    message->request = request;
    message->address = (uintptr_t)address;
    message->hook = (uintptr_t)machine_hook;
    message->counters = agent.fallback ? agent.fallback + offsetof(struct slab, counters) : 0;
    if (registers)
        capture_thread(registers, &message->state, message->stack, sizeof message->stack);

    while (await_command(slab) && message->command != COMMAND_DONE)
        message->result = obey(message);
    set_slab_state(slab, SLAB_RETIRED);
}
