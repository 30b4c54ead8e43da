/* A small library of whole-array functions, and their annotations.  */
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* clang-format off */
#pragma tagprof splittable(n: SizeSplit(n), a: ArraySplit(n), k: _, mut out: ArraySplit(n))
void scale(long n, const double *a, double k, double *out);

#pragma tagprof splittable(n: SizeSplit(n), a: ArraySplit(n), b: ArraySplit(n), mut out: ArraySplit(n))
void add(long n, const double *a, const double *b, double *out);

/* Like a SIMD kernel, it rounds its last n % 8 elements in another way.  */
#pragma tagprof splittable(mut out: S, a: S, n: SizeSplit(n))
extern void (*thirds)(double *out, const double *a, unsigned n);

#pragma tagprof splittable(n: SizeSplit(n), a: StridedSplit(n, step), step: _, \
                           mut out: StridedSplit(n, out_step), out_step: _)
void accumulate(int n, const double *a, short step, double *out, long out_step);

/* Adds table[0] and table[last] to each.  */
#pragma tagprof splittable(n: SizeSplit(n), table: _, last: _, mut out: ArraySplit(n))
void add_ends(long n, const double *table, long last, double *out);

#pragma tagprof splittable(n: SizeSplit(n), table: Whole(last + 1), last: _, mut out: ArraySplit(n))
void subtract_ends(long n, const double *table, long last, double *out);

/* Copies as much as both have, and pads with ones.  */
#pragma tagprof splittable(n: SizeSplit(n), a: ArraySplit(n), m: SizeSplit(m), mut out: ArraySplit(m))
void copy_padded(long n, const double *a, long m, double *out);

#pragma tagprof splittable(n: SizeSplit(n), a: ArraySplit(n)) -> ReduceSplit(sum)
double sum(long n, const double *a);

#pragma tagprof splittable(n: SizeSplit(n), a: ArraySplit(n)) -> ReduceSplit(max)
double largest(long n, const double *a);

/* Adds to *count.  */
#pragma tagprof splittable(n: SizeSplit(n), a: ArraySplit(n), mut count: ReduceSplit(sum))
void count_negative(long n, const double *a, long *count);

/* Returns memory from malloc.  */
#pragma tagprof splittable(n: SizeSplit(n), a: ArraySplit(n)) -> ArraySplit(n)
double *negated(long n, const double *a);

/* Multiplies each row by one of BY, or with axis 1 each column.  */
#pragma tagprof splittable(rows: SizeSplit(rows), columns: _, \
        mut m: MatrixSplit(rows, columns, axis, stride), stride: _, by: ArraySplit(rows), axis: _)
#pragma tagprof splittable(rows: _, columns: SizeSplit(columns), \
        mut m: MatrixSplit(rows, columns, 1, stride), stride: _, by: ArraySplit(columns), axis: _) \
    if (axis != 0)
void weigh(long rows, long columns, double *m, long stride, const double *by, int axis);

/* Multiplies by gain.  */
#pragma tagprof splittable(n: SizeSplit(n), mut a: ArraySplit(n))
void amplify(long n, double *a);
extern double gain;
/* clang-format on */

#ifdef __cplusplus
}
#endif
