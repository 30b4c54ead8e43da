/* Loops whose bottleneck is plain from their design.  Usage: bottlenecks NAME [PERCENT]
   Each runs for a fixed part of a second, so that it gets its samples on any machine.  */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "tagprof.h"

#define LOOP __attribute__((noipa)) static

enum {
    VALUES = 1 << 16, /* Few enough to stay cached.  */
    BATCHES = 16,     /* Of values for a branch: Zen 4 learns half of a batch that repeats.  */
    WORDS = 1 << 24,  /* 128 MiB.  */
    NODES = WORDS / 8,
    PARTS = 2048,
    SIDE = 4096, /* Of a matrix of all the words.  */
};

static uint32_t values[VALUES];
static uint32_t batches[BATCHES][VALUES];
static uint32_t sorted[VALUES];
uint32_t chosen[VALUES];
static uint64_t *words;
static volatile uint64_t sink;

LOOP size_t choose(const uint32_t *from, uint32_t limit)
{
    size_t found = 0;

    for (size_t i = 0; i < VALUES; i++)
        if (from[i] < limit)
            chosen[found++] = from[i];
    return found;
}

LOOP uint64_t gather(const uint64_t *table, uint64_t seed)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < VALUES; i++)
        sum += table[(values[i] ^ seed) % WORDS];
    return sum;
}

LOOP uint64_t stride(const uint64_t *table)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < WORDS; i += 32)
        sum += table[i];
    return sum;
}

LOOP uint64_t column(const uint64_t *table, size_t width)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < WORDS; i += width)
        sum += table[i];
    return sum;
}

LOOP uint64_t chase(const uint64_t *table, uint64_t at)
{
#ifdef PATTERN
    TAGPROF_PRAGMA(pattern(PATTERN))
#endif
    for (size_t i = 0; i < VALUES; i++)
        at = table[at];
    return at;
}

LOOP void scatter(uint64_t **cursors)
{
    for (size_t i = 0; i < VALUES; i++)
        *cursors[values[i] % PARTS]++ = i;
}

LOOP double divide(double number)
{
    for (size_t i = 0; i < VALUES; i++)
        number = 1 + values[i] / number;
    return number;
}

LOOP uint64_t hash(uint64_t state)
{
    for (size_t i = 0; i < VALUES; i++)
        state = (state ^ values[i]) * 0x100000001b3;
    return state;
}

LOOP uint64_t ring(const uint64_t *table, size_t rounds)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < rounds; i++)
        sum += table[i & 127];
    return sum;
}

LOOP uint64_t short_loops(size_t length)
{
    uint64_t sum = 0;

    for (size_t i = 0; i + length <= VALUES; i += length)
        for (size_t j = 0; j < length; j++)
            sum += values[i + j];
    return sum;
}

LOOP uint64_t columns(const uint64_t *matrix, size_t side)
{
    uint64_t sum = 0;

    for (size_t column = 0; column < side; column++)
        for (size_t row = 0; row < side; row++)
            sum += matrix[row * side + column];
    return sum;
}

struct node {
    const struct node *next;
    uint64_t value;
    uint64_t unused[6];
};

LOOP uint64_t walk(const struct node *node)
{
    uint64_t sum = 0;

    for (; node; node = node->next)
        sum += node->value;
    return sum;
}

LOOP uint64_t increase(uint64_t number)
{
    return number + 1;
}

LOOP uint64_t invert(uint64_t number)
{
    return ~number;
}

LOOP uint64_t triple(uint64_t number)
{
    return 3 * number;
}

LOOP uint64_t halve(uint64_t number)
{
    return number / 2;
}

LOOP uint64_t dispatch(const uint32_t *from, uint64_t number)
{
    static uint64_t (*const methods[])(uint64_t) = {increase, invert, triple, halve};

    for (size_t i = 0; i < VALUES; i++)
        number = methods[from[i] >> 29](number);
    return number;
}

LOOP uint64_t interpret(const uint32_t *from, uint64_t number)
{
    static const void *const cases[] = {&&add, &&flip, &&shift, &&subtract, &&done};
    size_t i = 0;

#define NEXT (cases[i < VALUES ? from[i++] >> 29 : 4])
    goto *NEXT;
add:
    number += 3;
    goto *NEXT;
flip:
    number ^= 85;
    goto *NEXT;
shift:
    number <<= 1;
    goto *NEXT;
subtract:
    number -= 7;
    goto *NEXT;
done:
    return number;
}

LOOP void smooth(const uint64_t *from, uint64_t *to, size_t side)
{
    for (size_t row = 1; row + 1 < side; row++)
        for (size_t i = row * side; i < (row + 1) * side; i++)
            to[i] = from[i - side] * 3 + from[i] * 5 + from[i + side] * 7;
}

LOOP void tally(uint64_t *counts)
{
    for (size_t i = 0; i < VALUES; i++)
        counts[values[i] & 255]++;
}

LOOP uint64_t fetch(const uint64_t *table, uint64_t at)
{
    return table[at] + 8;
}

/* Both inner loops end at random.  */
LOOP void quicksort(uint32_t *items, long first, long last)
{
    while (first < last) {
        const uint32_t pivot = items[(first + last) / 2];
        long low = first;
        long high = last;

        while (low <= high) {
            while (items[low] < pivot)
                low++;
            while (items[high] > pivot)
                high--;
            if (low <= high) {
                const uint32_t item = items[low];

                items[low++] = items[high];
                items[high--] = item;
            }
        }
        quicksort(items, first, high);
        first = low;
    }
}

LOOP void bump(void)
{
    for (size_t i = 0; i < VALUES; i++)
        __atomic_fetch_add(&sink, 1, __ATOMIC_SEQ_CST);
}

/* One function, on random data for one tag and on sorted data for another.  */
static void run_both(const uint32_t *batch, uint32_t limit)
{
    TAGPROF_PRAGMA(tag(data, "random"))
    sink = choose(batch, limit);
    TAGPROF_PRAGMA(tag(data, "sorted"))
    sink = choose(sorted, limit);
}

static void run_scatter(size_t round)
{
    static uint64_t *cursors[PARTS];

    for (size_t part = 0; round % 64 == 0 && part < PARTS; part++)
        cursors[part] = words + part * (WORDS / PARTS - 1);
    scatter(cursors);
}

static void run_walk(size_t round)
{
    struct node *nodes = (struct node *)words;

    for (size_t i = 0; round == 0 && i < NODES; i++)
        nodes[i] = (struct node){i + 1 < NODES ? &nodes[i + 1] : NULL, i, {0}};
    sink = walk(nodes);
}

static void run(const char *name, size_t round, uint32_t limit)
{
    const uint32_t *batch = strstr(name, "sorted") ? sorted : batches[round % BATCHES];

    if (strcmp(name, "choose") == 0 || strcmp(name, "sorted") == 0) {
        TAGPROF_PRAGMA(tag(operator, "Select"))
        sink = choose(batch, limit);
    } else if (strcmp(name, "both") == 0) {
        run_both(batch, limit);
    } else if (strcmp(name, "gather") == 0) {
        TAGPROF_PRAGMA(tag(operator, "Gather <b>"))
        sink = gather(words, (uint64_t)random());
    } else if (strcmp(name, "stride") == 0) {
        sink = stride(words);
    } else if (strcmp(name, "column") == 0) {
        sink = column(words, 40);
    } else if (strcmp(name, "columns") == 0) {
        sink = columns(words, SIDE);
    } else if (strcmp(name, "walk") == 0) {
        run_walk(round);
    } else if (strstr(name, "dispatch")) {
        sink = dispatch(batch, sink);
    } else if (strcmp(name, "quicksort") == 0) {
        quicksort(memcpy(chosen, batch, sizeof chosen), 0, VALUES - 1);
    } else if (strstr(name, "interpret")) {
        sink = interpret(batch, sink);
    } else if (strcmp(name, "smooth") == 0) {
        smooth(words, words + WORDS / 2, SIDE / 2);
    } else if (strcmp(name, "tally") == 0) {
        tally(words);
    } else if (strcmp(name, "fetch") == 0) {
        for (size_t i = 0; i < VALUES; i++)
            sink = fetch(words, sink) - 8;
    } else if (strcmp(name, "bump") == 0) {
        bump();
    } else if (strcmp(name, "chase") == 0) {
        sink = chase(words, sink);
    } else if (strcmp(name, "scatter") == 0) {
        run_scatter(round);
    } else if (strcmp(name, "divide") == 0) {
        sink = (uint64_t)divide(3);
    } else if (strcmp(name, "ring") == 0) {
        sink = ring(words, WORDS);
    } else if (strcmp(name, "hash") == 0) {
        sink = hash(sink);
    } else {
        sink = short_loops(4);
    }
}

int main(int count, char **arguments)
{
    const char *name = arguments[1];
    const uint32_t limit =
        RAND_MAX / 100 * (count > 2 ? (uint32_t)strtoul(arguments[2], NULL, 10) : 50);

    for (size_t i = 0; i < VALUES; i++) {
        values[i] = (uint32_t)random();
        sorted[i] = (uint32_t)(RAND_MAX / VALUES * i);
    }
    for (size_t batch = 0; batch < BATCHES; batch++)
        for (size_t i = 0; i < VALUES; i++)
            batches[batch][i] = (uint32_t)random();
    words = malloc(WORDS * sizeof *words);
    if (!words)
        return 1;
    /* A generator of full period links every line into one cycle.  */
    for (size_t node = 0;
         strstr("gather stride columns chase scatter smooth fetch", name) && node < NODES; node++)
        words[8 * node] = 8 * ((node * 1664525 + 1013904223) % NODES);

    const clock_t end = clock() + CLOCKS_PER_SEC * 4 / 10;
    for (size_t round = 0; round % 8 || clock() < end; round++)
        run(name, round, limit);
    return 0;
}
