/* How long a thread has been in a system call.  The kernel does not say, but it does say when the
   thread last ran.  */
#ifndef TAGPROF_RECORDER_KERNEL_SLEEP_TIME_H
#define TAGPROF_RECORDER_KERNEL_SLEEP_TIME_H

#include "runtime/recorder/kernel/schedule.h"

/* A moment by the scheduler's clock.  Each CPU has its own, which stands still during interrupts
   and while a hypervisor has the CPU.  */
struct cpu_moment {
    int cpu;
    uint64_t time; /* In nanoseconds; 0 if the kernel does not tell.  */
};

struct latest_sleep {
    uint64_t mark;
    struct cpu_moment last_ran;
    bool is_over;
    uint64_t time_awake; /* If so, all that the thread has run or waited for a CPU.  */
};

/* For a thread that is about to be stopped, and has just been seen as in SLEEP.  If it is ready to
   run, this may wait until it has.  */
struct latest_sleep thread_latest_sleep(pid_t tid, const struct sleep *sleep);

/* Once it has stopped in a call: the nanoseconds that it has been there at least.  The caller runs
   on the thread's CPU for an instant.  */
uint64_t time_in_call(pid_t tid, const struct latest_sleep *sleep);

#endif
