#include "runtime/recorder/kernel/sleep-time.h"

#include "runtime/recorder/kernel/proc.h"

#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

/* False if the kernel does not tell.  */
static bool read_last_scheduled(pid_t tid, uint64_t *time)
{
    char *path = memory_format("/proc/%d/sched", (int)tid);
    char *text = proc_field(path, "se.exec_start");
    uint64_t milliseconds = 0;
    uint64_t nanoseconds = 0;
    const bool is_told =
        text && sscanf(text, "%" SCNu64 ".%" SCNu64, &milliseconds, &nanoseconds) == 2;

    free(text);
    free(path);
    *time = milliseconds * 1000000 + nanoseconds;
    return is_told;
}

/* A thread that wakes on another CPU has 0 for its time until it runs.  Running takes it out of a
   call whose time is up, and it has to run in order to stop anyway.  */
static struct cpu_moment last_ran(pid_t tid)
{
    const uint64_t deadline = monotonic_time() + 1000000000;
    struct cpu_moment moment = {0};

    while (read_last_scheduled(tid, &moment.time) && !moment.time && monotonic_time() < deadline)
        usleep(1000);
    moment.cpu = thread_cpu(tid);
    return moment;
}

static uint64_t time_awake(pid_t tid)
{
    struct scheduled_times times;

    return thread_scheduled_times(tid, &times) ? times.running + times.runnable : 0;
}

struct latest_sleep thread_latest_sleep(pid_t tid, const struct sleep *sleep)
{
    struct latest_sleep latest = {sleep->mark, .is_over = !sleep->mark};

    if (latest.is_over) {
        latest.mark = thread_sleep_mark(tid);
        latest.time_awake = time_awake(tid);
    }
    if (!latest.is_over || latest.time_awake)
        latest.last_ran = last_ran(tid);
    return latest;
}

static uint64_t read_clock_of(int cpu)
{
    cpu_set_t allowed;
    cpu_set_t only;
    uint64_t time = 0;

    CPU_ZERO(&only);
    CPU_SET(cpu, &only);
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0 ||
        sched_setaffinity(0, sizeof only, &only) != 0)
        return 0;
    read_last_scheduled(gettid(), &time);
    sched_setaffinity(0, sizeof allowed, &allowed);
    return time;
}

/* A process may have thousands of sleepers, so a reading serves for a few milliseconds.  */
static uint64_t time_since(struct cpu_moment moment)
{
    const uint64_t freshness = 5000000;
    static struct reading {
        uint64_t time;
        uint64_t taken;
    } readings[CPU_SETSIZE];

    if (!moment.time || moment.cpu >= CPU_SETSIZE)
        return 0;

    struct reading *reading = &readings[moment.cpu];
    if (monotonic_time() - reading->taken > freshness) {
        reading->time = read_clock_of(moment.cpu);
        reading->taken = monotonic_time();
    }
    return reading->time > moment.time ? reading->time - moment.time : 0;
}

/* If the stop is the only sleep that has begun since SLEEP, the call is still the same one.  But a
   thread that was awake may have been outside any, so its time awake does not count.  */
uint64_t time_in_call(pid_t tid, const struct latest_sleep *sleep)
{
    if (thread_sleep_mark(tid) != sleep->mark + 1)
        return 0;

    const uint64_t passed = time_since(sleep->last_ran);
    const uint64_t awake = sleep->is_over ? time_awake(tid) - sleep->time_awake : 0;
    return passed > awake ? passed - awake : 0;
}
