/* Recording processes that are running already, for a while.  */
#include "runtime/recorder/attach/attach.h"
#include "runtime/recorder/count/windows.h"
#include "runtime/recorder/enrol.h"
#include "runtime/recorder/write/metadata.h"

#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* How often a control group is searched for newcomers, in nanoseconds.  */
static const uint64_t search_interval = 250000000;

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

static struct summary_record summary_at(const struct recorder *recorder, uint64_t end)
{
    return (struct summary_record){.status = STATUS_UNKNOWN,
                                   .wall = end - recorder->attributor.start_time};
}

/* Completes the recording, shows it, and starts another.  Returns whether that is wanted.  */
static bool show_stretch(struct recorder *recorder)
{
    struct counting *counting = &recorder->counting;
    struct module_cache *modules = &recorder->processes.modules;
    owner_array owners = living_owners(&recorder->session);
    const uint64_t end = monotonic_time();
    struct summary_record summary = summary_at(recorder, end);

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
    timekeeper_sum_up(&recorder->timekeeper, end, &summary);
    recorder_write_summary(recorder, summary);
    recorder->shown = summary;

    output_complete(&recorder->output);
    bool goes_on = recorder->options->show(recorder->options->viewer, recorder->output.path);
    output_restart(&recorder->output);
    processes_forget_numbers(&recorder->processes);
    recorder_write_events(recorder);
    write_process_metadata(&recorder->output, recorder->first);
    for (uint32_t i = 0; i < table_count(&modules->modules); i++)
        if (module_at(modules, i)->function_states)
            write_counting(module_at(modules, i), &recorder->output);
    return goes_on;
}

static bool has_subject(struct recorder *recorder, uint64_t *searched_at)
{
    const struct record_options *options = recorder->options;
    bool has_one = options->group;

    if (options->group && monotonic_time() - *searched_at >= search_interval) {
        has_one = enrol_newcomers(recorder);
        *searched_at = monotonic_time();
    }
    ARRAY_EACH (pid, &options->pids)
        has_one = has_one || living_thread((pid_t)*pid);
    return has_one;
}

static void follow_processes(struct recorder *recorder)
{
    const struct record_options *options = recorder->options;
    const uint64_t start = monotonic_time();
    uint64_t searched_at = start;

    for (bool goes_on = true; goes_on;) {
        recorder_attend(recorder);
        goes_on = !is_told_to_stop(recorder) && has_subject(recorder, &searched_at) &&
                  !recorder->agents.held.message &&
                  (!options->duration || monotonic_time() - start < options->duration);
        if (goes_on && options->show &&
            summary_at(recorder, monotonic_time()).wall - recorder->shown.wall >= options->interval)
            goes_on = show_stretch(recorder);
    }
}

static bool open_output(struct recorder *recorder, struct failure *failure)
{
    const struct record_options *options = recorder->options;

    if (options->show)
        return output_open_in_memory(&recorder->output, failure);

    char *path = expand_output_name(
        options->output, options->pids.count ? (pid_t)options->pids.items[0] : getpid(), failure);
    return path && output_open(&recorder->output, path, failure);
}

static bool is_process(pid_t pid, struct failure *failure)
{
    const long group = proc_status_number(pid, "Tgid");

    if (!living_thread(pid) && (!group || group == pid))
        return FAIL(failure, "there is no process %d", (int)pid);
    return group == pid ||
           FAIL(failure, "%d is a thread of process %ld; attach to that", (int)pid, group);
}

bool run_attached(struct recorder *recorder, struct failure *failure)
{
    const struct record_options *options = recorder->options;
    sigset_t suspension;

    ARRAY_EACH (pid, &options->pids)
        if (!is_process((pid_t)*pid, failure))
            return false;
    if (!open_output(recorder, failure))
        return false;

    /* The processes would wait for a suspended recorder.  */
    sigemptyset(&suspension);
    sigaddset(&suspension, SIGTSTP);
    sigaddset(&suspension, SIGTTOU);
    sigprocmask(SIG_BLOCK, &suspension, NULL);

    const bool attached = options->is_for_caller
                              ? enrol_caller(recorder, (pid_t)options->pids.items[0], failure)
                              : enrol_all(recorder, failure);
    if (attached)
        follow_processes(recorder);

    const uint64_t end = monotonic_time();
    struct summary_record summary = summary_at(recorder, end);
    sampler_catch_up(&recorder->sampler, &recorder->session);
    waits_finish(&recorder->waits, end);
    timekeeper_sum_up(&recorder->timekeeper, end, &summary);
    if (recorder->session.is_listening && !options->is_for_caller)
        withdraw_all(&recorder->agents, &recorder->enrolled);
    is_told_to_stop(recorder);
    if (attached) {
        recorder_finish(recorder, summary);
        recorder->launch.status = 0;
    }
    return output_close(&recorder->output, attached, failure) && attached;
}
