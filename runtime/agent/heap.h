/* The agent's part of `record --heap`; lib/abi/heap.h has the plan.  What every allocation goes
   through is inline here.  */

#ifndef TAGPROF_AGENT_HEAP_H
#define TAGPROF_AGENT_HEAP_H

#include "lib/abi/heap.h"
#include "runtime/agent/agent.h"

#pragma GCC visibility push(hidden)

#define HOT_INLINE static inline __attribute__((always_inline))

/* The frame that has called the allocator, or one of its callers.  */
struct caller {
    uintptr_t pc;
    uintptr_t sp;
    uintptr_t fp;
    uint64_t tags;
};

/* Steps and origins are in hash tables that only grow.  They are numbered from 1.  */
enum {
    BUCKET_BITS = 16,
    MOST_STEPS = 1 << 17,
    DEEPEST_WALK = 256,
    LARGEST_FRAME = 8 << 20,
};

/* An allocation is sampled in proportion to its size and this much more, so that the paths of many
   small ones are found too.  */
enum {
    SAMPLING_BONUS = 256
};

struct known_step {
    uintptr_t pc;
    union frame_step step;
    uint32_t next;
};

struct step_table {
    uint32_t count;
    uint32_t buckets[1 << BUCKET_BITS];
    struct known_step items[MOST_STEPS];
};

struct origin {
    uint64_t tags;
    uint32_t step;
    uint32_t next;
    uint16_t set_tag;
    bool is_sampled;
};

/* Each live block has a word of *shadow*, which is found from its address as a page is: 22 bits
   pick a place in a leaf, and the bit for 8 bytes picks one of two leaves, since few allocators use
   it.  */
enum {
    LEAF_BITS = 18,
    BRANCH_BITS = 13,
    ROOT_BITS = 14,
    SHADOW_IS_SAMPLED = 1, /* Above this come the origin and the size.  */
    SHADOW_SIZE_SHIFT = 1 + ORIGIN_BITS,
};

/* A fork leaves this zeroed: a child's heap starts with what it allocates itself.  */
struct heap {
    struct heap_log *log;
    bool has_threads;
    uint64_t interval; /* Between samples.  It grows, so that a short run has many.  */
    uint32_t origin_count;
    struct heap_counts *counts[SLAB_LIMIT + 1]; /* By the owner in a thread's head.  */
    uint64_t **shadow[1 << ROOT_BITS];
    uint32_t buckets[1 << BUCKET_BITS];
    struct origin origins[MOST_ORIGINS];
};

extern struct heap *heap;
extern struct step_table *frame_steps;
extern bool watches_allocations;

/* heap.c.  These two return null if there is no memory for them.  */
struct heap_counts *start_heap_counts(void);
uint64_t *add_shadow(uintptr_t address);

/* Adds to the process's sum what a thread among others has kept to itself.  */
void share_live_bytes(struct heap_counts *counts);

/* These tell the recorder of a sampled block.  PEAK is from before its allocation.  The first
   returns whether it could.  */
bool log_allocation(struct heap_counts *counts, const struct caller *caller, uint32_t origin,
                    uintptr_t address, uint64_t size, uint64_t peak);
void log_release(const struct caller *caller, uintptr_t address);

/* REQUEST_HEAP.  */
uint64_t ask_about_heap(const struct caller *caller, uintptr_t address);

/* origins.c.  ASKER is the allocator's caller.  */
uint32_t add_frame_step(uintptr_t pc, const struct caller *asker);
uint32_t add_origin(struct origin origin);

/* The tags of the frame AT, whose register has none.  */
uint64_t tags_from_callers(struct caller at, const struct caller *asker);

HOT_INLINE uint32_t bucket_for(uint64_t key)
{
    return (uint32_t)(key * 0x9e3779b97f4a7c15ULL >> (64 - BUCKET_BITS));
}

HOT_INLINE uint32_t bucket_of_origin(uint32_t step, uint64_t tags, uint64_t set_tag)
{
    return bucket_for(tags ^ (uint64_t)step << 40 ^ set_tag << 24);
}

HOT_INLINE uint32_t leaf_of(uintptr_t address)
{
    return (uint32_t)((address >> (LEAF_BITS + 4) << 1 | (address >> 3 & 1)) %
                      (1 << (ROOT_BITS + BRANCH_BITS)));
}

/* Null if no block near ADDRESS has had any.  */
HOT_INLINE uint64_t *shadow_of(uintptr_t address)
{
    uint64_t **branch = heap->shadow[leaf_of(address) >> BRANCH_BITS];
    uint64_t *leaf = branch ? branch[leaf_of(address) % (1 << BRANCH_BITS)] : NULL;

    return leaf ? &leaf[(address >> 4) % (1 << LEAF_BITS)] : NULL;
}

/* 0, whose step leads nowhere, if it cannot be found out.  */
HOT_INLINE uint32_t frame_step_at(uintptr_t pc, const struct caller *asker)
{
    uint32_t step = frame_steps->buckets[bucket_for(pc)];

    while (step && frame_steps->items[step].pc != pc)
        step = frame_steps->items[step].next;
    return step ? step : add_frame_step(pc, asker);
}

/* Moves AT on to its caller, if STEP leads there.  */
HOT_INLINE bool take_step(union frame_step step, struct caller *at)
{
    const uintptr_t *top = (const uintptr_t *)(step.is_from_fp ? at->fp : at->sp) + step.size;

    if (!step.link || (uintptr_t)top - at->sp > LARGEST_FRAME)
        return false;

    const uintptr_t *end = top + MACHINE_SAVE_AREA / sizeof *top;
    *at = (struct caller){*(end - step.link), (uintptr_t)top, step.fp ? *(end - step.fp) : at->fp,
                          step.tags ? *(end - step.tags) : at->tags};
    return at->pc;
}

HOT_INLINE uint64_t tags_without_register(struct caller at, const struct caller *asker)
{
    if (!(agent.following & FOLLOWING_ON))
        return agent.has_tags && *agent.has_tags ? tags_from_callers(at, asker) : 0;

    volatile MACHINE_OWN const struct sheet_head *sheet =
        machine_own(agent.fallback + (uintptr_t)based_head()->offset - sizeof *sheet);
    return sheet->tags;
}

HOT_INLINE uint32_t origin_of(const struct caller *caller, uint16_t set_tag)
{
    struct caller at = *caller;
    uint32_t step = frame_step_at(at.pc, caller);

    for (unsigned depth = 0; !frame_steps->items[step].step.is_instrumented &&
                             depth < DEEPEST_WALK && take_step(frame_steps->items[step].step, &at);
         depth++)
        step = frame_step_at(at.pc, caller);

    const uint64_t tags =
        CONTEXT_MASK & (passes_check(at.tags) ? at.tags : tags_without_register(at, caller));
    for (uint32_t number = heap->buckets[bucket_of_origin(step, tags, set_tag)]; number;) {
        const struct origin *origin = &heap->origins[number];

        if (origin->step == step && origin->tags == tags && origin->set_tag == set_tag)
            return number;
        number = origin->next;
    }
    return add_origin((struct origin){tags, step, .set_tag = set_tag});
}

#pragma GCC visibility pop

#endif
