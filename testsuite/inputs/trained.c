/* Runs against GCC's guesses.  `route` goes left nine times in ten for one caller, and once in ten
   for the other.  */
#include <stdio.h>

#ifndef INLINE
#define INLINE static inline __attribute__((always_inline))
#endif
#ifndef OUTER
#define OUTER INLINE
#endif
#define KEPT __attribute__((noipa))

static long total;

KEPT void left(void)
{
    total++;
}

KEPT void right(void)
{
    total += 2;
}

KEPT void unused(void)
{
    total = 0;
}

INLINE void route(int number, int limit)
{
    if (number % 10 < limit)
        left();
    else
        right();
}

OUTER void mostly_left(int number)
{
    route(number, 9);
}

static int triple(int number)
{
    return 3 * number;
}

static int halve(int number)
{
    return number / 2;
}

static int (*volatile operations[])(int) = {triple, halve};

KEPT void step(int number)
{
    mostly_left(number);
    route(number, 1);
    total += operations[number % 20 == 0](number);
    if (number < 0)
        unused();
}

int main(void)
{
    for (int i = 0; i < 100000; i++)
        step(i);
    printf("%ld\n", total);
}
