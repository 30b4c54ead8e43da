/* brief threads|processes MICROSECONDS: about half of its time is in threads or processes that run
   for about that long, and the rest in one that lasts.  Prints the share of the first kind.  */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    HALF = 1200000
};

static long *brief_time; /* Shared with children.  */

static long microseconds(void)
{
    struct timespec time;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1000000L + time.tv_nsec / 1000;
}

static void spin(long length)
{
    for (const long end = microseconds() + length; microseconds() < end;)
        for (volatile int i = 0; i < 20000; i++)
            continue;
}

static void *serve(void *length)
{
    const long start = microseconds();

#pragma tagprof tag(thread_kind, "brief")
    spin(*(long *)length);

    const long end = microseconds();
    *brief_time += end - start;
    return NULL;
}

int main(int argc, char **argv)
{
    const long mean = argc > 2 ? strtol(argv[2], NULL, 10) : 1000;

    brief_time =
        mmap(NULL, sizeof *brief_time, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    for (long i = 0; i < HALF / mean; i++) {
        long length = mean / 2 + i * 37 % mean;
        pthread_t thread;

        if (argv[1][0] == 't') {
            pthread_create(&thread, NULL, serve, &length);
            pthread_join(thread, NULL);
        } else if (fork() == 0) {
            serve(&length);
            _exit(0);
        } else {
            wait(NULL);
        }
    }
#pragma tagprof tag(thread_kind, "lasting")
    spin(HALF);
    printf("%f\n", (double)*brief_time / (double)(*brief_time + HALF));
}
