/* Threads take turns at the core's decoder, which slows a run of no-ops, but hardly a chain of
   additions that wait for each other.  The ratio of the two does not move with the clock rate.  */
#include "lib/model/calibrate/sibling-thread.h"

#include <math.h>
#include <stdint.h>
#include <time.h>

enum {
    PAIRS = 4,
    STEPS = 1024,
};

#define STEADY 1.03
#define ALONE 1.08

/* clang-format off */
#define FOUR_TIMES(code) do { code; code; code; code; } while (0)
/* clang-format on */

double seconds_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static __attribute__((noinline, aligned(64))) double ratio_now(void)
{
    const double start = seconds_now();
    register uint64_t sum = 1;

    for (int step = 0; step < STEPS; step++)
        FOUR_TIMES(FOUR_TIMES(sum += sum; __asm__ volatile("" : "+r"(sum))));

    const double middle = seconds_now();
    for (int step = 0; step < STEPS; step++)
        __asm__ volatile(".rept 64\nnop\n.endr");
    return (seconds_now() - middle) / fmax(middle - start, 1e-9);
}

double sibling_look(struct sibling *sibling)
{
    double low = INFINITY;
    double high = 0;

    for (int pair = 0; pair < PAIRS; pair++) {
        const double ratio = ratio_now();

        low = fmin(low, ratio);
        high = fmax(high, ratio);
    }
    if (high < STEADY * low && (sibling->least == 0 || high < sibling->least))
        sibling->least = high;
    return high;
}

bool sibling_was_idle(const struct sibling *sibling, double look)
{
    return sibling->least == 0 || look < ALONE * sibling->least;
}
