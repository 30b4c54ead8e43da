/* Control flow of every kind, for comparison with gcov.  */
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

static jmp_buf retry;
static int total;

static inline int smaller(int one, int other)
{
    return one < other ? one : other;
}

static __attribute__((const)) int square(int number)
{
    return number * number;
}

static int kind_of(int letter)
{
    if (letter >= 'a' && letter <= 'z')
        return 1;
    if (letter == ' ' || letter == '!' ||
        (letter > 100 && square(letter) % 3 == 0 && square(letter) % 2 == 0))
        return 2;
    switch (letter % 8) {
    case 0:
        break;
    case 1:
    case 2:
        total++;
        /* Falls through.  */
    case 5:
        return 3;
    default:
        total += smaller(letter, 50);
    }
    return 0;
}

static int depth(int number)
{
    return number ? 1 + depth(number / 2) : 0;
}

static void loops(int rounds)
{
    int i = 0;

    while (1) {
        if (++i > rounds)
            break;
        if (i % 3)
            continue;
        do
            total += depth(i);
        while (total % 4);
    }
again:
    if (--i > 5)
        goto again;
    /* clang-format off */
    for (i = 0; i < rounds; i++) for (int j = 0; j < i; j++) total += j & 1;
    /* clang-format on */
}

static int interpret(const char *program)
{
    static void *const steps[] = {&&stop, &&add, &&twice};
    int value = 0;

    goto *steps[*program++ - '0'];
add:
    value++;
    goto *steps[*program++ - '0'];
twice:
    value *= 2;
    goto *steps[*program++ - '0'];
stop:
    return value;
}

static void give_up(int tries)
{
    if (tries < 3)
        longjmp(retry, 1);
    printf("%d\n", total);
    if (tries == 3)
        exit(0);
}

int never_called(void)
{
    return total;
}

/* With -O, this line's expression takes the place of each use.  */
static volatile int *const latest = &total;

int main(void)
{
    static int tries;

    for (int letter = 0; letter < 200; letter++)
        total += kind_of(letter);
    loops(40);
    *latest += 1;
    total += interpret("11212110");
    if (setjmp(retry))
        tries++;
    give_up(tries);
    return 1;
}
