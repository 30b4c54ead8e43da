/* Jumps and calls through pointers.

   The tables that they go by are small, however random the loads from them look.  No count tells
   where a call or a computed goto went, so a misprediction shows only where it arrives.  */
#include "lib/model/explain/routine.h"

#include <math.h>

/* The cycles that show where code starts, though it was foreseen.  */
enum {
    CALL_CYCLES = 4,
    GOTO_CYCLES = 1,
    COUNTER_CYCLES = 3,
};

/* Of the penalty, what must be seen for each arrival.  */
#define LEAST_WAIT 0.35

/* And what may be: the target has to be loaded first, and the core may be slower than the model. */
#define LONGEST_WAIT 4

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

double find_pointer_jumps(struct routine *routine)
{
    double calls = 0;

    for (size_t number = 0; number < routine->listing.blocks.count; number++) {
        const struct block *block = &routine->blocks[number];

        for (size_t i = 0; i < block->steps.count; i++) {
            const struct effect *effect = &routine->steps[block->steps.items[i]].effect;
            const uint32_t load =
                effect->is_computed ? load_of_target(routine, block, i) : NO_INDEX;

            routine->has_gotos |=
                effect->is_computed && effect->operation != OPERATION_CALL && !block->edges.count;
            if (load != NO_INDEX)
                routine->steps[load].loads_target = true;
            /* A pointer at a fixed address, as in the global offset table, hardly ever changes.  */
            if (effect->is_computed && (!effect->place.is_present || reaches_heap(effect)) &&
                (effect->operation == OPERATION_CALL || block->edges.count < 2))
                calls += block->runs;
        }
    }
    return calls;
}

void find_arrivals(struct routine *routine, const tagprof_machine *machine)
{
    const struct listing *listing = &routine->listing;
    struct stretch *stretch = routine->loops.items[0].stretch;
    uint32_t *sources = MEMORY_NEW(uint32_t, listing->blocks.count); /* The last, plus one.  */

    ARRAY_EACH (edge, &listing->edges)
        sources[edge->to] = edge->from + 1;
    /* The first block has no code, and only stands for the entry.  */
    for (size_t i = 1; stretch && i < listing->blocks.count; i++) {
        const struct block *block = &routine->blocks[i];
        const int cycles =
            (sources[i] ? CALL_CYCLES : GOTO_CYCLES) + (block->has_counter ? COUNTER_CYCLES : 0);
        struct arrivals *arrivals = sources[i] ? &stretch->calls : &stretch->gotos;

        if ((sources[i] ? sources[i] == 1 : routine->has_gotos) && block->loop == 0 &&
            block->steps.count) {
            arrivals->runs += block->runs;
            arrivals->wait += refill_time(routine, block) - block->runs * cycles * machine->cycle;
        }
    }
    free(sources);
}

/* Takes up to NS from a CAUSE, and returns how much that was.  */
static double take(struct breakdown *breakdown, enum cause cause, double ns)
{
    const double taken = fmin(ns, breakdown->causes[cause]);

    breakdown->causes[cause] -= taken;
    return taken;
}

static void blame(struct stretch *stretch, const struct arrivals *arrivals, double penalty,
                  double calls)
{
    struct breakdown *breakdown = &stretch->breakdown;
    const double if_random = arrivals->runs * penalty;
    const bool is_call = arrivals == &stretch->calls;

    if (if_random <= 0 || arrivals->runs > 2 * calls || arrivals->wait <= LEAST_WAIT * if_random)
        return;

    const double wanted = fmin(LONGEST_WAIT * if_random, arrivals->wait);
    double ns = take(breakdown, CAUSE_UNEXPLAINED, wanted);
    ns += take(breakdown, CAUSE_INSTRUCTIONS, wanted - ns);

    const double mispredictions = fmin(ns / penalty, arrivals->runs);
    breakdown->causes[CAUSE_MISPREDICTIONS] += ns;
    breakdown->mispredictions += mispredictions;
    array_push(&stretch->branches,
               {stretch->code, arrivals->runs, .has_many_ways = true, .is_call = is_call,
                .mispredictions = mispredictions, .ns = ns});
}

void blame_pointer_calls(struct stretch *stretch, const tagprof_machine *machine, double calls)
{
    /* The wait for a division looks the same.  */
    if (stretch->divisions < stretch->calls.runs / 2)
        blame(stretch, &stretch->calls, machine->penalty, calls);
    blame(stretch, &stretch->gotos, machine->penalty, calls);
}
