/* What the workload drivers share: the command line, timing, random numbers and the checksum.

   A driver takes the amount of work as its only argument, prints a checksum on standard output,
   and prints the time that the work took, set-up aside, on standard error.

   Tests compare a native run with a run under valgrind instruction by instruction, so no branch
   in a driver or in the code compiled with it may depend on an address, the time or cpuid. */

#ifndef WORKLOAD_H
#define WORKLOAD_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

__attribute__((noreturn)) static inline void workload_fail(const char *message)
{
    fprintf(stderr, "workload failed: %s\n", message);
    exit(EXIT_FAILURE);
}

/* Returns the amount of work asked for, or exits with a usage message. */
static inline long workload_amount(int argc, char **argv)
{
    char *end = NULL;
    long amount = argc == 2 ? strtol(argv[1], &end, 10) : 0;

    if (amount < 1 || *end != '\0') {
        fprintf(stderr, "usage: %s AMOUNT-OF-WORK (1 or more)\n", argv[0]);
        exit(2);
    }
    return amount;
}

static inline double workload_clock(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* Ends work that began when workload_clock returned START. */
static inline void workload_report(double start, uint64_t checksum)
{
    fprintf(stderr, "elapsed %.6f s\n", workload_clock() - start);
    printf("checksum %016llx\n", (unsigned long long)checksum);
}

/* Returns the next number of the sequence that *STATE, which may start anywhere, stands for. */
static inline uint32_t workload_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 33);
}

static inline uint64_t workload_mix(uint64_t checksum, uint64_t value)
{
    checksum = (checksum ^ value) * 0x9e3779b97f4a7c15U;
    return checksum ^ (checksum >> 29);
}

#endif
