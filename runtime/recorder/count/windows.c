#include "runtime/recorder/count/windows.h"

#include "runtime/recorder/count/standstill.h"

static void leave_standstill(struct counting *counting, struct target *target,
                             struct standstill *still)
{
    if (!standstill_end(still))
        output_notice(counting->processes->output, NOTICE_INEXACT,
                      "counters were switched, or a phase ended, while a thread could not be seen "
                      "where it stood: its work in flight is counted on the wrong side");
    target_release_threads(target);
}

static void visit_slabs(struct counting *counting, const struct target *target,
                        void (*visit)(struct harvester *, uint32_t slab))
{
    SLAB_EACH (slab, target)
        visit(&counting->harvester, slab);
}

static void tell_turning_point(struct counting *counting, pid_t pid)
{
    const uint64_t now = monotonic_time();

    if (counting->processes->listeners.count)
        sampler_drain(counting->sampler);
    processes_tell(counting->processes, (struct thread_news){NEWS_TURNING_POINT, pid, .time = now});
}

static void set_paused(struct counting *counting, struct process *process, bool is_paused)
{
    /* The samples that were taken while code was patched are left out.  */
    if (!is_paused)
        sampler_drain(counting->sampler);
    tell_turning_point(counting, process->pid);
    process->state = is_paused ? PROCESS_PAUSED : PROCESS_RECORDED;
}

/* A sleeper is not held, so the slabs are READ at once, and again if one woke meanwhile.  */
static struct standstill read_at_standstill(struct counting *counting, const struct target *target,
                                            void (*read)(struct harvester *, uint32_t slab))
{
    for (int tries_left = 20;; tries_left--) {
        struct standstill still = standstill_begin(target, STOP_UNNOTICED);

        visit_slabs(counting, target, read);
        if (standstill_dismiss_sleepers(&still) || !tries_left)
            return still;
        standstill_end(&still);
    }
}

static void switch_sites(struct counting *counting, struct target *target, bool on)
{
    switch_modules(&counting->sites, target, on);
    switch_run_time_timing(&counting->latency, target, on);
}

/* What is counted between the standstill and the patching lies outside the window, and is skipped.
 */
static void change_state(struct counting *counting, struct target *target, bool is_paused,
                         bool patches)
{
    struct standstill still;

    if (process_is_paused(counting->processes, target->process) == is_paused)
        return;
    if (patches)
        heap_switch(&counting->heap, target, !is_paused);
    if (!has_sites(&counting->sites)) {
        set_paused(counting, target->process, is_paused);
        return;
    }

    if (is_paused) {
        still = read_at_standstill(counting, target, freeze_slab);
        standstill_close_window(&still, &counting->harvester);
        if (patches)
            switch_sites(counting, target, false);
        visit_slabs(counting, target, skip_slab);
        SLAB_EACH (slab, target)
            latency_close(&counting->latency, slab);
    } else {
        visit_slabs(counting, target, freeze_slab);
        switch_sites(counting, target, true);
        still = read_at_standstill(counting, target, skip_slab);
        standstill_open_window(&still, &counting->harvester);
        if (target->process->form != FORM_PLAIN)
            standstill_seed_threads(&still, target);
    }
    visit_slabs(counting, target, thaw_slab);
    set_paused(counting, target->process, is_paused);
    leave_standstill(counting, target, &still);
    /* Nothing that becomes of a paused process can spoil its counts.  */
    ending_of(&counting->harvester.endings, target->asker.process)->was_seen = is_paused;
}

void switch_process(struct counting *counting, struct target *target, bool is_paused)
{
    change_state(counting, target, is_paused, true);
}

void close_window(struct counting *counting, struct target *target)
{
    change_state(counting, target, true, false);
}

void collect_window(struct counting *counting, struct target *target)
{
    SLAB_EACH (slab, target)
        latency_collect(&counting->latency, slab);
    if (!counting->sites.with_counters)
        return;
    if (process_is_paused(counting->processes, target->process)) {
        visit_slabs(counting, target, harvest_slab);
        return;
    }

    struct standstill still = read_at_standstill(counting, target, freeze_slab);
    standstill_close_window(&still, &counting->harvester);
    visit_slabs(counting, target, harvest_slab);
    standstill_open_window(&still, &counting->harvester);
    leave_standstill(counting, target, &still);
}

void end_phase(struct counting *counting, struct target *target, const char *name)
{
    const uint64_t time = monotonic_time() - counting->sampler->attributor->start_time;

    tell_turning_point(counting, target->asker.pid);
    heap_collect(&counting->heap, target->asker.process);
    collect_window(counting, target);
    output_write(counting->processes->output,
                 (struct record){RECORD_PHASE, .phase = {(uint64_t)target->asker.pid, name, time}});
}

/* Returns whether all work in flight is accounted for.  An exec may fail, and so must find none. */
static bool see_last_threads(struct counting *counting, struct target *target)
{
    const struct control *control = target->session->control;
    const bool is_exit = target->message->request == REQUEST_EXITING;
    struct standstill still = standstill_begin(target, is_exit ? STOP_ALL : STOP_NONE);
    const bool is_settled = is_exit || !still.debts.count;

    if (is_exit)
        standstill_close_window(&still, &counting->harvester);
    else
        standstill_check_handlers(&still, &counting->harvester);
    /* The thread that exits keeps its signals blocked, unless a filter has forbidden that.  So it
       will count no more, and need not wait for its counters to be read.  */
    SLAB_EACH (slab, target) {
        if (is_exit && control->slabs[slab].tid == target->asker.tid && !control->touchy_filters)
            unseal_slab(&counting->harvester, slab);
        else
            seal_slab(&counting->harvester, slab);
    }
    return standstill_end(&still) && is_settled;
}

void close_last_window(struct counting *counting, struct target *target)
{
    if (counting->sites.with_counters) {
        struct ending *ending = ending_of(&counting->harvester.endings, target->asker.process);

        ending->was_seen = process_is_paused(counting->processes, target->process) ||
                           see_last_threads(counting, target);
    }
    SLAB_EACH (slab, target)
        latency_close(&counting->latency, slab);
}
