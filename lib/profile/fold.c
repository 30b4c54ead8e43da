#include "lib/profile/fold.h"

#include "lib/profile/private.h"

/* Whether the view has a key from FIRST to LAST.  */
static bool needs(const struct profile *profile, enum key_kind first, enum key_kind last)
{
    return ~profile->loading.unused_keys & key_range(first, last);
}

static bool has_many_tags(const struct profile *profile)
{
    return profile->tables->readings > MOST_UNFOLDED_READINGS &&
           table_count(&profile->tag_sets) > MOST_UNFOLDED_TAG_SETS;
}

void profile_expect_readings(struct profile *profile, size_t readings)
{
    profile->tables->readings += readings;
    profile->has_parted_tags = profile->loading.may_part_tags && has_many_tags(profile);
}

static bool is_rejected(struct profile *profile, uint32_t tags)
{
    condition_array conditions = {0};
    struct selector selector = {profile, .conditions = &conditions};
    struct place place = place_of(NO_INDEX, NO_INDEX, EXTENT_STACK);
    struct failure failure;
    bool is_known = true;

    place.tags = tags;
    ARRAY_EACH (condition, profile->loading.level_conditions) {
        array_push(&conditions, *condition);
        is_known &=
            key_parse(profile, condition->key.name, &array_last(&conditions)->key, &failure);
    }

    const bool is_accepted = !is_known || selector_accepts_share(&selector, place);
    selector_free(&selector);
    array_free(&conditions);
    return !is_accepted;
}

uint32_t profile_fold_tags(struct profile *profile, uint32_t tags, bool may_add)
{
    struct profile_tables *tables = profile->tables;

    if (profile->has_parted_tags)
        return NO_INDEX;
    if (tags == NO_INDEX || may_add || !profile->loading.level_conditions ||
        !has_many_tags(profile))
        return tags;
    if (tags >= tables->folded_tags.count)
        array_extend(&tables->folded_tags, tags + 1 - tables->folded_tags.count);
    if (!tables->folded_tags.items[tags]) {
        const bool is_folded = is_rejected(profile, tags);

        tables->rejected_tags =
            is_folded && !tables->rejected_tags ? tags + 1 : tables->rejected_tags;
        tables->folded_tags.items[tags] = is_folded ? tables->rejected_tags : tags + 1;
    }
    return tables->folded_tags.items[tags] - 1;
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
