/* Levels, callees and the ways out of a region.  The numbers of faults tell the cases apart.  */
#include "faults.h"

#include <setjmp.h>
#include <stdlib.h>

#pragma tagprof levels(query, operator)

static jmp_buf escape;

#pragma tagprof tag(operator, "Sort")
static int compare(const void *left, const void *right)
{
    faults(8);
    return *(const int *)left - *(const int *)right;
}

static __attribute__((noinline)) void join(void)
{
#pragma tagprof tag(operator, "Join")
    distant_faults(4);
    distant_faults(1);
}

static __attribute__((noinline)) void give_up(void)
{
#pragma tagprof tag(operator, "Abandoned")
    longjmp(escape, 1);
}

/* Two arms that differ only in their tags, which GCC would like to merge.  */
static __attribute__((noinline)) void twins(int which)
{
    if (which) { /* NOLINT(bugprone-branch-clone) */
#pragma tagprof tag(operator, "Left")
        distant_faults(16);
    } else {
#pragma tagprof tag(operator, "Right")
        distant_faults(16);
    }
}

int main(int count, char **arguments)
{
    int pair[] = {2, 1};

    (void)arguments;
#pragma tagprof begin(query, "Q1")
#pragma tagprof tag(operator, "Scan")
    inlined_faults(2);
    join();
    qsort(pair, 2, sizeof *pair, compare);
#pragma tagprof end(query)

#pragma tagprof begin(query, "Q2")
    twins(count);
    twins(count - 1);
    twins(count - 1);
    if (!setjmp(escape))
        give_up();
    distant_faults(64);
#pragma tagprof end(query)
    distant_faults(128);
    return 0;
}
