/* A process to attach to.  It works in two threads and waits in three, checks its own results, and
   takes a command from each line of its input.  */
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <tagprof.h>
#include <unistd.h>

static atomic_long wrong;
static atomic_int started; /* Of the threads that do not make progress.  */
static volatile unsigned long progress;

static __attribute__((noipa)) double step(double state)
{
    return state > 1000 ? state / 3 : state * 1.5 + 1;
}

static __attribute__((noipa)) double steps(int count)
{
    double state = 1;

    while (count--)
        state = step(state);
    return state;
}

static void *busy(void *unused)
{
    const double expected = steps(1000);

    started++;
    TAGPROF_PRAGMA(begin(stage, "busy"))
    for (;;)
        wrong += steps(1000) != expected;
    TAGPROF_PRAGMA(end(stage))
    return unused;
}

static __attribute__((noipa)) void one_loop(unsigned long limit)
{
    for (unsigned long i = 1; i != limit; i++)
        progress = i;
}

static void *loop_for_ever(void *unused)
{
    tagprof_tag tag = tagprof_intern("stage", "made before attaching");

    tagprof_enter(tag);
    one_loop(0);
    tagprof_leave(tag);
    return unused;
}

/* The kernel restarts no such call, and a recorder that is killed at that instant cannot.  */
static void *wait_for_events(void *unused)
{
    const int events = epoll_create1(0);
    struct epoll_event event;

    started++;
    for (;;)
        wrong += epoll_wait(events, &event, 1, 20) != 0 && !(errno == EINTR && getenv("KILLS"));
    return unused;
}

static void *nap(void *unused)
{
    started++;
    for (;;)
        wrong += usleep(20000) != 0;
    return unused;
}

static __attribute__((noipa)) void request(void)
{
    __asm__ volatile("");
}

static void *serve(void *count)
{
    for (long left = (long)count; left; left--)
        request();
    return NULL;
}

static void obey(const char *command)
{
    pthread_t thread;

    if (strcmp(command, "serve\n") == 0) {
        serve((void *)100);
        pthread_create(&thread, NULL, serve, (void *)20);
        pthread_join(thread, NULL);
    } else if (strcmp(command, "fork\n") == 0) {
        pid_t child = fork();
        if (child == 0) {
            serve((void *)3);
            printf("%d\n", getpid());
            for (;;)
                pause();
        }
        return;
    } else if (strcmp(command, "snapshot\n") == 0) {
        tagprof_snapshot("first");
    } else if (strcmp(command, "start\n") == 0) {
        tagprof_start();
    }
    printf("%lu\n", progress);
}

int main(void)
{
    void *(*const jobs[])(void *) = {busy, loop_for_ever, wait_for_events, nap};
    char line[64];

    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    setlinebuf(stdout);
    for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++)
        pthread_create(&(pthread_t){0}, NULL, jobs[i], NULL);
    while (!progress || started < 3)
        usleep(1000);
    while (fgets(line, sizeof line, stdin))
        obey(line);
    return wrong || ferror(stdin);
}
