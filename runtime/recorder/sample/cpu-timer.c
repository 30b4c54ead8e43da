#include "runtime/recorder/sample/cpu-timer.h"

#include "lib/abi/channel.h"
#include "runtime/recorder/kernel/schedule.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

enum {
    TRIAL_SIGNAL = SIGVTALRM,
    TRIALS = 5,
    TRIAL_DELAY = 300000, /* In nanoseconds.  */
    LONGEST_TRIAL = 100,  /* In ticks.  */
    BUFFER_SIZE = 64 << 10,
};

static volatile sig_atomic_t has_fired;

static void note_signal(int number)
{
    (void)number;
    has_fired = true;
}

uint64_t cpu_timer_tick(void)
{
    struct timespec tick = {0};

    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return (uint64_t)tick.tv_nsec;
}

/* Stays in the kernel for a millisecond or more, unless a signal ends that.  */
static bool read_is_cut(int zeros)
{
    static char buffer[BUFFER_SIZE];
    struct iovec vectors[IOV_MAX];

    for (size_t i = 0; i < IOV_MAX; i++)
        vectors[i] = (struct iovec){buffer, sizeof buffer};
    return readv(zeros, vectors, IOV_MAX) < (ssize_t)sizeof buffer * IOV_MAX;
}

/* Reads ZEROS until a timer on CLOCK fires, and returns whether that cut a read short.  */
static bool read_until_signal(int zeros, clockid_t clock)
{
    struct sigevent event = {
        .sigev_signo = TRIAL_SIGNAL, .sigev_notify = SIGEV_THREAD_ID, ._sigev_un._tid = gettid()};
    const uint64_t end = own_cpu_time() + LONGEST_TRIAL * cpu_timer_tick();
    bool is_cut = false;
    timer_t timer;

    has_fired = false;
    if (timer_create(clock, &event, &timer) != 0)
        return false;
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = TRIAL_DELAY}, NULL);
    while (!has_fired && own_cpu_time() < end)
        is_cut = read_is_cut(zeros);
    timer_delete(timer);
    return is_cut;
}

/* None does under gVisor, whose timers send their signals some time after the tick.  */
static bool signal_cuts_read(int zeros)
{
    return read_until_signal(zeros, CLOCK_MONOTONIC);
}

static bool user_time_ignores_tick_in_kernel(int zeros)
{
    const clockid_t clock = thread_clock_id(gettid(), THREAD_USER_TIME);
    struct timespec before;
    struct timespec after;

    if (clock_gettime(clock, &before) != 0)
        return false;
    read_until_signal(zeros, CLOCK_THREAD_CPUTIME_ID);
    return has_fired && clock_gettime(clock, &after) == 0 && after.tv_sec == before.tv_sec &&
           after.tv_nsec == before.tv_nsec;
}

/* A trial may fail by chance, if the signal or the tick comes between two reads.  */
static bool passes(bool (*trial)(int zeros), int zeros)
{
    for (int i = 0; i < TRIALS; i++)
        if (trial(zeros))
            return true;
    return false;
}

bool cpu_timer_is_harmless(void)
{
    const int zeros = open("/dev/zero", O_RDONLY | O_CLOEXEC);
    struct sigaction old_action;
    sigset_t old_mask;
    sigset_t trial;

    sigemptyset(&trial);
    sigaddset(&trial, TRIAL_SIGNAL);
    sigaction(TRIAL_SIGNAL, &(struct sigaction){.sa_handler = note_signal}, &old_action);
    pthread_sigmask(SIG_UNBLOCK, &trial, &old_mask);

    const bool is_harmless = zeros >= 0 && passes(signal_cuts_read, zeros) &&
                             passes(user_time_ignores_tick_in_kernel, zeros);
    pthread_sigmask(SIG_SETMASK, &old_mask, NULL);
    sigaction(TRIAL_SIGNAL, &old_action, NULL);
    close(zeros);
    return is_harmless;
}
