/* Usage: stacks faults|time CASE [thread]  Does its work below a stack of a known shape.  */
#include "faults.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <ucontext.h>

#define KEPT __attribute__((noipa))

static int is_timed;
static volatile long sink;

/* 20 faults, or 0.3 seconds.  */
KEPT static void work(void)
{
    if (!is_timed)
        inlined_faults(20);
    while (is_timed && clock() < CLOCKS_PER_SEC * 3 / 10)
        for (int i = 0; i < 1000000; i++)
            sink++;
}

/* Most of its buffer is never touched.  */
KEPT static void large(void)
{
    volatile char buffer[40000];

    buffer[0] = 0;
    work();
    sink += buffer[0];
}

KEPT static void huge(void)
{
    volatile char buffer[200000];

    buffer[0] = 0;
    work();
    sink += buffer[0];
}

KEPT static void descend(int depth)
{
    if (depth > 1)
        descend(depth - 1);
    else
        work();
    sink++;
}

KEPT static void handler(int signal)
{
    large();
    sink += signal;
}

KEPT static void switch_stacks(void)
{
    static char stack[65536];
    static ucontext_t caller;
    static ucontext_t coroutine;

    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, work, 0);
    swapcontext(&caller, &coroutine);
}

/* No way leads from its call to a return.  */
KEPT static void endless(void)
{
    work();
    _exit(0);
}

KEPT static void *run(void *name)
{
#pragma tagprof tag(stage, "outer")
    {
        if (strcmp(name, "large") == 0)
            large();
        if (strcmp(name, "huge") == 0 || strcmp(name, "both") == 0)
            huge();
        if (strcmp(name, "deep") == 0 || strcmp(name, "both") == 0)
            descend(1000);
        if (strcmp(name, "signal") == 0)
            raise(SIGUSR1);
        if (strcmp(name, "coroutine") == 0)
            switch_stacks();
        if (strcmp(name, "endless") == 0)
            endless();
    }
    sink++;
    return NULL;
}

int main(int count, char **arguments)
{
    pthread_t thread;

    is_timed = strcmp(arguments[1], "time") == 0;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler}, NULL);
    if (count == 3)
        run(arguments[2]);
    else if (pthread_create(&thread, NULL, run, arguments[2]) == 0)
        pthread_join(thread, NULL);
    return 0;
}
