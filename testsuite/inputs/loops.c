/* Loops of the shapes that are counted from outside, and of shapes that must not be.  */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define KEPT __attribute__((noipa))

static volatile unsigned sink;
static int cells[64][64];

static KEPT long upward(const int *values, long count)
{
    long sum = 0;

    for (long i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

static KEPT void downward(int from)
{
    for (int i = from; i > -5; i--)
        sink = i;
}

static KEPT long two_exits(const int *values, int count, int wanted)
{
    for (int i = 0; i < count; i++)
        if (values[i] == wanted)
            return i;
    return -1;
}

static KEPT void nested(int rows, int columns)
{
    for (int row = 0; row < rows; row++)
        for (int column = row; column < columns; column++)
            if (cells[row][column]++ & 1)
                sink = column;
}

static KEPT long strided(const int *values, long count, long stride)
{
    long sum = 0;

    for (long i = 0; i < count; i += stride)
        sum += values[i];
    return sum;
}

/* The step may be zero, and the loops around keep their own variables.  */
static KEPT void sieve(int *marks, long count, long first)
{
    for (int pass = 0; pass < 3; pass++)
        for (long step = first; step < 9; step++)
            for (long i = step; i < count && ++marks[i] % 16; i += step)
                sink = i;
}

/* The variable crosses zero and 2^32 on its way to the bound.  */
static KEPT void wraps(uint32_t from, uint32_t to)
{
    for (uint32_t i = from; i != to; i++)
        sink = i;
}

/* This one comes full circle many times, so its distance says nothing.  */
static KEPT void circles(uint32_t seed)
{
    for (uint32_t hash = 0; seed % 1000; hash += 65535, seed = seed * 69069 + 1)
        sink = hash;
}

/* A leaf whose variables fill the red zone.  */
static KEPT int crowded(int count)
{
    volatile int slots[60];
    int sum = 0;

    for (int i = 0; i < 60; i++)
        slots[i] = i;
    for (int i = 0; i < count; i++)
        sum += slots[i % 60];
    return sum;
}

/* One comparison serves two branches, so the flags are live between blocks.  */
static KEPT void three_ways(double left, double right)
{
    if (left == right)
        sink = 1;
    else if (left < right)
        sink += 2;
}

static KEPT int threaded(const char *program)
{
    static const void *const operations[] = {&&stop, &&add, &&twice};
    int value = 0;

    goto *operations[(int)*program++];
add:
    value++;
    goto *operations[(int)*program++];
twice:
    value *= 2;
    goto *operations[(int)*program++];
stop:
    return value;
}

/* All 2^32 values, which leave the variable where it began.  */
static KEPT void full_circle(void)
{
    uint32_t i = sink;
    const uint32_t first = i;

#pragma GCC unroll 1
    do
        sink = i; /* full circle */
    while (++i != first);
}

int main(int count, char **arguments)
{
    if (count > 1) {
        for (full_circle(); strcmp(arguments[1], "forever") == 0;)
            full_circle();
        return 0;
    }
    for (int n = 0; n < 40; n++) {
        nested(n, 64 - n);
        sieve(cells[3], n, n % 3);
        sink = strided(cells[1], n, n % 4 + 1);
        downward(n - 9);
        wraps(-n, n % 7);
        circles(n);
        three_ways(n % 5, n % 3 ? 2 : __builtin_nan(""));
        printf("%ld %ld %d\n", upward(cells[1], n), two_exits(cells[2], n, n / 2), crowded(n * 3));
    }
    printf("%d\n", threaded("\1\2\1\1\2"));
    return 0;
}
