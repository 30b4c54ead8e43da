/* Starting and stopping, and the ends of phases.  */
#include "runtime/recorder/count/standstill.h"

static void leave_edge(struct counting *counting, struct target *target, struct edge *edge)
{
    if (!edge_end(edge))
        output_notice(counting->processes->output, NOTICE_INEXACT,
                      "counters were switched, or a phase ended, while a thread could not be seen "
                      "where it stood: its work in flight is counted on the wrong side");
    if (!target->remote)
        halt_release(&counting->halt, target->asker.pid);
}

void visit_slabs(struct counting *counting, const struct target *target,
                 void (*visit)(struct counting *, uint32_t slab))
{
    for (uint32_t slab = 0; slab < session_slab_count(counting->session); slab++)
        if (is_slab_of(counting->session, slab, target->asker.process))
            visit(counting, slab);
}

static void set_paused(struct counting *counting, struct process *process, bool is_paused)
{
    /* The samples that were taken while code was patched are left out.  */
    if (!is_paused)
        sampler_drain(counting->sampler);
    process->state = is_paused ? PROCESS_PAUSED : PROCESS_RECORDED;
}

/* A sleeper is not held, so the slabs are READ at once, and again if one woke meanwhile.  */
static struct edge read_at_edge(struct counting *counting, const struct target *target,
                                void (*read)(struct counting *, uint32_t slab))
{
    for (int tries_left = 20;; tries_left--) {
        struct edge edge = edge_begin(counting, target, STOP_UNNOTICED);

        visit_slabs(counting, target, read);
        if (edge_dismiss_sleepers(&edge) || !tries_left)
            return edge;
        edge_end(&edge);
    }
}

static void switch_sites(struct counting *counting, struct target *target, bool on)
{
    ARRAY_EACH (loaded, &target->process->loaded)
        if (loaded->is_present)
            switch_module(counting, target, loaded, on);
    switch_run_time_timing(counting, target, on);
}

/* What is counted between the edge and the patching lies outside the window, and is skipped.  */
static void change_state(struct counting *counting, struct target *target, bool is_paused,
                         bool patches)
{
    struct edge edge;

    if (process_is_paused(counting->processes, target->process) == is_paused)
        return;
    if (!has_sites(counting)) {
        set_paused(counting, target->process, is_paused);
        return;
    }

    if (is_paused) {
        edge = read_at_edge(counting, target, freeze_slab);
        edge_close_window(&edge);
        if (patches)
            switch_sites(counting, target, false);
        visit_slabs(counting, target, skip_slab);
        visit_slabs(counting, target, close_timing);
    } else {
        visit_slabs(counting, target, freeze_slab);
        switch_sites(counting, target, true);
        edge = read_at_edge(counting, target, skip_slab);
        edge_open_window(&edge);
    }
    visit_slabs(counting, target, thaw_slab);
    set_paused(counting, target->process, is_paused);
    leave_edge(counting, target, &edge);
    /* Nothing that becomes of a paused process can spoil its counts.  */
    ending_of(counting, target->asker.process)->was_seen = is_paused;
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
    visit_slabs(counting, target, collect_timing);
    if (!counting->with_counters)
        return;
    if (process_is_paused(counting->processes, target->process)) {
        visit_slabs(counting, target, harvest_slab);
        return;
    }

    struct edge edge = read_at_edge(counting, target, freeze_slab);
    edge_close_window(&edge);
    visit_slabs(counting, target, harvest_slab);
    edge_open_window(&edge);
    leave_edge(counting, target, &edge);
}

void end_phase(struct counting *counting, struct target *target, const char *name)
{
    const uint64_t time = monotonic_time() - counting->sampler->attributor->start_time;

    collect_window(counting, target);
    output_write(counting->processes->output,
                 (struct record){RECORD_PHASE, .phase = {(uint64_t)target->asker.pid, name, time}});
}
