/* Writing the journal; see struct journal_entry.  The program never waits for room in it.  */
#include "runtime/agent/agent.h"

void write_journal(enum stub_operation operation, uint64_t tag, uint64_t start, uint64_t size)
{
    /* First: an entry may then be late, but never holds up those behind it.  */
    const uint64_t ticks = machine_ticks();
    struct journal_ring *ring =
        &agent.control->journal[operation == STUB_SET ? journal_of_thread(start) : CODE_JOURNAL];

    if (operation == STUB_SET)
        time_set(tag, ticks);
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
