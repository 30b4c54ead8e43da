#include "runtime/recorder/kernel/schedule.h"

#include "runtime/recorder/kernel/proc.h"

#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>
#include <sys/syscall.h>

enum blockage_verdict thread_blockage(pid_t tid, struct blockage *blockage)
{
    FILE *file = proc_open(tid, "syscall");
    char line[256] = "";
    char *next = line;

    if (file && !fgets(line, sizeof line, file))
        line[0] = '\0';
    if (file)
        fclose(file);

    /* It is "running", or a number with arguments, or -1 without; and then SP and PC.  */
    *blockage = (struct blockage){.system_call = strtol(line, &next, 10)};
    if (next == line)
        return line[0] ? IS_RUNNABLE : IS_HIDDEN;
    for (size_t i = 0; i < COUNT_OF(blockage->arguments) && blockage->system_call >= 0; i++)
        blockage->arguments[i] = strtoull(next, &next, 16);
    blockage->sp = strtoull(next, &next, 16);
    blockage->pc = strtoull(next, &next, 16);
    return IS_BLOCKED;
}

uint64_t thread_sleep_mark(pid_t tid)
{
    char *sleeps = proc_status(tid, "voluntary_ctxt_switches");
    const uint64_t mark = sleeps ? strtoull(sleeps, NULL, 10) + 1 : 0;

    free(sleeps);
    return mark;
}

struct sleep thread_sleep(pid_t tid)
{
    const uint64_t mark = thread_sleep_mark(tid);
    struct blockage blockage;

    return thread_blockage(tid, &blockage) == IS_BLOCKED && blockage.system_call >= 0
               ? (struct sleep){.mark = mark, .call = blockage}
               : (struct sleep){.call.system_call = -1};
}

bool thread_scheduled_times(pid_t tid, struct scheduled_times *times)
{
    FILE *file = proc_open(tid, "schedstat");
    const bool is_read = file && fscanf(file, "%" SCNu64 " %" SCNu64 " %" SCNu64, &times->running,
                                        &times->runnable, &times->turns) == 3;

    if (file)
        fclose(file);
    return is_read;
}

uint64_t own_cpu_time(void)
{
    struct timespec time;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (uint64_t)(time.tv_sec * 1000000000 + time.tv_nsec);
}

void ask_for_prompt_wakings(void)
{
    const uint64_t shortest_slice = 100000;
    struct {
        uint32_t size;
        uint32_t policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t slice;
        uint64_t deadline_and_period[2];
    } attributes;

    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) == 0 &&
        attributes.policy == SCHED_OTHER) {
        attributes.slice = shortest_slice;
        syscall(SYS_sched_setattr, 0, &attributes, 0);
    }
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
