#include "library.h"

#include <math.h>
#include <stdlib.h>

double gain = 1;

void scale(long n, const double *a, double k, double *out)
{
    for (long i = 0; i < n; i++)
        out[i] = a[i] * k;
}

void add(long n, const double *a, const double *b, double *out)
{
    for (long i = 0; i < n; i++)
        out[i] = a[i] + b[i];
}

static void thirds_kernel(double *out, const double *a, unsigned n)
{
    for (unsigned i = 0; i < n; i++)
        out[i] = i < n / 8 * 8 ? a[i] * 0.3333333 : a[i] / 3;
}

void (*thirds)(double *out, const double *a, unsigned n) = thirds_kernel;

void accumulate(int n, const double *a, short step, double *out, long out_step)
{
    for (long i = 0; i < n; i++)
        out[i * out_step] = out[i * out_step] / 2 + a[i * step] / 4;
}

void add_ends(long n, const double *table, long last, double *out)
{
    for (long i = 0; i < n; i++)
        out[i] = (out[i] + table[0] + table[last]) / 3;
}

void subtract_ends(long n, const double *table, long last, double *out)
{
    for (long i = 0; i < n; i++)
        out[i] = (out[i] - table[0] - table[last]) / 3;
}

void copy_padded(long n, const double *a, long m, double *out)
{
    for (long i = 0; i < m; i++)
        out[i] = i < n ? a[i] : 1;
}

double sum(long n, const double *a)
{
    double total = 0;

    for (long i = 0; i < n; i++)
        total += a[i];
    return total;
}

double largest(long n, const double *a)
{
    double most = -HUGE_VAL;

    for (long i = 0; i < n; i++)
        most = a[i] > most ? a[i] : most;
    return most;
}

void count_negative(long n, const double *a, long *count)
{
    for (long i = 0; i < n; i++)
        *count += a[i] < 0;
}

double *negated(long n, const double *a)
{
    double *out = malloc(n * sizeof *out);

    for (long i = 0; i < n; i++)
        out[i] = -a[i];
    return out;
}

void weigh(long rows, long columns, double *m, long stride, const double *by, int axis)
{
    for (long row = 0; row < rows; row++)
        for (long column = 0; column < columns; column++)
            m[row * stride + column] *= sin(by[axis ? column : row]);
}

void amplify(long n, double *a)
{
    for (long i = 0; i < n; i++)
        a[i] *= gain;
}
