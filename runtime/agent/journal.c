/* The calls that stubs pass on for run-time tags and generated code.  */
#include "runtime/agent/sheets.h"

static void watch_call(enum stub_operation operation, uint64_t tag, uintptr_t stack, uint64_t depth)
{
    if (agent.is_timing)
        time_call(operation, tag, stack, depth);
    /* A function that could not have the tag register has no depth.  */
    if ((agent.following & FOLLOWING_ON) && operation == STUB_ENTER && depth)
        follow_enter(tag);
}

void watch_tags(bool is_timing, uint32_t following)
{
    agent.is_timing = is_timing && agent.fallback;
    agent.following = following;
    if (agent.anchor)
        __atomic_store_n(&agent.anchor->timer,
                         agent.is_timing || (following & FOLLOWING_ON) ? watch_call : NULL,
                         __ATOMIC_RELAXED);
}

/* See struct journal_entry.  The program never waits for room.  */
void write_journal(enum stub_operation operation, uint64_t tag, uint64_t start, uint64_t size)
{
    /* First: an entry may then be late, but never holds up those behind it.  */
    const uint64_t ticks = own_ticks();
    struct journal_ring *ring =
        &agent.control->journal[operation == STUB_SET ? journal_of_thread(start) : CODE_JOURNAL];

    if (operation == STUB_SET) {
        time_set(tag, ticks);
        follow_set(tag);
    } else if (agent.fallback) {
        give_up_tags(NULL, tag); /* Generated code does not pass it on to its callees.  */
    }
    if (!agent.pid)
        return;

    const uint64_t position = __atomic_fetch_add(&ring->written, 1, __ATOMIC_SEQ_CST);
    struct journal_entry *entry = &ring->entries[position % JOURNAL_SIZE];
    entry->ticks = ticks;
    entry->start = start;
    entry->size = size < UINT32_MAX ? (uint32_t)size : UINT32_MAX;
    entry->pid = (int32_t)agent.pid;
    entry->tag = short_tag(tag);
    __atomic_store_n(&entry->number, (uint32_t)position + 1, __ATOMIC_RELEASE);
    if (position % (JOURNAL_SIZE / 4) == JOURNAL_SIZE / 4 - 1)
        ring_doorbell();
}
