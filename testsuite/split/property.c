/* Usage: property FIRST-SEED COUNT
   Runs random chains of calls and plain code, in a pipeline and without, and compares all memory.
   Arguments are taken from one block at a few offsets, so they coincide, overlap and are shifted.
   Sums are checked against a bound on rounding, and must be the same with any number of threads. */
#include "library.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tagprof-split.h>

enum {
    MOST_STEPS = 24,
    LONGEST = 1500,
    SLOT = 3 * LONGEST + 100, /* Room for a stride of 3.  */
    SLOTS = 5,
    KINDS = 20,
};

struct step {
    int kind;
    long n, m;
    long a, b, out; /* Offsets.  */
    int stride, out_stride;
};

struct state {
    double memory[SLOTS * SLOT];
    double sums[MOST_STEPS];
    long negatives;
    double seen;
};

static uint64_t random_state;

static long below(long limit)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (long)(random_state >> 33) % limit;
}

static long random_length(void)
{
    static const long edges[] = {0, 1, 2, 63, 64, 65, 127, 128, 129, 192, 256, 1024};

    return below(3) ? below(LONGEST) : edges[below(sizeof edges / sizeof *edges)];
}

static long random_offset(void)
{
    static const long shifts[] = {1, 2, 63, 64};

    return below(SLOTS) * SLOT + (below(8) ? 0 : shifts[below(4)]);
}

static struct step random_step(long usual_length)
{
    struct step step = {.kind = (int)below(KINDS)};

    step.n = below(10) ? usual_length : random_length();
    step.m = below(2) ? step.n : random_length();
    step.a = random_offset();
    step.b = random_offset();
    step.out = random_offset();
    step.stride = below(2) ? 1 : (int)below(4);
    step.out_stride = below(2) ? 1 : (int)below(4);
    return step;
}

#define RUN run_plain
#define PIPELINE 0
#include "steps.h"

#define RUN run_pipeline
#define PIPELINE 1
#include "steps.h" /* NOLINT(readability-duplicate-include) */

static int have_same_bytes(const void *one, const void *other, size_t size)
{
    return memcmp(one, other, size) == 0;
}

static const char *difference(const struct state *plain, const struct state *piped)
{
    /* No step more than doubles the numbers, which start below 32.  */
    const double rounding = 0x1p-52 * LONGEST * LONGEST * 32 * 1024;

    if (!have_same_bytes(plain->memory, piped->memory, sizeof plain->memory))
        return "memory";
    if (plain->negatives != piped->negatives ||
        !have_same_bytes(&plain->seen, &piped->seen, sizeof plain->seen))
        return "an exact result";
    for (int i = 0; i < MOST_STEPS; i++)
        if (!(fabs(plain->sums[i] - piped->sums[i]) <= rounding))
            return "a sum";
    return NULL;
}

static const char *try_seed(uint64_t seed)
{
    static struct state start, plain, piped, again;
    struct step steps[MOST_STEPS];

    random_state = seed * 0x9e3779b97f4a7c15U;
    const int count = (int)below(MOST_STEPS) + 1;
    const long length = random_length();
    for (int i = 0; i < count; i++)
        steps[i] = random_step(length);
    for (int i = 0; i < SLOTS * SLOT; i++)
        start.memory[i] = (double)below(2000001) / 1e6 - 1;
    plain = piped = again = start;

    run_plain(steps, count, &plain);
    tagprof_split_set_batch(1 + below(400));
    tagprof_split_set_threads(1 + below(5));
    run_pipeline(steps, count, &piped);
    tagprof_split_set_threads(1 + below(5));
    run_pipeline(steps, count, &again);
    if (!have_same_bytes(&piped, &again, sizeof piped))
        return "what another number of threads gives";
    return difference(&plain, &piped);
}

int main(int argc, char **argv)
{
    const long first = argc > 2 ? atol(argv[1]) : 1;
    const long count = argc > 2 ? atol(argv[2]) : 100;

    for (long seed = first; seed < first + count; seed++) {
        const char *differs = try_seed(seed);
        if (differs) {
            printf("seed %ld: %s differs\n", seed, differs);
            return 1;
        }
    }
    printf("%ld chains agree\n", count);
    return 0;
}
