/* Known faults under two levels: 40 in the phase "load", and a second later 60 in a thread.  */
#include "faults.h"

#include <pthread.h>
#include <tagprof.h>
#include <unistd.h>

#ifndef ROUNDS
#define ROUNDS 100
#endif

#pragma tagprof levels(query, operator)
#pragma tagprof flow(operator, "Scan", "Join")
#pragma tagprof flow(operator, "Join", "Sort")

static volatile int sink;

__attribute__((noipa)) static void quarters(int rounds)
{
    for (int i = 0; i < rounds; i++)
        if (i % 4 == 0)
            sink = i; /* A quarter of the rounds.  */
}

#pragma tagprof tag(query, "Q1")
__attribute__((noipa)) static void first(void)
{
#pragma tagprof tag(operator, "Scan")
    faults(10);
#pragma tagprof tag(operator, "Join")
    faults(30);
    sink = 0;
}

#pragma tagprof tag(query, "Q2")
__attribute__((noipa)) static void *second(void *result)
{
#pragma tagprof tag(operator, "Join")
    faults(15);
#pragma tagprof tag(operator, "Sort")
    faults(45);
    sink = 0;
    return result;
}

int main(void)
{
    pthread_t thread;

    first();
    tagprof_snapshot("load");
    sleep(1);
    pthread_create(&thread, NULL, second, NULL);
    pthread_join(thread, NULL);
    for (int i = 0; i < 10; i++)
        quarters(ROUNDS);
    return 0;
}
