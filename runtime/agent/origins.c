/* Adding to the tables by which an allocation finds its origin.  Threads that race to add the same
   thing both do, which costs only room.  */

#include "runtime/agent/heap.h"

struct step_table *frame_steps;

/* Returns a number below LIMIT that no other has, or 0.  */
static uint32_t take_number(uint32_t *count, uint32_t limit)
{
    const uint32_t number = *count < limit ? next_number(count) : limit;

    return number < limit ? number : 0;
}

static void link_in(uint32_t *bucket, uint32_t number, uint32_t *next)
{
    *next = __atomic_load_n(bucket, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(bucket, next, number, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        continue;
}

uint32_t add_frame_step(uintptr_t pc, const struct caller *asker)
{
    const union frame_step step = {frame_steps->count < MOST_STEPS ? ask_about_heap(asker, pc) : 0};
    const uint32_t number = step.is_known ? take_number(&frame_steps->count, MOST_STEPS) : 0;

    if (!number) {
        agent.control->has_missed_allocations |= watches_allocations;
        return 0;
    }
    frame_steps->items[number] = (struct known_step){pc, step, 0};
    link_in(&frame_steps->buckets[bucket_for(pc)], number, &frame_steps->items[number].next);
    return number;
}

void forget_frame_steps(uintptr_t start, size_t size)
{
    for (uint32_t i = 1; frame_steps && i <= frame_steps->count && i < MOST_STEPS; i++)
        if (frame_steps->items[i].pc - start <= size)
            frame_steps->items[i].pc = 0;
}

uint32_t add_origin(struct origin origin)
{
    const uint32_t number =
        STRAY_ORIGIN + take_number(&heap->origin_count, MOST_ORIGINS - STRAY_ORIGIN);

    if (number != STRAY_ORIGIN) {
        heap->origins[number] = origin;
        link_in(&heap->buckets[bucket_of_origin(origin.step, origin.tags, origin.set_tag)], number,
                &heap->origins[number].next);
    }
    return number;
}

uint64_t tags_from_callers(struct caller at, const struct caller *asker)
{
    for (unsigned depth = 0; depth < DEEPEST_WALK &&
                             take_step(frame_steps->items[frame_step_at(at.pc, asker)].step, &at);
         depth++)
        if (passes_check(at.tags))
            return at.tags;
    return 0;
}
