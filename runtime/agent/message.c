/* The agent's side of a conversation with the recorder.  */
#include "runtime/agent/signals.h"

#include <errno.h>
#include <linux/futex.h>
#include <signal.h>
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

long obey(const struct message *message)
{
    switch (message->command) {
    case COMMAND_MAP_CODE:
        return map_code(message);
    case COMMAND_PATCH:
        return patch_code(message);
    case COMMAND_GIVE_SLAB:
        return give_slab((long)message->count);
    case COMMAND_TIME:
        watch_tags(message->count, agent.following);
        return 0;
    case COMMAND_FIT_SHEETS:
        return fit_sheets((uint32_t)message->count);
    case COMMAND_FOLLOW_TAGS:
        watch_tags(agent.is_timing, (uint32_t)message->count);
        return 0;
    case COMMAND_WATCH_SIGNALS:
        watch_signals(true);
        return 0;
    case COMMAND_WATCH_HEAP:
        return watch_heap(message->count);
    case COMMAND_YIELD_BASE:
        watch_tags(false, 0);
        agent.has_yielded = true;
        return 0;
    case COMMAND_SEED:
        return seed_thread((uint32_t)message->count, message->address);
    default:
        return -EINVAL;
    }
}

static void copy_text(char *to, size_t size, uint64_t address)
{
    size_t length = address ? text_length((const char *)address) : 0;

    length = length < size ? length : size - 1;
    copy_bytes(to, (const char *)address, length);
    to[length] = '\0';
}

void keep_spare_message(void)
{
    void *memory;
    const uint32_t slab = !agent.spare && is_known_process() && recorder_listens()
                              ? claim_slab(agent.pid, &memory)
                              : NO_SLAB;

    if (slab != NO_SLAB) {
        set_slab_state(slab, SLAB_SPARE);
        agent.spare = slab + 1;
    }
}

static uint32_t take_spare(void)
{
    struct slab_entry *entry = &agent.control->slabs[agent.spare - 1];

    for (uint32_t state = SLAB_SPARE; !__atomic_compare_exchange_n(
             &entry->state, &state, SLAB_CLAIMED, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
         state = SLAB_SPARE)
        if (!recorder_listens())
            return NO_SLAB;
    entry->tid = (int32_t)own_tid();
    return agent.spare - 1;
}

long open_message(void)
{
    void *memory;
    uint32_t slab = recorder_listens() ? claim_slab(own_tid(), &memory) : NO_SLAB;

    if (slab == NO_SLAB && agent.spare)
        slab = take_spare();
    if (slab == NO_SLAB)
        return -ENOMEM;

    struct message *message = slab_memory(slab);
    message->answer = 0;
    message->agent = (uintptr_t)agent_enter;
    message->hook = (uintptr_t)machine_hook;
    message->timer = (uintptr_t)machine_timer_hook;
    message->probe = (uintptr_t)machine_probe_hook;
    message->settler = (uintptr_t)machine_settle_hook;
    list_allocator_hooks(message->allocators);
    message->counters = agent.fallback ? agent.fallback + offsetof(struct slab, counters) : 0;
    message->fallback = agent.fallback_slab;
    message->interruptions = agent.interruptions.sum;
    message->interruptions_at = (uintptr_t)&agent.interruptions;
    message->signal_entry = (uintptr_t)machine_signal_entry;
    return slab;
}

static uint64_t converse(uint32_t request, const uint64_t *registers)
{
    const long opened = open_message();

    if (failed(opened))
        return 0;

    const uint32_t slab = (uint32_t)opened;
    struct message *message = slab_memory(slab);
    message->request = request;
    message->address = registers[MACHINE_FIRST_ARGUMENT];
    if (request >= STUB_SNAPSHOT && request <= STUB_PHASE_METADATA)
        copy_text(message->texts[0], sizeof message->texts[0], registers[MACHINE_FIRST_ARGUMENT]);
    if (request >= STUB_METADATA && request <= STUB_PHASE_METADATA)
        copy_text(message->texts[1], sizeof message->texts[1], registers[MACHINE_SECOND_ARGUMENT]);
    if (request == REQUEST_EXITING)
        next_number(&agent.control->exits);
    capture_thread(registers, &message->state, message->stack, sizeof message->stack);

    while (await_command(slab) && message->command != COMMAND_DONE)
        message->result = obey(message);

    const uint64_t answer = message->answer;
    set_slab_state(slab, slab + 1 == agent.spare ? SLAB_SPARE : SLAB_RETIRED);
    return answer;
}

uint64_t ask_recorder(uint32_t request, const uint64_t *registers)
{

    /* A handler that jumped out of the conversation would leave the recorder waiting for ever.  */
    const struct held_signals held = hold_signals();
    const uint64_t answer = converse(request, registers);

    /* One that came meanwhile is too late for a process that was ending, and would count unseen. */
    if (request != REQUEST_EXITING)
        release_signals(held);
    return answer;
}
