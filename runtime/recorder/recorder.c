#include "runtime/recorder/recorder.h"

#include "runtime/recorder/counting.h"
#include "runtime/recorder/launch.h"
#include "runtime/recorder/metadata.h"

#include <errno.h>
#include <poll.h>
#include <time.h>
#include <unistd.h>

/* How often, in milliseconds, the recorder looks for ended threads and newly mapped files.  */
enum {
    TICK = 25
};

struct recorder {
    const struct record_options *options;
    event_array events;
    struct launch launch;
    struct output output;
    struct session session;
    struct processes processes;
    struct attributor attributor;
    struct sampler sampler;
    struct counting counting;
};

static bool choose_events(struct recorder *recorder, struct failure *failure)
{
    const struct record_options *options = recorder->options;

    if (!options->with_samples)
        return true;
    ARRAY_EACH (name, &options->events) {
        struct event *event = array_extend(&recorder->events, 1);
        if (!event_encode(*name, options->frequency, event, failure))
            return false;
        if (!event_is_available(event))
            return FAIL(failure, "event '%s': %s", *name, event_refusal(errno));
    }
    if (!recorder->events.count)
        array_push(&recorder->events, event_default(options->frequency));
    return true;
}

/* The kernel checks CPU-time timers at its tick, which is also its coarse clock's resolution.  */
static void sample_by_timer(struct recorder *recorder, const char *reason)
{
    struct event *event = recorder->events.items;
    uint64_t period = 1000000000 / recorder->options->frequency;
    struct timespec tick = {0};

    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    *event = (struct event){"cpu-timer", "ns", {.exclude_kernel = false}};
    event->attributes.sample_period =
        period > (uint64_t)tick.tv_nsec ? period : (uint64_t)tick.tv_nsec;
    if (recorder->session.control)
        recorder->session.control->timer_period = event->attributes.sample_period;
    output_notice(&recorder->output, 0,
                  "sampling with a CPU-time timer, in processes with instrumented code only: %s",
                  reason);
}

static bool start_sampling(struct recorder *recorder, struct failure *failure)
{
    if (!sampler_open(&recorder->sampler, &recorder->events, recorder->launch.pid, failure)) {
        if (recorder->options->events.count)
            return false;
        if (recorder->events.count)
            sample_by_timer(recorder, failure->message);
    }
    ARRAY_EACH (event, &recorder->events) {
        struct event_record record = {event->name, event->unit, event->attributes.sample_period,
                                      recorder->options->with_stacks,
                                      !event->attributes.exclude_kernel};
        output_write(&recorder->output, (struct record){RECORD_EVENT, .event = record});
    }
    return true;
}

static void follow_command(struct recorder *recorder)
{
    ARRAY(struct pollfd) watched = {0};

    array_push(&watched, {recorder->launch.signals, POLLIN, 0});
    array_push(&watched, {recorder->session.doorbell, POLLIN, 0});
    ARRAY_EACH (cpu, &recorder->sampler.cpus)
        array_push(&watched, {cpu->descriptor, POLLIN, 0});

    while (!launch_has_ended(&recorder->launch)) {
        counting_attend(&recorder->counting);
        poll(watched.items, watched.count, TICK);
    }
    array_free(&watched);
}

static uint64_t nanoseconds(struct timeval time)
{
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_usec * 1000;
}

static void finish(struct recorder *recorder, uint64_t start, uint64_t end)
{
    counting_finish(&recorder->counting);
    sampler_finish(&recorder->sampler, &recorder->events, &recorder->output);
    processes_finish(&recorder->processes, end);

    struct summary_record summary = {
        .status = (uint64_t)recorder->launch.status,
        .wall = end - start,
        .user = nanoseconds(recorder->launch.usage.ru_utime),
        .system = nanoseconds(recorder->launch.usage.ru_stime),
        .lost_samples = recorder->sampler.lost,
        .throttled = recorder->sampler.throttled,
    };
    if (recorder->processes.thread_time > summary.user + summary.system)
        summary.blocked = recorder->processes.thread_time - summary.user - summary.system;
    output_write(&recorder->output, (struct record){RECORD_SUMMARY, .summary = summary});
}

static bool run(struct recorder *recorder, struct failure *failure)
{
    struct control *control = recorder->session.control;
    const pid_t pid = recorder->launch.pid;

    write_metadata(&recorder->output, recorder->options->command);
    if (control) {
        control->wants_slabs = recorder->options->with_counters || control->timer_period;
        session_listen(&recorder->session);
    }

    const uint64_t start = monotonic_time();
    bool started = launch_release(&recorder->launch, recorder->options->command[0], failure);
    if (started) {
        recorder->attributor.last_time = start;
        thread_born(&recorder->processes, pid, pid, pid, pid, start);
        follow_command(recorder);
    }

    const uint64_t end = monotonic_time();
    if (control)
        session_stop_listening(&recorder->session);
    if (started)
        finish(recorder, start, end);
    return started;
}

static bool record(struct recorder *recorder, struct failure *failure)
{
    const struct record_options *options = recorder->options;
    struct failure no_session;
    bool has_session = session_create(&recorder->session, &no_session);

    if (!choose_events(recorder, failure) ||
        !launch_prepare(&recorder->launch, options->command, SESSION_VARIABLE,
                        has_session ? recorder->session.address : NULL, failure))
        return false;

    char *path = expand_output_name(options->output, recorder->launch.pid, failure);
    bool has_output = path && output_open(&recorder->output, path, failure);
    if (!has_output || !start_sampling(recorder, failure)) {
        launch_cancel(&recorder->launch);
        if (has_output)
            output_close(&recorder->output, false, failure);
        return false;
    }
    if (!has_session)
        output_notice(&recorder->output, NOTICE_INEXACT,
                      "there are no counts and no run-time tags: %s", no_session.message);
    recorder->processes.expects_counts = options->with_counters && has_session;

    bool ran = run(recorder, failure);
    return output_close(&recorder->output, ran, failure) && ran;
}

bool record_command(const struct record_options *options, struct record_result *result,
                    struct failure *failure)
{
    struct recorder recorder = {
        .options = options,
        .launch.status = -1,
        .processes = {.output = &recorder.output,
                      .modules.output = &recorder.output,
                      .start_paused = options->is_paused},
        .attributor = {.processes = &recorder.processes, .with_stacks = options->with_stacks},
        .sampler.attributor = &recorder.attributor,
        .counting = {.session = &recorder.session,
                     .processes = &recorder.processes,
                     .sampler = &recorder.sampler,
                     .with_counters = options->with_counters,
                     .selection = {.only = &options->only, .except = &options->except}},
    };

    *result = (struct record_result){.status = -1};
    if (!launch_hold_signals(&recorder.launch, failure))
        return false;

    bool recorded = record(&recorder, failure);
    result->status = recorder.launch.status;
    result->samples = recorder.output.defined[RECORD_SAMPLE];
    if (recorded)
        result->path = memory_format("%s", recorder.output.path);
    for (uint32_t i = 0; recorded && i < table_count(&recorder.output.notices); i++)
        array_push(&result->notices,
                   memory_format("%s", (const char *)table_key(&recorder.output.notices, i)));

    counting_free(&recorder.counting);
    sampler_close(&recorder.sampler);
    attributor_free(&recorder.attributor);
    processes_free(&recorder.processes);
    session_free(&recorder.session);
    output_free(&recorder.output);
    array_free(&recorder.events);
    close(recorder.launch.signals);
    return recorded;
}

void record_result_free(struct record_result *result)
{
    ARRAY_EACH (notice, &result->notices)
        free(*notice);
    array_free(&result->notices);
    free(result->path);
}
