/* Waits in each of several ways, under a tag that is named as that kind of wait, while a pool's
   thread has nothing to do.  It prints each tag with the nanoseconds that its own clock saw.  */
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <tagprof.h>
#include <time.h>
#include <unistd.h>

#ifndef PAUSE
#define PAUSE 100000 /* In microseconds.  */
#endif

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t locked;
static int ends[2];

static long now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static void *await_work(void *unused)
{
    static pthread_mutex_t queue = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t work = PTHREAD_COND_INITIALIZER;

    pthread_mutex_lock(&queue);
    while (!pthread_cond_wait(&work, &queue))
        continue;
    return unused;
}

static void *hold_lock(void *unused)
{
    pthread_mutex_lock(&lock);
    pthread_barrier_wait(&locked);
    usleep(PAUSE);
    pthread_mutex_unlock(&lock);
    return unused;
}

static void *answer(void *unused)
{
    usleep(PAUSE);
    return write(ends[1], "x", 1) == 1 ? unused : NULL;
}

static void start(void *(*run)(void *))
{
    pthread_t thread;

    pthread_create(&thread, NULL, run, NULL);
    pthread_detach(thread);
}

static __attribute__((noinline)) void wait_for_lock(void)
{
    start(hold_lock);
    pthread_barrier_wait(&locked);
    pthread_mutex_lock(&lock); /* contended */
    pthread_mutex_unlock(&lock);
}

/* Its frame has a size that only the run knows.  */
static __attribute__((noinline)) void wait_for_network(void)
{
    char bytes[1 + getpid() % 200];

    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    start(answer);
    poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, -1);
    if (read(ends[0], bytes, 1) != 1)
        abort();
}

static __attribute__((noinline)) void wait_for_pipe(void)
{
    char byte;

    if (pipe(ends) != 0)
        abort();
    start(answer);
    if (read(ends[0], &byte, 1) != 1)
        abort();
}

/* Each is too short to be sure of being seen.  */
static __attribute__((noinline)) void wait_in_sleeps(void)
{
    for (const long end = now() + PAUSE * 1000L; now() < end;)
        usleep(200);
}

static __attribute__((noinline)) void wait_for_child(void)
{
    const pid_t child = fork();

    if (!child) {
        usleep(PAUSE);
        _exit(0);
    }
    waitpid(child, NULL, 0);
}

static __attribute__((noinline)) void compute(void)
{
    for (const long end = now() + PAUSE * 1000L; now() < end;)
        continue;
}

static __attribute__((noinline)) void serve(const char *name, void (*work)(void))
{
    const tagprof_tag tag = tagprof_intern("request", name);
    const long begun = now();

    tagprof_enter(tag);
    work();
    tagprof_leave(tag);
    printf("%s %ld\n", name, now() - begun);
    fflush(stdout);
}

int main(int count, char **arguments)
{
    (void)arguments;
    pthread_barrier_init(&locked, NULL, 2);
    start(await_work);
    /* NOLINTNEXTLINE(bugprone-infinite-loop): with an argument, it runs until it is killed.  */
    do {
        serve("lock", wait_for_lock);
        serve("network", wait_for_network);
        serve("pipe", wait_for_pipe);
        serve("sleep", wait_in_sleeps);
        serve("child", wait_for_child);
        serve("compute", compute);
    } while (count > 1);
    return 0;
}
