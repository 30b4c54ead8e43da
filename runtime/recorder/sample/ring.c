#include "runtime/recorder/sample/ring.h"

const struct perf_event_header *ring_peek(struct ring *ring)
{
    uint64_t tail = ring->page->data_tail;

    if (ring->oldest || tail == __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE))
        return ring->oldest;

    /* Records are aligned, so a header never wraps around the end.  */
    size_t start = tail & (ring->size - 1);
    ring->oldest = (const struct perf_event_header *)(ring->data + start);

    size_t size = ring->oldest->size;
    if (size > ring->size - start) {
        ring->joined.count = 0;
        put_bytes(&ring->joined, ring->data + start, ring->size - start);
        put_bytes(&ring->joined, ring->data, size - (ring->size - start));
        ring->oldest = (const struct perf_event_header *)ring->joined.items;
    }
    return ring->oldest;
}

void ring_drop(struct ring *ring)
{
    __atomic_store_n(&ring->page->data_tail, ring->page->data_tail + ring->oldest->size,
                     __ATOMIC_RELEASE);
    ring->oldest = NULL;
}
