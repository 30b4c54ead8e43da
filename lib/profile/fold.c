#include "lib/profile/fold.h"

#include "lib/profile/private.h"

/* Whether the view has a key from FIRST to LAST.  */
static bool needs(const struct profile *profile, enum key_kind first, enum key_kind last)
{
    return ~profile->loading.unused_keys & key_range(first, last);
}

void profile_expect_readings(struct profile *profile, size_t readings)
{
    profile->tables->readings += readings;
}

uint32_t profile_fold_thread(struct profile *profile, uint32_t thread)
{
    if (thread == NO_INDEX || profile->tables->readings <= MOST_UNFOLDED_READINGS ||
        needs(profile, KEY_THREAD, KEY_THREAD))
        return thread;

    const struct profile_thread *task = &profile->threads.items[thread];
    struct selector selector = {profile, .conditions = profile->loading.thread_conditions};
    const struct place place = place_of(NO_INDEX, thread, EXTENT_STACK);
    const uint32_t class[] = {task->rank, task->host,
                              needs(profile, KEY_PROCESS, KEY_PROCESS) ? task->pid : 0,
                              needs(profile, KEY_THREAD_NAME, KEY_THREAD_NAME) ? task->name : 0,
                              selector.conditions && selector_accepts(&selector, &place)};
    uint32_t *first = TABLE_GET(&profile->tables->thread_classes, class, uint32_t);

    selector_free(&selector);
    *first = *first ? *first : thread + 1;
    profile->has_folded_threads |= *first != thread + 1;
    return *first - 1;
}

bool profile_folds_threads_of(const struct profile *profile, uint32_t metric)
{
    const enum role role = profile->metrics.items[metric].role;

    return profile->has_folded_threads &&
           (role == ROLE_INSTRUCTIONS || (role >= ROLE_SYMBOL_CALLS && role <= ROLE_ENTRIES));
}

bool profile_counts_lines(const struct profile *profile)
{
    return needs(profile, KEY_FILE, KEY_BLOCK);
}

bool profile_counts_edges(const struct profile *profile)
{
    return needs(profile, KEY_SYMBOL, KEY_PATH) && !profile->lacks_call_edges;
}

static void forget_line(struct code *code)
{
    code->file = code->physical_file = code->block = NO_INDEX;
    code->line = code->physical_line = 0;
}

bool profile_fold_code(struct profile *profile, struct place *place, enum role role)
{
    if ((role == ROLE_EDGE_CALLS || role == ROLE_INLINED_CALLS) && !profile_counts_edges(profile))
        return false;
    if (profile_counts_lines(profile) || role >= ROLE_ENTRIES)
        return true;
    if (role >= ROLE_EXECUTIONS)
        return false;
    place->code =
        needs(profile, KEY_MODULE, KEY_PATH)
            ? profile_map_code(profile, place->code, forget_line, &profile->tables->coarse_codes)
            : NO_INDEX;
    return place->code != NO_INDEX || role == ROLE_INSTRUCTIONS;
}
