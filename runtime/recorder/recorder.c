#include "runtime/recorder/run.h"

#include "runtime/recorder/sample/cpu-timer.h"

#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

/* How often, in nanoseconds, the recorder looks for ended threads and newly mapped files.  */
enum {
    TICK = 25000000
};

static bool wants_timer(const struct recorder *recorder)
{
    const __typeof__(recorder->options->events) *names = &recorder->options->events;

    return names->count && strcmp(names->items[0], CPU_TIMER_NAME) == 0;
}

static bool choose_events(struct recorder *recorder, struct failure *failure)
{
    const struct record_options *options = recorder->options;

    if (!options->with_samples)
        return true;
    ARRAY_EACH (name, &options->events) {
        struct event *event = array_extend(&recorder->events, 1);

        if (strcmp(*name, CPU_TIMER_NAME) == 0 && options->events.count > 1)
            return FAIL(failure, "event '" CPU_TIMER_NAME "' cannot be sampled with others");
        if (wants_timer(recorder)) {
            event->name = CPU_TIMER_NAME;
            break;
        }
        if (!event_encode(*name, options->frequency, event, failure))
            return false;
        event_include_kernel(event);
        if (!event_is_available(event, failure))
            return FAIL(failure, "event '%s': %s", *name, failure->message);
    }
    if (!recorder->events.count)
        array_push(&recorder->events, event_default(options->frequency));
    ARRAY_EACH (event, &recorder->events)
        if (options->with_addresses)
            event_ask_for_addresses(event);
    recorder->attributor.events = &recorder->events;
    return true;
}

static void sample_in_agents(struct recorder *recorder, enum thread_clock clock)
{
    struct event *event = recorder->events.items;
    struct control *control = recorder->session.control;
    const uint64_t tick = cpu_timer_tick();

    *event = (struct event){.name = CPU_TIMER_NAME, .unit = "ns"};
    event->attributes.sample_period = MAX(1000000000 / recorder->options->frequency, tick);
    event->attributes.exclude_kernel = clock == THREAD_USER_TIME;
    if (control) {
        control->sample_period = event->attributes.sample_period;
        control->sample_clock = clock;
        control->tick = tick;
    }
}

bool recorder_fall_back_on_agents(struct recorder *recorder, const struct failure *failure)
{
    if (recorder->options->events.count && !wants_timer(recorder))
        return false;
    if (!recorder->events.count)
        return true;
    if (wants_timer(recorder)) {
        sample_in_agents(recorder, THREAD_CPU_TIME);
        output_notice(&recorder->output, 0,
                      "'-e " CPU_TIMER_NAME "' samples processes with instrumented code only, and "
                      "its signal can end a system call early");
    } else if (cpu_timer_is_harmless()) {
        sample_in_agents(recorder, THREAD_USER_TIME);
        output_notice(
            &recorder->output, 0,
            "sampling with a CPU-time timer, in processes with instrumented code only: %s",
            failure->message);
    } else {
        recorder->events.count = 0;
        output_notice(&recorder->output, 0,
                      "there are no samples: %s; '-e " CPU_TIMER_NAME "' takes some, but on this "
                      "kernel its signal can end the program's system calls early",
                      failure->message);
    }
    return true;
}

void recorder_write_events(struct recorder *recorder)
{
    ARRAY_EACH (event, &recorder->events) {
        struct event_record record = {event->name,
                                      event->unit,
                                      event->attributes.sample_period,
                                      recorder->options->with_stacks,
                                      !event->attributes.exclude_kernel,
                                      recorder->options->with_stacks};
        output_write(&recorder->output, (struct record){RECORD_EVENT, .event = record});
    }
}

void recorder_listen(struct recorder *recorder)
{
    struct control *control = recorder->session.control;

    control->wants_slabs = has_sites(&recorder->counting.sites) || control->sample_period ||
                           recorder->options->with_heap ||
                           (recorder->options->with_waits && !recorder->sampler.cpus.count);
    control->wants_names = !recorder->sampler.cpus.count;
    latency_start(&recorder->counting.latency);
    recorder->attributor.journal.rings = control->journal;
    journal_synchronise(&recorder->attributor.journal);
    session_listen(&recorder->session);
}

/* Returns when one of the WATCHED is ready, or after a tick.  Waits are looked at meanwhile.  */
static void await_work(struct recorder *recorder, struct pollfd *watched, size_t count)
{
    const uint64_t end = monotonic_time() + TICK;

    for (uint64_t until = 0; until < end;) {
        const uint64_t due = waits_attend(&recorder->waits);
        const uint64_t now = monotonic_time();

        until = due < end ? due : end;
        if (ppoll(watched, count, &(struct timespec){0, until > now ? (long)(until - now) : 0},
                  NULL))
            return;
    }
}

static void make_checkpoint(void *recorder)
{
    recorder_checkpoint(recorder);
}

void recorder_attend(struct recorder *recorder)
{
    struct pollfd watched[] = {{recorder->launch.signals, POLLIN, 0},
                               {recorder->session.doorbell, POLLIN, 0},
                               {spooler_expect(&recorder->sampler.spooler), POLLIN, 0}};

    agents_attend(&recorder->agents, &(struct urgent_work){make_checkpoint, recorder});
    timekeeper_attend(&recorder->timekeeper);
    recorder_checkpoint(recorder);
    recorder_sweep(recorder);
    await_work(recorder, watched, COUNT_OF(watched));
    /* The command may have ended, and is about to be waited for.  */
    if (watched[0].revents && recorder->launch.pid)
        timekeeper_look_at(&recorder->timekeeper, recorder->launch.pid, recorder->launch.pid);
}

static uint64_t since(uint64_t now, uint64_t before)
{
    return now > before ? now - before : 0;
}

void recorder_write_summary(struct recorder *recorder, struct summary_record summary)
{
    const struct summary_record *shown = &recorder->shown;

    summary = (struct summary_record){.status = summary.status,
                                      .wall = since(summary.wall, shown->wall),
                                      .user = since(summary.user, shown->user),
                                      .system = since(summary.system, shown->system),
                                      .blocked = since(summary.blocked, shown->blocked),
                                      .runnable = since(summary.runnable, shown->runnable),
                                      .lost_samples = recorder->sampler.lost,
                                      .throttled = recorder->sampler.throttled,
                                      .due_samples = summary.due_samples,
                                      .cut_short = summary.cut_short};
    output_write(&recorder->output, (struct record){RECORD_SUMMARY, .summary = summary});
}

void recorder_finish(struct recorder *recorder, struct summary_record summary)
{
    agents_finish(&recorder->agents);
    sampler_finish(&recorder->sampler, &recorder->events, &summary, &recorder->output);
    processes_finish(&recorder->processes);
    recorder_write_summary(recorder, summary);
}

bool record_run(const struct record_options *options, struct record_result *result,
                struct failure *failure)
{
    const bool is_attaching = options->pids.count || options->group;
    struct recorder recorder = {
        .options = options,
        .launch.status = -1,
        .session = {.descriptor = -1, .doorbell = -1},
        .processes = {.output = &recorder.output,
                      .modules.output = &recorder.output,
                      .start_paused = options->is_paused,
                      .leaves_children = options->leaves_children},
        .timekeeper = {&recorder.sampler, &recorder.processes},
        .attributor = {.processes = &recorder.processes,
                       .journal.processes = &recorder.processes,
                       .with_stacks = options->with_stacks,
                       .with_addresses = options->with_addresses},
        .sampler = {.attributor = &recorder.attributor, .with_stacks = options->with_stacks},
        .agents = {.session = &recorder.session,
                   .processes = &recorder.processes,
                   .counting = &recorder.counting,
                   .sources = {&options->embedded, &options->source_maps, &recorder.output}},
    };

    counting_init(
        &recorder.counting, &recorder.session, &recorder.sampler,
        (struct sites){.with_counters = options->with_counters,
                       .with_tag_counts = options->with_counters && options->with_tag_counts,
                       .selection = {.only = &options->only, .except = &options->except}},
        options->timed_level);
    *result = (struct record_result){.status = -1};
    if (!launch_hold_signals(&recorder.launch, !is_attaching, failure))
        return false;

    if (options->with_heap)
        heap_start(&recorder.counting.heap, &recorder.session, &recorder.attributor);
    if (options->with_waits)
        waits_start(&recorder.waits, &recorder.sampler, &recorder.session,
                    1000000000 / options->frequency);

    bool recorded = choose_events(&recorder, failure) &&
                    (is_attaching ? run_attached : run_command)(&recorder, failure);
    result->status = recorder.launch.status;
    result->samples = recorder.output.defined[RECORD_SAMPLE];
    if (recorded)
        result->path = memory_format("%s", recorder.output.path);
    for (uint32_t i = 0; recorded && i < table_count(&recorder.output.notices); i++)
        array_push(&result->notices,
                   memory_format("%s", (const char *)table_key(&recorder.output.notices, i)));

    agents_free(&recorder.agents);
    counting_free(&recorder.counting);
    if (recorder.session.is_listening)
        session_stop_listening(&recorder.session);
    sampler_close(&recorder.sampler);
    attributor_free(&recorder.attributor);
    processes_free(&recorder.processes);
    session_free(&recorder.session);
    output_free(&recorder.output);
    array_free(&recorder.events);
    array_free(&recorder.enrolled);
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
