/* Allocates known amounts under the tags of the level "use".  With an argument, it goes on doing
 * so.  */
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <tagprof.h>
#include <unistd.h>

enum {
    HANDED = 1000
};

static void *volatile kept;
static void *volatile refused;
static void *handed[HANDED];

/* All paths through here have one origin for each tag.  */
static __attribute__((noinline)) void *allocate(size_t size)
{
    kept = malloc(size);
    return kept;
}

static __attribute__((noinline)) void churn_small(void)
{
    free(allocate(24));
}

static __attribute__((noinline)) void churn_large(void)
{
    free(allocate(216));
}

/* 7 allocations of 1,280 bytes, of which 640 are live at once.  */
static void use_each_function(void)
{
    volatile size_t too_much = PTRDIFF_MAX;
    void *blocks[4] = {calloc(10, 10), aligned_alloc(64, 128), memalign(32, 12)};

    if (posix_memalign(&blocks[3], 16, 200) != 0)
        abort();
    kept = realloc(NULL, 200);
    if (realloc(kept, too_much) || (refused = malloc(too_much)) || errno != ENOMEM)
        abort();
    for (int i = 0; i < 4; i++)
        free(((void *volatile *)blocks)[i]);
    kept = realloc(kept, 240);
    kept = reallocarray(kept, 4, 100);
    free(kept);
}

static int compare(const void *left, const void *right)
{
    free(allocate(8));
    return *(const int *)left - *(const int *)right;
}

static void *free_handed(void *unused)
{
#pragma tagprof tag(use, "consumer")
    for (int i = 0; i < HANDED - 10; i++)
        free(handed[i]);
    return unused;
}

static void hand_over(void)
{
    pthread_t thread;

    tagprof_set(tagprof_intern("use", "producer"));
    for (int i = 0; i < HANDED; i++)
        handed[i] = allocate(100);
    tagprof_set(0);
    pthread_create(&thread, NULL, free_handed, NULL);
    pthread_join(thread, NULL);
}

static void run_child(void)
{
    const pid_t child = fork();

    if (child) {
        waitpid(child, NULL, 0);
        return;
    }
    free(handed[HANDED - 1]);
#pragma tagprof tag(use, "child")
    allocate(5000);
    _exit(0);
}

static void churn(void)
{
#pragma tagprof tag(use, "churn")
    for (int i = 0; i < 200000; i++) {
        churn_small();
        churn_small();
        churn_small();
        churn_large();
    }
}

int main(int count, char **arguments)
{
    const tagprof_tag peak = tagprof_intern("use", "peak");
    const char *volatile text = "eleven long";

    while (count > 1 && puts(arguments[1]) && fflush(stdout) == 0)
        churn();
    churn();
#pragma tagprof tag(use, "each")
    use_each_function();
#pragma tagprof tag(use, "library")
    kept = strdup(text);
#pragma tagprof tag(use, "callback")
    qsort((int[]){2, 1}, 2, sizeof(int), compare);
    hand_over();

    tagprof_enter(peak);
    void *large = allocate(3000000);
    tagprof_leave(peak);
#pragma tagprof tag(use, "freer")
    free(large);

    run_child();
    puts("done");
    return 3;
}
