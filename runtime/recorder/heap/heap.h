/* The recorder's part of `record --heap`; lib/abi/heap.h has the plan.  All of this does nothing
   unless heap_start has been called.  */

#ifndef TAGPROF_RECORDER_HEAP_HEAP_H
#define TAGPROF_RECORDER_HEAP_HEAP_H

#include "runtime/recorder/control/target.h"
#include "runtime/recorder/sample/attribute.h"

struct process_heap;

struct heap {
    struct session *session;
    struct attributor *attributor;        /* Null unless heaps are recorded.  */
    ARRAY(struct process_heap *) by_slab; /* That of its log.  */
    struct table recorded; /* By slab: a thread's allocations and bytes for each origin, so far.  */
    uint64_t reading_due;  /* Of the live bytes.  */
    bool has_allocator;    /* Some allocator is followed, and some could not be.  */
    bool lacks_allocator;
    bool is_incomplete;
};

/* HEAP must not move afterwards.  */
void heap_start(struct heap *heap, struct session *session, struct attributor *attributor);

/* watch.c: has a program's agent follow the allocators among the modules that it has, or in a
 * further one.  */
void heap_watch_program(struct heap *heap, struct target *target);
void heap_watch_module(struct heap *heap, struct target *target, const struct mapping *mapping);

/* While it is off, the blocks that are known are still seen to be freed.  */
void heap_switch(struct heap *heap, struct target *target, bool on);

/* The answer to REQUEST_HEAP.  */
uint64_t heap_find_step(const struct target *target);

/* heap.c: reads the logs.  The second also records the live bytes, if that is due.  */
void heap_catch_up(struct heap *heap);
void heap_attend(struct heap *heap);

/* Records the allocations so far of the process that agents number PROCESS.  */
void heap_collect(struct heap *heap, uint32_t process);

/* Records what is left in a SLAB of counts or a log that is done with, and recycles it.  */
void heap_retire(struct heap *heap, uint32_t slab);

/* Records all as if every process ended now.  For a checkpoint, nothing is forgotten.  */
void heap_sum_up(struct heap *heap);
void heap_free(struct heap *heap);

#endif
