/* Recording a command from its first instruction to its last.  */
#include "runtime/recorder/run.h"

#include "runtime/recorder/write/metadata.h"

#include <time.h>

static uint64_t nanoseconds(struct timeval time)
{
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_usec * 1000;
}

static bool follow_command(struct recorder *recorder, struct failure *failure)
{
    struct launch *launch = &recorder->launch;

    if (recorder->session.control)
        recorder_listen(recorder);

    timekeeper_start(&recorder->timekeeper);

    const uint64_t start = monotonic_time();
    recorder->processes.modules.not_before =
        time(NULL) - 1; /* Files are stamped by a slower clock.  */
    bool started = launch_release(launch, recorder->options->command[0], failure);
    if (started) {
        recorder->attributor.start_time = recorder->attributor.last_time = start;
        thread_born(&recorder->processes, launch->pid, launch->pid, launch->pid, launch->pid,
                    start);
        processes_tell(&recorder->processes,
                       (struct thread_news){NEWS_FOUND, launch->pid, launch->pid, .time = start});
        while (!launch_has_ended(launch))
            recorder_attend(recorder);
    }

    const uint64_t end = monotonic_time();
    if (recorder->session.control)
        session_stop_listening(&recorder->session);
    if (started) {
        struct summary_record summary = {.status = (uint64_t)launch->status,
                                         .wall = end - start,
                                         .user = nanoseconds(launch->usage.ru_utime),
                                         .system = nanoseconds(launch->usage.ru_stime)};

        sampler_catch_up(&recorder->sampler, &recorder->session);
        waits_finish(&recorder->waits, end);
        timekeeper_sum_up(&recorder->timekeeper, end, &summary);
        recorder_finish(recorder, summary);
    }
    return started;
}

bool run_command(struct recorder *recorder, struct failure *failure)
{
    const struct record_options *options = recorder->options;
    struct failure no_session;
    bool has_session = session_create(&recorder->session, &no_session);

    if (!launch_prepare(&recorder->launch, options->command,
                        has_session ? &recorder->session : NULL, failure))
        return false;

    const pid_t pid = recorder->launch.pid;
    char *path = expand_output_name(options->output, pid, failure);
    bool has_output = path && output_open(&recorder->output, path, failure);
    if (!has_output || !(sampler_open(&recorder->sampler, &recorder->events, pid, failure) ||
                         recorder_fall_back_on_agents(recorder, failure))) {
        launch_cancel(&recorder->launch);
        if (has_output)
            output_close(&recorder->output, false, failure);
        return false;
    }
    if (recorder->output.temporary)
        relay_leave_word(&recorder->launch.relay, recorder->output.temporary);
    recorder_write_events(recorder);
    write_metadata(&recorder->output, options->command, pid);
    if (!has_session)
        output_notice(&recorder->output, NOTICE_INEXACT,
                      "there are no counts and no run-time tags: %s", no_session.message);
    else if (options->with_counters)
        recorder->processes.why_uncounted = "its process ended first, changed its user, namespaces "
                                            "or seccomp filters, or was built by tagprof 0.1 "
                                            "and lost TAGPROF_SESSION from its environment";

    bool ran = follow_command(recorder, failure);
    return output_close(&recorder->output, ran, failure) && ran;
}
