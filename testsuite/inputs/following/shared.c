#include "shared.h"

static _Thread_local volatile long sink;

__attribute__((noinline)) void leaf(void)
{
    sink++;
}

void work(int times)
{
    for (int i = 0; i < times; i++)
        leaf();
}

void work_then(int times, void (*then)(void))
{
    work(times);
    then();
    sink++;
}
