/* What each record of a recording adds.  Samples are summed as they are read, so memory follows the
   variety of a run and not its length.  */
#include "lib/import/recording/loader.h"

#include "lib/abi/registry.h"
#include "lib/import/recording/notes.h"

#include <string.h>
#include <sys/stat.h>

/* Each is well above what the recorder writes.  */
enum {
    MOST_EVENTS = 256,
    DEEPEST_STACK = 1024
};

enum {
    PROGRESS_INTERVAL = 1 << 17 /* In records.  */
};

typedef bool record_handler(struct loader *loader, const struct record *record);

static bool malformed(struct loader *loader)
{
    return FAIL(loader->failure,
                "the recording is damaged: a record refers to what it does not define");
}

/* The number of the phase that THREAD is in.  */
static uint32_t phase_of(struct loader *loader, uint32_t thread)
{
    if (thread == NO_INDEX)
        return 0;

    uint32_t *open =
        TABLE_GET(&loader->open_phases, loader->profile->threads.items[thread].pid, uint32_t);
    if (!*open) {
        array_push(&loader->phases, NO_INDEX);
        *open = (uint32_t)loader->phases.count;
    }
    return *open;
}

static bool load_phase(struct loader *loader, const struct record *record)
{
    uint32_t pid = (uint32_t)record->phase.pid;
    uint32_t *open = TABLE_GET(&loader->open_phases, pid, uint32_t);

    if (*open)
        loader->phases.items[*open - 1] = profile_string(loader->profile, record->phase.name);
    *open = 0;
    array_push(&loader->profile->phase_ends,
               {record->phase.time ? loader->start + record->phase.time : loader->time,
                profile_string(loader->profile, record->phase.name)});
    return true;
}

static void load_flow(struct profile *profile, const char *text)
{
    char *copy = memory_format("%s", text);
    char *rest = copy;
    uint32_t strings[3];
    size_t count = 0;

    while (rest && count < COUNT_OF(strings))
        strings[count++] = profile_string(profile, strsep(&rest, FLOW_SEPARATOR));
    if (count == COUNT_OF(strings) && strings[0] != NO_INDEX)
        notes_add_flow(profile, strings);
    free(copy);
}

/* A further rank of the same run starts when the others do.  */
static void take_rank(struct loader *loader, const char *text)
{
    struct profile *profile = loader->profile;
    const uint32_t known = table_count(&profile->ranks);

    loader->rank = profile_string(profile, text);
    if (table_intern(&profile->ranks, &loader->rank, sizeof loader->rank) == known && known) {
        loader->start = loader->time = 0;
        profile->has_concurrent_inputs = true;
    }
}

static bool load_metadata(struct loader *loader, const struct record *record)
{
    const struct metadata_record *entry = &record->metadata;

    if (strcmp(entry->key, "host") == 0)
        loader->host = profile_string(loader->profile, entry->value);
    if (strcmp(entry->key, "rank") == 0)
        take_rank(loader, entry->value);
    if (strcmp(entry->key, FLOW_KEY) == 0)
        load_flow(loader->profile, entry->value);
    else
        profile_add_metadata(loader->profile, entry->key, entry->value);
    return true;
}

static bool load_event(struct loader *loader, const struct record *record)
{
    struct profile *profile = loader->profile;
    const struct event_record *event = &record->event;

    if (event->period == 0)
        return malformed(loader);
    if (loader->events.count == MOST_EVENTS)
        return FAIL(loader->failure, "the recording has more than %d events", MOST_EVENTS);

    const uint32_t number =
        profile_event(profile, (struct profile_event){event->name, event->unit, event->period,
                                                      event->with_kernel, 0});
    if (profile->events.items[number].period != event->period)
        profile_add_notice(profile, "the inputs were sampled at different rates, and are scaled to "
                                    "the first one's");
    array_push(&loader->events,
               {number, (double)event->period / (double)profile->events.items[number].period, 0.5});
    profile->lacks_stacks |= !event->with_stacks;
    return true;
}

static bool load_module(struct loader *loader, const struct record *record)
{
    return recorded_module_init(array_extend(&loader->modules, 1), loader->profile, &record->module,
                                loader->failure);
}

static bool load_thread(struct loader *loader, const struct record *record)
{
    array_push(&loader->threads, (uint32_t)loader->profile->threads.count);
    array_push(&loader->profile->threads,
               {(uint32_t)record->thread.pid, (uint32_t)record->thread.tid, NO_INDEX, loader->host,
                loader->rank, false});
    return true;
}

static bool load_thread_name(struct loader *loader, const struct record *record)
{
    uint32_t thread = translated(&loader->threads, record->thread_name.thread);

    if (thread == NO_INDEX)
        return malformed(loader);
    loader->profile->threads.items[thread].name =
        profile_string(loader->profile, record->thread_name.name);
    return true;
}

static bool load_tag(struct loader *loader, const struct record *record)
{
    array_push(&loader->tags, {profile_string(loader->profile, record->tag.level),
                               profile_string(loader->profile, record->tag.name)});
    return true;
}

static bool load_tag_set(struct loader *loader, const struct record *record)
{
    const struct record_numbers *numbers = &record->tag_set.tags;
    ARRAY(struct profile_tag) tags = {0};

    for (size_t i = 0; i < numbers->count && numbers->items[i] - 1 < loader->tags.count; i++)
        array_push(&tags, loader->tags.items[numbers->items[i] - 1]);
    array_push(&loader->tag_sets, profile_tag_set(loader->profile, tags.items, tags.count));

    bool whole = tags.count == numbers->count;
    array_free(&tags);
    return whole || malformed(loader);
}

static bool load_frame(struct loader *loader, const struct record *record)
{
    if (record->frame.caller > loader->frames.count || record->frame.module > loader->modules.count)
        return malformed(loader);

    const uint32_t depth =
        record->frame.caller ? translated(&loader->depths, record->frame.caller) : 0;
    if (depth == DEEPEST_STACK)
        return FAIL(loader->failure, "the recording is damaged: a stack has more than %d frames",
                    DEEPEST_STACK);
    array_push(&loader->depths, depth + 1);
    array_push(&loader->frames, record->frame);
    return true;
}

static bool load_sample(struct loader *loader, const struct record *record)
{
    const struct sample_record *sample = &record->sample;

    if (sample->event - 1 >= loader->events.count || sample->frame - 1 >= loader->frames.count ||
        sample->thread > loader->threads.count || sample->tag_set > loader->tag_sets.count)
        return malformed(loader);

    const struct loading *loading = &loader->profile->loading;
    loader->time += (uint64_t)sample->elapsed;
    if (loading->until && (loader->time < loading->from || loader->time >= loading->until))
        return true;

    struct sample_key key = {(uint32_t)sample->event - 1,
                             translated(&loader->threads, sample->thread),
                             (uint32_t)sample->cpu - 1,
                             (uint32_t)sample->frame - 1,
                             translated(&loader->tag_sets, sample->tag_set),
                             0};
    key.phase = phase_of(loader, key.thread);
    ++*TABLE_GET(&loader->samples, key, uint64_t);
    /* Until the samples are facts, a moment has its key's number.  */
    if (loading->keeps_moments && loader->events.items[key.event].number == 0)
        array_push(&loader->profile->moments,
                   {loader->time, sample->address, table_find(&loader->samples, &key, sizeof key),
                    sample->access < ACCESS_KIND_COUNT ? (uint32_t)sample->access : ACCESS_NONE});
    if (sample->flags & SAMPLE_UNATTRIBUTED)
        loader->profile->events.items[loader->events.items[key.event].number].unattributed++;
    return true;
}

static bool load_counting(struct loader *loader, const struct record *record)
{
    struct recorded_module *module = module_numbered(loader, record->counting.module);

    if (module)
        recorded_module_start_counting(module, &record->counting);
    return module || malformed(loader);
}

static bool load_counters(struct loader *loader, const struct record *record)
{
    struct recorded_module *module = module_numbered(loader, record->counters.module);
    uint32_t thread = translated(&loader->threads, record->counters.thread);
    struct fact place = {.thread = thread, .phase = phase_of(loader, thread)};
    const struct dictionary_function *function =
        module ? recorded_module_function(module, record->counters.function) : NULL;

    loader->has_flight |= function && record->counters.values.count > function->counter_count;
    return (function && recorded_module_add_counters(module, loader->profile, &record->counters,
                                                     place, &loader->is_consistent)) ||
           malformed(loader);
}

static bool load_values(struct loader *loader, const struct record *record)
{
    const uint32_t thread = translated(&loader->threads, record->values.thread);
    const struct fact place = {.thread = thread, .phase = phase_of(loader, thread)};

    return recorded_values_add(loader->modules.items, loader->modules.count, loader->profile,
                               &record->values, place, &loader->targets) ||
           malformed(loader);
}

static bool load_instructions(struct loader *loader, const struct record *record)
{
    struct recorded_module *module = module_numbered(loader, record->instructions.module);

    return (module &&
            recorded_module_add_instructions(module, loader->profile, &record->instructions)) ||
           malformed(loader);
}

static bool load_symbol(struct loader *loader, const struct record *record)
{
    struct recorded_module *module = module_numbered(loader, record->symbol.module);

    if (module)
        recorded_module_add_symbol(module, loader->profile, &record->symbol);
    return module || malformed(loader);
}

static bool load_latency(struct loader *loader, const struct record *record)
{
    struct profile *profile = loader->profile;
    const struct latency_record *latency = &record->latency;
    const uint32_t thread = translated(&loader->threads, latency->thread);

    if (latency->tag - 1 >= loader->tags.count || thread == NO_INDEX)
        return malformed(loader);

    const struct profile_tag *tag = &loader->tags.items[latency->tag - 1];
    struct timed_entries timing = {{NO_INDEX, thread, NO_INDEX, profile_tag_set(profile, tag, 1),
                                    phase_of(loader, thread), 0, 0},
                                   latency->entries,
                                   latency->wall,
                                   latency->cpu,
                                   latency->total_wall,
                                   {0}};
    for (size_t i = 0; i + 1 < latency->durations.count; i += 2)
        array_push(&timing.durations,
                   {latency->durations.items[i], latency->durations.items[i + 1]});
    array_push(&profile->timings, timing);
    if (profile_has_level(profile, tag->level) && !profile_is_timed(profile, tag->level))
        array_push(&profile->timed_levels, tag->level);
    return true;
}

static bool load_code(struct loader *loader, const struct record *record)
{
    struct recorded_module *module = module_numbered(loader, record->code.module);

    if (module) {
        array_push(&module->pieces, {record->code.address, {0}});
        put_bytes(&array_last(&module->pieces)->bytes, record->code.bytes.items,
                  record->code.bytes.count);
    }
    return module || malformed(loader);
}

struct embedded_source *profile_add_source(struct profile *profile, const char *path,
                                           const void *text, size_t size)
{
    const uint32_t known = table_count(&profile->sources);
    struct embedded_source *source =
        table_get(&profile->sources, path, strlen(path) + 1, sizeof *source);

    if (table_count(&profile->sources) > known)
        put_bytes(&source->text, text, size);
    else if (source->text.count != size || (size && memcmp(source->text.items, text, size) != 0))
        source->is_ambiguous = true;
    return source;
}

static bool load_source(struct loader *loader, const struct record *record)
{
    profile_add_source(loader->profile, record->source.path, record->source.text.items,
                       record->source.text.count);
    return true;
}

static bool load_scoped_metadata(struct loader *loader, const struct record *record)
{
    const struct scoped_metadata_record *scoped = &record->scoped;
    const uint32_t thread = translated(&loader->threads, scoped->thread);
    struct table *strings = &loader->profile->strings;

    if (thread == NO_INDEX)
        return malformed(loader);
    if (scoped->scope < SCOPE_COUNT)
        array_push(&loader->scoped,
                   {scoped->scope,
                    scoped->scope == SCOPE_THREAD ? thread : phase_of(loader, thread),
                    {table_pool(strings, scoped->key), table_pool(strings, scoped->value)}});
    return true;
}

static bool load_notice(struct loader *loader, const struct record *record)
{
    profile_add_notice(loader->profile, "%s", record->notice.text);
    loader->is_exact &= !(record->notice.flags & NOTICE_INEXACT);
    return true;
}

static bool load_summary(struct loader *loader, const struct record *record)
{
    struct profile *profile = loader->profile;
    char *status = memory_format("%u", (unsigned)record->summary.status);

    if (loader->start + record->summary.wall > profile->times.wall)
        profile->times.wall = loader->start + record->summary.wall;
    profile->times.user += record->summary.user;
    profile->times.system += record->summary.system;
    profile->times.blocked += record->summary.blocked;
    profile->lost_samples += record->summary.lost_samples;
    profile->throttled += record->summary.throttled;
    if (record->summary.status != STATUS_UNKNOWN)
        profile_add_metadata(profile, "status", status);
    free(status);
    return true;
}

static void show_progress(const struct loader *loader)
{
    struct stat status;

    if (loader->profile->loading.show_progress && fstat(fileno(loader->file), &status) == 0 &&
        status.st_size > 0)
        loader->profile->loading.show_progress(loader->path, (double)ftell(loader->file) /
                                                                 ((double)status.st_size + 1));
}

/* Counts and timed entries have no times of their own.  */
static bool is_left_out(const struct loader *loader, enum record_kind kind)
{
    return (loader->profile->loading.until && (kind == RECORD_COUNTING || kind == RECORD_COUNTERS ||
                                               kind == RECORD_LATENCY || kind == RECORD_VALUES)) ||
           (!loader->profile->loading.keeps_code && kind == RECORD_CODE);
}

bool load_record(void *state, const struct record *record, struct failure *failure)
{
    static record_handler *const handlers[RECORD_KIND_COUNT] = {
        [RECORD_METADATA] = load_metadata,
        [RECORD_EVENT] = load_event,
        [RECORD_MODULE] = load_module,
        [RECORD_THREAD] = load_thread,
        [RECORD_THREAD_NAME] = load_thread_name,
        [RECORD_TAG] = load_tag,
        [RECORD_TAG_SET] = load_tag_set,
        [RECORD_FRAME] = load_frame,
        [RECORD_SAMPLE] = load_sample,
        [RECORD_COUNTING] = load_counting,
        [RECORD_COUNTERS] = load_counters,
        [RECORD_INSTRUCTIONS] = load_instructions,
        [RECORD_SYMBOL] = load_symbol,
        [RECORD_NOTICE] = load_notice,
        [RECORD_SUMMARY] = load_summary,
        [RECORD_PHASE] = load_phase,
        [RECORD_LATENCY] = load_latency,
        [RECORD_SOURCE] = load_source,
        [RECORD_CODE] = load_code,
        [RECORD_VALUES] = load_values,
        [RECORD_SCOPED_METADATA] = load_scoped_metadata,
    };
    struct loader *loader = state;

    loader->failure = failure;
    if (++loader->records % PROGRESS_INTERVAL == 0)
        show_progress(loader);
    return is_left_out(loader, record->kind) || handlers[record->kind](loader, record);
}
