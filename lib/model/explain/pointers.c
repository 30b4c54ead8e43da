/* Jumps and calls through pointers.

   The tables that they go by are small, however random the loads from them look.  No count tells
   where a call went, so its mispredictions show only as a wait at the start of the callee.  */
#include "lib/model/explain/routine.h"

#include <math.h>

/* Of the penalty, what must be seen for each call.  */
#define LEAST_WAIT 0.35

/* The step that loads where a BLOCK's computed jump or call, at INDEX, goes; or NO_INDEX.  */
static uint32_t load_of_target(const struct routine *routine, const struct block *block,
                               size_t index)
{
    uint64_t wanted = 0;

    for (size_t i = index + 1; i--;) {
        const struct effect *effect = &routine->steps[block->steps.items[i]].effect;

        if (i < index && !(effect->written & wanted))
            continue;
        if (effect->read >> MEMORY_REGISTER & 1)
            return block->steps.items[i];
        wanted = (wanted & ~effect->written) | effect->read;
    }
    return NO_INDEX;
}

/* A pointer at a fixed address, as in the global offset table, hardly ever changes.  */
static bool may_vary(const struct effect *effect)
{
    return !effect->place.is_present || effect->place.base != NO_REGISTER ||
           effect->place.index != NO_REGISTER;
}

double find_pointer_jumps(struct routine *routine)
{
    double calls = 0;

    for (size_t number = 0; number < routine->listing.blocks.count; number++) {
        const struct block *block = &routine->blocks[number];

        for (size_t i = 0; i < block->steps.count; i++) {
            const struct effect *effect = &routine->steps[block->steps.items[i]].effect;
            const uint32_t load =
                effect->is_computed ? load_of_target(routine, block, i) : NO_INDEX;

            if (load != NO_INDEX)
                routine->steps[load].loads_target = true;
            if (effect->is_computed && may_vary(effect) &&
                (effect->operation == OPERATION_CALL || block->edge_count < 2))
                calls += fmax(0, (double)routine->listing.blocks.items[number].count);
        }
    }
    return calls;
}

/* Takes up to NS from a CAUSE, and returns how much that was.  */
static double take(struct breakdown *breakdown, enum cause cause, double ns)
{
    const double taken = fmin(ns, breakdown->causes[cause]);

    breakdown->causes[cause] -= taken;
    return taken;
}

void blame_pointer_calls(struct stretch *stretch, const tagprof_machine *machine, double calls)
{
    struct breakdown *breakdown = &stretch->breakdown;
    const double if_random = stretch->rounds * machine->penalty;

    if (stretch->is_loop || !stretch->is_counted || stretch->rounds > 2 * calls ||
        stretch->entry_wait <= LEAST_WAIT * if_random)
        return;

    const double wanted = fmin(if_random, stretch->entry_wait);
    double ns = take(breakdown, CAUSE_UNEXPLAINED, wanted);
    ns += take(breakdown, CAUSE_INSTRUCTIONS, wanted - ns);
    breakdown->causes[CAUSE_MISPREDICTIONS] += ns;
    breakdown->mispredictions += ns > 0 ? ns / machine->penalty : 0;
    array_push(&stretch->branches, {stretch->code, stretch->rounds,
                                    fmin(1, stretch->rounds / calls), .is_call = true, .ns = ns});
}
