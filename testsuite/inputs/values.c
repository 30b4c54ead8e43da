/* In each of two threads, 100,000 rounds with known values.  */
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static int twice(int number)
{
    return 2 * number;
}

static int negated(int number)
{
    return -number;
}

static int (*volatile operations[])(int) = {twice, twice, twice, negated};
static volatile int divisors[] = {7, 7, -3, 7, 10};
static volatile size_t sizes[] = {24, 100};

static int weigh(int kind)
{
    switch (kind) {
    case -1:
        return 5;
    case 0:
        return 8;
    case 1:
    case 2:
        return 13;
    default:
        return 1;
    }
}

/* Every second value is 1000, and the others come only once.  */
static __attribute__((noipa)) long scatter(long round)
{
    return round / (round % 2 ? 1000 : 2000 + round);
}

static void *run(void *result)
{
    char text[128] = {0};
    long sum = 0;

    for (int round = 0; round < 100000; round++) {
        sum += operations[round % 4](round);
        sum += round / divisors[round % 5];
        memset(text, round, sizes[round % 10 == 0]);
        sum += weigh(round % 5 - 1) + text[round % 128] + scatter(round);
    }
    *(long *)result = sum;
    return NULL;
}

int main(void)
{
    long sums[2];
    pthread_t other;

    pthread_create(&other, NULL, run, &sums[0]);
    run(&sums[1]);
    pthread_join(other, NULL);
    printf("%ld %ld\n", sums[0], sums[1]);
}
