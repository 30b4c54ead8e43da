/* Plain code among captured calls, in C and C++.  It must print what a build without the plugin
   does.  "Stages" gives the number of calls in each stage that a function runs.  */
#include "library.h"

#include <math.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    N = 1000
};

static double *x, *y, *t;
static long n = N;

/* Stages: 2 */
static void chain(void)
{
#pragma tagprof pipeline begin
    scale(n, x, 2.0, t);
    add(n, t, y, y);
#pragma tagprof pipeline end
}

/* Stages: 12 */
static void across_iterations(void)
{
    double *arrays[] = {x, y, t};

#pragma tagprof pipeline begin
    for (int i = 0; i < 6; i++) {
        scale(n, arrays[i % 3], sqrt(i + 1.0), arrays[(i + 1) % 3]);
        (*thirds)(arrays[(i + 2) % 3], x, n);
    }
#pragma tagprof pipeline end
}

/* Stages: 2 2 2 */
static void pipeline_in_loop(void)
{
    for (int i = 0; i < 3; i++) {
#pragma tagprof pipeline begin
        scale(n, x, 2.0, t);
        add(n, t, y, y);
#pragma tagprof pipeline end
    }
}

/* Stages: 2 1 */
static void element_is_read(void)
{
#pragma tagprof pipeline begin
    scale(n, x, 2.0, t);
    scale(n, t, x[7], y);
    scale(n, x, t[7], x);
#pragma tagprof pipeline end
}

/* Stages: 1 1 */
static void input_is_written(void)
{
#pragma tagprof pipeline begin
    scale(n, x, 2.0, t);
    x[5] = 100;
    add(n, t, x, y);
#pragma tagprof pipeline end
}

/* Stages: 1 1 */
static void setting_is_changed(void)
{
#pragma tagprof pipeline begin
    gain = 2;
    amplify(n, x);
    gain = 3;
    amplify(n, y);
#pragma tagprof pipeline end
}

/* Stages: 1 1 */
static void system_call_reads(void)
{
    int ends[2];

    if (pipe(ends) != 0)
        abort();
#pragma tagprof pipeline begin
    scale(n, x, 2.0, t);
    if (write(ends[1], t, 64) != 64 || read(ends[0], x, 64) != 64)
        abort();
    add(n, t, x, y);
#pragma tagprof pipeline end
}

/* Stages: 5 */
static void results_wait(void)
{
    double sums[2];

#pragma tagprof pipeline begin
    const double before = sum(n, x);
    scale(n, x, 2.0, x);
    sums[0] = sum(n, x);
    add(n, x, y, y);
    sums[1] = largest(n, y);
#pragma tagprof pipeline end
    printf("%a %a %a\n", before, sums[0], sums[1]);
}

/* Stages: 2 2 1 */
static void result_is_used(void)
{
    double peak = 0;

#pragma tagprof pipeline begin
    scale(n, x, 2.0, t);
    peak = largest(n, t);
    scale(n, t, 1 / peak, t);
    if (largest(n, t) > 0.5)
        peak = sum(n, y);
    if (n == N)
        peak = -1;
#pragma tagprof pipeline end
    printf("%a\n", peak);
}

/* Stages: 3 */
static void result_flows_on(void)
{
#pragma tagprof pipeline begin
    double *minus = negated(n, x);
    double *plus = negated(n, minus);
    add(n, plus, y, y);
#pragma tagprof pipeline end
    printf("%a %a\n", minus[N - 1], plus[500]);
    free(minus);
    free(plus);
}

/* Stages: 2 2 2 */
static void stack_memory_ends(void)
{
#pragma tagprof pipeline begin
    {
        double first[N];
        scale(n, x, 2.0, first);
        add(n, first, y, y);
    }
    {
        double second[N];
        scale(n, y, 3.0, second);
        add(n, second, t, t);
    }
    {
        double third[n];
        scale(n, t, 4.0, third);
        add(n, third, x, x);
    }
#pragma tagprof pipeline end
}

/* Stages: 3 1 */
static void table_is_written(void)
{
    static const double constants[] = {1, 2, 3};
    double table[] = {4, 5, 6};

#pragma tagprof pipeline begin
    scale(n, x, 2.0, t);
    add_ends(n, constants, 2, t);
    add_ends(n, table, 2, t);
    table[2] = 7;
    add_ends(n, table, 2, y);
#pragma tagprof pipeline end
}

/* Stages: 1 1 1 */
static void broadcast_is_written(void)
{
#pragma tagprof pipeline begin
    scale(n - 200, x, 2.0, t + 200);
    add_ends(n - 200, t, n - 1, y);
    scale(n - 200, x, 3.0, t + 200);
#pragma tagprof pipeline end
}

/* Stages: 1 1 1 1 */
static void shifted_and_unequal(void)
{
#pragma tagprof pipeline begin
    scale(n - 1, x, 2.0, t);
    add(n - 1, t + 1, y, y);
    add(n - 1, y, x, y + 1);
    add(n, t, y, y);
#pragma tagprof pipeline end
}

/* Stages: 2 2 */
static void matrix_axes(void)
{
    static double matrix[200][200];

    for (int i = 0; i < 200 * 200; i++)
        matrix[i / 200][i % 200] = i;
#pragma tagprof pipeline begin
    scale(200, x, 2.0, t);
    weigh(200, 200, matrix[0], 200, t, 0);
    weigh(200, 200, matrix[0], 200, y, 1);
    scale(200, y, 2.0, y);
#pragma tagprof pipeline end
    printf("%a %a\n", matrix[3][190], matrix[199][70]);
}

/* Stages: 1 1 1 1 */
static int leave(int way)
{
    for (;;) {
#pragma tagprof pipeline begin
        add(n, x, y, y);
        if (way == 0)
            return 0;
        if (way == 1)
            break;
        if (way == 2)
            goto out;
        way = 0;
#pragma tagprof pipeline end
    }
out:
    return y[1] > 0;
}

static void ways_out(void)
{
    for (int way = 0; way < 3; way++)
        printf("%d\n", leave(way));
    printf("%a\n", y[9]);
    n = 0;
    leave(3);
    n = N;
    leave(0);
}

/* Stages: 2 */
static void jumps(void)
{
    static jmp_buf start;

    if (setjmp(start))
        return;
#pragma tagprof pipeline begin
    scale(n, x, 2.0, t);
    printf("%a\n", sum(n, t));
    longjmp(start, 1);
#pragma tagprof pipeline end
}

/* Stages: 2 */
static void local_pointer(void)
{
    /* clang-format off */
#pragma tagprof splittable(n: SizeSplit(n), a: ArraySplit(n), k: _, mut out: ArraySplit(n))
    void (*chosen)(long, const double *, double, double *) = scale;
    /* clang-format on */

#pragma tagprof pipeline begin
    chosen(n, x, 2.0, t);
    chosen(n, t, 2.0, y);
    chosen = NULL;
#pragma tagprof pipeline end
    printf("%d\n", !chosen);
}

static void print_arrays(void)
{
    double digest = 0;

    for (int i = 0; i < N; i++)
        digest = digest * 0.999 + x[i] + 3 * y[i] + 7 * t[i];
    printf("%a\n", digest);
}

/* Stages: 1 */
static void exits(void)
{
    atexit(print_arrays);
#pragma tagprof pipeline begin
    scale(n, x, 2.0, t);
    exit(0);
#pragma tagprof pipeline end
}

int main(void)
{
    void (*const cases[])(void) = {chain,
                                   across_iterations,
                                   pipeline_in_loop,
                                   element_is_read,
                                   input_is_written,
                                   setting_is_changed,
                                   system_call_reads,
                                   results_wait,
                                   result_is_used,
                                   result_flows_on,
                                   stack_memory_ends,
                                   table_is_written,
                                   broadcast_is_written,
                                   shifted_and_unequal,
                                   matrix_axes,
                                   ways_out,
                                   jumps,
                                   local_pointer,
                                   exits};

    x = (double *)malloc(N * sizeof *x);
    y = (double *)malloc(N * sizeof *y);
    t = (double *)malloc(N * sizeof *t);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        /* Whole numbers, whose sums are the same in any order.  */
        for (int j = 0; j < N; j++) {
            x[j] = j % 17 + 1;
            y[j] = j % 29 - 3;
            t[j] = j;
        }
        cases[i]();
        print_arrays();
    }
    return 1;
}
