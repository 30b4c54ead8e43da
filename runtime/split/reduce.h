/* The built-in reductions, on the numbers that a SPLIT_REDUCE operand has.  */
#ifndef TAGPROF_SPLIT_REDUCE_H
#define TAGPROF_SPLIT_REDUCE_H

#include "runtime/split/call.h"

static inline size_t reduce_size(const struct operand *operand)
{
    return operand->parameters[0] * operand->declared->unit;
}

/* A vector is aligned for any instruction that the function may use on it.  */
static inline size_t reduce_stride(const struct operand *operand)
{
    const size_t size = reduce_size(operand);

    return operand->parameters[0] == 1 ? size : size + -size % CACHE_LINE;
}

/* Fills PARTIAL with the number that leaves others as they are.  */
void reduce_start(const struct operand *operand, void *partial);

/* Combines the operand's pieces, in order, into the first.  */
void reduce_merge(const struct operand *operand, size_t batches);

/* The largest magnitude in the operand's pieces, if they are floating.  */
long double reduce_magnitude(const struct operand *operand, size_t batches);

/* Whether two results differ by no more than rounding could explain, after so many ELEMENTS, with
   partial results up to MAGNITUDE.  */
bool reduce_agrees(const struct operand *operand, const void *one, const void *other,
                   size_t elements, long double magnitude);

#endif
