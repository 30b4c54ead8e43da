/* One CPU's ring of perf records.  */
#ifndef TAGPROF_RECORDER_SAMPLE_RING_H
#define TAGPROF_RECORDER_SAMPLE_RING_H

#include "lib/format/codec.h"

#include <perfmon/pfmlib_perf_event.h>

struct ring {
    struct perf_event_mmap_page *page;
    const uint8_t *data;
    size_t size; /* A power of two.  */
    byte_array joined;
    const struct perf_event_header *oldest;
};

/* The oldest record, in one piece, or null.  It stays until ring_drop.  */
const struct perf_event_header *ring_peek(struct ring *ring);
void ring_drop(struct ring *ring);

#endif
