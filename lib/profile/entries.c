/* An entry knows the tags that are written around it, and those that links add, but not those of
   its function's callers.  So where another level is involved, a tag's entries are shown only if
   all of them have a tag there.  */
#include "lib/profile/summing.h"

#include "lib/profile/tags.h"

struct entering {
    struct summing *summing;
    uint32_t level;
    index_array others;    /* The other levels that are involved.  */
    struct table unplaced; /* The names of the tags that have entries without one of those.  */
};

static void add_level(struct entering *entering, const struct key *key)
{
    const uint32_t level = level_of(entering->summing->profile, key);

    if (level != NO_INDEX && level != entering->level)
        array_push(&entering->others, level);
}

static void note_unplaced(void *state, const struct fact *fact)
{
    struct entering *entering = state;
    const struct profile *profile = entering->summing->profile;
    const uint32_t name = profile_tag_at(profile, fact->tags, entering->level);

    ARRAY_EACH (other, &entering->others)
        if (fact->value && profile_tag_at(profile, fact->tags, *other) == NO_INDEX)
            table_intern(&entering->unplaced, &name, sizeof name);
}

static void add_entry(void *state, const struct fact *fact)
{
    struct entering *entering = state;
    struct summing *summing = entering->summing;
    const uint32_t name = profile_tag_at(summing->profile, fact->tags, entering->level);

    if (table_find(&entering->unplaced, &name, sizeof name) != NO_INDEX ||
        !selector_accepts(&summing->selector, fact))
        return;

    struct row *row = row_of(summing, fact);
    summing->answer->has_entries = row->has_count = true;
    if (row->last_fact != summing->serial)
        row->count += fact->value;
    row->last_fact = summing->serial;
}

static void visit_entries(struct entering *entering, fact_visitor *visit)
{
    struct summing *summing = entering->summing;

    ARRAY_EACH (fact, &summing->profile->facts) {
        if (fact->metric != METRIC_ENTRIES ||
            profile_code_at(summing->profile, fact->code)->function != entering->level ||
            (fact->thread == NO_INDEX && !fact->value && involves(summing, KEY_THREAD, KEY_PHASE)))
            continue;
        summing->serial++;
        selector_divide(&summing->selector, fact, visit, entering);
    }
}

void add_entries(struct summing *summing)
{
    struct entering entering = {.summing = summing, .level = NO_INDEX};

    ARRAY_EACH (key, &summing->answer->keys)
        if (level_of(summing->profile, key) != NO_INDEX)
            entering.level = level_of(summing->profile, key);
    if (entering.level == NO_INDEX || summing->answer->has_timings ||
        !summing->answer->has_instructions || involves(summing, KEY_MODULE, KEY_PATH))
        return;

    ARRAY_EACH (key, &summing->answer->keys)
        add_level(&entering, key);
    ARRAY_EACH (condition, summing->conditions)
        add_level(&entering, &condition->key);
    visit_entries(&entering, note_unplaced);
    visit_entries(&entering, add_entry);
    array_free(&entering.others);
    table_free(&entering.unplaced);
}
