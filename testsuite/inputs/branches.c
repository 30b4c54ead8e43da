/* Lines and calls to compare with gcov's.  */
#include <stdio.h>

static int collatz(long number)
{
    int steps = 0;

    while (number != 1) {
        if (number % 2)
            number = 3 * number + 1;
        else
            number /= 2;
        steps++;
    }
    return steps;
}

int never_called(void)
{
    return collatz(7);
}

int main(void)
{
    int longest = 0;

    for (long start = 1; start <= 1000; start++) {
        int steps = collatz(start);
        if (steps > longest)
            longest = steps;
    }
    printf("%d\n", longest);
    return 0;
}
