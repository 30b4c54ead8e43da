/* Usage: workers CASE.  What the pool of workers does, and what it leaves as it was.  */
#include "library.h"

#include <errno.h>
#include <fenv.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <tagprof-split.h>
#include <unistd.h>

enum {
    N = 1000003,
    THREADS = 4
};

static double numbers[N];
static _Thread_local int is_caller;
static void (*visitor)(long start, long count);

/* clang-format off */
#pragma tagprof splittable(n: SizeSplit(n), mut a: ArraySplit(n))
/* clang-format on */
static void visit(long n, double *a)
{
    visitor(a - numbers, n);
}

/* The first run has the caller take a batch alone.  */
static void visit_all(void (*each)(long start, long count))
{
    visitor = each;
#pragma tagprof pipeline begin
    visit(N, numbers);
#pragma tagprof pipeline end
}

static void ignore(long start, long count)
{
    (void)start;
    (void)count;
}

static void print_piece(long start, long count)
{
    printf("%ld %ld\n", start, count);
}

static void pieces(void)
{
    visit_all(print_piece);
}

/* clang-format off */
#pragma tagprof splittable(n: SizeSplit(n, 1000), mut a: ArraySplit(n))
/* clang-format on */
static void print_short_piece(long n, double *a)
{
    print_piece(a - numbers, n);
}

static void short_pieces(void)
{
#pragma tagprof pipeline begin
    print_short_piece(N, numbers);
#pragma tagprof pipeline end
}

static atomic_long visited;

static void hold_first_piece(long start, long count)
{
    visited += count;
    while (start == 0 && visited < N - N / 8)
        usleep(100);
}

/* It ends only if the other thread takes on more than its half.  */
static void uneven(void)
{
    tagprof_split_set_threads(2);
    visit_all(ignore);
    visit_all(hold_first_piece);
    printf("%ld\n", (long)visited);
}

static atomic_int worker_id;
static void (*in_worker)(void);

static void wait_for_worker(long start, long count)
{
    ignore(start, count);
    if (!is_caller) {
        if (in_worker)
            in_worker();
        worker_id = gettid();
    }
    while (!worker_id)
        usleep(100);
}

static int run_with_worker(void)
{
    is_caller = 1;
    worker_id = 0;
    tagprof_split_set_threads(2);
    visit_all(ignore);
    visit_all(wait_for_worker);
    return worker_id;
}

static void persistent(void)
{
    const int first = run_with_worker();

    usleep(20000);
    puts(run_with_worker() == first ? "the same worker" : "another worker");
}

static pthread_barrier_t all_seated;
static int stage;
static long quarters[THREADS][THREADS];

static void note_first_piece(long start, long count)
{
    static _Thread_local int stages_seen;
    static _Thread_local long first_quarter;
    const long quarter = (start * THREADS + N / 2) / N; /* The nearest.  */

    ignore(start, count);
    if (stages_seen > stage)
        return;
    first_quarter = stages_seen++ ? first_quarter : quarter;
    quarters[first_quarter][stage] = quarter;
    pthread_barrier_wait(&all_seated);
}

/* Prints the quarter in which each thread starts, stage by stage.  */
static void seats(void)
{
    tagprof_split_set_threads(THREADS);
    pthread_barrier_init(&all_seated, NULL, THREADS);
    visit_all(ignore);
    for (stage = 0; stage < THREADS; stage++)
        visit_all(note_first_piece);
    for (int i = 0; i < THREADS; i++)
        printf("%s%ld %ld %ld %ld", i ? " / " : "", quarters[i][0], quarters[i][1], quarters[i][2],
               quarters[i][3]);
}

static atomic_int rounding;

static void fail(void)
{
    volatile double zero = 0;

    rounding = fegetround();
    zero = log(zero);
}

static void environment(void)
{
    errno = EXDEV;
    run_with_worker();
    printf("errno %s\n", errno == EXDEV ? "kept" : "changed");
    fesetround(FE_UPWARD);
    feclearexcept(FE_ALL_EXCEPT);
    in_worker = fail;
    run_with_worker();
    printf("%d %d %d\n", rounding == FE_UPWARD, errno == ERANGE, !!fetestexcept(FE_DIVBYZERO));
}

static void *add_up(void *start)
{
    enum {
        COUNT = 20000,
        ROUNDS = 30
    };
    double *values = malloc(COUNT * sizeof *values);
    const double first = (double)(long)start;

    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < COUNT; i++)
            values[i] = first + i;
#pragma tagprof pipeline begin
        scale(COUNT, values, 2, values);
        add(COUNT, values, values, values);
        const double total = sum(COUNT, values);
#pragma tagprof pipeline end
        if (total != 4 * (first * COUNT + COUNT * (COUNT - 1.0) / 2))
            abort();
    }
    free(values);
    return NULL;
}

static void nest(long start, long count)
{
    if (start < count)
        add_up(NULL);
}

static void several(void)
{
    pthread_t threads[THREADS];

    tagprof_split_set_batch(512);
    tagprof_split_set_threads(3);
    for (long i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, add_up, (void *)i);
    visit_all(ignore);
    visit_all(nest);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    puts("all agree");
}

/* With no batch given, the threads' runs of one stage contend for its race.  */
static void racing(void)
{
    pthread_t threads[4 * THREADS];

    for (long i = 0; i < 4L * THREADS; i++)
        pthread_create(&threads[i], NULL, add_up, (void *)i);
    for (int i = 0; i < 4 * THREADS; i++)
        pthread_join(threads[i], NULL);
    add_up(NULL);
    add_up(NULL);
    puts("all agree");
}

/* Children are made while another thread is in its pipelines.  */
static void forks(void)
{
    pthread_t thread;
    int failures = 0;

    tagprof_split_set_batch(512);
    run_with_worker();
    pthread_create(&thread, NULL, add_up, NULL);
    for (int i = 0; i < 10; i++) {
        int status = 0;
        if (fork() == 0)
            exit(!run_with_worker() || add_up(NULL));
        failures += wait(&status) < 0 || status != 0;
    }
    pthread_join(thread, NULL);
    printf("%d failures\n", failures);
}

static void last_thread(void)
{
    run_with_worker();
    puts("leaving");
    pthread_exit(NULL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"pieces", pieces},
                 {"uneven", uneven},
                 {"persistent", persistent},
                 {"environment", environment},
                 {"several", several},
                 {"forks", forks},
                 {"last_thread", last_thread},
                 {"racing", racing},
                 {"seats", seats},
                 {"short_pieces", short_pieces}};

    for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof *cases; i++)
        if (strcmp(argv[1], cases[i].name) == 0)
            cases[i].run();
    return 0;
}
