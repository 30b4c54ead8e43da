/* From a recording to a profile.  Samples are summed as they are read, so memory follows the
   variety of a run and not its length.  */
#include "lib/profile/recorded-module.h"

#include "lib/format/registry.h"
#include "lib/profile/notes.h"
#include "lib/profile/recorded-values.h"
#include "lib/profile/source-counts.h"

#include <errno.h>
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

struct sample_key {
    uint32_t event;
    uint32_t thread;
    uint32_t cpu;
    uint32_t frame;
    uint32_t tags;
    uint32_t phase;
};

/* An event's samples are scaled if an earlier input had it with another period.  */
struct loaded_event {
    uint32_t number;
    double scale;
    double remainder;
};

/* Metadata of a thread, or of a phase by its number.  */
struct scoped_entry {
    enum metadata_scope scope;
    uint32_t owner;
    struct profile_metadata entry;
};

/* The arrays are indexed by the recording's numbers less one.  */
struct loader {
    struct profile *profile;
    const char *path;
    FILE *file;
    uint64_t start; /* In the profile's time.  */
    uint64_t time;  /* Of the last sample.  */
    uint64_t records;
    ARRAY(struct loaded_event) events;
    ARRAY(struct recorded_module) modules;
    ARRAY(struct profile_tag) tags;
    ARRAY(struct frame_record) frames;
    index_array depths; /* Of the frames.  */
    index_array tag_sets;
    index_array threads;
    struct table samples;
    index_array phases;       /* Their names, which come after what they hold.  */
    struct table open_phases; /* The number of each process's, by pid.  */
    ARRAY(struct scoped_entry) scoped;
    unnamed_target_array targets;
    uint32_t host;
    uint32_t rank;
    bool is_exact;
    bool is_consistent;
    bool has_flight; /* A window began or ended in the middle of a block.  */
    struct failure *failure;
};

typedef bool record_handler(struct loader *loader, const struct record *record);

static bool malformed(struct loader *loader)
{
    return FAIL(loader->failure,
                "the recording is damaged: a record refers to what it does not define");
}

static struct recorded_module *module_numbered(const struct loader *loader, uint64_t number)
{
    return number - 1 < loader->modules.count ? &loader->modules.items[number - 1] : NULL;
}

static uint32_t translated(const index_array *numbers, uint64_t number)
{
    return number - 1 < numbers->count ? numbers->items[number - 1] : NO_INDEX;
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
    bool is_new = profile_metadata_value(profile, "rank");

    loader->rank = profile_string(profile, text);
    ARRAY_EACH (entry, &profile->metadata)
        is_new &= strcmp(entry->key, "rank") != 0 || strcmp(entry->value, text) != 0;
    if (is_new) {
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

static bool load_record(void *state, const struct record *record, struct failure *failure)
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

/* Symbols come last in a recording, so frames become codes only now.  */
static void add_samples(struct loader *loader, size_t first_moment)
{
    index_array codes = {0};

    for (size_t i = first_moment; i < loader->profile->moments.count; i++)
        loader->profile->moments.items[i].fact += (uint32_t)loader->profile->facts.count;
    ARRAY_EACH (frame, &loader->frames)
        array_push(&codes,
                   recorded_module_code(module_numbered(loader, frame->module), loader->profile,
                                        frame->address, translated(&codes, frame->caller)));
    for (uint32_t i = 0; i < table_count(&loader->samples); i++) {
        const struct sample_key *key = table_key(&loader->samples, i);
        struct loaded_event *event = &loader->events.items[key->event];

        event->remainder +=
            (double)*(const uint64_t *)table_value(&loader->samples, i) * event->scale;

        uint64_t samples = event->remainder < 0x1p63 ? (uint64_t)event->remainder : 0;
        event->remainder -= (double)samples;
        array_push(&loader->profile->facts,
                   {translated(&codes, key->frame + 1ULL), key->thread, key->cpu, key->tags,
                    key->phase, METRIC_FIRST_EVENT + event->number, samples});
    }
    array_free(&codes);
}

/* Lists ENTRY, and makes it a parameter in its owner's set among SETS, which are stored plus one.
 */
static void add_scoped_metadata(struct loader *loader, const struct scoped_entry *entry,
                                struct table *sets)
{
    struct profile *profile = loader->profile;
    const char *scope = entry->scope == SCOPE_THREAD ? "thread" : "phase";
    char *tid = entry->scope == SCOPE_THREAD
                    ? memory_format("%u", profile->threads.items[entry->owner].tid)
                    : NULL;
    const uint32_t owner =
        tid ? profile_string(profile, tid) : translated(&loader->phases, entry->owner);
    const uint32_t added = profile_parameter_set(profile, profile_string(profile, scope),
                                                 entry->entry.key, entry->entry.value);
    uint32_t *set = TABLE_GET(&sets[entry->scope], entry->owner, uint32_t);

    array_push(&profile->scoped_metadata, {scope, profile_text(profile, owner), entry->entry});
    *set = profile_join_tags(profile, added, *set - 1) + 1;
    free(tid);
}

static void settle(struct loader *loader, struct fact *fact, struct table *sets)
{
    for (enum metadata_scope scope = 0; scope < SCOPE_COUNT && loader->scoped.count; scope++) {
        const uint32_t owner = scope == SCOPE_THREAD ? fact->thread : fact->phase;
        fact->tags = profile_join_tags(loader->profile, fact->tags,
                                       *TABLE_GET(&sets[scope], owner, uint32_t) - 1);
    }
    fact->phase = translated(&loader->phases, fact->phase);
}

/* Phases are named at their ends, so facts get those names, and their scopes' metadata, only now.
 */
static void settle_all(struct loader *loader, size_t first_fact, size_t first_timing,
                       size_t first_values)
{
    struct profile *profile = loader->profile;
    struct table sets[SCOPE_COUNT] = {0};

    ARRAY_EACH (entry, &loader->scoped)
        add_scoped_metadata(loader, entry, sets);
    for (size_t i = first_fact; i < profile->facts.count; i++)
        settle(loader, &profile->facts.items[i], sets);
    for (size_t i = first_timing; i < profile->timings.count; i++)
        settle(loader, &profile->timings.items[i].place, sets);
    for (size_t i = first_values; i < profile->values.count; i++)
        settle(loader, &profile->values.items[i].place, sets);
    for (enum metadata_scope scope = 0; scope < SCOPE_COUNT; scope++)
        table_free(&sets[scope]);
}

static void keep_or_free(struct loader *loader, struct recorded_module *module)
{
    if (!loader->profile->loading.keeps_code) {
        recorded_module_free(module);
        return;
    }
    for (size_t i = 0; i < module->dictionary.functions.count; i++)
        ARRAY_EACH (run, &module->functions[i].runs)
            run->place.phase = translated(&loader->phases, run->place.phase);
    array_sort(&module->pieces, array_compare_keys);
    array_push(&loader->profile->modules,
               memcpy(MEMORY_NEW(struct recorded_module, 1), module, sizeof *module));
}

void profile_merge_counts(struct profile *profile, enum exactness counts)
{
    if (profile->input_count == profile->import_count || profile->counts == counts) {
        profile->counts = counts;
        return;
    }
    if (profile->counts == COUNTS_NONE || counts == COUNTS_NONE)
        profile_add_notice(profile, "only some of the inputs have counts");
    profile->counts = COUNTS_APPROXIMATE;
}

static bool add_source_counts(struct loader *loader)
{
    const size_t before = loader->profile->facts.count;
    struct table uncounted = {0};
    bool is_whole = true;

    ARRAY_EACH (module, &loader->modules)
        source_counts_find_uncounted(module, loader->profile, &uncounted);
    ARRAY_EACH (module, &loader->modules)
        is_whole &=
            source_counts_finish(module, loader->profile, &uncounted, &loader->is_consistent);
    table_free(&uncounted);

    /* Optimised code does not say where in the source a thread stands.  */
    if (loader->has_flight && loader->profile->facts.count > before) {
        profile_add_notice(loader->profile,
                           "a thread was running when counting began or ended, so the counts of "
                           "the source are off by its work in flight");
        loader->is_exact = false;
    }
    return is_whole;
}

static void judge_counts(struct loader *loader, bool is_whole)
{
    struct profile *profile = loader->profile;
    enum exactness counts = COUNTS_NONE;

    ARRAY_EACH (module, &loader->modules)
        if (module->is_counted)
            counts = is_whole && loader->is_exact && loader->is_consistent ? COUNTS_EXACT
                                                                           : COUNTS_APPROXIMATE;
    if (loader->is_exact && !loader->is_consistent)
        profile_add_notice(profile, "the counters do not add up: control left some function by a "
                                    "way that its flow graph does not have");
    if (profile->loading.until)
        profile_add_notice(
            profile, "only samples have times, so --time leaves out counts and timed entries");
    if (!is_whole)
        profile_add_notice(profile, "a recording is damaged, and only its first part is shown");

    array_push(&profile->inputs, {table_pool(&profile->strings, loader->path), RECORDING_FORMAT});
    profile_merge_counts(profile, counts);
    profile->input_count++;
}

bool profile_load_recording_from(struct profile *profile, FILE *file, const char *path,
                                 struct failure *failure)
{
    struct loader loader = {profile,
                            path,
                            file,
                            profile->times.wall,
                            profile->times.wall,
                            .host = NO_INDEX,
                            .rank = NO_INDEX,
                            .is_exact = true,
                            .is_consistent = true};

    const size_t first_fact = profile->facts.count;
    const size_t first_timing = profile->timings.count;
    const size_t first_values = profile->values.count;
    const size_t first_moment = profile->moments.count;
    struct notes notes = {0};
    bool is_whole = recording_read(file, load_record, &loader, failure);
    if (profile->loading.show_progress)
        profile->loading.show_progress(path, 1);
    add_samples(&loader, first_moment);
    recorded_values_name_targets(loader.modules.items, profile, &loader.targets);
    if (!add_source_counts(&loader) && is_whole)
        is_whole =
            FAIL(failure, "a source graph in its dictionary is damaged; build the program again");
    settle_all(&loader, first_fact, first_timing, first_values);
    if (loader.records)
        judge_counts(&loader, is_whole);
    ARRAY_EACH (module, &loader.modules) {
        recorded_module_add_zeros(module, profile);
        ARRAY_EACH (unit, &module->dictionary.units)
            notes_add(&notes, profile, unit);
        keep_or_free(&loader, module);
    }
    notes_apply(&notes, profile, first_fact);

    notes_free(&notes);
    array_free(&loader.scoped);
    array_free(&loader.targets);
    array_free(&loader.events);
    array_free(&loader.modules);
    array_free(&loader.tags);
    array_free(&loader.frames);
    array_free(&loader.depths);
    array_free(&loader.tag_sets);
    array_free(&loader.threads);
    array_free(&loader.phases);
    table_free(&loader.open_phases);
    table_free(&loader.samples);
    return is_whole || FAIL(failure, "%s: %s", path, failure->message);
}

bool profile_load_recording(struct profile *profile, const char *path, struct failure *failure)
{
    FILE *file = fopen(path, "rbe");

    if (!file)
        return FAIL(failure, "%s: %s", path, strerror(errno));

    const bool is_whole = profile_load_recording_from(profile, file, path, failure);
    fclose(file);
    return is_whole;
}
