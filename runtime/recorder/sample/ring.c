#include "runtime/recorder/sample/ring.h"

#include "runtime/recorder/arch/arch.h"

#include <string.h>
#include <sys/param.h>

enum {
    WORD = sizeof(uint64_t),
    SAMPLE_START = 6 * WORD, /* Its header, id, thread, time, address and CPU.  */
};

/* Records are aligned, so a word never wraps around the end.  */
static const void *word_at(const struct ring *ring, uint64_t position)
{
    return ring->data + (position & (ring->size - 1));
}

static uint64_t number_at(const struct ring *ring, uint64_t position)
{
    return *(const uint64_t *)word_at(ring, position);
}

static void spool_bytes(struct ring *ring, uint64_t position, size_t size)
{
    const size_t before_end = MIN(size, ring->size - (position & (ring->size - 1)));

    put_bytes(&ring->spooled, word_at(ring, position), before_end);
    put_bytes(&ring->spooled, ring->data, size - before_end);
}

/* How far into the sample at START the room for its stack is told.  */
static size_t offset_of_stack(const struct ring *ring, uint64_t start)
{
    size_t offset = SAMPLE_START;

    if (ring->has_chains)
        offset += WORD + number_at(ring, start + offset) * WORD;
    if (number_at(ring, start + offset) != PERF_SAMPLE_REGS_ABI_NONE)
        offset += (size_t)__builtin_popcountll(arch_sampled_registers) * WORD;
    return offset + WORD;
}

/* The room for the stack is followed by the number of bytes that were filled, unless it is 0.  */
static void spool_sample(struct ring *ring, uint64_t start)
{
    struct perf_event_header header = *(const struct perf_event_header *)word_at(ring, start);
    const size_t offset = offset_of_stack(ring, start);
    const uint64_t room = number_at(ring, start + offset);
    const uint64_t filled = room ? number_at(ring, start + offset + WORD + room) : 0;
    const size_t padded = roundup(filled, WORD);

    header.size = (uint16_t)(offset + WORD + padded);
    put_bytes(&ring->spooled, &header, sizeof header);
    spool_bytes(ring, start + sizeof header, offset - sizeof header);
    put_bytes(&ring->spooled, &filled, sizeof filled);
    spool_bytes(ring, start + offset + WORD, padded);
}

static uint64_t head_of(const struct ring *ring)
{
    return __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
}

/* The caller has the lock.  */
static void spool_records(struct ring *ring)
{
    const uint64_t head = head_of(ring);

    for (uint64_t tail = ring->page->data_tail; tail != head;) {
        const struct perf_event_header *header = word_at(ring, tail);

        if (header->type == PERF_RECORD_SAMPLE)
            spool_sample(ring, tail);
        else
            spool_bytes(ring, tail, header->size);
        tail += header->size;
        __atomic_store_n(&ring->page->data_tail, tail, __ATOMIC_RELEASE);
    }
}

void ring_spool(struct ring *ring)
{
    pthread_mutex_lock(&ring->lock);
    spool_records(ring);
    pthread_mutex_unlock(&ring->lock);
}

size_t ring_spooled_bytes(struct ring *ring)
{
    pthread_mutex_lock(&ring->lock);

    const size_t bytes = ring->spooled.count;
    pthread_mutex_unlock(&ring->lock);
    return bytes;
}

/* Exchanges those that have been read for all that have come since.  */
static void take_records(struct ring *ring)
{
    byte_array spent = ring->taken;

    spent.count = ring->next = 0;
    if (spent.capacity > ring->size) /* There was a backlog.  */
        array_free(&spent);
    pthread_mutex_lock(&ring->lock);
    spool_records(ring);
    ring->taken = ring->spooled;
    ring->spooled = spent;
    ring->taken_to = ring->page->data_tail;
    pthread_mutex_unlock(&ring->lock);
}

const struct perf_event_header *ring_peek(struct ring *ring)
{
    if (ring->next == ring->taken.count && ring->taken_to != head_of(ring))
        take_records(ring);
    return ring->next < ring->taken.count ? (const void *)(ring->taken.items + ring->next) : NULL;
}

void ring_drop(struct ring *ring)
{
    ring->next += ring_peek(ring)->size;
}

void ring_free(struct ring *ring)
{
    array_free(&ring->spooled);
    array_free(&ring->taken);
}
