/* Running a stage's calls: whole, or split, pipelined and merged.  */
#ifndef TAGPROF_SPLIT_EXECUTE_H
#define TAGPROF_SPLIT_EXECUTE_H

#include "runtime/split/cut.h"

#include <stdatomic.h>

struct execution {
    const struct stage *stage;
    size_t call_count; /* From the stage's first.  */
    struct cut cut;
    bool is_shuffled; /* Odd batches go first, so that any that reads another's memory shows.  */
    atomic_int error; /* What the calls have left in errno, or 0.  */
};

/* Batches are as nearly equal as the grain allows.  A short last one might take another path
   through the library, with other rounding.  */
static inline size_t batch_start(const struct execution *execution, size_t number)
{
    const size_t elements = execution->stage->calls[0]->elements;

    if (number == execution->cut.batches)
        return elements;
    return (size_t)((unsigned __int128)(elements / GRAIN) * number / execution->cut.batches) *
           GRAIN;
}

/* Each of these leaves a call's result in its frame, and in its place.  */
void execute_whole(struct execution *execution, struct call *call);

/* False, with nothing done, if there is no memory for partial results.  Otherwise the operands keep
   their pieces until merge_release.  */
bool execute_in_pieces(struct execution *execution);

#endif
