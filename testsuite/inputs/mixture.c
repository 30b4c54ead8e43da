/* Usage: mixture SEED.  A random mixture of signals, long jumps, fibres, threads, forks and
   switches, which counts for itself.  It prints the calls of step(), the rounds of the loop in
   rounds(), and whether a handler was left that had interrupted running code.  */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <tagprof.h>
#include <ucontext.h>
#include <unistd.h>

#define KEPT __attribute__((noipa))

static struct {
    long steps;
    long rounds;
    long escapes;
} * done;
static unsigned features;
static __thread unsigned seed;
static __thread sigjmp_buf *volatile way_out;

enum {
    TICKS = 1,   /* A timer's signals, whose handler works and returns.  */
    ESCAPES = 2, /* It leaves by a long jump, if it can.  */
};

static void act(int depth);

static unsigned roll(unsigned sides)
{
    return (unsigned)rand_r(&seed) % sides;
}

static KEPT void step(void)
{
    __atomic_fetch_add(&done->steps, 1, __ATOMIC_RELAXED);
}

static KEPT void rounds(unsigned count)
{
    while (count--)
        __atomic_fetch_add(&done->rounds, 1, __ATOMIC_RELAXED); /* The round.  */
}

static void on_signal(int signal)
{
    sigjmp_buf *const target = way_out;

    step();
    rounds(3);
    if (target && (signal == SIGUSR1 || (features & ESCAPES))) {
        way_out = NULL;
        __atomic_fetch_add(&done->escapes, signal != SIGUSR1, __ATOMIC_RELAXED);
        siglongjmp(*target, 1);
    }
}

static void work(int depth)
{
    sigjmp_buf here;

    if (sigsetjmp(here, 1))
        return;
    way_out = &here;
    for (unsigned i = roll(200); i; i--) {
        step();
        rounds(roll(2000));
    }
    if (depth % 2)
        raise(SIGUSR1);
    way_out = NULL;
}

static KEPT void descend(jmp_buf *target, unsigned depth)
{
    step();
    if (depth)
        descend(target, depth - 1);
    else if (target)
        longjmp(*target, 1);
    step();
}

static void jump(int depth)
{
    jmp_buf here;

    if (!setjmp(here))
        descend(depth % 3 ? &here : NULL, roll(5));
}

static __thread ucontext_t outer, fibre;

static void in_fibre(void)
{
    for (;;) {
        step();
        swapcontext(&fibre, &outer);
        rounds(10);
    }
}

/* The fibre is never finished.  */
static void switch_stacks(int depth)
{
    const size_t size = 1 << 17;

    getcontext(&fibre);
    fibre.uc_stack = (stack_t){.ss_sp = malloc(size), .ss_size = size};
    makecontext(&fibre, in_fibre, 0);
    for (unsigned i = roll(4) + (unsigned)depth; i; i--)
        swapcontext(&outer, &fibre);
    free(fibre.uc_stack.ss_sp);
}

static void *in_thread(void *start)
{
    seed = (unsigned)(size_t)start;
    act((int)(seed % 2));
    if (roll(2))
        pthread_exit(NULL);
    return NULL;
}

static void spawn(int depth)
{
    pthread_t thread;

    if (depth < 2 || pthread_create(&thread, NULL, in_thread, (void *)(size_t)roll(1000000)))
        return;
    act(depth - 1);
    pthread_join(thread, NULL);
}

static void split(int depth)
{
    const pid_t child = depth >= 2 ? fork() : -1;

    if (child == 0) {
        work(depth);
        _exit(0);
    }
    if (child > 0)
        waitpid(child, NULL, 0);
}

static void end_phase(int depth)
{
    tagprof_snapshot(depth % 2 ? "odd" : "even");
}

static void tagged(int depth)
{
#pragma tagprof tag(part, "tagged")
    if (depth)
        act(depth - 1);
}

static void act(int depth)
{
    static void (*const actions[])(int) = {work,  jump,   switch_stacks, spawn,
                                           split, tagged, end_phase};

    for (unsigned i = 2 + roll(5); i; i--)
        actions[roll(sizeof actions / sizeof *actions)](depth);
}

int main(int count, char **arguments)
{
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    const struct itimerval often = {{0, 300}, {0, 300}};

    seed = (unsigned)strtoul(arguments[count - 1], NULL, 10);
    features = seed % 4;
    done = mmap(NULL, sizeof *done, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGALRM, &action, NULL);
    for (int i = 0; i < 3; i++) {
        if (features & TICKS)
            setitimer(ITIMER_REAL, &often, NULL);
        act(3);
        setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
        tagprof_stop();
        tagprof_start();
    }
    printf("%ld %ld %s\n", done->steps, done->rounds, done->escapes ? "left" : "kept");
    return 0;
}
