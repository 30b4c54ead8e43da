/* What `perf script` prints.  Its samples become facts, with their times, as a recording's do. When
   perf varied an event's period, the sum of the periods is a metric too.  */
#include "lib/import/common/importers.h"
#include "lib/import/perf/perf-line.h"

#include <string.h>

struct read_sample {
    struct place place;
    uint32_t event; /* Its number among the file's.  */
    uint64_t time;
    uint64_t period;
};

struct tally {
    uint64_t samples;
    double periods;
    uint64_t last_period;
    bool varies;
    uint32_t metric; /* Of its samples, once all are read.  */
};

struct script {
    struct import *import;
    unsigned first_field; /* After the thread's name, in every sample.  */
    struct table events;  /* Of struct tally, by name with modifiers.  */
    ARRAY(struct read_sample) samples;

    struct perf_sample sample; /* The one whose frames are being read.  */
    bool has_sample;
    ARRAY(struct perf_frame) frames;
    size_t frame_line; /* The last line of its stack, or 0.  */

    uint64_t first_time;
    uint64_t length;
    bool has_times;
    size_t recorded_events; /* As the header lists them.  */
    bool has_stacks;
    bool is_indented_by_tabs;
    bool has_symbols;
};

/* Lines that are no samples may have their fields too.  */
static bool is_side_record(const char *line)
{
    return strstr(line, "PERF_RECORD_") || strstr(line, "\tmetric:");
}

/* Whether the text NEXT is the stack of LINE.  Frames that blanks indent are not each other's.  */
static bool starts_stack(const char *line, const char *next)
{
    return perf_is_frame(next) && (*line != ' ' || *next == '\t');
}

static bool may_be_sample(const char *line, const char *next)
{
    return *line && *line != '\t' && (!after(line, "# ") || perf_is_frame(next));
}

/* As perf_first_fields, for a LINE that the text NEXT follows.  */
static unsigned first_fields_of(const char *line, const char *next)
{
    return may_be_sample(line, next) ? perf_first_fields(line, starts_stack(line, next)) : 0;
}

/* A title or perf's warnings may come first.  Samples may be nothing but their frames.  */
static bool recognises(const struct contents *head)
{
    const size_t padded_address = 17;
    size_t patience = 8;
    bool is_script = false;

    for (const char *next = head->text; *next && patience && !is_script;) {
        char *line = copy_line(next);
        const size_t indent = strspn(line, " \t");

        next = next_line(next);
        is_script = first_fields_of(line, next) ||
                    (perf_is_frame(line) && indent + strcspn(line + indent, " ") >= padded_address);
        patience -= *line && *line != '#';
        free(line);
    }
    return is_script;
}

/* The field that follows the thread's name: the earliest that all of TEXT's samples allow.  */
static unsigned find_first_field(const char *text)
{
    unsigned possible = PERF_ANY_FIELD;

    for (; *text && (possible & (possible - 1)); text = next_line(text)) {
        if (*text == '\t')
            continue;

        char *line = copy_line(text);
        const unsigned fields = is_side_record(line) ? 0 : first_fields_of(line, next_line(text));
        if (possible & fields)
            possible &= fields;
        free(line);
    }
    return possible == PERF_ANY_FIELD ? PERF_NO_FIELD : possible & -possible;
}

static void read_comment(struct script *script, char *line)
{
    static const char *const keys[][2] = {{"hostname", "host"},     {"cmdline", "command"},
                                          {"os release", "kernel"}, {"arch", "architecture"},
                                          {"cpudesc", "cpu"},       {"perf version", "perf"}};
    struct import *import = script->import;
    const char *value = cut_at(line, ":");
    const char *key = trimmed(line + 1);

    if (value && strcmp(key, "captured on") == 0)
        import_local_date(import, value, "%a %b %d %H:%M:%S %Y");
    if (value && strcmp(key, "event") == 0 && !strstr(value, "dummy"))
        script->recorded_events++;
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strcmp(key, keys[i][0]) == 0)
            import_metadata(import, keys[i][1], value);
}

/* A sample keeps the name that its thread had then, as in perf report.  The name is also all that
   tells threads apart in a file without their numbers.  */
static uint32_t thread_of(struct script *script)
{
    struct profile *profile = script->import->profile;

    return profile_thread(
        profile,
        (struct profile_thread){script->sample.pid, script->sample.tid,
                                profile_string(profile, script->sample.thread_name),
                                profile_string(profile, profile_metadata_value(profile, "host")),
                                NO_INDEX, false});
}

static void count_sample(struct tally *tally, uint64_t period)
{
    tally->varies |= tally->samples++ && period != tally->last_period;
    tally->last_period = period;
    tally->periods += (double)period;
}

/* The number of the event NAME.  A hybrid CPU has it once for each kind of core, as in
   cpu_core/cycles/P and cpu_atom/cycles/P, which both become cycles:P.  */
static uint32_t event_numbered(struct script *script, const char *name)
{
    const char *start = strchr(name, '/');
    const char *end = strrchr(name, '/');
    const bool is_hybrid =
        start != end && (after(name, "cpu_") || after(name, "armv") || after(name, "apple_"));

    if (is_hybrid)
        name = IMPORT_TEXT(script->import, "%.*s%s%s", (int)(end - start - 1), start + 1,
                           end[1] && end[1] != ':' ? ":" : "", end + 1);
    else if (!*name)
        name = "samples";
    return table_add(&script->events, name, strlen(name) + 1, sizeof(struct tally));
}

/* The length of the event NAME without modifiers, such as the :ppp of cycles:ppp.  */
static size_t plain_length(const char *name)
{
    const char *colon = strrchr(name, ':');

    return colon && !colon[1 + strspn(colon + 1, "ukhIGHpPSDWeb")] ? (size_t)(colon - name)
                                                                   : strlen(name);
}

/* An event keeps its modifiers only if they tell it from another.  */
static const char *name_of_event(const struct script *script, uint32_t event)
{
    const char *name = table_key(&script->events, event);
    const size_t length = plain_length(name);

    for (uint32_t i = 0; i < table_count(&script->events); i++) {
        const char *other = table_key(&script->events, i);
        if (i != event && plain_length(other) == length && strncmp(name, other, length) == 0)
            return name;
    }
    return IMPORT_TEXT(script->import, "%.*s", (int)length, name);
}

/* An inlined function is in the module of the frame that has the same address.  */
static uint32_t code_of_stack(struct script *script)
{
    struct perf_frame outer = {0};
    uint32_t code = NO_INDEX;

    if (!script->frames.count)
        array_extend(&script->frames, 1);
    for (size_t i = script->frames.count; i--;) {
        struct perf_frame frame = script->frames.items[i];

        if (!frame.frame.module && frame.address == outer.address)
            frame.frame.module = outer.frame.module;
        script->has_symbols |= frame.frame.function != NULL;
        code = import_frame(script->import, code, frame.frame);
        outer = frame;
    }
    return code;
}

static void finish_sample(struct script *script)
{
    const struct perf_sample *sample = &script->sample;
    const uint64_t elapsed =
        sample->time > script->first_time ? sample->time - script->first_time : 0;
    struct read_sample read = {place_of(code_of_stack(script), thread_of(script), EXTENT_STACK),
                               event_numbered(script, sample->event),
                               script->import->profile->run.times.wall + elapsed, sample->period};

    script->has_sample = false;
    script->has_times |= sample->time != 0;
    script->length = elapsed > script->length ? elapsed : script->length;
    read.place.cpu = sample->cpu;
    count_sample(table_value(&script->events, read.event), sample->period);
    array_push(&script->samples, read);
    if (table_count(&script->events) > MOST_METRICS / 4)
        import_fail(script->import, "there are more than %d events", MOST_METRICS / 4);
}

static void start_sample(struct script *script, struct perf_sample sample)
{
    if (script->has_sample)
        finish_sample(script);
    if (!script->sample.event)
        script->first_time = sample.time;
    if (!*sample.event && script->recorded_events > 1)
        import_fail(script->import, "several events were recorded, and the samples do not say "
                                    "which is theirs; add 'event' to perf script's -F");
    if (sample.has_unpadded_task && !script->sample.has_unpadded_task)
        profile_add_notice(script->import->profile,
                           "the number after a thread's name is taken for its id, though it is not "
                           "padded as perf pads one");
    script->sample = sample;
    script->has_sample = !script->import->has_failed;
    script->frames.count = script->frame_line = 0;
    if (sample.frame)
        array_push(&script->frames, perf_parse_frame(sample.frame));
}

/* Where samples have no fields, a frame starts one if a blank line is before it, or if it is not in
   a stack, which perf indents by tabs.  */
static void read_frame(struct script *script, char *line)
{
    const size_t number = script->import->line;
    struct perf_sample bare = {.thread_name = "", .cpu = NO_INDEX, .event = ""};

    if (script->first_field == PERF_NO_FIELD) {
        if (*line == ' ' && (!script->has_sample || script->sample.frame)) {
            bare.frame = line;
            start_sample(script, bare);
            return;
        }
        if (!script->has_sample || (script->frame_line && number > script->frame_line + 1))
            start_sample(script, bare);
    }
    if (!script->has_sample)
        return;

    /* Above a stack, an address on the sample's line was that of data.  */
    if (!script->frame_line)
        script->frames.count = 0;
    array_push(&script->frames, perf_parse_frame(line));
    script->frame_line = number;
    script->has_stacks = true;
}

/* The physical address that may follow a stack is no frame, and perf indents it by blanks.  */
static bool is_frame(const struct script *script, const char *line)
{
    return perf_is_frame(line) &&
           (*line == '\t' || !script->is_indented_by_tabs || !script->frame_line);
}

/* Whether LINE holds the fields that follow a stack, or source code or instructions.  */
static bool is_detail(const struct script *script, const char *line)
{
    return *line == '\t' || *line == '|' ||
           (*line == ' ' && script->frame_line + 1 == script->import->line);
}

static void read_line(struct script *script, char *line)
{
    struct import *import = script->import;
    struct perf_sample sample;

    if (*line != '\t' && is_side_record(line))
        return;

    const enum perf_verdict verdict =
        may_be_sample(line, import->rest)
            ? perf_parse_sample(line, starts_stack(line, import->rest), script->first_field,
                                &sample)
            : PERF_NO_SAMPLE;
    if (verdict == PERF_SAMPLE) {
        start_sample(script, sample);
    } else if (verdict == PERF_OTHER_FIELDS) {
        import_fail(import, "this sample has other fields than those before, so the threads' "
                            "names cannot be told from them; give all events the same -F");
    } else if (is_frame(script, line)) {
        script->is_indented_by_tabs |= *line == '\t';
        read_frame(script, line);
    } else if (*line == '#') {
        read_comment(script, line);
    } else if (script->frames.count && perf_is_source(line)) {
        perf_parse_source(line, &array_last(&script->frames)->frame);
        script->frame_line += script->frame_line != 0;
    } else if (!script->has_sample || is_detail(script, line)) {
        return;
    } else if (*line == ' ') {
        profile_add_notice(import->profile, "%s has lines that are neither samples nor frames",
                           import->path);
    } else {
        import_fail(import, "this is neither a sample nor a frame of its stack");
    }
}

/* Says which fields that bear on the result were not printed.  */
static void note_missing_fields(const struct script *script)
{
    struct profile *profile = script->import->profile;

    if (!script->has_symbols)
        profile_add_notice(profile, "no sample has a symbol; perf script's -F needs 'ip,sym'");
    for (uint32_t i = 0; i < table_count(&script->events); i++) {
        const struct tally *tally = table_value(&script->events, i);
        const char *name = table_key(&script->events, i);
        const bool is_tracepoint = memchr(name, ':', plain_length(name));

        if (strcmp(name, "samples") == 0 && script->recorded_events != 1)
            profile_add_notice(profile, "the samples are taken to be of one event, since perf "
                                        "script's -F lacked 'event'");
        if (!tally->periods && !is_tracepoint && !strstr(name, "-clock"))
            profile_add_notice(profile, "the samples are taken to weigh the same, since perf "
                                        "script's -F lacked 'period'");
    }
}

/* The metric of the file's EVENT, with a twin for its periods if it IS_WEIGHED.  */
static uint32_t metric_of(struct script *script, uint32_t event, bool is_weighed)
{
    struct import *import = script->import;
    const struct tally *all = table_value(&script->events, event);
    const char *name = name_of_event(script, event);
    const double mean = all->periods / (double)all->samples;
    const uint64_t period = mean >= 1 && mean < 0x1p52 ? as_count(import, mean) : 1;
    const char *unit = period > 1 && strstr(name, "-clock") ? "ns" : "events";
    const uint32_t metric =
        profile_event(import->profile, (struct sampled_event){name, unit, period, true, 0});

    if (is_weighed && !import->profile->metrics.items[metric].samples)
        profile_weigh_event(import->profile, metric,
                            import_metric(import, strcmp(name, "samples") == 0 ? "period" : name,
                                          *unit == 'n' ? unit : NULL));
    return metric;
}

static void add_samples(struct script *script)
{
    struct profile *profile = script->import->profile;
    bool is_weighed = false;

    for (uint32_t i = 0; i < table_count(&script->events); i++)
        is_weighed |= ((const struct tally *)table_value(&script->events, i))->varies;
    for (uint32_t i = 0; i < table_count(&script->events); i++)
        ((struct tally *)table_value(&script->events, i))->metric =
            metric_of(script, i, is_weighed);
    ARRAY_EACH (read, &script->samples) {
        const uint32_t metric =
            ((const struct tally *)table_value(&script->events, read->event))->metric;
        const uint64_t weight =
            read->period ? read->period : profile->metrics.items[metric].event.period;

        if (script->has_times)
            profile_add_moment(profile, read->place,
                               (struct moment){read->time, weight, .metric = metric});
        else
            profile_add_samples(profile, read->place, metric, 1, weight);
    }
}

static void read_script(struct import *import)
{
    struct script script = {import, find_first_field(import->rest), .has_times = false};

    for (char *line; (line = take_filled_line(import));)
        read_line(&script, line);
    if (script.has_sample)
        finish_sample(&script);
    add_samples(&script);
    if (script.samples.count)
        note_missing_fields(&script);
    import->profile->run.times.wall += script.length;
    import->profile->lacks_stacks |= !script.has_stacks;
    table_free(&script.events);
    array_free(&script.samples);
    array_free(&script.frames);
}

const struct importer perf_script_importer = {"perf-script", .recognises = recognises,
                                              .read_text = read_script};
