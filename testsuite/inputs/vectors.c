/* Loops that GCC vectorises.  Only the counts of the last depend on the rounds before.  */
#include <stddef.h>
#include <stdio.h>

#define KEPT __attribute__((noipa))

enum {
    SIZE = 1024
};

int a[SIZE], b[SIZE], c[SIZE];
float x[SIZE], y[SIZE];
unsigned char bytes[SIZE], pairs[2 * SIZE];

static inline int larger(int one, int other)
{
    if (one > other)
        return one;
    return other;
}
static inline int clamp(int value)
{
    return value < 0 ? 0 : value > 255 ? 255 : value;
}

KEPT void add(void)
{
    for (int i = 0; i < SIZE; i++)
        c[i] = a[i] + b[i];
}
KEPT void mix(int size)
{
    int i = 0;
    do
        c[i] ^= a[i];
    while (++i < size);
}
KEPT void average(unsigned char *restrict out, const unsigned char *in, const unsigned char *end)
{
    for (; in != end; in += 2)
        *out++ = (in[0] + in[1]) / 2;
}
KEPT int filter(int least)
{
    int sum = 0;
    for (int i = 0; i < SIZE; i++)
        if (a[i] > least)
            sum += a[i];
    return sum;
}
KEPT int count(size_t size)
{
    int found = 0;
    for (size_t i = 0; i < size; i++)
        if (bytes[i] == 3)
            found++;
    return found;
}
KEPT int between(void)
{
    int found = 0;
    for (int i = 0; i < SIZE; i++)
        if (a[i] > 3 && a[i] < 700)
            found++;
    return found;
}
KEPT void saturate(void)
{
    for (int i = 0; i < SIZE; i++)
        bytes[i] = clamp(a[i]);
}
KEPT void pick(void)
{
    for (int i = 0; i < SIZE; i++)
        x[i] = x[i] > y[i] ? x[i] : y[i];
}
KEPT void odd(void)
{
    for (int i = 0; i < SIZE; i++) {
        if (a[i] & 1)
            c[i] = a[i];
        else
            c[i] = 7;
    }
}
KEPT void nested(void)
{
    for (int i = 0; i < SIZE; i++) {
        int value = a[i];
        const int other = b[i];
        if (value > 5) {
            if (other > 9)
                value = value * 3 + other;
            else
                value -= other;
        }
        c[i] = value;
    }
}
KEPT int largest(void)
{
    int most = 0;
    for (int i = 0; i < SIZE; i++)
        most = larger(most, a[i]);
    return most;
}

int main(void)
{
    for (int i = 0; i < SIZE; i++) {
        a[i] = i * 7 % 1000 - 100;
        b[i] = i % 17;
        x[i] = (float)(i % 5);
        y[i] = 2;
    }
    add();
    mix(77);
    average(bytes, pairs, pairs + 998);
    saturate();
    pick();
    odd();
    nested();
    printf("%d %d %d %d\n", filter(50), count(1000), between(), largest());
}
