/* Switching and phases.  The argument names a case, and the numbers tell the windows apart.  */
#include "faults.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <tagprof.h>
#include <unistd.h>

enum {
    THREADS = 4
};

static pthread_barrier_t together;
static volatile sig_atomic_t done;

static __attribute__((noipa)) unsigned step(unsigned state)
{
    return state % 3 ? state * 69069 + 1 : state + 7;
}

static __attribute__((noipa)) unsigned steps(int count)
{
    unsigned state = 1;

    while (count--)
        state = step(state);
    return state;
}

static void work(int amount)
{
    steps(amount);
    faults(amount);
}

static void *take_turns(void *unused)
{
    for (int i = 0; i < 2; i++) {
        steps(1000);
        pthread_barrier_wait(&together);
        pthread_barrier_wait(&together);
    }
    return unused;
}

/* The other thread sleeps at each edge.  */
static void phases(void)
{
    pthread_t other;

    pthread_barrier_init(&together, NULL, 2);
    pthread_create(&other, NULL, take_turns, NULL);
    for (int i = 1; i <= 2; i++) {
        work(i);
        pthread_barrier_wait(&together);
        usleep(100000);
        tagprof_snapshot(i == 1 ? "load" : "run");
        pthread_barrier_wait(&together);
    }
    pthread_join(other, NULL);
    work(4);
    tagprof_metadata("rows", "4096");
}

static void window(void)
{
    work(1);
    tagprof_start();
    work(2);
    tagprof_stop();
    work(4);
    if (fork() == 0) {
        work(8);
        tagprof_start();
        work(16);
        _exit(0);
    }
    wait(NULL);
    work(32);
}

static void *stay_busy(void *wrong)
{
    const unsigned expected = steps(1000);

    while (!done)
        *(long *)wrong += steps(1000) != expected;
    return NULL;
}

static void many_switches(long pairs)
{
    pthread_t threads[THREADS];
    long wrong[THREADS] = {0};
    char line[512];
    int writable_code = 0;

    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, stay_busy, &wrong[i]);
    for (int i = 0; i < pairs; i++) {
        tagprof_stop();
        tagprof_start();
    }
    done = 1;
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        printf("%ld ", wrong[i]);
    }

    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps))
        writable_code += strstr(line, " rwx") != NULL;
    printf("%d\n", writable_code);
    fclose(maps);
}

int main(int count, char **arguments)
{
    const char *name = count > 1 ? arguments[1] : "";

    if (strcmp(name, "phases") == 0)
        phases();
    else if (strcmp(name, "window") == 0)
        window();
    else
        many_switches(count > 2 ? strtol(arguments[2], NULL, 10) : 5000);
    return 0;
}
