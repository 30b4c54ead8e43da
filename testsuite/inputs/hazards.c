/* Things that programs do and profilers break.  The argument names one, and each says how often
   it calls step().  What they print must be what a plain build prints.  */
#include <dlfcn.h>
#include <execinfo.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static char *self;
static volatile sig_atomic_t signals;

static __attribute__((noipa)) void step(void)
{
    __asm__ volatile("");
}

static void steps(int count)
{
    while (count--)
        step();
}

static void burn(double seconds)
{
    for (clock_t end = clock() + (clock_t)(seconds * CLOCKS_PER_SEC); clock() < end;)
        for (volatile int i = 0; i < 100000; i++)
            continue;
}

static void leaves_at_once(void) /* 3 */
{
    steps(3);
    _exit(4);
}

static void aborts(void) /* 3 */
{
    steps(3);
    abort();
}

static void crashes(void) /* 3 */
{
    static int *volatile nowhere;

    steps(3);
    *nowhere = 1; /* NOLINT(clang-analyzer-core.NullDereference) */
}

static void terminated(void) /* 3 */
{
    steps(3);
    raise(SIGTERM);
}

static void interrupted(void) /* 3 */
{
    steps(3);
    signal(SIGINT, SIG_DFL);
    raise(SIGINT);
}

static void by_system(void) /* 1 + 3 */
{
    char command[4096];

    step();
    snprintf(command, sizeof command, "'%s' leaves_at_once", self);
    printf("%d\n", WEXITSTATUS(system(command)));
}

static void handle(int signal)
{
    (void)signal;
    step(); /* NOLINT(bugprone-signal-handler) */
    signals++;
}

static void alternate_stack(void) /* 1,000 */
{
    static char stack[1 << 16];

    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_ONSTACK}, NULL);
    for (int i = 0; i < 1000; i++) {
        ualarm(20, 0);
        while (signals == i)
            continue;
    }
}

static void in_parallel(void) /* 4,000,000 */
{
#pragma omp parallel for num_threads(4)
    for (int i = 0; i < 4000000; i++)
        step();
}

static void *do_nothing(void *unused)
{
    return unused;
}

static long address_space(void)
{
    FILE *sizes = fopen("/proc/self/statm", "r");
    long pages = 0;

    if (fscanf(sizes, "%ld", &pages) != 1)
        abort();
    fclose(sizes);
    return pages * sysconf(_SC_PAGESIZE);
}

/* Slabs for all of them would take 160 GB.  */
static void passing_threads(void) /* 0 */
{
    const long before = address_space();

    for (int i = 0; i < 10000; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, do_nothing, NULL);
        pthread_join(thread, NULL);
    }
    puts(address_space() - before < 16L << 30 ? "bounded" : "unbounded");
}

static void *continue_parent(void *unused)
{
    sleep(1);
    kill(getppid(), SIGCONT);
    return unused;
}

/* Only for a program whose parent is the recorder.  */
static void late_recorder(void) /* 0 */
{
    pthread_t thread;

    pthread_create(&thread, NULL, continue_parent, NULL);
    kill(getppid(), SIGSTOP);
    passing_threads();
    pthread_join(thread, NULL);
}

static void *take_locks(void *unused)
{
    void *frames[16];

    for (clock_t end = clock() + CLOCKS_PER_SEC; clock() < end;) {
        void *volatile block = malloc(100000);
        free(block);
        backtrace(frames, 16);
        dlclose(dlopen("libm.so.6", RTLD_NOW));
    }
    step();
    return unused;
}

static void in_the_library(void) /* 2 */
{
    pthread_t other;

    pthread_create(&other, NULL, take_locks, NULL);
    take_locks(NULL);
    pthread_join(other, NULL);
}

static void count_signal(int signal)
{
    (void)signal;
    signals++;
}

static void *wait_in_every_way(void *interruptions)
{
    const int events = epoll_create1(0);
    sigset_t own;
    int ends[2];
    char byte = 0;

    sigemptyset(&own);
    sigaddset(&own, SIGPROF);
    pthread_sigmask(SIG_BLOCK, &own, NULL);
    if (pipe(ends) != 0)
        abort();
    for (int i = 0; i < 50; i++) {
        burn(0.004);
        if (fork() == 0)
            _exit(usleep(500) || write(ends[1], &byte, 1) != 1);
        *(int *)interruptions += (read(ends[0], &byte, 1) != 1) + (poll(NULL, 0, 1) != 0) +
                                 (usleep(500) != 0) +
                                 (epoll_wait(events, &(struct epoll_event){0}, 1, 1) != 0);
        wait(NULL);
        step();
    }
    return NULL;
}

static void waits(void) /* 50 */
{
    int interruptions = 0;
    pthread_t other;

    signal(SIGPROF, count_signal);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 5000}, {0, 5000}}, NULL);
    pthread_create(&other, NULL, wait_in_every_way, &interruptions);
    pthread_join(other, NULL);
    printf("%d interruptions, %s\n", interruptions, signals > 3 ? "its own signals" : "no signals");
}

static int chosen(void)
{
    return 5;
}

static int (*resolve(void))(void)
{
    return chosen;
}

int indirect(void) __attribute__((ifunc("resolve")));

static void at_exit(void)
{
    steps(100);
}

static int is_wrapped;

static __attribute__((constructor(101))) void construct(int count, char **arguments)
{
    is_wrapped = count > 1 && strcmp(arguments[1], "around_main") == 0;
    steps(is_wrapped * 10);
}

static __attribute__((destructor(101))) void destruct(void)
{
    steps(is_wrapped * 1000);
}

static void around_main(void) /* 10 + 5 + 100 + 1,000 */
{
    steps(indirect());
    atexit(at_exit);
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"leaves_at_once", leaves_at_once},
                 {"aborts", aborts},
                 {"crashes", crashes},
                 {"terminated", terminated},
                 {"interrupted", interrupted},
                 {"by_system", by_system},
                 {"alternate_stack", alternate_stack},
                 {"in_parallel", in_parallel},
                 {"passing_threads", passing_threads},
                 {"late_recorder", late_recorder},
                 {"in_the_library", in_the_library},
                 {"waits", waits},
                 {"around_main", around_main}};

    self = arguments[0];
    for (size_t i = 0; count > 1 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(arguments[1], cases[i].name) == 0) {
            cases[i].run();
            return 0;
        }
    }
    return 99;
}
