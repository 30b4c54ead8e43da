#include "runtime/recorder/control/release.h"

#include "runtime/recorder/kernel/proc.h"

#include <unistd.h>

/* In nanoseconds.  The way back takes microseconds, but a thread's clock may count the time for
   which a hypervisor has its CPU.  */
static const uint64_t longest_way_back = 10000000;
static const uint64_t longest_watch = 1000000;

/* Returns the slabs of the threads.  */
static index_array postpone_samples(struct target *target)
{
    const struct control *control = target->session->control;
    index_array slabs = {0};

    if (!control->sample_period || !target->message)
        return slabs;
    SLAB_EACH (slab, target)
        if (call_is_cut(control->slabs[slab].tid))
            array_push(&slabs, slab);
    /* A clock of user time goes by whole ticks.  */
    target_schedule_samples(target, &slabs, longest_way_back + control->tick);
    return slabs;
}

static bool falls_asleep(pid_t pid, pid_t tid, uint64_t deadline)
{
    while (!thread_is_asleep(pid, tid)) {
        if (monotonic_time() > deadline)
            return false;
        usleep(20);
    }
    return true;
}

/* Otherwise a thread that runs little between stops would never be sampled.  */
static void restore_samples(struct target *target, const index_array *slabs)
{
    const uint64_t deadline = monotonic_time() + longest_watch;
    index_array sleepers = {0};

    ARRAY_EACH (slab, slabs)
        if (falls_asleep(target->asker.pid, target->session->control->slabs[*slab].tid, deadline))
            array_push(&sleepers, *slab);
    target_schedule_samples(target, &sleepers, 1);
    array_free(&sleepers);
}

void release_threads(struct target *target)
{
    if (target->remote)
        return;

    index_array slabs = postpone_samples(target);
    halt_release(target->halt, target->asker.pid);
    restore_samples(target, &slabs);
    array_free(&slabs);
}

void release_prepare(struct target *target)
{
    index_array slabs = postpone_samples(target);

    array_free(&slabs);
}
