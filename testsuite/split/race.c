/* Which way a stage goes, by a clock that only its calls advance.  For each pair of arguments, the
   milliseconds of the plain call and of the cut one, it prints how many of 1000 runs were whole. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <tagprof-split.h>
#include <time.h>

enum {
    N = 3 << 16,
    RUNS = 1000
};

static double numbers[N];
static atomic_long nanoseconds;
static long whole_time;
static long cut_time;
static long whole_runs;

/* Each reading takes a moment, so that a thread that waits for time to pass gets there.  */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved.  */
int clock_gettime(clockid_t clock, struct timespec *time)
{
    static _Thread_local long readings;
    const long now = nanoseconds + 1000 * readings++;

    (void)clock;
    *time = (struct timespec){now / 1000000000, now % 1000000000};
    return 0;
}

/* clang-format off */
#pragma tagprof splittable(n: SizeSplit(n), mut a: ArraySplit(n))
/* clang-format on */
static void increment(long n, double *a)
{
    if (a == numbers) {
        nanoseconds += 1000000 * (n == N ? whole_time : cut_time);
        whole_runs += n == N;
    }
    for (long i = 0; i < n; i++)
        a[i]++;
}

/* clang-format off */
#pragma tagprof splittable(n: SizeSplit(n), a: ArraySplit(n)) -> ReduceSplit(sum)
/* clang-format on */
static long count_pieces(long n, const double *a)
{
    (void)n;
    nanoseconds += a == numbers ? 1000000 * cut_time : 0;
    return 1;
}

static void run_once(void)
{
#pragma tagprof pipeline begin
    increment(N, numbers);
#pragma tagprof pipeline end
}

static long reduce_once(void)
{
#pragma tagprof pipeline begin
    const long pieces = count_pieces(N, numbers);
#pragma tagprof pipeline end
    return pieces;
}

int main(int argc, char **argv)
{
    const long pieces = reduce_once();
    long runs = 0;

    for (int i = 1; i + 1 < argc; i += 2) {
        whole_time = strtol(argv[i], NULL, 10);
        cut_time = strtol(argv[i + 1], NULL, 10);
        whole_runs = 0;
        for (int run = 0; run < RUNS; run++, runs++) {
            run_once();
            if (reduce_once() != pieces)
                return puts("a reduction was cut in two ways");
        }
        printf("%ld\n", whole_runs);
    }
    for (int i = 0; i < N; i++)
        if (numbers[i] != (double)runs)
            return puts("an element is wrong");
    return 0;
}
