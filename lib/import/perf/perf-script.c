/* What `perf script` prints.  Its samples become facts, with their times, as a recording's do. When
   perf varied an event's period, the sum of the periods is a metric too.  */
#include "lib/format/recording.h"
#include "lib/import/common/importers.h"
#include "lib/import/perf/perf-line.h"

#include <ctype.h>
#include <string.h>

struct sample_place {
    uint32_t event; /* Its number among the file's.  */
    uint32_t code;
    uint32_t thread;
    uint32_t cpu;
};

struct tally {
    uint64_t samples;
    double periods;
    uint64_t last_period;
    bool varies;
};

struct script {
    struct import *import;
    struct table events; /* Of struct tally, by name.  */
    struct table places; /* The same, by struct sample_place.  */
    struct table threads;
    struct perf_sample sample; /* The one whose frames are being read.  */
    bool has_sample;
    ARRAY(struct frame) frames;
    uint64_t first_time;
    uint64_t length;
    size_t first_moment;
    bool has_stacks;
};

/* Without a time, it takes a stack to tell.  */
static bool is_sample(const char *line)
{
    char *copy = memory_format("%.*s", (int)strcspn(line, "\r\n"), line);
    struct perf_sample sample;
    const char *next = line + strcspn(line, "\n");
    const bool is_one = perf_parse_sample(copy, &sample) && !strchr(sample.command, ';') &&
                        (sample.time || (isalpha((unsigned char)*sample.event) &&
                                         (after(next, "\n\t") || ends_with(sample.rest, ")"))));

    free(copy);
    return is_one;
}

/* A title or perf's warnings may come first.  */
static bool recognises(const struct contents *head)
{
    size_t patience = 4;

    for (const char *line = head->text; patience && (line = find_line(line, ""));
         line += strcspn(line, "\r\n")) {
        if (*line != '#' && is_sample(line))
            return true;
        patience -= *line != '#';
    }
    return false;
}

static void read_comment(struct import *import, char *line)
{
    static const char *const keys[][2] = {{"hostname", "host"},     {"cmdline", "command"},
                                          {"os release", "kernel"}, {"arch", "architecture"},
                                          {"cpudesc", "cpu"},       {"perf version", "perf"}};
    const char *value = cut_at(line, ":");
    const char *key = trimmed(line + 1);

    if (value && strcmp(key, "captured on") == 0)
        import_local_date(import, value, "%a %b %d %H:%M:%S %Y");
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strcmp(key, keys[i][0]) == 0)
            import_metadata(import, keys[i][1], value);
}

static uint32_t thread_of(struct script *script)
{
    struct profile *profile = script->import->profile;
    const uint32_t task[] = {script->sample.pid, script->sample.tid};
    uint32_t *number = TABLE_GET(&script->threads, task, uint32_t);

    if (!*number) {
        array_push(&profile->threads,
                   {task[0], task[1], NO_INDEX,
                    profile_string(profile, profile_metadata_value(profile, "host")), NO_INDEX,
                    false});
        *number = (uint32_t)profile->threads.count;
    }
    profile->threads.items[*number - 1].name = profile_string(profile, script->sample.command);
    return *number - 1;
}

static void count_sample(struct tally *tally, uint64_t period)
{
    tally->varies |= tally->samples++ && period != tally->last_period;
    tally->last_period = period;
    tally->periods += (double)period;
}

static void finish_sample(struct script *script)
{
    struct profile *profile = script->import->profile;
    const struct perf_sample *sample = &script->sample;
    const char *event = *sample->event ? sample->event : "samples";
    const uint64_t elapsed =
        sample->time > script->first_time ? sample->time - script->first_time : 0;
    const uint64_t time = profile->times.wall + elapsed;
    struct sample_place place = {.code = NO_INDEX, .cpu = sample->cpu};

    script->has_sample = false;
    script->length = elapsed > script->length ? elapsed : script->length;
    if (profile->loading.until && (time < profile->loading.from || time >= profile->loading.until))
        return;
    if (!script->frames.count)
        array_extend(&script->frames, 1);
    for (size_t i = script->frames.count; i--;)
        place.code = import_frame(script->import, place.code, script->frames.items[i]);
    count_sample(table_get(&script->events, event, strlen(event) + 1, sizeof(struct tally)),
                 sample->period);
    place.event = table_find(&script->events, event, strlen(event) + 1);
    place.thread = thread_of(script);
    count_sample(TABLE_GET(&script->places, place, struct tally), sample->period);
    if (table_count(&script->events) > MOST_METRICS / 4)
        import_fail(script->import, "there are more than %d events", MOST_METRICS / 4);

    /* Until the samples are facts, a moment has its place's number.  */
    if (profile->loading.keeps_moments && sample->time &&
        strcmp(event, profile->events.count ? profile->events.items->name
                                            : table_key(&script->events, 0)) == 0)
        array_push(&profile->moments,
                   {time, 0, table_find(&script->places, &place, sizeof place), ACCESS_UNSOUGHT});
}

static void start_sample(struct script *script, const struct perf_sample *sample)
{
    struct frame frame;

    if (script->has_sample)
        finish_sample(script);
    if (!script->first_time)
        script->first_time = sample->time;
    script->sample = *sample;
    script->frames.count = 0;
    script->has_sample =
        !after(sample->rest, "PERF_RECORD_") && !after(sample->event, "PERF_RECORD_");
    if (ends_with(sample->rest, ")") && perf_parse_frame(sample->rest, &frame))
        array_push(&script->frames, frame);
}

static void read_line(struct script *script, char *line)
{
    struct perf_sample sample;
    struct frame frame;

    if (*line == '#') {
        read_comment(script->import, line);
    } else if (perf_parse_sample(line, &sample)) {
        start_sample(script, &sample);
    } else if (!script->sample.event) {
        return;
    } else if (*line != ' ' && *line != '\t') {
        import_fail(script->import, "this is neither a sample nor a frame of its stack");
    } else if (perf_parse_frame(line, &frame)) {
        array_push(&script->frames, frame);
        script->has_stacks = true;
    } else if (script->frames.count) {
        perf_parse_source(line, array_last(&script->frames));
    }
}

static void add_places(struct script *script)
{
    struct import *import = script->import;
    struct profile *profile = import->profile;
    bool is_weighed = false;

    for (uint32_t i = 0; i < table_count(&script->events); i++)
        is_weighed |= ((const struct tally *)table_value(&script->events, i))->varies;
    for (size_t i = script->first_moment; i < profile->moments.count; i++)
        profile->moments.items[i].fact += (uint32_t)profile->facts.count;
    for (uint32_t i = 0; i < table_count(&script->places); i++) {
        const struct sample_place *place = table_key(&script->places, i);
        const struct tally *tally = table_value(&script->places, i);
        const struct tally *all = table_value(&script->events, place->event);
        const char *name = table_key(&script->events, place->event);
        const double mean = all->periods / (double)all->samples;
        const uint64_t period = mean >= 1 && mean < 0x1p52 ? as_count(import, mean) : 1;
        const char *unit = period > 1 && ends_with(name, "-clock") ? "ns" : "events";

        import_samples(import, (struct profile_event){name, unit, period, true, 0},
                       (struct fact){place->code, place->thread, place->cpu, NO_INDEX, NO_INDEX, 0,
                                     tally->samples});
        if (is_weighed)
            import_exclusive(import, import_place(import, place->code, place->thread, EXTENT_STACK),
                             import_metric(import, name, *unit == 'n' ? unit : NULL),
                             tally->periods);
    }
}

static void read_script(struct import *import)
{
    struct script script = {import, .first_moment = import->profile->moments.count};

    for (char *line; (line = take_filled_line(import));)
        read_line(&script, line);
    if (script.has_sample)
        finish_sample(&script);
    add_places(&script);
    import->profile->times.wall += script.length;
    import->profile->lacks_stacks |= !script.has_stacks;
    table_free(&script.events);
    table_free(&script.places);
    table_free(&script.threads);
    array_free(&script.frames);
}

const struct importer perf_script_importer = {"perf-script", recognises, read_script,
                                              IMPORTER_OF_TEXT};
