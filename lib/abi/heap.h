/* What the agent and the recorder share for `record --heap`.

   The recorder diverts the allocator's functions to the agent.  That gives each allocation to an
   *origin*: the nearest call in instrumented code, with the tags in force there.  Each thread
   counts for each origin, so sums by tag are exact.  Some allocations are also sampled, with their
   stacks, and the recorder divides each origin's sums among the call paths that those show.  */

#ifndef TAGPROF_ABI_HEAP_H
#define TAGPROF_ABI_HEAP_H

#include "lib/abi/channel.h"

/* Bytes that are live, and how many of them were when their process was at its peak.  Rather than
   being copied at each new peak, that is brought up to date before each change.  */
struct holding {
    int64_t live;
    int64_t at_peak;
    uint64_t peak; /* The process's, at the last change.  */
};

static inline int64_t held_at_peak(const struct holding *holding, uint64_t peak)
{
    return holding->peak == peak ? holding->at_peak : holding->live;
}

/* PEAK is the process's before this change.  */
static inline __attribute__((always_inline)) void change_holding(struct holding *holding,
                                                                 uint64_t peak, int64_t bytes)
{
    if (holding->peak < peak) {
        holding->at_peak = holding->live;
        holding->peak = peak;
    }
    holding->live += bytes;
}

struct origin_counts {
    uint64_t allocations;
    uint64_t bytes;
    struct holding holding; /* It is negative in a thread that frees what others allocate.  */
};

enum {
    STRAY_ORIGIN = 1, /* It takes the allocations that find no room for their own.  None is 0.  */
    ORIGIN_BITS = 18,
    MOST_ORIGINS = 1 << ORIGIN_BITS,
};

/* A thread's, in a slab of their own.  The recorder reads only the last two members.  */
struct heap_counts {
    uintptr_t inside; /* The stack pointer of the allocator's caller, while it is being called.  */
    const uint64_t *set_tag;
    int64_t countdown; /* To the next sample, which is that INTERVAL after the last.  */
    uint64_t interval;
    int64_t unshared;    /* Live bytes that the process's sum lacks.  */
    int64_t last_live;   /* That sum, as this thread left it.  */
    uint64_t collisions; /* How often another had changed it, since that time.  */
    uint64_t counted_from;
    uint32_t capacity;
    uint32_t used;
    struct origin_counts origins[MOST_ORIGINS];
};

/* A sampled block was allocated or, if it has no origin, freed.  */
struct heap_event {
    uint64_t seal; /* From its position; see heap_event_seal.  It is written last.  */
    uint32_t length;
    uint32_t origin;
    uint64_t address;
    uint64_t peak; /* The process's, before the event.  */
    /* The rest is only for an allocation.  */
    uint64_t size;
    uint64_t stands_for; /* So many further allocations, in 256ths.  */
    uint64_t tags;
    uint32_t set_tag;
    int32_t tid;
    struct thread_state state;
    uint8_t stack[LARGE_STACK_COPY];
};

static inline uint64_t heap_event_seal(uint64_t position)
{
    return position ^ 0x9e3779b97f4a7c15ULL;
}

enum {
    HEAP_RING = 1 << 20, /* In bytes.  */
};

/* A process's, in a slab of its own.  */
struct heap_log {
    _Alignas(64) int64_t live;
    _Alignas(64) uint64_t peak;
    /* Once threads are found to collide, each keeps so many bytes to itself.  */
    uint64_t slack;
    _Alignas(64) uint64_t written;
    uint64_t read;
    uint8_t events[HEAP_RING + sizeof(struct heap_event)]; /* The last may run over the end.  */
};

static inline struct heap_event *heap_event_at(struct heap_log *log, uint64_t position)
{
    return (struct heap_event *)(log->events + position % HEAP_RING);
}

/* The answer to REQUEST_HEAP: how the frame at some return address finds its caller's.  Distances
   are in words.  The last three are below the end of the caller's save area, and 0 for a register
   that is not saved.  */
union frame_step {
    uint64_t word;
    struct {
        uint64_t is_known : 1;
        uint64_t is_instrumented : 1;
        uint64_t is_from_fp : 1;
        uint64_t size : 19; /* From the stack pointer or the frame pointer to the caller's.  */
        uint64_t link : 14; /* 0 if there is no way on.  */
        uint64_t fp : 14;
        uint64_t tags : 14;
    };
};

_Static_assert(sizeof(struct heap_counts) <= SLAB_ROOM, "they must fit in a slab");

#endif
