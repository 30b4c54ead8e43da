/* Works out fibonacci (20) once, or as often as its argument says.  */
#include <stdlib.h>

static int fibonacci(int n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

int main(int count, char **arguments)
{
    int result = 0;

    for (long left = count > 1 ? strtol(arguments[1], NULL, 10) : 1; left > 0; left--)
        result = fibonacci(20);
    return result != 6765;
}
