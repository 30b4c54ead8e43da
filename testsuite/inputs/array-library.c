/* A library of whole-array calls, for array-calls.c.  */
#include <stddef.h>

void add(size_t count, const double *restrict from, double *restrict to)
{
    for (size_t i = 0; i < count; i++)
        to[i] += from[i];
}

void multiply(size_t count, const double *restrict from, double *restrict to)
{
    for (size_t i = 0; i < count; i++)
        to[i] *= from[i];
}
