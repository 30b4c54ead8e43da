#include "runtime/recorder/sample/cpu-timer.h"

#include "runtime/recorder/kernel/schedule.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

enum {
    TRIAL_SIGNAL = SIGVTALRM,
    TRIAL_INTERVAL = 200000, /* In nanoseconds.  */
    /* A timer of user time may never fire in a trial.  One of CPU time is given until it does.  */
    SHORT_TRIAL_TICKS = 3,
    LONG_TRIAL_TICKS = 100,
    BUFFER_SIZE = 64 << 10,
};

static volatile sig_atomic_t signals;

static void count_signal(int number)
{
    (void)number;
    signals++;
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

/* Whether one of the first so many signals of a timer on CLOCK cuts a read of ZEROS short.  */
static bool timer_cuts(int zeros, clockid_t clock, int most_signals, unsigned most_ticks)
{
    struct sigevent event = {
        .sigev_signo = TRIAL_SIGNAL, .sigev_notify = SIGEV_THREAD_ID, ._sigev_un._tid = gettid()};
    const uint64_t end = own_cpu_time() + most_ticks * cpu_timer_tick();
    bool is_cut = false;
    timer_t timer;

    signals = 0;
    if (timer_create(clock, &event, &timer) != 0)
        return false;
    timer_settime(timer, 0, &(struct itimerspec){{0, TRIAL_INTERVAL}, {0, 1}}, NULL);
    while (!is_cut && signals < most_signals && own_cpu_time() < end)
        is_cut = read_is_cut(zeros) && signals;
    timer_delete(timer);
    return is_cut;
}

static bool try_clocks(int zeros, enum thread_clock *clock)
{
    /* Under gVisor nothing cuts the read, so the trial shows nothing; but sleeps are cut.  */
    if (!timer_cuts(zeros, CLOCK_MONOTONIC, INT_MAX, SHORT_TRIAL_TICKS))
        return false;
    *clock = THREAD_CPU_TIME;
    if (!timer_cuts(zeros, thread_clock_id(gettid(), *clock), 2, LONG_TRIAL_TICKS))
        return true;
    *clock = THREAD_USER_TIME;
    return !timer_cuts(zeros, thread_clock_id(gettid(), *clock), 2, SHORT_TRIAL_TICKS);
}

bool cpu_timer_choose(enum thread_clock *clock)
{
    const int zeros = open("/dev/zero", O_RDONLY | O_CLOEXEC);
    struct sigaction old_action;
    sigset_t old_mask;
    sigset_t trial;

    sigemptyset(&trial);
    sigaddset(&trial, TRIAL_SIGNAL);
    sigaction(TRIAL_SIGNAL, &(struct sigaction){.sa_handler = count_signal}, &old_action);
    pthread_sigmask(SIG_UNBLOCK, &trial, &old_mask);

    const bool is_found = zeros >= 0 && try_clocks(zeros, clock);
    pthread_sigmask(SIG_SETMASK, &old_mask, NULL);
    sigaction(TRIAL_SIGNAL, &old_action, NULL);
    close(zeros);
    return is_found;
}
