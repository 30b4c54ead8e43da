#include "runtime/recorder/sample/timekeeper.h"

enum {
    SHORTEST_PAUSE = 50000000, /* Between looks, in nanoseconds.  */
    PAUSE_FOR_EACH_LOOK = 200, /* So looking takes half a percent of a CPU at most.  */
};

static uint64_t excess(uint64_t value, uint64_t over)
{
    return value > over ? value - over : 0;
}

static uint64_t part_of(uint64_t whole, uint64_t part, uint64_t of)
{
    return of ? (uint64_t)((double)whole * (double)part / (double)of) : 0;
}

void timekeeper_start(struct timekeeper *keeper)
{
    keeper->stolen = machine_stolen_time();
    keeper->due = monotonic_time() + SHORTEST_PAUSE;
}

static void read_times(struct thread *thread, pid_t tid)
{
    thread_scheduled_times(tid, &thread->scheduled);
    if (tid == thread->pid)
        proc_cpu_times(tid, &thread->modes);
}

void timekeeper_adopt(struct timekeeper *keeper, pid_t pid, pid_t tid)
{
    read_times(thread_of(keeper->processes, pid, tid), tid);
}

void timekeeper_look_at(struct timekeeper *keeper, pid_t pid, pid_t tid)
{
    struct thread *thread = thread_of(keeper->processes, pid, tid);
    const struct thread before = *thread;

    read_times(thread, tid);
    keeper->scheduled.running += excess(thread->scheduled.running, before.scheduled.running);
    keeper->scheduled.runnable += excess(thread->scheduled.runnable, before.scheduled.runnable);
    keeper->modes.user += excess(thread->modes.user, before.modes.user);
    keeper->modes.system += excess(thread->modes.system, before.modes.system);
}

/* Returns how long the living threads have lived by TIME.  */
static uint64_t look_at_all(struct timekeeper *keeper, uint64_t time)
{
    const struct table *threads = &keeper->processes->threads;
    uint64_t lived = 0;

    for (uint32_t i = 0; i < table_count(threads); i++) {
        const struct thread *thread = table_value(threads, i);

        if (thread->born) {
            lived += excess(time, thread->born);
            timekeeper_look_at(keeper, thread->pid, *(const pid_t *)table_key(threads, i));
        }
    }
    return lived;
}

void timekeeper_attend(struct timekeeper *keeper)
{
    const uint64_t start = monotonic_time();

    if (start < keeper->due)
        return;
    look_at_all(keeper, start);
    keeper->due = start + SHORTEST_PAUSE + (monotonic_time() - start) * PAUSE_FOR_EACH_LOOK;
}

void timekeeper_sum_up(struct timekeeper *keeper, uint64_t end, struct summary_record *summary)
{
    const uint64_t lived = look_at_all(keeper, end) + keeper->processes->thread_time;
    const uint64_t waited_for = summary->user + summary->system;

    /* Perf's clock goes on while a hypervisor has the CPU.  */
    const uint64_t followed =
        keeper->processes->leaves_children
            ? 0
            : excess(sampler_running_time(keeper->sampler), machine_stolen_time() - keeper->stolen);
    const uint64_t seen = keeper->scheduled.running;
    const uint64_t unclaimed = excess(followed > seen ? followed : seen, waited_for);
    const uint64_t system =
        part_of(unclaimed, keeper->modes.system, keeper->modes.user + keeper->modes.system);
    const uint64_t off_cpu = excess(lived, waited_for + unclaimed);

    summary->user += unclaimed - system;
    summary->system += system;
    summary->blocked =
        excess(off_cpu, part_of(waited_for + unclaimed, keeper->scheduled.runnable, seen));
    summary->runnable = off_cpu - summary->blocked;
}
