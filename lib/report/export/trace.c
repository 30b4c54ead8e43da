/* Chrome's trace events.  A frame's slice lasts for as long as its thread's samples go on having
 * it.  */
#include "lib/report/export/json.h"
#include "lib/profile/waits.h"

/* A sample stands for the time since its thread's last, unless that is so many periods ago.  */
enum {
    LONGEST_GAP = 2,
    USUAL_PERIOD = 1000000
};

struct track {
    string_array open;
    uint64_t last;
    bool is_named;
};

struct tracer {
    struct profile *profile;
    FILE *out;
    const char *separator;
    struct track *tracks; /* For each thread.  */
};

static void write_event(struct tracer *tracer, const char *kind, const char *name, uint32_t thread,
                        uint64_t time, json_t *arguments)
{
    const struct profile_thread *owner =
        thread == NO_INDEX ? &(struct profile_thread){0} : &tracer->profile->threads.items[thread];
    json_t *event = json_pack("{ss so sf sI sI}", "ph", kind, "name", json_text(name), "ts",
                              (double)time / 1000, "pid", (json_int_t)owner->pid, "tid",
                              (json_int_t)owner->tid);

    if (arguments)
        json_object_update_new(event, arguments);
    json_write(tracer->out, tracer->separator, event, JSON_COMPACT | JSON_REAL_PRECISION(15));
    tracer->separator = ",\n";
}

static void close_slices(struct tracer *tracer, uint32_t thread, size_t kept)
{
    struct track *track = &tracer->tracks[thread];

    for (; track->open.count > kept; track->open.count--)
        write_event(tracer, "E", *array_last(&track->open), thread, track->last, NULL);
}

static void add_sample(struct tracer *tracer, uint32_t thread, const string_array *frames,
                       uint64_t time, uint64_t period)
{
    struct track *track = &tracer->tracks[thread];
    const char *name = profile_text(tracer->profile, tracer->profile->threads.items[thread].name);
    const bool is_continued = time <= track->last + LONGEST_GAP * period;
    size_t kept = 0;

    if (name && !track->is_named)
        write_event(tracer, "M", "thread_name", thread, 0,
                    json_pack("{s{so}}", "args", "name", json_text(name)));
    track->is_named = true;
    while (is_continued && kept < track->open.count && kept < frames->count &&
           track->open.items[kept] == frames->items[kept])
        kept++;
    close_slices(tracer, thread, kept);
    for (; kept < frames->count; kept++) {
        write_event(tracer, "B", frames->items[kept], thread,
                    is_continued ? track->last : time - period, NULL);
        array_push(&track->open, frames->items[kept]);
    }
    track->last = time > track->last ? time : track->last + 1;
}

/* Each thread's waits are on a track of their own, as they may overlap where they are summed.  */
static void write_waits(struct tracer *tracer, struct selector *selector)
{
    struct profile *profile = tracer->profile;
    const struct key line = key_of_kind(KEY_USER_LINE);

    ARRAY_EACH (span, &profile->spans) {
        const struct place *place = profile_place_at(profile, span->place);
        const enum thread_activity state = activity_at(profile, place, span->metric);

        if (state == STATE_RUNNING || state == STATE_COUNT || place->thread == NO_INDEX ||
            !selector_accepts_share(selector, *place))
            continue;

        const json_int_t id = profile->threads.items[place->thread].tid;
        const char *at = profile_text(profile, key_value(profile, &selector->cache, &line, place));
        write_event(
            tracer, "b", activity_names[state], place->thread, span->start,
            json_pack("{ss sI s{so}}", "cat", "wait", "id", id, "args", "at", json_text(at)));
        write_event(tracer, "e", activity_names[state], place->thread,
                    span->start + (uint64_t)span->amount,
                    json_pack("{ss sI}", "cat", "wait", "id", id));
    }
}

static void write_live_bytes(struct tracer *tracer, struct selector *selector)
{
    struct profile *profile = tracer->profile;
    struct table live = {0}; /* By the first thread of each process.  */

    array_sort(&profile->heap_changes, array_compare_keys);
    ARRAY_EACH (change, &profile->heap_changes) {
        int64_t *bytes = TABLE_GET(&live, change->place.thread, int64_t);

        *bytes += selector_accepts_share(selector, change->place) ? change->bytes : 0;
        if (change == array_last(&profile->heap_changes) || change[1].time != change->time ||
            change[1].place.thread != change->place.thread)
            write_event(tracer, "C", "heap", change->place.thread, change->time,
                        json_pack("{s{sI}}", "args", "live bytes", (json_int_t)*bytes));
    }
    table_free(&live);
}

void report_as_trace(const struct report *report)
{
    struct profile *profile = report->profile;
    const uint32_t metric = profile_timeline_metric(profile);
    struct tracer tracer = {profile, report->out, "\n",
                            MEMORY_NEW(struct track, profile->threads.count)};
    struct selector selector = {.profile = profile, .conditions = &report->conditions};
    index_array levels = profile_ordered_levels(profile);
    string_array frames = {0};
    struct place place;

    fputs("{\"displayTimeUnit\": \"ms\", \"traceEvents\": [", report->out);
    ARRAY_EACH (moment, &profile->moments) {
        const double time =
            moment_amount(profile, moment, metric) * profile_nanoseconds(profile, metric);

        if (moment_amount(profile, moment, metric) == 0 ||
            !select_moment(&selector, moment, &place) || place.thread == NO_INDEX)
            continue;
        frames.count = 0;
        report_frames(profile, &levels, &place, &frames);
        add_sample(&tracer, place.thread, &frames, moment->time,
                   time >= 1 && time < 0x1p60 ? (uint64_t)time : USUAL_PERIOD);
    }
    for (uint32_t thread = 0; thread < profile->threads.count; thread++) {
        close_slices(&tracer, thread, 0);
        array_free(&tracer.tracks[thread].open);
    }
    write_waits(&tracer, &selector);
    write_live_bytes(&tracer, &selector);
    ARRAY_EACH (end, &profile->run.phase_ends)
        if (end->name != NO_INDEX)
            write_event(&tracer, "i", profile_text(profile, end->name), NO_INDEX, end->time,
                        json_pack("{ss ss}", "s", "g", "cat", "end of phase"));
    fputs("]}\n", report->out);

    free(tracer.tracks);
    selector_free(&selector);
    array_free(&levels);
    array_free(&frames);
}
