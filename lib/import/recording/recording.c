/* From a recording to a profile: what must wait until all its records have been read.  */
#include "lib/import/recording/loader.h"

#include "lib/import/recording/notes.h"
#include "lib/import/recording/source-counts.h"

#include <errno.h>
#include <string.h>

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
