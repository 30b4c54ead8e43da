/* What is timed must not depend on the flags of the build.  */
#ifndef __clang__
#pragma GCC optimize("O2", "no-tree-vectorize", "align-loops=64")
#endif

#include "lib/model/calibrate/microbenchmarks.h"

#include "lib/model/calibrate/calibration.h"

enum {
    RUNS = 3, /* The middle one counts: an interruption spoils only one.  */
    CHAIN_STEPS = 1 << 13,
    PICKS = 1 << 16,
    BATCH = 1 << 10,
    LEAST_LAP_STEPS = 1 << 17,
    MOST_LAP_STEPS = 1 << 20,
    WARMING_STEPS = 3 << 19,
    MOST_WARMING_LAPS = 32,
    STRIDE_STEPS = 1 << 16,
    CURSOR_WORDS = 1 << 18,
    SKIPS = 1 << 13,
    VISITED_GAPS = 1 << 9,
    MOST_TURNS = 4 * MOST_CURSORS,
    BRANCH_STEPS = 1 << 17,
    BRANCH_BATCHES = 32, /* Together far more than a predictor can learn.  */
    CORE_STEPS = 1 << 16,
};

#define GOLDEN 0x9e3779b97f4a7c15ULL

/* The compiler must compute VALUE, and knows nothing of it afterwards.  */
#define HIDE(value) __asm__ volatile("" : "+r"(value))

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

/* Eight instructions, mixed as a program's are: four additions, two loads, and a comparison with
   its branch.  Additions alone would leave a core's other units idle, and use up its registers.  */
static inline __attribute__((always_inline)) void work_on(uint64_t *sums, uint64_t term)
{
    static volatile uint64_t zero;

    ADD_TO_FOUR(sums, term);
    (void)zero;
    if (zero == term)
        __builtin_trap();
}

#define WORK_OF_64(sums, term) FOUR_TIMES(work_on(sums, term); work_on((sums) + 4, term))

struct stopwatch {
    int runs;
    double start;
    double ns[RUNS];
};

/* Loop on this to have the body timed.  */
static bool is_running(struct stopwatch *watch)
{
    const double now = seconds_now();

    if (watch->runs)
        watch->ns[watch->runs - 1] = 1e9 * (now - watch->start);
    watch->start = now;
    return watch->runs++ < RUNS;
}

static double time_of(struct stopwatch *watch)
{
    return quantile_of(watch->ns, RUNS, 0.5);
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

    return (void **)(space->data + block * chain.spacing + line * space->line +
                     (block * GOLDEN >> 63) * chain.hop);
}

static void link_chain(struct workspace *space, struct chain chain)
{
    shuffle(&space->order, chain.count);

    const uint32_t *order = space->order.items;
    void **first = place_of(space, chain, order[0]);
    for (size_t i = 0; i < chain.count; i++) {
        void **next = i + 1 < chain.count ? place_of(space, chain, order[i + 1]) : first;
        void **place = place_of(space, chain, order[i]);

        *place = space->data + ((size_t)((char *)place - space->data) ^ chain.hop);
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
    return time_of(&watch) / CHAIN_STEPS;
}

static char *fresh_memory(struct workspace *space, size_t size)
{
    space->unread = (space->unread + size > space->size ? 0 : space->unread) + size;
    return space->memory + space->unread - size;
}

static inline __attribute__((always_inline)) void pick_each(char *start, const uint32_t *offsets,
                                                            enum pick pick, const uint32_t *swept)
{
    const bool writes = pick == PICK_WRITE || pick == PICK_WIDE_WRITE || pick == PICK_PADDED_WRITE;
    const size_t words = pick == PICK_WIDE_READ || pick == PICK_WIDE_WRITE ? WIDE_WORDS : 1;
    uint64_t sums[8] = {0};
    uint64_t sum = 0;

    for (const uint32_t *at = offsets; at < offsets + BATCH; at++) {
        uint64_t *item = (uint64_t *)(start + *at);

#pragma GCC unroll 4
        for (size_t word = 0; word < words; word++)
            if (writes) {
                ((volatile uint64_t *)item)[word] = 1;
            } else {
                ADD(sum, item[word]);
            }
        if (pick == PICK_PADDED_READ || pick == PICK_PADDED_WRITE) {
            WORK_OF_64(sums, (uintptr_t)start);
        }
        if (pick == PICK_BESIDE_SWEEP) {
            ADD(sums[0], *swept++);
        }
    }
}

/* Making random numbers would take longer than a hit does, and leave room for fewer loads in
   flight.  So a batch of random OFFSETS is used again and again, each time from another random
   START.  Each kind of PICK gets a loop of its own.  */
static __attribute__((noinline)) void pick_batch(struct workspace *space, char *start,
                                                 const uint32_t *offsets, enum pick pick)
{
    switch (pick) {
    case PICK_READ:
        pick_each(start, offsets, PICK_READ, NULL);
        break;
    case PICK_WRITE:
        pick_each(start, offsets, PICK_WRITE, NULL);
        break;
    case PICK_WIDE_READ:
        pick_each(start, offsets, PICK_WIDE_READ, NULL);
        break;
    case PICK_WIDE_WRITE:
        pick_each(start, offsets, PICK_WIDE_WRITE, NULL);
        break;
    case PICK_PADDED_READ:
        pick_each(start, offsets, PICK_PADDED_READ, NULL);
        break;
    case PICK_PADDED_WRITE:
        pick_each(start, offsets, PICK_PADDED_WRITE, NULL);
        break;
    case PICK_BESIDE_SWEEP:
    case PICK_BESIDE_HITS:
        pick_each(start, offsets, PICK_BESIDE_SWEEP,
                  pick == PICK_BESIDE_HITS
                      ? offsets
                      : (const uint32_t *)fresh_memory(space, (size_t)BATCH * SWEPT_BYTES));
    }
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

/* Over so many LINES that may fit a cache.  A last cache admits them only after several misses.  */
static size_t warming_laps(size_t lines)
{
    const size_t laps = WARMING_STEPS / lines;

    return laps < 2 ? 2 : laps > MOST_WARMING_LAPS ? MOST_WARMING_LAPS : laps;
}

double probe_picks(struct workspace *space, struct chain chain, enum pick pick)
{
    const size_t spacing = chain.spacing + (chain.is_staggered ? space->line : 0);
    const size_t count = chain.count * chain.spacing / spacing;
    const size_t margin = count / 16 + 1;
    const size_t lines = space->cached / space->line;
    const size_t warming = count > 2 * lines ? PICKS : 3 * count < lines ? 3 * count : lines;
    struct stopwatch watch = {0};
    uint32_t offsets[BATCH];

    for (size_t i = 0; i < BATCH; i++)
        offsets[i] = (uint32_t)(scale_to(next_random(&random_state), count - margin + 1) * spacing);
    /* Picks alone would leave a few lines out, and each of those stalls the core.  */
    for (size_t lap = count <= lines ? warming_laps(count) : 0; lap; lap--)
        sweep(space->data, count * spacing, spacing, pick == PICK_WRITE);
    for (size_t picks = warming; picks; picks = is_running(&watch) ? PICKS : 0)
        for (size_t done = 0; done < picks; done += BATCH)
            pick_batch(space, space->data + scale_to(next_random(&random_state), margin) * spacing,
                       offsets, pick);
    return time_of(&watch) / PICKS;
}

double probe_laps(struct workspace *space, struct chain chain, bool writes)
{
    const size_t size = chain.count * chain.spacing;
    const size_t laps = (LEAST_LAP_STEPS + chain.count - 1) / chain.count;
    /* A cache that resists scans keeps the same part of each lap, so no part stands for all.  */
    const size_t steps = chain.count <= MOST_LAP_STEPS ? chain.count : LEAST_LAP_STEPS;
    const size_t part = steps * chain.spacing;
    const bool may_fit = chain.count * space->line <= space->cached;
    struct stopwatch watch = {0};

    for (size_t lap = may_fit ? warming_laps(chain.count) : 1; lap; lap--)
        sweep(space->data, size, chain.spacing, writes);
    for (size_t start = 0; is_running(&watch); start = (start + part) % size)
        for (size_t lap = 0; lap < laps; lap++)
            sweep(space->data + start, part, chain.spacing, writes);
    return time_of(&watch) / (double)(laps * steps);
}

double probe_stride(struct workspace *space, size_t stride, bool writes)
{
    const size_t wanted = STRIDE_STEPS * (stride < space->line ? space->line : stride);
    const size_t steps = (wanted < space->size / 8 ? wanted : space->size / 8) / stride;
    struct stopwatch watch = {0};

    while (is_running(&watch))
        sweep(fresh_memory(space, steps * stride), steps * stride, stride, writes);
    return time_of(&watch) / (double)steps;
}

/* Only the sweep's last part is visited, which is sure to be cached, and only every other gap.  */
double probe_gaps(struct workspace *space, size_t distance)
{
    const size_t stride = SKIPPING_LINES * space->line;
    char *start = fresh_memory(space, (SKIPS + 1) * stride);
    char *last = start + (SKIPS - 1) * stride;
    uint64_t nothing = 0;
    uint64_t wait = 0;

    shuffle(&space->order, VISITED_GAPS);
    sweep(start, SKIPS * stride, stride, false);
    HIDE(nothing);

    const double begun = seconds_now();
    ARRAY_EACH (gap, &space->order) {
        const size_t side = *gap / 2 % 2 * 2 * distance * space->line;

        wait = ((const volatile uint8_t *)last - 2 * stride * *gap -
                distance * space->line)[side + wait] &
               nothing;
    }
    return 1e9 * (seconds_now() - begun) / VISITED_GAPS;
}

/* Each of the COUNT cursors gets as many TURNS as the others.  Returns how many.  */
static size_t deal_turns(index_array *order, size_t count, uint16_t *turns)
{
    const size_t each = MOST_TURNS / count;

    shuffle(order, each * count);
    for (size_t i = 0; i < order->count; i++)
        turns[i] = (uint16_t)(order->items[i] % count);
    return each;
}

/* Of each of COUNT cursors' parts.  It is odd, so that they do not all reach a new line at once. */
static size_t words_in_part(size_t count)
{
    const size_t least = LEAST_PART / sizeof(uint64_t);

    return ((CURSOR_WORDS / count > least ? CURSOR_WORDS / count : least) - 64) | 9;
}

/* That each goes through, in one run.  */
static size_t words_in_run(size_t count)
{
    return CURSOR_WORDS / count < words_in_part(count) ? CURSOR_WORDS / count
                                                       : words_in_part(count);
}

static double time_of_line(const struct workspace *space, struct stopwatch *watch, size_t words)
{
    return time_of(watch) / (double)(words * sizeof(uint64_t)) * (double)space->line;
}

/* The cursors write a word each, in a random order: one that is moved again while its last move is
   in flight can make a core stop running ahead of stores.  */
double probe_cursors(struct workspace *space, size_t count)
{
    const size_t words = words_in_part(count);
    uint64_t *volatile cursors[MOST_CURSORS];
    uint16_t turns[MOST_TURNS] = {0};
    const size_t each = deal_turns(&space->order, count, turns);
    const size_t rounds = words_in_run(count) / each;
    struct stopwatch watch = {0};

    while (is_running(&watch)) {
        uint64_t *memory = (uint64_t *)fresh_memory(space, count * words * sizeof *memory);

        for (size_t i = 0; i < count; i++)
            cursors[i] = memory + i * words;
        for (size_t round = 0; round < rounds; round++)
            for (const uint16_t *turn = turns; turn < turns + each * count; turn++)
                *cursors[*turn]++ = round;
    }
    return time_of_line(space, &watch, rounds * each * count);
}

double probe_turns(struct workspace *space, size_t count, bool writes)
{
    const size_t words = words_in_part(count);
    const size_t rounds = words_in_run(count);
    struct stopwatch watch = {0};
    uint64_t sum = 0;

    while (is_running(&watch)) {
        uint64_t *memory = (uint64_t *)fresh_memory(space, count * words * sizeof *memory);
        volatile uint64_t *const end = memory + count * words;

        /* Two at a time, or the loop itself would set the pace.  */
        for (size_t round = 0; writes && round < rounds; round++)
            for (volatile uint64_t *at = memory + round; at < end; at += 2 * words) {
                at[0] = round;
                at[words] = round;
            }
        for (size_t round = 0; !writes && round < rounds; round++)
            for (volatile uint64_t *at = memory + round; at < end; at += 2 * words)
                sum += at[0] + at[words];
        HIDE(sum);
    }
    return time_of_line(space, &watch, rounds * count);
}

/* The next BRANCH_STEPS of many random numbers below 100.  They are bytes, so that fetching them
   takes no time of its own.  */
static const uint8_t *next_percents(struct workspace *space)
{
    byte_array *percents = &space->percents;

    while (percents->count < (size_t)BRANCH_BATCHES * BRANCH_STEPS)
        array_push(percents, (uint8_t)scale_to(next_random(&random_state) * GOLDEN, 100));
    return percents->items + space->batches++ % BRANCH_BATCHES * BRANCH_STEPS;
}

static __attribute__((noinline)) void count_below(const uint8_t *numbers, uint32_t limit)
{
    size_t count = 0;

    for (const uint8_t *number = numbers; number < numbers + BRANCH_STEPS; number++) {
        uint32_t value = *number;

        HIDE(value);
        if (value < limit) {
            count++;
            HIDE(count);
        }
    }
}

double probe_branch(struct workspace *space, double p)
{
    const uint32_t limit = (uint32_t)lround(100 * p);
    struct stopwatch watch = {0};

    /* A core may treat a branch differently until it has seen it go both ways.  */
    count_below(next_percents(space), 50);
    count_below(next_percents(space), limit);
    while (is_running(&watch))
        count_below(next_percents(space), limit);
    return time_of(&watch) / BRANCH_STEPS;
}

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
    return time_of(&watch) / CORE_STEPS / 16;
}

double probe_instruction(void)
{
    struct stopwatch watch = {0};
    uint64_t term = 1;
    uint64_t sums[8] = {0};

    HIDE(term);
    while (is_running(&watch))
        for (size_t step = 0; step < CORE_STEPS; step++) {
            WORK_OF_64(sums, term);
        }
    return time_of(&watch) / CORE_STEPS / (64 + 2); /* The loop has two of its own.  */
}
