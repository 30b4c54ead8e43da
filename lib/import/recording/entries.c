#include "lib/import/recording/entries.h"

struct entry_key {
    struct place place;
    uint32_t level;
};

struct code code_of_entries(uint32_t level, bool is_placed)
{
    struct code code = code_of_function(level, NO_INDEX);

    code.symbol = NO_INDEX;
    code.line = is_placed;
    return code;
}

void entries_add(struct loader *loader, struct place place, uint32_t tags, uint32_t level,
                 uint64_t count)
{
    const struct entry_key key = {loader_place_in(loader, place, NO_INDEX, tags), level};

    *TABLE_GET(&loader->entries, key, uint64_t) += count;
}

void entries_add_regions(struct loader *loader, struct profile_module *module,
                         const struct dictionary_function *function,
                         const struct loaded_function *sum)
{
    struct profile *profile = loader->profile;
    const struct dictionary_unit *unit = dictionary_unit_of(&module->dictionary, function);

    /* Its regions' entries are counted on its source's graphs.  */
    if (function->flags & FUNCTION_TALLIED)
        return;
    ARRAY_EACH (timer, &function->timers) {
        const struct dictionary_range *range = dictionary_range_at(function, timer->address);
        const dictionary_context *entered = &unit->contexts.items[timer->context];

        if (timer->kind == TIMER_ENTER && range && entered->count && sum->frequencies[range->edge])
            entries_add(loader,
                        loader_place_under(loader, sum->place, NO_INDEX,
                                           unit_own_tags(profile, unit, range->context)),
                        unit_tags(profile, unit, timer->context),
                        profile_string(profile, unit->strings.items[entered->items[0].level]),
                        (uint64_t)sum->frequencies[range->edge]);
    }
}

void entries_add_uncounted(struct loader *loader, struct profile_tag tag)
{
    struct profile *profile = loader->profile;

    if (profile->loading.has_sums)
        return;
    profile_add_count(profile,
                      loader_place_in(loader, place_of(NO_INDEX, NO_INDEX, EXTENT_STACK), NO_INDEX,
                                      profile_tag_set(profile, &tag, 1)),
                      ROLE_UNCOUNTED, 0);
    profile_add_notice(
        profile,
        "counts could not follow some tags at level '%s' into their callees, so those tags "
        "and the code without one have none; the manual has the limits",
        profile_text(profile, tag.level));
}

static void add_members(struct profile *profile, uint32_t tags, struct table *set)
{
    const tag_array members = profile_members(profile, tags);

    ARRAY_EACH (tag, &members)
        table_intern(set, tag, sizeof *tag);
}

/* Adds to UNSEEN the tags of FUNCTION, but for those whose entries IS_SEEN by their timers.  */
static void find_unseen(struct profile *profile, const struct dictionary_unit *unit,
                        const struct dictionary_function *function, bool is_seen,
                        struct table *unseen)
{
    struct table timed = {0};
    uint32_t last = 0;

    ARRAY_EACH (timer, &function->timers)
        if (timer->kind == TIMER_ENTER || timer->kind == TIMER_OMITTED)
            add_members(profile, unit_tags(profile, unit, timer->context),
                        is_seen && timer->kind == TIMER_ENTER ? &timed : unseen);
    /* A piece of a function goes on in the regions that the function has entered.  */
    ARRAY_EACH (range, &function->ranges) {
        const tag_array members =
            profile_members(profile, range->context == last || (function->flags & FUNCTION_SPLIT)
                                         ? NO_INDEX
                                         : unit_tags(profile, unit, range->context));

        ARRAY_EACH (tag, &members)
            if (table_find(&timed, tag, sizeof *tag) == NO_INDEX)
                table_intern(unseen, tag, sizeof *tag);
        last = range->context;
    }
    table_free(&timed);
}

void entries_finish(struct loader *loader)
{
    struct profile *profile = loader->profile;
    struct table unseen = {0};

    ARRAY_EACH (loaded, &loader->modules) {
        const struct dictionary *dictionary = &loaded->module->dictionary;

        ARRAY_EACH (function, &dictionary->functions) {
            const struct dictionary_unit *unit = dictionary_unit_of(dictionary, function);

            if (!table_count(&loader->entries) || unit->contexts.count <= 1)
                continue;

            const bool is_seen = loaded->is_counted &&
                                 !loaded_function(loaded, function)->is_left_out &&
                                 (function->flags & FUNCTION_COUNTED);
            if (!is_seen || !(function->flags & FUNCTION_TALLIED))
                find_unseen(profile, unit, function, is_seen, &unseen);
        }
    }
    for (uint32_t i = 0; i < table_count(&loader->entries) && !profile->loading.has_sums; i++) {
        const struct entry_key *key = table_key(&loader->entries, i);
        const struct profile_tag tag = {key->level,
                                        profile_tag_at(profile, key->place.tags, key->level)};
        struct place place = key->place;

        place.code = profile_code(profile, code_of_entries(key->level, loader->follows_tags));
        if (table_find(&unseen, &tag, sizeof tag) == NO_INDEX)
            profile_add_count(profile, place, ROLE_ENTRIES,
                              *(const uint64_t *)table_value(&loader->entries, i));
    }
    table_free(&unseen);
    table_free(&loader->entries);
}
