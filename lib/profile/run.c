#include "lib/profile/profile.h"

#include "lib/format/recording.h"
#include "lib/format/secrets.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

uint64_t profile_start_run(struct profile *profile, const index_array *ranks)
{
    struct run *run = &profile->run;
    bool are_new = table_count(&run->ranks) && ranks->count;

    ARRAY_EACH (rank, ranks)
        are_new &= table_find(&run->ranks, rank, sizeof *rank) == NO_INDEX;
    ARRAY_EACH (rank, ranks)
        table_intern(&run->ranks, rank, sizeof *rank);
    run->is_concurrent |= are_new;
    return are_new ? 0 : run->times.wall;
}

void profile_judge_counts(struct profile *profile, enum quality counts)
{
    struct run *run = &profile->run;
    const bool is_first = !run->timed_count && run->counts == QUALITY_UNKNOWN;

    if (!is_first && (run->counts == QUALITY_UNKNOWN) != (counts == QUALITY_UNKNOWN))
        profile_add_notice(profile, "only some of the inputs have counts");
    run->counts = is_first || run->counts == counts ? counts : QUALITY_ESTIMATED;
}

void profile_add_timed_runs(struct profile *profile, uint32_t count, uint64_t start,
                            struct run_times times, enum quality counts)
{
    struct run *run = &profile->run;

    if (start + times.wall > run->times.wall)
        run->times.wall = start + times.wall;
    run->times.user += times.user;
    run->times.system += times.system;
    run->times.blocked += times.blocked;
    run->times.runnable += times.runnable;
    if (count || counts != QUALITY_UNKNOWN)
        profile_judge_counts(profile, counts);
    run->timed_count += count;
    run->count += count;
    if (count && counts != QUALITY_UNKNOWN)
        profile_need_metric(profile, ROLE_INSTRUCTIONS);
}

void profile_add_input(struct profile *profile, const char *path, const char *format)
{
    array_push(&profile->run.inputs,
               {table_pool(&profile->strings, path), table_pool(&profile->strings, format)});
}

static bool is_new_remark(struct profile *profile, struct profile_metadata remark)
{
    const uint32_t known = table_count(&profile->run.remarks);

    return table_intern(&profile->run.remarks, &remark, sizeof remark) == known;
}

void profile_add_metadata(struct profile *profile, const char *key, const char *value)
{
    struct profile_metadata added = {table_pool(&profile->strings, key),
                                     secrets_mask_in(&profile->strings, key, value)};

    if (is_new_remark(profile, added))
        array_push(&profile->run.metadata, added);
}

void profile_add_notice(struct profile *profile, const char *format, ...)
{
    char line[2048];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);

    const char *text = table_pool(&profile->strings, line);
    if (is_new_remark(profile, (struct profile_metadata){NULL, text}))
        array_push(&profile->run.notices, text);
}

const char *profile_metadata_value(const struct profile *profile, const char *key)
{
    ARRAY_EACH (entry, &profile->run.metadata)
        if (strcmp(entry->key, key) == 0)
            return entry->value;
    return NULL;
}

bool profile_follows_tags(const struct profile *profile)
{
    return profile_metadata_value(profile, TAG_COUNTS_KEY);
}

void run_free(struct run *run)
{
    array_free(&run->inputs);
    array_free(&run->phase_ends);
    array_free(&run->metadata);
    array_free(&run->scoped_metadata);
    array_free(&run->notices);
    table_free(&run->ranks);
    table_free(&run->remarks);
}
