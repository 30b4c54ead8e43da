/* Calls in tail position, for -O2.  */
#include "faults.h"

#include <string.h>

#define KEPT __attribute__((noipa))

#pragma tagprof begin(state, "Machine")
static KEPT long odd(long steps, long result);

static KEPT long even(long steps)
{
    return steps ? odd(steps - 1, steps) : 0;
}

static KEPT long odd(long steps, long result)
{
    return steps ? even(steps - 1) : result;
}

static KEPT long threaded(long steps);
static long (*volatile next)(long) = threaded;

static KEPT long threaded(long steps)
{
    return steps ? next(steps - 1) : 0;
}
#pragma tagprof end(state)

#pragma tagprof tag(operator, "Scan")
static KEPT void scan(void)
{
    distant_faults(3);
}

#pragma tagprof tag(query, "Q1")
static KEPT void wrapper(void)
{
    scan();
}

#pragma tagprof tag(query, "Clear")
static KEPT void clear(char *memory, size_t size)
{
    memset(memory, 1, size);
}

int main(void)
{
    static char warm[5 * 4096];
    char *fresh = mmap(0, sizeof warm, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    void *(*volatile set)(void *, int, size_t) = memset;

    set(warm, 1, sizeof warm); /* So that binding memset and reading it in are over.  */
    memset(warm, 2, (size_t)even(2) + (next ? 100 : 0));
    wrapper();
    clear(fresh, sizeof warm);
    return (int)(even(100000000) + threaded(100000000) + (warm[0] != 2));
}
