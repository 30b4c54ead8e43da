/* Four kinds of work, each under its own tag and timed by the kernel, with no region around them.
   With an argument each runs in a thread of its own, which then tells a sample's true tag.  */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    ROUNDS = 40,
    TIMED_ROUNDS = 160, /* So that a hypervisor taking the CPU away would hardly move a share.  */
    KINDS = 5,
    KEYS = 20000,
    BLOCKS = 64
};

static const char *const names[KINDS] = {"inlined", "helper-a", "helper-b", "malloc", "qsort"};
static double seconds[KINDS];
static volatile unsigned sink;

static inline __attribute__((always_inline)) unsigned mix(unsigned state, int steps)
{
    while (steps--)
        state = (state ^ state >> 13) * 2654435761U + 1;
    return state;
}

static __attribute__((noinline)) unsigned helper(unsigned state)
{
    return mix(state, 50);
}

static int compare(const void *left, const void *right)
{
    return (*(const int *)left > *(const int *)right) - (*(const int *)left < *(const int *)right);
}

static double cpu_time(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void run(long kind)
{
    static int keys[KEYS];
    static void *volatile blocks[BLOCKS];

    switch (kind) {
#pragma tagprof tag(work, "inlined")
    case 0:
        sink = mix(sink, 3000000);
        break;
#pragma tagprof tag(work, "helper-a")
    case 1:
        for (int i = 0; i < 20000; i++)
            sink = helper(sink);
        break;
#pragma tagprof tag(work, "helper-b")
    case 2:
        for (int i = 0; i < 40000; i++)
            sink = helper(sink);
        break;
#pragma tagprof tag(work, "malloc")
    case 3:
        for (unsigned i = 0; i < 200000; i++) {
            free(blocks[i % BLOCKS]);
            blocks[i % BLOCKS] = malloc(16 + mix(i, 1) % 1500);
        }
        break;
#pragma tagprof tag(work, "qsort")
    default:
        for (int repeat = 0; repeat < 3; repeat++) {
            for (unsigned i = 0; i < KEYS; i++)
                keys[i] = (int)mix(i + sink, 2);
            qsort(keys, KEYS, sizeof *keys, compare);
        }
    }
}

static void run_timed(long kind)
{
    const double start = cpu_time();

    run(kind);
    seconds[kind] += cpu_time() - start;
}

static void *run_rounds(void *kind)
{
    for (int round = 0; round < ROUNDS; round++)
        run((long)kind);
    printf("\"%d\": \"%s\",", gettid(), names[(long)kind]);
    return NULL;
}

/* Prints, as JSON, each thread's tag or each tag's seconds.  */
int main(int count, char **arguments)
{
    (void)arguments;
    printf("{");
    for (long i = 0; i < (count > 1 ? KINDS : KINDS * TIMED_ROUNDS); i++) {
        pthread_t thread;
        if (count == 1)
            run_timed(i % KINDS);
        else if (pthread_create(&thread, NULL, run_rounds, (void *)i) == 0)
            pthread_join(thread, NULL);
    }
    for (int kind = 0; kind < KINDS; kind++)
        printf("\"%s\": %f%s", names[kind], seconds[kind], kind + 1 < KINDS ? "," : "}\n");
    return 0;
}
