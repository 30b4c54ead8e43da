/* OpenMP's constructs, one kind for each argument.  Teams have as many threads as OMP_NUM_THREADS
   says.  */
#include "shared.h"

#include <string.h>
#include <tagprof.h>

static void inlined_loop(void)
{
#pragma omp parallel for
    for (int i = 0; i < 16; i++)
        work(2);
}

static __attribute__((noinline)) int reduction(int rounds)
{
    int sum = 0;

#pragma omp parallel for schedule(dynamic) default(none) shared(rounds) reduction(+ : sum)
    for (int i = 0; i < rounds; i++) {
        leaf();
        sum += i;
    }
    return sum;
}

#pragma tagprof tag(op, "whole")
static __attribute__((noinline)) void whole(void)
{
#pragma omp parallel for simd schedule(guided)
    for (int i = 0; i < 24; i++)
        leaf();
}

static void loops(void)
{
#pragma tagprof tag(query, "q")
    inlined_loop();
#pragma tagprof tag(query, "r")
    work(reduction(8));
    inlined_loop();
    whole();
    tagprof_enter(tagprof_intern("query", "entered"));
    whole();
    tagprof_leave(tagprof_intern("query", "entered"));
    tagprof_set(tagprof_intern("query", "set"));
    inlined_loop();
}

static void inside(void)
{
#pragma tagprof begin(query, "q")
#pragma omp parallel
    {
#pragma omp for
        for (int i = 0; i < 16; i++) {
#pragma tagprof tag(op, "a")
            work(3);
            leaf();
        }
#pragma omp sections
        {
#pragma omp section
            {
#pragma tagprof tag(op, "b")
                work(5);
            }
#pragma omp section
            {
#pragma tagprof tag(query, "r")
                work(7);
            }
        }
#pragma omp single
#pragma omp parallel for num_threads(2)
        for (int i = 0; i < 6; i++)
            leaf();
    }
#pragma tagprof end(query)
}

static void tree(int depth)
{
    leaf();
    for (int i = 0; depth && i < 2; i++) {
#pragma omp task
        tree(depth - 1);
    }
}

/* Most of them run at the barrier, where the region that made them has ended.  */
static void tasks(void)
{
#pragma omp parallel
#pragma omp single
    {
#pragma tagprof tag(op, "a")
        tree(5);
        tree(2);
#pragma tagprof begin(query, "q")
#pragma omp taskloop grainsize(3)
        for (int i = 0; i < 20; i++)
            leaf();
#pragma tagprof end(query)
    }
}

static void leagues(void)
{
#pragma tagprof begin(query, "q")
#pragma omp teams distribute parallel for num_teams(2)
    for (int i = 0; i < 40; i++)
        leaf();
#pragma tagprof end(query)
}

int main(int count, char **arguments)
{
    const char *way = arguments[count - 1];

    if (strcmp(way, "loops") == 0)
        loops();
    else if (strcmp(way, "inside") == 0)
        inside();
    else if (strcmp(way, "tasks") == 0)
        tasks();
    else
        leagues();
    return 0;
}
