/* Usage: untrue CASE.  Each case has one untrue annotation among true ones.  */
#include "library.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    N = 1000
};

static double x[N + 1], t[N + 1], out[N + 1];

/* clang-format off */
#pragma tagprof splittable(n: SizeSplit(n), mut a: ArraySplit(n))
static void running_sum(long n, double *a);

#pragma tagprof splittable(n: SizeSplit(n), a: ArraySplit(n), mut to: ArraySplit(n))
static void look_ahead(long n, const double *a, double *to);

#pragma tagprof splittable(n: SizeSplit(n), a: ArraySplit(n))
static void double_unseen(long n, double *a);

#pragma tagprof splittable(n: SizeSplit(n), a: ArraySplit(n)) -> ReduceSplit(sum)
static double mean(long n, const double *a);
/* clang-format on */

static void running_sum(long n, double *a)
{
    for (long i = 1; i < n; i++)
        a[i] += a[i - 1];
}

static void look_ahead(long n, const double *a, double *to)
{
    for (long i = 0; i < n; i++)
        to[i] = a[i] + a[i + 1];
}

static void double_unseen(long n, double *a)
{
    scale(n, a, 2, a);
}

static double mean(long n, const double *a)
{
    return sum(n, a) / (double)n;
}

int main(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : "";
    const int is_running = !strcmp(name, "running_sum");
    const int is_ahead = !strcmp(name, "look_ahead");
    const int is_overtaken = !strcmp(name, "overtaken");
    const int is_unseen = !strcmp(name, "double_unseen");
    const int is_mean = !strcmp(name, "mean");
    double average = 0;

    for (int i = 0; i <= N; i++)
        x[i] = 1.0 / (i + 1);
#pragma tagprof pipeline begin
    scale(N, x, 3, t);
    if (is_running)
        running_sum(N, t);
    if (is_ahead)
        look_ahead(N, t, out);
    if (is_overtaken)
        look_ahead(N, x, out);
    if (is_unseen)
        double_unseen(N, t);
    if (is_mean)
        average = mean(N, t);
    add(N, t, out, x);
    const double total = sum(N, x);
#pragma tagprof pipeline end
    printf("%.9g %a %a\n", total, average, x[N - 1]);
    return 0;
}
