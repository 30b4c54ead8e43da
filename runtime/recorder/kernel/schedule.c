#include "runtime/recorder/kernel/schedule.h"

#include "runtime/recorder/kernel/proc.h"

#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

struct sleep thread_sleep(pid_t tid)
{
    char *sleeps = proc_status(tid, "voluntary_ctxt_switches");
    struct sleep sleep = {sleeps ? strtoull(sleeps, NULL, 10) + 1 : 0, -1};

    /* It starts with the call's number, or else with "running" or -1.  */
    FILE *file = proc_open(tid, "syscall");
    if (!file || fscanf(file, "%ld", &sleep.system_call) != 1 || sleep.system_call < 0)
        sleep.mark = 0;
    if (file)
        fclose(file);
    free(sleeps);
    return sleep;
}

static uint64_t last_scheduled(pid_t tid)
{
    char *path = memory_format("/proc/%d/sched", (int)tid);
    char *text = proc_field(path, "se.exec_start");
    uint64_t milliseconds = 0;
    uint64_t nanoseconds = 0;

    if (text)
        sscanf(text, "%" SCNu64 ".%" SCNu64, &milliseconds, &nanoseconds);
    free(text);
    free(path);
    return milliseconds * 1000000 + nanoseconds;
}

struct cpu_moment thread_last_ran(pid_t tid)
{
    return (struct cpu_moment){thread_cpu(tid), last_scheduled(tid)};
}

static uint64_t read_clock_of(int cpu)
{
    cpu_set_t allowed;
    cpu_set_t only;

    CPU_ZERO(&only);
    CPU_SET(cpu, &only);
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0 ||
        sched_setaffinity(0, sizeof only, &only) != 0)
        return 0;

    const uint64_t time = last_scheduled(gettid());
    sched_setaffinity(0, sizeof allowed, &allowed);
    return time;
}

/* A process may have thousands of sleepers, so a reading serves for a few milliseconds.  */
uint64_t time_since(struct cpu_moment moment)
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

bool thread_scheduled_times(pid_t tid, struct scheduled_times *times)
{
    FILE *file = proc_open(tid, "schedstat");
    const bool is_read =
        file && fscanf(file, "%" SCNu64 " %" SCNu64, &times->running, &times->runnable) == 2;

    if (file)
        fclose(file);
    return is_read;
}

uint64_t machine_stolen_time(void)
{
    FILE *file = fopen("/proc/stat", "re");
    uint64_t ticks = 0;

    if (file && fscanf(file, "cpu %*u %*u %*u %*u %*u %*u %*u %" SCNu64, &ticks) != 1)
        ticks = 0;
    if (file)
        fclose(file);
    return ticks * (1000000000 / (uint64_t)sysconf(_SC_CLK_TCK));
}
