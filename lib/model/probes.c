/* What is timed must not depend on the flags of the build.  */
#ifndef __clang__
#pragma GCC optimize("O2", "no-tree-vectorize", "align-loops=32", "align-jumps=32")
#endif

#include "lib/model/probes.h"

#include <math.h>
#include <time.h>

enum {
    RUNS = 3, /* The fastest counts: an interruption spoils only one.  */
    CHAIN_STEPS = 1 << 13,
    PICKS = 1 << 16,
    BATCH = 1 << 10,
    LEAST_LAP_STEPS = 1 << 17,
    STRIDE_STEPS = 1 << 16,
    CURSOR_BYTES = 2 << 20,
    BRANCH_STEPS = 1 << 17, /* Far more than a predictor can learn.  */
    CORE_STEPS = 1 << 16,
};

#define GOLDEN 0x9e3779b97f4a7c15ULL

/* The compiler must compute VALUE, and knows nothing of it afterwards.  */
#define HIDE(value) __asm__ volatile("" : "+r"(value))

struct stopwatch {
    int runs;
    double start;
    double best;
};

/* Loop on this to have the body timed.  */
static bool is_running(struct stopwatch *watch)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);

    const double time = (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
    watch->best = watch->runs > 1 ? fmin(watch->best, time - watch->start) : time - watch->start;
    watch->start = time;
    return watch->runs++ < RUNS;
}

static uint64_t random_state = 1;

/* xorshift, whose numbers have no stride for a prefetcher to find.  */
static inline __attribute__((always_inline)) uint64_t next_random(uint64_t *state)
{
    *state ^= *state << 7;
    return *state ^= *state >> 9;
}

static inline __attribute__((always_inline)) size_t scale_to(uint64_t random, size_t limit)
{
    return (random >> 32) * limit >> 32;
}

static void shuffle(index_array *order, size_t count)
{
    order->count = order->count > count ? 0 : order->count;
    array_reserve(order, count - order->count);
    for (size_t i = order->count; i < count; i++) {
        const size_t other = scale_to(next_random(&random_state), i + 1);

        order->items[i] = other < i ? order->items[other] : 0;
        order->items[other] = (uint32_t)i;
    }
    order->count = count;
}

static void **place_of(const struct workspace *space, struct chain chain, size_t block)
{
    const size_t line =
        chain.is_staggered ? scale_to(block * GOLDEN, chain.spacing / space->line) : 0;

    return (void **)(space->data + block * chain.spacing + line * space->line + chain.hop);
}

static void link_chain(struct workspace *space, struct chain chain)
{
    shuffle(&space->order, chain.count);

    const uint32_t *order = space->order.items;
    void **first = place_of(space, chain, order[0]);
    for (size_t i = 0; i < chain.count; i++) {
        void **next = i + 1 < chain.count ? place_of(space, chain, order[i + 1]) : first;
        void **place = place_of(space, chain, order[i]);

        *place = (char *)place - chain.hop;
        *(void **)*place = next;
    }
}

double probe_chain(struct workspace *space, struct chain chain)
{
    struct stopwatch watch = {0};

    link_chain(space, chain);
    /* Loads that overlap leave the caches as laps of the chain would, in a tenth of the time.  */
    for (int lap = 0; lap < 2 && chain.count * space->line <= space->cached; lap++)
        ARRAY_EACH (block, &space->order)
            (void)*(void *volatile *)place_of(space, chain, *block);

    void **at = place_of(space, chain, space->order.items[0]);
    while (is_running(&watch)) {
        for (size_t step = 0; step < CHAIN_STEPS; step++)
            at = *at;
        HIDE(at);
    }
    return watch.best / CHAIN_STEPS;
}

/* Making random numbers would take longer than a hit does, and leave room for fewer loads in
   flight. So a batch of random OFFSETS is used again and again, each time from another random
   START.  */
static __attribute__((noinline)) void pick_batch(char *start, const uint32_t *offsets, bool writes)
{
    uint64_t sum = 0;

    for (const uint32_t *at = offsets; writes && at < offsets + BATCH; at++)
        *(volatile uint64_t *)(start + *at) = 1;
    for (const uint32_t *at = offsets; !writes && at < offsets + BATCH; at++)
        sum += *(uint64_t *)(start + *at);
    HIDE(sum);
}

double probe_picks(struct workspace *space, struct chain chain, bool writes)
{
    const size_t spacing = chain.spacing + (chain.is_staggered ? space->line : 0);
    const size_t count = chain.count * chain.spacing / spacing;
    const size_t margin = count / 16 + 1;
    const size_t lines = space->cached / space->line;
    const size_t warming = 3 * count < lines ? 3 * count : lines;
    struct stopwatch watch = {0};
    uint32_t offsets[BATCH];

    for (size_t i = 0; i < BATCH; i++)
        offsets[i] = (uint32_t)(scale_to(next_random(&random_state), count - margin + 1) * spacing);
    for (size_t picks = warming; picks; picks = is_running(&watch) ? PICKS : 0)
        for (size_t done = 0; done < picks; done += BATCH)
            pick_batch(space->data + scale_to(next_random(&random_state), margin) * spacing,
                       offsets, writes);
    return watch.best / PICKS;
}

static __attribute__((noinline)) void sweep(char *start, size_t size, size_t stride, bool writes)
{
    uint64_t sum = 0;

    for (char *at = start; writes && at < start + size; at += stride)
        *(volatile uint64_t *)at = size;
    for (char *at = start; !writes && at < start + size; at += stride)
        sum += *(uint64_t *)at;
    HIDE(sum);
}

double probe_laps(struct workspace *space, size_t size, bool writes)
{
    const size_t least = LEAST_LAP_STEPS * space->line;
    const size_t laps = (least + size - 1) / size;
    const size_t part = size < RUNS * least ? size : least;
    struct stopwatch watch = {0};

    for (int lap = size <= space->cached ? 0 : 1; lap < 2; lap++)
        sweep(space->data, size, space->line, writes);
    for (size_t start = 0; is_running(&watch); start = (start + part) % size)
        for (size_t lap = 0; lap < laps; lap++)
            sweep(space->data + start, part, space->line, writes);
    return watch.best / (double)(laps * part) * (double)space->line;
}

static char *fresh_memory(struct workspace *space, size_t size)
{
    space->unread = (space->unread + size > space->size ? 0 : space->unread) + size;
    return space->memory + space->unread - size;
}

double probe_stride(struct workspace *space, size_t stride)
{
    const size_t wanted = STRIDE_STEPS * (stride < space->line ? space->line : stride);
    const size_t steps = (wanted < space->size / 8 ? wanted : space->size / 8) / stride;
    struct stopwatch watch = {0};

    while (is_running(&watch))
        sweep(fresh_memory(space, steps * stride), steps * stride, stride, false);
    return watch.best / (double)steps;
}

/* The cursors take turns to write a word.  Their parts have an odd number of words, so that they do
   not all reach a new line at once.  */
double probe_cursors(struct workspace *space, size_t count)
{
    const size_t size = count * LEAST_PART > CURSOR_BYTES ? count * LEAST_PART : CURSOR_BYTES;
    const size_t words = (size / sizeof(uint64_t) / count - 64) | 9;
    uint64_t *volatile cursors[MOST_CURSORS];
    struct stopwatch watch = {0};

    shuffle(&space->order, count);
    while (is_running(&watch)) {
        uint64_t *memory = (uint64_t *)fresh_memory(space, size);

        for (size_t i = 0; i < count; i++)
            cursors[i] = memory + space->order.items[i] * words;
        for (size_t word = 0; word < words; word++)
            for (size_t i = 0; i < count; i++)
                *cursors[i]++ = word;
    }
    return watch.best / (double)(words * count * sizeof(uint64_t)) * (double)space->line;
}

static __attribute__((noinline)) void count_below(const uint32_t *numbers, uint32_t limit)
{
    size_t count = 0;

    for (const uint32_t *number = numbers; number < numbers + BRANCH_STEPS; number++)
        if (*number < limit) {
            count++;
            HIDE(count);
        }
}

double probe_branch(struct workspace *space, double p)
{
    const uint32_t range = 1 << 30;
    uint32_t *numbers = (uint32_t *)space->memory;
    double best = INFINITY;

    for (int run = 0; run < RUNS; run++) {
        struct stopwatch watch = {0};

        for (size_t i = 0; i < BRANCH_STEPS; i++)
            numbers[i] = (uint32_t)scale_to(next_random(&random_state) * GOLDEN, range);
        is_running(&watch);
        count_below(numbers, (uint32_t)(p * range));
        is_running(&watch);
        best = fmin(best, watch.best);
    }
    return best / BRANCH_STEPS;
}

#define ADD(sum, term) \
    (sum) += (term);   \
    HIDE(sum)
#define ADD_TO_FOUR(sums, term) \
    ADD((sums)[0], term);       \
    ADD((sums)[1], term);       \
    ADD((sums)[2], term);       \
    ADD((sums)[3], term)
#define FOUR_TIMES(statement) \
    statement;                \
    statement;                \
    statement;                \
    statement

double probe_cycle(void)
{
    struct stopwatch watch = {0};
    uint64_t term = 1;
    uint64_t sum = 0;

    HIDE(term);
    while (is_running(&watch))
        for (size_t step = 0; step < CORE_STEPS; step++) {
            FOUR_TIMES(FOUR_TIMES(ADD(sum, term)));
        }
    return watch.best / CORE_STEPS / 16;
}

/* More chains of additions than any core has adders, and the loop's own two instructions.  */
double probe_instruction(void)
{
    struct stopwatch watch = {0};
    uint64_t term = 1;
    uint64_t sums[8] = {0};

    HIDE(term);
    while (is_running(&watch))
        for (size_t step = 0; step < CORE_STEPS; step++) {
            FOUR_TIMES(ADD_TO_FOUR(sums, term); ADD_TO_FOUR(sums + 4, term));
        }
    return watch.best / CORE_STEPS / 34;
}
