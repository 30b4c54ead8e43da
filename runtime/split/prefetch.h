/* Fetches the next batch a part at a time, between the calls on this one.  Otherwise memory is idle
   while the calls that find everything in the cache compute, and the others then wait for it.  */
#ifndef TAGPROF_SPLIT_PREFETCH_H
#define TAGPROF_SPLIT_PREFETCH_H

#include "runtime/split/stage.h"

/* All the arrays advance together, a line of the widest in each round: that keeps more requests in
   flight than one array after another does.  */
struct prefetcher {
    size_t stream_count;
    size_t widest; /* Of the streams' steps.  */
    size_t round;
    size_t rounds;
    size_t rounds_per_step;
    struct stream {
        uintptr_t start;
        size_t advance;
        const struct shape *shape;
    } streams[STAGE_ACCESSES];
};

/* Without a STAGE, it fetches nothing.  */
static inline void prefetch_prepare(struct prefetcher *prefetcher, const struct stage *stage)
{
    prefetcher->stream_count = prefetcher->widest = 0;
    EACH_ACCESS (access, stage) {
        const struct shape *shape = &access->memory;
        if (access->reach == REACH_PIECE && shape->step &&
            shape->step < shape->width + CACHE_LINE) {
            prefetcher->streams[prefetcher->stream_count++].shape = shape;
            prefetcher->widest = MAX(prefetcher->widest, shape->step);
        }
    }
    for (size_t i = 0; i < prefetcher->stream_count; i++)
        prefetcher->streams[i].advance =
            howmany(prefetcher->streams[i].shape->step * CACHE_LINE, prefetcher->widest);
}

/* The elements from START up to END are to be fetched in so many STEPS.  */
static inline void prefetch_aim(struct prefetcher *prefetcher, size_t start, size_t end,
                                size_t steps)
{
    prefetcher->round = 0;
    prefetcher->rounds = (end - start) * prefetcher->widest / CACHE_LINE;
    prefetcher->rounds_per_step = howmany(prefetcher->rounds, steps);
    for (size_t i = 0; i < prefetcher->stream_count; i++) {
        struct stream *stream = &prefetcher->streams[i];
        stream->start = stream->shape->start + start * stream->shape->step;
    }
}

static inline void prefetch_step(struct prefetcher *prefetcher)
{
    const size_t limit = MIN(prefetcher->round + prefetcher->rounds_per_step, prefetcher->rounds);
    const struct stream *end = prefetcher->streams + prefetcher->stream_count;

    for (size_t round = prefetcher->round; round < limit; round++)
        for (const struct stream *stream = prefetcher->streams; stream < end; stream++)
            __builtin_prefetch((const void *)(stream->start + round * stream->advance), 0, 2);
    prefetcher->round = limit;
}

#endif
