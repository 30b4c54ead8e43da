/* The results and reductions of a stage that runs in pieces.  */
#ifndef TAGPROF_SPLIT_MERGE_H
#define TAGPROF_SPLIT_MERGE_H

#include "runtime/split/execute.h"
#include "runtime/split/reduce.h"

static inline size_t piece_stride(const struct operand *operand)
{
    return operand->kind == SPLIT_REDUCE ? reduce_stride(operand) : operand->declared->size;
}

static inline char *piece_of(const struct operand *operand, size_t batch)
{
    return operand->pieces + batch * piece_stride(operand);
}

/* Makes room for the operands' pieces.  Whether or not it could, merge_release frees that.  */
bool merge_prepare(const struct execution *execution);
void merge_release(const struct execution *execution);

/* Once every batch has run.  */
void merge_results(const struct execution *execution);

/* Copies RESULT from its call's frame to its place.  */
void deliver(const struct operand *result);

#endif
