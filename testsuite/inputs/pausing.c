/* Threads that wait for a signal which never comes, and some that keep taking short naps.  The
   program prints "ready", takes a snapshot for each line that it reads, and at the end of its input
   prints how often they were woken.  */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <tagprof.h>
#include <unistd.h>

static _Atomic int wakings;

static void *wait_for_ever(void *unused)
{
    while (pause() < 0)
        wakings++;
    return unused;
}

static void *nap(void *unused)
{
    for (;;)
        wakings += usleep(200) < 0;
    return unused;
}

static void *read_lines(void *unused)
{
    char line[16];

    (void)unused;
    puts("ready");
    fflush(stdout);
    while (fgets(line, sizeof line, stdin))
        tagprof_snapshot("line");
    printf("%d\n", wakings);
    exit(0);
}

int main(void)
{
    for (int i = 0; i < 20; i++)
        pthread_create(&(pthread_t){0}, NULL, i ? wait_for_ever : read_lines, NULL);
    for (int i = 0; i < 4; i++)
        pthread_create(&(pthread_t){0}, NULL, nap, NULL);
    wait_for_ever(NULL);
}
