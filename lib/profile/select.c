#include "lib/profile/select.h"

#include "lib/format/names.h"
#include "lib/profile/tags.h"

#include <string.h>

bool conditions_add_matches(condition_array *conditions, const struct profile *profile,
                            enum key_kind kind, const char *pattern)
{
    const size_t before = conditions->count;
    struct table seen = {0};

    for (uint32_t i = 0; i < table_count(&profile->codes); i++) {
        const struct code *code = profile_code_at(profile, i);
        const uint32_t name = kind == KEY_SYMBOL ? code->symbol : code->function;
        const uint32_t known = table_count(&seen);

        if (name != NO_INDEX && table_intern(&seen, &name, sizeof name) == known &&
            name_matches(pattern, profile_linkage_name(profile, name)))
            array_push(conditions, {key_of_kind(kind), profile_text(profile, name)});
    }
    table_free(&seen);
    return conditions->count > before;
}

static bool meets(struct selector *selector, const struct condition *condition,
                  const struct fact *fact)
{
    const char *value = profile_text(
        selector->profile, key_value(selector->profile, &selector->cache, &condition->key, fact));

    return value && condition->value ? strcmp(value, condition->value) == 0
                                     : value == condition->value;
}

bool selector_accepts(struct selector *selector, const struct fact *fact)
{
    ARRAY_EACH (condition, selector->conditions) {
        bool met = false;
        ARRAY_EACH (other, selector->conditions)
            met = met || (other->key.kind == condition->key.kind &&
                          other->key.level == condition->key.level && meets(selector, other, fact));
        if (!met)
            return false;
    }
    return true;
}

void selector_divide(struct selector *selector, const struct fact *fact, fact_visitor *visit,
                     void *state)
{
    struct profile *profile = selector->profile;
    const tag_array shares = profile_shares(profile, fact->tags);

    if (!shares.count) {
        visit(state, fact);
        return;
    }

    const uint32_t own = profile_without_shares(profile, fact->tags);
    const uint32_t kind[] = {fact->tags, fact->metric};
    uint64_t *sum = TABLE_GET(&selector->shared, kind, uint64_t);
    struct fact part = *fact;
    /* The shares take the remainders in turn.  */
    for (size_t i = 0; i < shares.count; i++) {
        part.tags = profile_join_tags(profile, shares.items[i].name, own);
        if (fact_is_cost(fact))
            part.value = (*sum + fact->value + i) / shares.count - (*sum + i) / shares.count;
        selector_divide(selector, &part, visit, state);
    }
    *sum += fact->value;
}

struct visit {
    struct selector *selector;
    fact_visitor *visit;
    void *state;
};

static void visit_if_accepted(void *state, const struct fact *fact)
{
    const struct visit *visit = state;

    if (fact->value && selector_accepts(visit->selector, fact))
        visit->visit(visit->state, fact);
}

void select_costs(struct selector *selector, fact_visitor *visit, void *state)
{
    ARRAY_EACH (fact, &selector->profile->facts)
        if (fact_is_cost(fact))
            selector_divide(selector, fact, visit_if_accepted,
                            &(struct visit){selector, visit, state});
}

static void keep_fact(void *kept, const struct fact *fact)
{
    *(struct fact *)kept = *fact;
}

bool select_moment(struct selector *selector, const struct sample_moment *moment, struct fact *fact)
{
    struct fact whole = selector->profile->facts.items[moment->fact];

    whole.value = 1;
    fact->value = 0;
    selector_divide(selector, &whole, visit_if_accepted,
                    &(struct visit){selector, keep_fact, fact});
    return fact->value;
}

void selector_free(struct selector *selector)
{
    key_cache_free(&selector->cache);
    table_free(&selector->shared);
}
