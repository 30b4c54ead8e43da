/* Shares out a stage's batches.  Each thread starts on a range of its own, where it finds what it
   left in its cache at the stage before, and then helps with the others' ranges.  */
#ifndef TAGPROF_SPLIT_TURNS_H
#define TAGPROF_SPLIT_TURNS_H

#include "runtime/split/call.h"

#include <stdatomic.h>
#include <sys/param.h>

struct range {
    /* Neighbouring lines are fetched together.  */
    _Alignas(2 * CACHE_LINE) atomic_size_t next;
    size_t limit;
};

/* One thread's way through the ranges.  */
struct turns {
    struct range *ranges;
    size_t count;
    size_t own;
    size_t finished;

    /* The batches of the latest turn.  */
    size_t first;
    size_t limit;
};

static inline void turns_divide(struct range *ranges, size_t count, size_t batches)
{
    for (size_t i = 0; i < count; i++) {
        atomic_init(&ranges[i].next, batches * i / count);
        ranges[i].limit = batches * (i + 1) / count;
    }
}

/* Takes up to MOST batches, unless none is left.  Taking few is what balances uneven work.  */
static inline bool turns_take(struct turns *turns, size_t most)
{
    for (; turns->finished < turns->count; turns->finished++) {
        struct range *range = &turns->ranges[(turns->own + turns->finished) % turns->count];

        turns->first = atomic_fetch_add_explicit(&range->next, most, memory_order_relaxed);
        turns->limit = MIN(turns->first + most, range->limit);
        if (turns->first < range->limit)
            return true;
    }
    return false;
}

#endif
