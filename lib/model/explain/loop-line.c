/* Finding the line of a loop's `for` or `while`.  It is that of the jump that closes the loop,
   which the plugin sees to where GCC gives that jump no line (plugin/unit/loop-lines.h).  */
#include "lib/model/explain/routine.h"

/* The step that the loop most often ends at, or if it never ends, its first; or NO_INDEX.  */
static uint32_t closing_step(const struct routine *routine, uint32_t loop)
{
    const struct listed_edge *exit = NULL;

    ARRAY_EACH (edge, &routine->listing.edges)
        if (loop && routine->blocks[edge->from].loop == loop &&
            routine->blocks[edge->from].steps.count && !routine_loop_has(routine, loop, edge->to) &&
            (!exit || edge->count > exit->count))
            exit = edge;

    const index_array *steps =
        &routine->blocks[exit ? exit->from : routine->loops.items[loop].header].steps;
    return !steps->count ? NO_INDEX : exit ? *array_last(steps) : steps->items[0];
}

/* Whether most of a LOOP's instructions are in the inlined FRAME, or were inlined into that.  */
static bool holds_loop(const struct routine *routine, const struct profile *profile, uint32_t loop,
                       uint32_t frame)
{
    long balance = 0;

    ARRAY_EACH (block, &routine->loops.items[loop].blocks)
        ARRAY_EACH (step, &routine->blocks[*block].steps) {
            uint32_t code = routine->listing.instructions.items[*step].code;

            while (code != NO_INDEX && profile_code_at(profile, code)->frame != frame)
                code = profile_code_at(profile, code)->caller;
            balance += code == NO_INDEX ? -1 : 1;
        }
    return balance >= 0;
}

uint32_t find_loop_line(const struct routine *routine, const struct profile *profile,
                        uint32_t number)
{
    const uint32_t step = closing_step(routine, number);
    uint32_t code = step == NO_INDEX ? NO_INDEX : routine->listing.instructions.items[step].code;

    /* The jump may be in a function that the loop's condition calls.  */
    while (number && code != NO_INDEX && profile_code_at(profile, code)->caller != NO_INDEX &&
           !holds_loop(routine, profile, number, profile_code_at(profile, code)->frame))
        code = profile_code_at(profile, code)->caller;
    return code;
}
