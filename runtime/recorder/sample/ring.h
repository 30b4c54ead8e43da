/* One CPU's perf records.  The kernel writes them to a ring of locked memory, and drops those that
   do not fit.  So they are first moved to ordinary memory, where they can wait much longer: the
   kernel gives each sample room for the largest copy of a stack, and only what it filled is kept.
   A sample thus ends with the size of its copy and the bytes, which are padded to whole words.  */
#ifndef TAGPROF_RECORDER_SAMPLE_RING_H
#define TAGPROF_RECORDER_SAMPLE_RING_H

#include "lib/format/codec.h"

#include <perfmon/pfmlib_perf_event.h>
#include <pthread.h>

struct ring {
    struct perf_event_mmap_page *page;
    const uint8_t *data;
    size_t size;     /* A power of two.  */
    bool has_chains; /* Its samples have the kernel's call chain.  */

    pthread_mutex_t lock; /* For these, and for the ring's tail.  */
    byte_array spooled;

    /* These belong to the thread that reads.  */
    byte_array taken;  /* Older than those spooled.  */
    size_t next;       /* Among them.  */
    uint64_t taken_to; /* The ring's tail when they were taken.  */
};

/* Empties the kernel's ring.  Any thread may call these two.  */
void ring_spool(struct ring *ring);
size_t ring_spooled_bytes(struct ring *ring);

/* The oldest record, or null.  It stays until ring_drop.  */
const struct perf_event_header *ring_peek(struct ring *ring);
void ring_drop(struct ring *ring);

/* The mapping is the caller's.  */
void ring_free(struct ring *ring);

#endif
