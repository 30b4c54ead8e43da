/* Usage: booted SCENE.  Work for booted.bats, on a machine where an instruction takes one cycle and
   one nanosecond.  A scene that prints a number has timed its own work.  */
#include <pthread.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <tagprof.h>
#include <time.h>
#include <unistd.h>

enum {
    WORDS = 1 << 17,
    GUARDED = 0x10, /* PROT_BTI.  */
};

static volatile long words[WORDS];

static long cpu_time(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

__attribute__((noipa)) static void spin(long rounds)
{
    for (long i = 0; i < rounds; i++)
        words[i % WORDS] = i;
}

__attribute__((noipa)) static void format(long count)
{
    for (long i = 0; i < count; i++)
        words[0] = snprintf(NULL, 0, "%f", (double)i);
}

static void window(void)
{
    spin(40000000);
    tagprof_start();

    const long start = cpu_time();
    spin(30000000);
    printf("%ld\n", cpu_time() - start);
    tagprof_stop();
}

static void orphan(void)
{
    if (fork() != 0)
        return;

    const long start = cpu_time();
    spin(30000000);
    printf("%ld\n", cpu_time() - start);
}

static void *tagged(void *unused)
{
#pragma tagprof tag(work, "format")
    format(20000);
#pragma tagprof tag(work, "spin")
    spin(10000000);
    words[0] = 0;
    return unused;
}

/* It ends in the middle of its calls, so that they are found on its stack.  */
static void threads(void)
{
    pthread_t other;

    pthread_create(&other, NULL, tagged, NULL);
    tagged(NULL);
    pthread_join(other, NULL);
    exit(0);
}

static void serve(long requests)
{
    for (long i = 0; i != requests; i++) {
#pragma tagprof tag(work, "sleep")
        usleep(20000);
#pragma tagprof tag(work, "spin")
        spin(2000000);
#pragma tagprof tag(work, "allocate")
        free(realloc(strdup("text"), 1000));
    }
}

/* The C library's start and end have no marks, so the code is guarded only between them.  */
static void guarded(void)
{
    extern char __executable_start[], etext[]; /* NOLINT(bugprone-reserved-identifier) */
    char line[256];

    if (mprotect(__executable_start, (size_t)(etext - __executable_start),
                 PROT_READ | PROT_EXEC | GUARDED) != 0)
        exit(1);
    tagprof_start();

    FILE *mappings = fopen("/proc/self/smaps", "r");
    while (mappings && fgets(line, sizeof line, mappings))
        if (strstr(line, "VmFlags") && strstr(line, " bt"))
            puts("guarded");
    fflush(stdout);
    _exit(0);
}

int main(int count, char **arguments)
{
    const char *scene = count > 1 ? arguments[1] : "";

    if (strcmp(scene, "window") == 0)
        window();
    else if (strcmp(scene, "threads") == 0)
        threads();
    else if (strcmp(scene, "orphan") == 0)
        orphan();
    else if (strcmp(scene, "guarded") == 0)
        guarded();
    else if (strcmp(scene, "serve") == 0)
        serve(count > 2 ? -1 : 10);
    else
        spin(40000000);
    return 0;
}
