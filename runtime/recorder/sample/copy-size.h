/* How much of its stack a sample copies.

   The kernel stops copying at the end of the stack, so a large copy costs time only where a stack
   is deep.  But it always takes its full size in the ring, where it leaves less room for samples
   that wait for the recorder.  So copies start as large as the ring can easily afford, and grow to
   what it can only just afford when a stack turns out to need that.  */
#ifndef TAGPROF_RECORDER_SAMPLE_COPY_SIZE_H
#define TAGPROF_RECORDER_SAMPLE_COPY_SIZE_H

#include "runtime/recorder/sample/events.h"

/* In bytes.  */
struct copy_sizes {
    uint32_t current;
    uint32_t larger; /* The same, if there is no room to grow.  */
};

/* The size of a ring in which EVENTS can take the largest copies from the start.  */
size_t ring_size_for_stacks(const event_array *events);

struct copy_sizes copy_sizes_for(const event_array *events, size_t ring_size);

#endif
