/* Prints the nanoseconds that a round takes, with the kind of tag that its argument names.  */
#include <stdio.h>
#include <string.h>
#include <tagprof.h>
#include <time.h>

enum {
    ROUNDS = 5000000
};

static __attribute__((noipa)) void work(void)
{
}

static void with_pragma(void)
{
    for (int i = 0; i < ROUNDS; i++) {
#pragma tagprof tag(request, "static")
        work();
    }
}

static void with_enter(tagprof_tag tag)
{
    for (int i = 0; i < ROUNDS; i++) {
        tagprof_enter(tag);
        work();
        tagprof_leave(tag);
    }
}

static void with_set(tagprof_tag tag)
{
    for (int i = 0; i < ROUNDS; i++) {
        tagprof_set(tag);
        work();
    }
}

static void with_adopt(void)
{
    tagprof_context context;

#pragma tagprof tag(request, "handed")
    context = tagprof_current();
    for (int i = 0; i < ROUNDS; i++) {
        const tagprof_context own = tagprof_adopt(context);

        work();
        tagprof_adopt(own);
    }
}

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return 1e9 * (double)time.tv_sec + (double)time.tv_nsec;
}

int main(int count, char **arguments)
{
    const tagprof_tag tag = tagprof_intern("request", "run-time");
    const double start = now();

    if (count < 2 || strcmp(arguments[1], "pragma") == 0)
        with_pragma();
    else if (strcmp(arguments[1], "adopt") == 0)
        with_adopt();
    else
        (strcmp(arguments[1], "enter") == 0 ? with_enter : with_set)(tag);
    printf("%f\n", (now() - start) / ROUNDS);
    return 0;
}
