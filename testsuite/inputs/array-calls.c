/* Usage: array-calls COUNT
   Calls array-library.c on arrays of so many numbers, for half a second.  */
#include <stdlib.h>
#include <string.h>
#include <time.h>

void add(size_t count, const double *from, double *to);
void multiply(size_t count, const double *from, double *to);

__attribute__((noipa)) static void compute(size_t count, double *a, double *b, double *c)
{
    add(count, a, b);
    multiply(count, b, c);
}

int main(int argument_count, char **arguments)
{
    const size_t count = argument_count > 1 ? strtoul(arguments[1], NULL, 10) : 1;
    double *numbers = malloc(3 * count * sizeof *numbers);

    if (!numbers)
        return 1;
    explicit_bzero(numbers, 3 * count * sizeof *numbers);
    for (const clock_t end = clock() + CLOCKS_PER_SEC / 2; clock() < end;)
        for (size_t done = 0; done < 1 << 22; done += count)
            compute(count, numbers, numbers + count, numbers + 2 * count);
    free(numbers);
    return 0;
}
