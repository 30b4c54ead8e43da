#include <stdio.h>

static long digits(long count, const char *format)
{
    long total = 0;
    for (long i = 0; i < count; i++)
        total += snprintf(NULL, 0, format, (double)i);
    return total;
}

int main(void)
{
#pragma tagprof tag(style, "fixed")
    printf("%ld characters\n", digits(1300000, "%f"));
#pragma tagprof begin(style, "hexadecimal")
    printf("%ld characters\n", digits(1300000, "%a"));
#pragma tagprof end(style)
}
