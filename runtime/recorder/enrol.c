#include "runtime/recorder/enrol.h"

#include "runtime/recorder/attach/attach.h"
#include "runtime/recorder/kernel/family.h"
#include "runtime/recorder/write/metadata.h"

#include <unistd.h>

/* Returns whether any is instrumented.  */
static bool read_modules(struct processes *processes, pid_t pid)
{
    table_free(&process_of(processes, pid)->announced);
    process_executed(processes, pid);
    process_of(processes, pid)->is_left_out = false;
    process_refresh(processes, pid, living_thread(pid));
    return table_count(&process_of(processes, pid)->announced) > 0;
}

static bool open_sampler(struct recorder *recorder, const index_array *threads,
                         struct failure *failure)
{
    const bool is_open =
        sampler_attach(&recorder->sampler, &recorder->events, threads, failure) ||
        (recorder->session.control && recorder_fall_back_on_agents(recorder, failure));

    if (is_open) {
        recorder->is_sampling = true;
        recorder_write_events(recorder);
    }
    return is_open;
}

static bool start_sampling(struct recorder *recorder, pid_t pid, struct failure *failure)
{
    index_array threads = proc_list(pid, "task");
    const uint64_t now = monotonic_time();

    if (!recorder->is_sampling) {
        recorder->attributor.start_time = recorder->attributor.last_time = now;
        timekeeper_start(&recorder->timekeeper);
    }
    ARRAY_EACH (tid, &threads) {
        thread_born(&recorder->processes, pid, (pid_t)*tid, pid, pid, now);
        timekeeper_adopt(&recorder->timekeeper, pid, (pid_t)*tid);
        processes_tell(&recorder->processes,
                       (struct thread_news){NEWS_FOUND, pid, (pid_t)*tid, .time = now});
    }

    const bool started =
        recorder->is_sampling
            ? sampler_add_threads(&recorder->sampler, &recorder->events, &threads, failure)
            : open_sampler(recorder, &threads, failure);
    /* Only now would there be news of a change.  */
    ARRAY_EACH (tid, &threads)
        thread_refresh_name(&recorder->processes, pid, (pid_t)*tid);
    array_free(&threads);
    return started;
}

static bool attach_with_agent(struct recorder *recorder, const struct remote *remote,
                              struct failure *failure)
{
    int descriptor;

    if (!withdraw_leftovers(remote, failure))
        return false;
    read_modules(remote->processes, remote->pid);
    process_of(remote->processes, remote->pid)->state = PROCESS_PAUSED;
    if (!attach_session(remote, &recorder->session, &descriptor, failure))
        return false;

    bool attached = start_sampling(recorder, remote->pid, failure);
    if (attached) {
        if (!recorder->session.is_listening)
            recorder_listen(recorder);
        attached = attach_agent(&recorder->agents, remote, descriptor, recorder->options->is_paused,
                                failure);
    }
    if (!attached)
        withdraw_agent(remote);
    else if (recorder->options->with_counters)
        remote->processes->why_uncounted = "it came after tagprof had attached";
    return attached;
}

/* One that was forked since its parent's enrolment has all that it needs from that.  */
static bool is_enrolled(struct recorder *recorder, pid_t pid)
{
    sampler_catch_up(&recorder->sampler, &recorder->session);
    return process_of(&recorder->processes, pid)->threads > 0 ||
           session_has_process(&recorder->session, pid);
}

static bool was_tried(const struct recorder *recorder, pid_t pid)
{
    ARRAY_EACH (tried, &recorder->enrolled)
        if (*tried == (uint32_t)pid)
            return true;
    return false;
}

/* Adds the process's children to NEXT, if they are wanted.  */
static bool enrol(struct recorder *recorder, pid_t pid, index_array *next, struct failure *failure)
{
    const struct remote remote = {&recorder->agents.halt, &recorder->processes, pid};
    struct failure obstacle;
    const bool is_safe = attach_is_safe(pid, &obstacle);
    bool attached;

    /* Reading dictionaries takes time, and need not hold the process up.  */
    const bool is_instrumented = read_modules(remote.processes, pid);
    const bool may_read = process_of(remote.processes, pid)->mappings.count;
    const bool is_refused =
        is_safe && (is_instrumented || !may_read) && !attach_halt(&remote, &obstacle);
    const bool has_obstacle = !is_safe || is_refused;
    const bool has_counters = has_sites(&recorder->counting.sites);

    process_of(remote.processes, pid)->state =
        recorder->options->is_paused ? PROCESS_PAUSED : PROCESS_RECORDED;
    if ((has_obstacle && !may_read) || (is_refused && has_counters)) {
        attached = FAIL(failure, "%s", obstacle.message);
    } else if (is_instrumented && !has_obstacle) {
        attached = attach_with_agent(recorder, &remote, failure);
    } else {
        if (is_instrumented)
            output_notice(&recorder->output, has_counters ? NOTICE_INEXACT : 0,
                          "a process was only sampled, with no counts and no run-time tags: %s",
                          obstacle.message);
        attached = start_sampling(recorder, pid, failure);
    }
    if (!recorder->processes.leaves_children)
        add_children(next, pid);
    halt_release(remote.halt, 0);
    agents_write_modules(&recorder->agents);
    return attached;
}

/* Serves the processes that are enrolled, unless that has had more time than enrolling the rest.
   Busy ones could otherwise keep the recorder from those for seconds.  */
static void attend_in_turn(struct recorder *recorder, uint64_t *due)
{
    const uint64_t start = monotonic_time();

    if (start < *due)
        return;
    agents_attend(&recorder->agents, NULL);
    *due = 2 * monotonic_time() - start;
}

/* Parents come before their children.  The first NAMED of the QUEUE must not fail.  */
static bool enrol_queue(struct recorder *recorder, index_array *queue, size_t named,
                        struct failure *failure)
{
    uint64_t due = 0;

    for (size_t i = 0; i < queue->count; i++) {
        const pid_t pid = (pid_t)queue->items[i];

        if (pid == getpid() || is_enrolled(recorder, pid) || was_tried(recorder, pid))
            continue;
        array_push(&recorder->enrolled, (uint32_t)pid);
        if (enrol(recorder, pid, queue, failure))
            attend_in_turn(recorder, &due);
        else if (i < named)
            return FAIL(failure, "cannot attach to process %d: %s", (int)pid, failure->message);
        else if (living_thread(pid))
            output_notice(&recorder->output, NOTICE_INEXACT, "a process was left out: %s",
                          failure->message);
    }
    return true;
}

bool enrol_all(struct recorder *recorder, struct failure *failure)
{
    const struct record_options *options = recorder->options;
    index_array queue = {0};

    ARRAY_EACH (pid, &options->pids)
        array_push(&queue, *pid);

    bool enrolled = (!options->group || add_group_members(&queue, options->group, failure)) &&
                    (queue.count || FAIL(failure, "%s has no process", options->group));
    if (enrolled)
        write_process_metadata(&recorder->output, recorder->first = (pid_t)queue.items[0]);
    enrolled = enrolled && enrol_queue(recorder, &queue, options->pids.count, failure) &&
               (recorder->is_sampling || FAIL(failure, "cannot attach to any process of %s: %s",
                                              options->group, failure->message));
    array_free(&queue);
    return enrolled;
}

bool enrol_newcomers(struct recorder *recorder)
{
    index_array queue = {0};
    struct failure failure;
    const bool exists = add_group_members(&queue, recorder->options->group, &failure);

    enrol_queue(recorder, &queue, 0, &failure);
    array_free(&queue);
    return exists;
}

bool enrol_caller(struct recorder *recorder, pid_t pid, struct failure *failure)
{
    write_process_metadata(&recorder->output, pid);
    read_modules(&recorder->processes, pid);
    recorder->processes.start_paused = true;
    recorder->processes.why_uncounted = "it lost TAGPROF_SESSION from its environment";
    recorder->agents.held_at_exit = pid;
    if (!session_create(&recorder->session, failure) || !start_sampling(recorder, pid, failure))
        return false;
    recorder_listen(recorder);
    recorder->options->answer_caller(recorder->session.address);
    return true;
}
