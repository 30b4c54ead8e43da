/* tagprof_start, tagprof_stop and tagprof_snapshot: the edges of windows of time.

   A window's counters add up if, at both its edges, every live frame stands in a call that may
   not return; see struct ending.  The calling thread does, unless it is in a signal handler.  The
   others do if they sleep in a system call from before the edge until after it.  */
#include "runtime/recorder/counting.h"

struct sleeper {
    pid_t tid;
    uint64_t mark;
};

struct edge {
    ARRAY(struct sleeper) others;
    bool is_clean;
};

static struct edge begin_edge(struct target *target)
{
    index_array threads = proc_list(target->asker.pid, "task");
    struct edge edge = {.is_clean = asker_is_at_rest(target)};

    ARRAY_EACH (tid, &threads)
        if ((pid_t)*tid != target->asker.tid && !thread_has_ended(target->asker.pid, (pid_t)*tid))
            array_push(&edge.others, {(pid_t)*tid, thread_sleep_mark((pid_t)*tid)});
    array_free(&threads);
    return edge;
}

static void end_edge(struct counting *counting, struct edge *edge)
{
    ARRAY_EACH (other, &edge->others)
        edge->is_clean =
            edge->is_clean && other->mark && other->mark == thread_sleep_mark(other->tid);
    if (!edge->is_clean)
        output_notice(counting->processes->output, NOTICE_INEXACT,
                      "counters were switched, or a phase ended, while another thread was running "
                      "or in a signal handler: the work in flight is counted on the wrong side");
    array_free(&edge->others);
}

static void harvest_process(struct counting *counting, const struct target *target)
{
    for (uint32_t slab = 0; slab < session_slab_count(counting->session); slab++)
        if (is_slab_of(counting->session, slab, target->asker.process))
            harvest_slab(counting, slab);
}

void switch_process(struct counting *counting, struct target *target, bool is_paused)
{
    if (process_is_paused(counting->processes, target->process) == is_paused)
        return;
    target->process->state = is_paused ? PROCESS_PAUSED : PROCESS_RECORDED;
    if (!counting->with_counters)
        return;

    struct edge edge = begin_edge(target);
    ARRAY_EACH (loaded, &target->process->loaded)
        if (loaded->is_present)
            switch_module(counting, target, loaded, !is_paused);
    end_edge(counting, &edge);
    /* Nothing that becomes of a paused process can spoil its counts.  */
    ending_of(counting, target->asker.process)->was_seen = is_paused;
}

void end_phase(struct counting *counting, struct target *target, const char *name)
{
    if (counting->with_counters && !process_is_paused(counting->processes, target->process)) {
        struct edge edge = begin_edge(target);
        harvest_process(counting, target);
        end_edge(counting, &edge);
    } else if (counting->with_counters) {
        harvest_process(counting, target);
    }
    output_write(counting->processes->output,
                 (struct record){RECORD_PHASE, .phase = {(uint64_t)target->asker.pid, name}});
}
