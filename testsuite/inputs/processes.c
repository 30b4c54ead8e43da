/* Ways of starting and ending threads and processes.  The argument names one, and each says how
   often it calls step().  */
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <threads.h>
#include <ucontext.h>
#include <unistd.h>

static char *self;
static sigjmp_buf escape;
static pthread_barrier_t together;

static __attribute__((noipa)) void step(void)
{
    __asm__ volatile("");
}

static __attribute__((noipa)) void steps(long count)
{
    while (count--)
        step();
}

static void *race(void *count)
{
    pthread_barrier_wait(&together);
    steps((long)count);
    return NULL;
}

static void two_threads(void) /* 2 * 50,000,000 */
{
    pthread_t other;

    pthread_barrier_init(&together, NULL, 2);
    pthread_create(&other, NULL, race, (void *)50000000);
    race((void *)50000000);
    pthread_join(other, NULL);
}

static int brief(void *unused)
{
    (void)unused;
    steps(3);
    thrd_exit(0);
}

static void many_threads(void) /* 10,000 * 3 */
{
    for (int i = 0; i < 10000; i++) {
        thrd_t thread;
        if (thrd_create(&thread, brief, NULL) != thrd_success)
            abort();
        thrd_join(thread, NULL);
    }
}

static void *linger(void *spins)
{
    steps(5);
    pthread_barrier_wait(&together);
    while (spins)
        continue;
    pause();
    return NULL;
}

static void leave_thread(void *spins)
{
    pthread_t other;

    pthread_barrier_init(&together, NULL, 2);
    pthread_create(&other, NULL, linger, spins);
    pthread_barrier_wait(&together);
    usleep(200000);
}

static void waiting_thread(void) /* 5 */
{
    leave_thread(NULL);
}

static void spinning_thread(void) /* 5 */
{
    leave_thread(&together);
}

static void *keep_busy(void *unused)
{
    while (sched_getcpu() >= 0)
        continue;
    return unused;
}

/* They queue for the CPUs, so some may have yet to run when the process ends.  */
static void newborn_threads(void) /* 2 */
{
    pthread_t other;

    steps(2);
    for (int i = 0; i < 32; i++)
        pthread_create(&other, NULL, keep_busy, NULL);
}

static void seven(void) /* 7 */
{
    steps(7);
}

static void children(void) /* 100 + 2 * 20,000,000 + 3 * 7 */
{
    char *arguments[] = {self, "seven", NULL};
    pid_t child;

    steps(100);
    child = fork();
    steps(20000000);
    if (child == 0)
        _exit(0);
    if (fork() == 0)
        execv(self, arguments);
    if (vfork() == 0) { /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
        execv(self, arguments);
        _exit(1);
    }
    posix_spawn(&child, self, NULL, NULL, arguments, environ);
    while (wait(NULL) > 0)
        continue;
}

static void raw_fork(void) /* 1 */
{
    if (syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) == 0)
        _exit(0);
    wait(NULL);
    step();
}

static __attribute__((noipa)) void descend(int depth, void (*leave)(void))
{
    step();
    if (depth)
        descend(depth - 1, leave);
    else
        leave();
    step();
}

static void call_exit(void)
{
    exit(3);
}

static void deep_exit(void) /* 11 */
{
    descend(10, call_exit);
}

static void jump(void)
{
    siglongjmp(escape, 1);
}

static void long_jump(void) /* 11 + 1 */
{
    if (!sigsetjmp(escape, 1))
        descend(10, jump);
    step();
}

static ucontext_t caller, coroutine;

static void yield_forever(void)
{
    for (;; swapcontext(&coroutine, &caller))
        step();
}

static void coroutines(void) /* 9 */
{
    static char stack[1 << 16];

    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&coroutine, yield_forever, 0);
    for (int i = 0; i < 9; i++)
        swapcontext(&caller, &coroutine);
}

static void interrupt_spinning(void (*handler)(void))
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = (void (*)(int))handler}, NULL);
    steps(2);
    ualarm(20000, 0);
    for (;;)
        continue;
}

static void jump_from_handler(void) /* 2 */
{
    if (!sigsetjmp(escape, 1))
        interrupt_spinning(jump);
}

static void end_thread(int signal)
{
    (void)signal;
    pthread_exit(NULL);
}

static void *spin(void *is_cancellable)
{
    if (is_cancellable)
        pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    step();
    pthread_barrier_wait(&together);
    for (;;)
        continue;
}

static void cut_thread_off(bool by_cancelling)
{
    pthread_t other;

    pthread_barrier_init(&together, NULL, 2);
    pthread_create(&other, NULL, spin, by_cancelling ? &together : NULL);
    pthread_barrier_wait(&together);
    usleep(20000);
    if (by_cancelling)
        pthread_cancel(other);
    else if (sigaction(SIGUSR1, &(struct sigaction){.sa_handler = end_thread}, NULL) == 0)
        pthread_kill(other, SIGUSR1);
    pthread_join(other, NULL);
}

static void cancelled(void) /* 1 */
{
    cut_thread_off(true);
}

static void thread_exit_in_handler(void) /* 1 */
{
    cut_thread_off(false);
}

static void killed(void) /* 4 */
{
    steps(4);
    raise(SIGKILL);
}

static void daemon_like(void) /* 50,000,000 * 2 */
{
    closefrom(0);
    clearenv();
    if (chdir("/") != 0 || (getuid() == 0 && setuid(65534) != 0))
        abort();
    two_threads();
    if (dup(0) != -1 || dup(3) != -1)
        abort();
}

static void outlives_recorder(void)
{
    kill(getppid(), SIGKILL);
    usleep(100000);
    two_threads();
    children();
    puts("unharmed");
}

int main(int count, char **arguments)
{
#define CASE(name)  \
    {               \
#name, name \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {CASE(two_threads),       CASE(many_threads),
                 CASE(waiting_thread),    CASE(spinning_thread),
                 CASE(newborn_threads),   CASE(seven),
                 CASE(children),          CASE(raw_fork),
                 CASE(deep_exit),         CASE(long_jump),
                 CASE(coroutines),

                 CASE(jump_from_handler), CASE(killed),
                 CASE(cancelled),         CASE(thread_exit_in_handler),
                 CASE(daemon_like),       CASE(outlives_recorder)};

    self = arguments[0];
    for (size_t i = 0; count > 1 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(arguments[1], cases[i].name) == 0) {
            cases[i].run();
            return 0;
        }
    }
    return 99;
}
