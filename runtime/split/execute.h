/* Running a stage's calls: whole, or split, pipelined and merged.  */
#ifndef TAGPROF_SPLIT_EXECUTE_H
#define TAGPROF_SPLIT_EXECUTE_H

#include "runtime/split/stage.h"

#include <stdatomic.h>

struct execution {
    const struct stage *stage;
    size_t call_count; /* From the stage's first.  */
    size_t batches;
    size_t threads;
    bool is_shuffled; /* Odd batches go first, so that any that reads another's memory shows.  */
    atomic_int error; /* What the calls have left in errno, or 0.  */
};

/* Each of these leaves a call's result in its frame, and in its place.  */
void execute_whole(struct execution *execution, struct call *call);

/* False, with nothing done, if there is no memory for partial results.  Otherwise the operands keep
   their pieces until execute_release.  */
bool execute_in_pieces(struct execution *execution);
void execute_release(const struct execution *execution);

#endif
