/* Recording a process that is running already, for a while.  */
#include "runtime/recorder/run.h"

#include "runtime/recorder/attach/attach.h"
#include "runtime/recorder/count/windows.h"
#include "runtime/recorder/write/metadata.h"

#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* The part of the run that the recording being written covers.  */
struct stretch {
    uint64_t start;
    struct cpu_times before;
    struct cpu_times latest;
};

/* The first that has not ended, or 0.  */
static pid_t living_thread(pid_t pid)
{
    index_array threads = proc_list(pid, "task");
    pid_t found = 0;

    for (size_t i = 0; i < threads.count && !found; i++)
        found = thread_has_ended(pid, (pid_t)threads.items[i]) ? 0 : (pid_t)threads.items[i];
    array_free(&threads);
    return found;
}

/* Returns whether any is instrumented.  */
static bool read_modules(struct processes *processes, pid_t pid)
{
    process_executed(processes, pid);
    process_refresh(processes, pid, living_thread(pid));
    return table_count(&process_of(processes, pid)->announced) > 0;
}

static bool start_sampling(struct recorder *recorder, struct failure *failure)
{
    const pid_t pid = recorder->options->pid;
    index_array threads = proc_list(pid, "task");

    recorder->attributor.start_time = recorder->attributor.last_time = monotonic_time();
    ARRAY_EACH (tid, &threads)
        thread_born(&recorder->processes, pid, (pid_t)*tid, pid, pid,
                    recorder->attributor.last_time);

    bool started = sampler_attach(&recorder->sampler, &recorder->events, &threads, failure) ||
                   (recorder->session.control && recorder_fall_back_on_agents(recorder, failure));
    /* Only now would there be news of a change.  */
    ARRAY_EACH (tid, &threads)
        thread_refresh_name(&recorder->processes, pid, (pid_t)*tid);
    array_free(&threads);
    recorder_write_events(recorder);
    return started;
}

static bool attach_with_agent(struct recorder *recorder, const struct remote *remote,
                              struct failure *failure)
{
    if (!withdraw_leftovers(remote, failure))
        return false;
    read_modules(remote->processes, remote->pid);

    int descriptor;
    if (!attach_session(remote, &recorder->session, &descriptor, failure))
        return false;

    bool attached = start_sampling(recorder, failure);
    if (attached) {
        recorder_listen(recorder);
        attached = attach_agent(&recorder->agents, remote, descriptor, recorder->options->is_paused,
                                failure);
        if (!attached)
            session_stop_listening(&recorder->session);
    }
    if (!attached)
        withdraw_leftovers(remote, &(struct failure){0});
    else if (recorder->options->with_counters)
        remote->processes->why_uncounted = "it came after tagprof had attached";
    return attached;
}

static bool attach(struct recorder *recorder, struct failure *failure)
{
    const struct remote remote = {&recorder->agents.halt, &recorder->processes,
                                  recorder->options->pid};
    struct failure obstacle;
    const bool is_safe = attach_is_safe(remote.pid, &obstacle);
    bool attached;

    /* Reading dictionaries takes time, and need not hold the process up.  */
    const bool is_instrumented = read_modules(remote.processes, remote.pid);
    const bool may_read = process_of(remote.processes, remote.pid)->mappings.count;
    const bool is_refused =
        is_safe && (is_instrumented || !may_read) && !attach_halt(&remote, &obstacle);
    const bool has_obstacle = !is_safe || is_refused;

    if ((has_obstacle && !may_read) || (is_refused && has_sites(&recorder->counting.sites))) {
        attached = FAIL(failure, "%s", obstacle.message);
    } else if (is_instrumented && !has_obstacle) {
        recorder->processes.start_paused = true;
        attached = attach_with_agent(recorder, &remote, failure);
    } else {
        if (is_instrumented)
            output_notice(&recorder->output, 0,
                          "the process was only sampled, with no counts and no run-time tags: %s",
                          obstacle.message);
        attached = start_sampling(recorder, failure);
    }
    halt_release(remote.halt, 0);
    agents_write_modules(&recorder->agents);
    return attached ||
           FAIL(failure, "cannot attach to process %d: %s", (int)remote.pid, failure->message);
}

/* The process loads the agent itself, once it has read the session's address.  */
static bool welcome_caller(struct recorder *recorder, struct failure *failure)
{
    const pid_t pid = recorder->options->pid;

    read_modules(&recorder->processes, pid);
    recorder->processes.start_paused = true;
    recorder->processes.why_uncounted = "it lost TAGPROF_SESSION from its environment";
    recorder->agents.held_at_exit = pid;
    if (!session_create(&recorder->session, failure) || !start_sampling(recorder, failure))
        return false;
    recorder_listen(recorder);
    recorder->options->answer_caller(recorder->session.address);
    return true;
}

static bool is_told_to_stop(const struct recorder *recorder)
{
    struct signalfd_siginfo received;
    bool is_told = false;

    while (read(recorder->launch.signals, &received, sizeof received) == sizeof received)
        is_told |= received.ssi_signo != SIGCHLD;

    /* The parent of a process hears of its end only after the tracer of its threads.  */
    while (waitpid(-1, NULL, WNOHANG | __WALL) > 0)
        continue;
    return is_told;
}

static struct summary_record summary_of(const struct stretch *stretch, uint64_t end)
{
    return (struct summary_record){.status = STATUS_UNKNOWN,
                                   .wall = end - stretch->start,
                                   .user = stretch->latest.user - stretch->before.user,
                                   .system = stretch->latest.system - stretch->before.system};
}

/* Completes the recording, shows it, and starts another.  Returns whether that is wanted.  */
static bool show_stretch(struct recorder *recorder, struct stretch *stretch)
{
    struct counting *counting = &recorder->counting;
    struct module_cache *modules = &recorder->processes.modules;
    owner_array owners = living_owners(&recorder->session);
    const uint64_t end = monotonic_time();

    sampler_catch_up(&recorder->sampler, &recorder->session);
    ARRAY_EACH (owner, &owners)
        collect_window(counting,
                       &(struct target){.session = &recorder->session,
                                        .asker = *owner,
                                        .process = process_of_slab(&recorder->session,
                                                                   &recorder->processes, owner),
                                        .halt = &recorder->agents.halt});
    array_free(&owners);
    processes_write_symbols(&recorder->processes);
    recorder_write_summary(recorder, summary_of(stretch, end));
    *stretch = (struct stretch){end, stretch->latest, stretch->latest};

    output_complete(&recorder->output);
    bool goes_on = recorder->options->show(recorder->options->viewer, recorder->output.path);
    output_restart(&recorder->output);
    processes_forget_numbers(&recorder->processes);
    recorder_write_events(recorder);
    write_process_metadata(&recorder->output, recorder->options->pid);
    for (uint32_t i = 0; i < table_count(&modules->modules); i++)
        if (module_at(modules, i)->function_states)
            write_counting(module_at(modules, i), &recorder->output);
    return goes_on;
}

static void follow_process(struct recorder *recorder)
{
    const struct record_options *options = recorder->options;
    const uint64_t start = monotonic_time();
    struct stretch stretch = {.start = start};

    proc_cpu_times(options->pid, &stretch.before);
    stretch.latest = stretch.before;
    for (bool goes_on = true; goes_on;) {
        recorder_attend(recorder);
        proc_cpu_times(options->pid, &stretch.latest);
        goes_on = !is_told_to_stop(recorder) && living_thread(options->pid) &&
                  !recorder->agents.held.message &&
                  (!options->duration || monotonic_time() - start < options->duration);
        if (goes_on && options->show && monotonic_time() - stretch.start >= options->interval)
            goes_on = show_stretch(recorder, &stretch);
    }

    const uint64_t end = monotonic_time();
    if (recorder->session.control && !options->is_for_caller)
        withdraw_all(&recorder->agents, options->pid);
    is_told_to_stop(recorder);
    recorder_finish(recorder, end, summary_of(&stretch, end));
}

static bool open_output(struct recorder *recorder, struct failure *failure)
{
    const struct record_options *options = recorder->options;

    if (options->show)
        return output_open_in_memory(&recorder->output, failure);

    char *path = expand_output_name(options->output, options->pid, failure);
    return path && output_open(&recorder->output, path, failure);
}

bool run_attached(struct recorder *recorder, struct failure *failure)
{
    const pid_t pid = recorder->options->pid;
    const long group = proc_status_number(pid, "Tgid");
    sigset_t suspension;

    if (!living_thread(pid) && (!group || group == pid))
        return FAIL(failure, "there is no process %d", (int)pid);
    if (group != pid)
        return FAIL(failure, "%d is a thread of process %ld; attach to that", (int)pid, group);
    if (!open_output(recorder, failure))
        return false;

    /* The process would wait for a suspended recorder.  */
    sigemptyset(&suspension);
    sigaddset(&suspension, SIGTSTP);
    sigaddset(&suspension, SIGTTOU);
    sigprocmask(SIG_BLOCK, &suspension, NULL);

    write_process_metadata(&recorder->output, pid);

    bool attached = (recorder->options->is_for_caller ? welcome_caller : attach)(recorder, failure);
    if (attached) {
        follow_process(recorder);
        recorder->launch.status = 0;
    }
    return output_close(&recorder->output, attached, failure) && attached;
}
