#include "lib/import/recording/load.h"

#include "lib/import/recording/calls.h"
#include "lib/import/recording/entries.h"
#include "lib/import/recording/source-counts.h"

#include <errno.h>
#include <string.h>

static enum quality judge_counts(struct loader *loader, bool is_whole)
{
    struct profile *profile = loader->profile;
    enum quality counts = QUALITY_UNKNOWN;

    /* Optimised code does not say where in the source a thread stands.  */
    if (loader->has_flight && loader->has_source_counts) {
        profile_add_notice(profile,
                           "a thread was running when counting began or ended, so the counts of "
                           "the source are off by its work in flight");
        loader->is_exact = false;
    }
    ARRAY_EACH (loaded, &loader->modules)
        if (loaded->is_counted)
            counts = is_whole && loader->is_exact && loader->is_consistent ? QUALITY_EXACT
                                                                           : QUALITY_ESTIMATED;
    if (loader->is_exact && !loader->is_consistent)
        profile_add_notice(profile, "the counters do not add up: control left some function by a "
                                    "way that its flow graph does not have");
    if (profile->loading.until)
        profile_add_notice(profile, TIMELESS_NOTICE);
    if (!is_whole)
        profile_add_notice(profile, "a recording is damaged, and only its first part is shown");
    return counts;
}

/* Any number is shown with the samples'.  One that can change a conclusion also gets a notice.  */
static void report_cut_stacks(const struct loader *loader)
{
    const uint64_t fewest = 10;

    loader->profile->run.cut_stacks += loader->cut_stacks;
    if (loader->cut_stacks >= fewest && loader->cut_stacks * 100 >= loader->samples)
        profile_add_notice(
            loader->profile,
            "some stacks are cut, so outer functions lack up to the share of " CUT_FRAME
            " in theirs with callees; '--callees " CUT_FRAME "' shows where, which is at "
            "a very large frame, deep recursion or code without unwind information");
}

static void loader_free(struct loader *loader)
{
    ARRAY_EACH (loaded, &loader->modules)
        free(loaded->functions);
    for (uint32_t i = 0; i < table_count(&loader->processes); i++)
        array_free(&((struct loaded_process *)table_value(&loader->processes, i))->phases);
    notes_free(&loader->notes);
    array_free(&loader->scoped);
    array_free(&loader->events);
    array_free(&loader->modules);
    array_free(&loader->tags);
    array_free(&loader->codes);
    array_free(&loader->depths);
    array_free(&loader->tag_sets);
    array_free(&loader->threads);
    table_free(&loader->processes);
    table_free(&loader->joined_tags);
}

static bool load(struct profile *profile, FILE *file, const char *path, bool is_run,
                 struct failure *failure)
{
    struct loader loader = {profile,
                            path,
                            file,
                            failure,
                            .earlier_modules = profile->modules.count,
                            .host = NO_INDEX,
                            .rank = NO_INDEX,
                            .directory = NO_INDEX,
                            .is_exact = true,
                            .is_consistent = true};
    struct failure later;
    bool is_whole = outline_read(&loader);

    loader.start = loader.time =
        profile_start_run(profile, &(index_array){&loader.rank, loader.rank != NO_INDEX, 1});
    loader.failure = is_whole ? failure : &later;
    is_whole &= amounts_read(&loader);
    if (profile->loading.show_progress)
        profile->loading.show_progress(path, 1);
    ARRAY_EACH (loaded, &loader.modules)
        counters_finish(&loader, loaded);
    calls_finish(&loader);
    entries_finish(&loader);
    if (!source_counts_finish(&loader) && is_whole)
        is_whole =
            FAIL(failure, "a source graph in its dictionary is damaged; build the program again");
    if (loader.records)
        profile_add_input(profile, path, is_run ? RECORDING_FORMAT : "elf");
    if (loader.records && is_run) {
        profile_add_timed_runs(profile, 1, loader.start, loader.times,
                               judge_counts(&loader, is_whole));
        report_cut_stacks(&loader);
        notes_report_rules(&loader.notes, profile);
    }
    loader_free(&loader);
    return is_whole || FAIL(failure, "%s: %s", path, failure->message);
}

bool profile_load_recording_from(struct profile *profile, FILE *file, const char *path,
                                 struct failure *failure)
{
    return load(profile, file, path, true, failure);
}

bool profile_load_modules_from(struct profile *profile, FILE *file, const char *path,
                               struct failure *failure)
{
    return load(profile, file, path, false, failure);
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
