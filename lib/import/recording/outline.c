/* The first reading of a recording: all but its amounts.  */
#include "lib/import/recording/loader.h"

#include "lib/abi/registry.h"
#include "lib/format/secrets.h"
#include "lib/profile/fold.h"

#include <string.h>

/* It is well above what the recorder writes.  */
enum {
    MOST_EVENTS = 256
};

struct loaded_process *loader_process(struct loader *loader, uint64_t pid)
{
    struct loaded_process *process = TABLE_GET(&loader->processes, pid, struct loaded_process);

    if (!process->phases.count)
        array_push(&process->phases, {NO_INDEX, NO_INDEX});
    return process;
}

static bool load_phase(struct loader *loader, const struct record *record)
{
    struct loaded_process *process = loader_process(loader, record->phase.pid);

    array_last(&process->phases)->name = profile_string(loader->profile, record->phase.name);
    array_push(&process->phases, {NO_INDEX, NO_INDEX});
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

static bool load_metadata(struct loader *loader, const struct record *record)
{
    const struct metadata_record *entry = &record->metadata;

    if (strcmp(entry->key, "host") == 0)
        loader->host = profile_string(loader->profile, entry->value);
    if (strcmp(entry->key, "rank") == 0)
        loader->rank = profile_string(loader->profile, entry->value);
    if (strcmp(entry->key, "directory") == 0 && loader->directory == NO_INDEX)
        loader->directory = profile_string(loader->profile, entry->value);
    loader->follows_tags |= strcmp(entry->key, TAG_COUNTS_KEY) == 0;
    if (strcmp(entry->key, FLOW_KEY) == 0)
        load_flow(loader->profile, entry->value);
    else
        profile_add_metadata(loader->profile, entry->key, entry->value);
    return true;
}

static bool load_event(struct loader *loader, const struct record *record)
{
    const struct event_record *event = &record->event;

    if (event->period == 0)
        return loader_malformed(loader);
    if (loader->events.count == MOST_EVENTS)
        return FAIL(loader->failure, "the recording has more than %d events", MOST_EVENTS);
    array_push(&loader->events,
               {profile_event(loader->profile,
                              (struct sampled_event){event->name, event->unit, event->period,
                                                     event->with_kernel, 0}),
                event->period});
    loader->profile->lacks_stacks |= !event->with_stacks;
    loader->profile->run.knows_cuts |= event->marks_cuts != 0;
    return true;
}

static bool load_event_time(struct loader *loader, const struct record *record)
{
    const struct loaded_event *event = NUMBERED(&loader->events, record->event_time.event);

    if (!event)
        return loader_malformed(loader);

    struct metric *metric = &loader->profile->metrics.items[event->metric];
    metric->paced_units += (double)record->event_time.count;
    metric->paced_time += (double)record->event_time.nanoseconds;
    return true;
}

static bool load_module(struct loader *loader, const struct record *record)
{
    struct profile_module *module =
        profile_module(loader->profile, &record->module, loader->directory, loader->earlier_modules,
                       loader->failure);

    if (!module)
        return false;
    array_push(&loader->modules,
               {module, .functions = MEMORY_NEW(struct loaded_function,
                                                module->dictionary.functions.count)});
    ARRAY_EACH (unit, &module->dictionary.units) {
        notes_add(&loader->notes, loader->profile, unit);
        if (unit->compiler)
            profile_add_metadata(loader->profile, "compiler", unit->strings.items[unit->compiler]);
    }
    return true;
}

static bool load_thread(struct loader *loader, const struct record *record)
{
    array_push(&loader->threads, {{(uint32_t)record->thread.pid, (uint32_t)record->thread.tid,
                                   NO_INDEX, loader->host, loader->rank, false},
                                  loader_process(loader, record->thread.pid),
                                  .tags = NO_INDEX});
    return true;
}

static bool load_thread_name(struct loader *loader, const struct record *record)
{
    struct loaded_thread *thread = NUMBERED(&loader->threads, record->thread_name.thread);

    if (thread)
        thread->known.name = profile_string(loader->profile, record->thread_name.name);
    return thread || loader_malformed(loader);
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
    return whole || loader_malformed(loader);
}

static bool load_counting(struct loader *loader, const struct record *record)
{
    struct loaded_module *loaded = NUMBERED(&loader->modules, record->counting.module);

    if (!loaded)
        return loader_malformed(loader);
    loaded->is_counted = !loader->profile->loading.until;
    for (size_t i = 0; i < record->counting.left_out.count; i++) {
        const struct dictionary_function *function =
            module_function_at(loaded->module, record->counting.left_out.items[i]);
        if (function)
            loaded_function(loaded, function)->is_left_out = true;
    }
    return true;
}

static bool count_reading(struct loader *loader, const struct record *record)
{
    (void)record;
    loader->readings++;
    return true;
}

static bool note_waits(struct loader *loader, const struct record *record)
{
    (void)record;
    for (enum resource each = RESOURCE_RUNNING; each <= RESOURCE_BLOCKED && !loader->has_waits;
         each++) {
        const uint32_t number = profile_need_resource(loader->profile, each);

        if (number == NO_INDEX || loader->profile->metrics.items[number].resource != each)
            return FAIL(loader->failure,
                        "an earlier input has other metrics in the place of its waits");
        loader->profile->metrics.items[number].is_estimated = true;
    }
    return loader->has_waits = true;
}

static bool note_heap(struct loader *loader, const struct record *record)
{
    (void)record;
    for (enum resource each = RESOURCE_ALLOCATIONS;
         each <= RESOURCE_LEAKED && !loader->profile->loading.until; each++)
        profile_need_resource(loader->profile, each);
    return true;
}

static bool load_symbol(struct loader *loader, const struct record *record)
{
    struct loaded_module *loaded = NUMBERED(&loader->modules, record->symbol.module);

    if (loaded)
        module_add_symbol(loaded->module, loader->profile, &record->symbol);
    return loaded || loader_malformed(loader);
}

static bool load_code(struct loader *loader, const struct record *record)
{
    struct loaded_module *loaded = NUMBERED(&loader->modules, record->code.module);

    if (!loaded)
        return loader_malformed(loader);

    const struct code_piece *known = array_floor(&loaded->module->pieces, record->code.address);
    if (loader->profile->loading.keeps_code && (!known || known->address != record->code.address)) {
        array_push(&loaded->pieces, {record->code.address, {0}});
        put_bytes(&array_last(&loaded->pieces)->bytes, record->code.bytes.items,
                  record->code.bytes.count);
    }
    return true;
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
    const struct loaded_thread *thread = NUMBERED(&loader->threads, scoped->thread);
    struct table *strings = &loader->profile->strings;

    if (thread && scoped->scope < SCOPE_COUNT)
        array_push(&loader->scoped, {scoped->scope,
                                     scoped->thread - 1,
                                     thread->process->phases.count - 1,
                                     {table_pool(strings, scoped->key),
                                      secrets_mask_in(strings, scoped->key, scoped->value)}});
    return thread || loader_malformed(loader);
}

static bool load_notice(struct loader *loader, const struct record *record)
{
    profile_add_notice(loader->profile, "%s", record->notice.text);
    loader->is_exact &= !(record->notice.flags & NOTICE_INEXACT);
    return true;
}

static bool load_summary(struct loader *loader, const struct record *record)
{
    const struct summary_record *summary = &record->summary;
    char *status = memory_format("%u", (unsigned)summary->status);

    loader->times = (struct run_times){summary->wall, summary->user, summary->system,
                                       summary->blocked, summary->runnable};
    loader->profile->run.lost_samples += summary->lost_samples;
    loader->profile->run.throttled += summary->throttled;
    loader->profile->run.due_samples += summary->due_samples;
    loader->profile->run.cut_short += summary->cut_short;
    if (summary->status != STATUS_UNKNOWN)
        profile_add_metadata(loader->profile, "status", status);
    free(status);
    return true;
}

static bool (*const handlers[RECORD_KIND_COUNT])(struct loader *, const struct record *) = {
    [RECORD_METADATA] = load_metadata,
    [RECORD_EVENT] = load_event,
    [RECORD_EVENT_TIME] = load_event_time,
    [RECORD_MODULE] = load_module,
    [RECORD_THREAD] = load_thread,
    [RECORD_THREAD_NAME] = load_thread_name,
    [RECORD_TAG] = load_tag,
    [RECORD_TAG_SET] = load_tag_set,
    [RECORD_COUNTING] = load_counting,
    [RECORD_COUNTERS] = count_reading,
    [RECORD_SYMBOL] = load_symbol,
    [RECORD_NOTICE] = load_notice,
    [RECORD_SUMMARY] = load_summary,
    [RECORD_PHASE] = load_phase,
    [RECORD_SOURCE] = load_source,
    [RECORD_CODE] = load_code,
    [RECORD_SCOPED_METADATA] = load_scoped_metadata,
    [RECORD_WAIT] = note_waits,
    [RECORD_HEAP] = note_heap,
};

static bool load_record(void *state, const struct record *record, struct failure *failure)
{
    struct loader *loader = state;

    loader->failure = failure;
    loader->records++;
    return !handlers[record->kind] || handlers[record->kind](loader, record);
}

/* Lists ENTRY, and makes it a parameter of its owner.  */
static void add_scoped_metadata(struct loader *loader, const struct scoped_entry *entry)
{
    struct profile *profile = loader->profile;
    struct loaded_thread *thread = &loader->threads.items[entry->thread];
    struct loaded_phase *phase = &thread->process->phases.items[entry->phase];
    const bool is_of_thread = entry->scope == SCOPE_THREAD;
    const char *scope = is_of_thread ? "thread" : "phase";
    const uint32_t owner =
        is_of_thread ? profile_thread_label(profile, thread->number) : phase->name;
    uint32_t *tags = is_of_thread ? &thread->tags : &phase->tags;

    array_push(&profile->run.scoped_metadata, {scope, profile_text(profile, owner), entry->entry});
    *tags = profile_join_tags(profile,
                              profile_parameter_set(profile, profile_string(profile, scope),
                                                    entry->entry.key, entry->entry.value),
                              *tags);
}

bool outline_read(struct loader *loader)
{
    struct profile *profile = loader->profile;
    const unsigned skimmed = 1u << RECORD_FRAME | 1u << RECORD_SAMPLE | 1u << RECORD_COUNTERS |
                             1u << RECORD_INSTRUCTIONS | 1u << RECORD_LATENCY |
                             1u << RECORD_VALUES | 1u << RECORD_ENTRIES | 1u << RECORD_WAIT |
                             1u << RECORD_HEAP | 1u << RECORD_HEAP_CHANGE;
    const bool is_whole =
        recording_skim(loader->file, skimmed, load_record, loader, loader->failure);

    profile_expect_readings(profile, profile->loading.has_sums ? 0 : loader->readings);
    ARRAY_EACH (thread, &loader->threads) {
        thread->number = profile_thread(profile, thread->known);
        thread->counted = profile_fold_thread(profile, thread->number);
    }
    ARRAY_EACH (entry, &loader->scoped)
        add_scoped_metadata(loader, entry);
    ARRAY_EACH (loaded, &loader->modules) {
        ARRAY_EACH (piece, &loaded->pieces)
            array_push(&loaded->module->pieces, *piece);
        array_sort(&loaded->module->pieces, array_compare_keys);
        array_free(&loaded->pieces);
    }
    return is_whole;
}
