#include "lib/profile/rules.h"

#include "lib/format/names.h"
#include "lib/profile/names.h"
#include "lib/profile/tags.h"

struct applying {
    struct profile *profile;
    const struct rules *rules;
    bool *matched;
    enum name_fit *least;   /* For each rule: it takes loose fits only if there is no better.  */
    struct table functions; /* The tags of each.  */
};

static enum name_fit fit_of(const struct rule *rule, const char *symbol)
{
    return rule->kind == RULE_FUNCTION && symbol ? name_fit(rule->pattern, symbol, true) : FIT_NONE;
}

static enum name_fit *find_least_fits(const struct profile *profile, const struct rules *rules)
{
    enum name_fit *least = MEMORY_NEW(enum name_fit, rules->list.count);
    struct table functions = {0};

    for (uint32_t i = 0; i < table_count(&profile->codes); i++)
        table_intern(&functions, &profile_code_at(profile, i)->function, sizeof(uint32_t));
    for (size_t i = 0; i < rules->list.count; i++) {
        least[i] = FIT_LOOSE;
        for (uint32_t j = 0; j < table_count(&functions) && least[i] == FIT_LOOSE; j++)
            if (fit_of(&rules->list.items[i],
                       profile_linkage_name(profile, *(const uint32_t *)table_key(&functions, j))) >
                FIT_LOOSE)
                least[i] = FIT_QUALIFIED;
    }
    table_free(&functions);
    return least;
}

static void declare_levels(struct profile *profile, const struct rule *rule)
{
    index_array levels = {0};

    ARRAY_EACH (level, &rule->levels)
        array_push(&levels, profile_string(profile, *level));
    profile_declare_levels(profile, &levels);
    array_free(&levels);
}

static uint32_t own_tags(struct applying *applying, const struct code *code)
{
    struct profile *profile = applying->profile;
    const uint32_t function[] = {code->function, code->home, code->file, code->physical_file};
    const uint32_t known = table_count(&applying->functions);
    uint32_t *tags = TABLE_GET(&applying->functions, function, uint32_t);

    if (table_count(&applying->functions) == known)
        return *tags;
    *tags = NO_INDEX;
    ARRAY_EACH (rule, &applying->rules->list) {
        const char *symbol = profile_linkage_name(profile, code->function);

        if (fit_of(rule, symbol) < applying->least[rule - applying->rules->list.items] &&
            !rule_covers_file(
                rule, profile_text(profile, code->home == NO_INDEX ? code->file : code->home),
                profile_text(profile, code->physical_file)))
            continue;

        const struct profile_tag tag = {
            profile_string(profile, rule->level),
            profile_take_string(profile, rule_tag_name(rule, symbol ? symbol : "[unknown]"))};
        *tags = profile_join_tags(profile, *tags, profile_tag_set(profile, &tag, 1));
        applying->matched[rule - applying->rules->list.items] = true;
    }
    return *tags;
}

static void explain(const struct applying *applying)
{
    struct profile *profile = applying->profile;

    ARRAY_EACH (rule, &applying->rules->list) {
        if (rule->kind == RULE_LEVELS) {
            declare_levels(profile, rule);
            continue;
        }
        if (!rule->name) {
            profile_add_notice(
                profile,
                "the rule %s works only when compiling, with -fplugin-arg-tagprof-tags=FILE",
                rule->title);
            continue;
        }
        profile_add_level(profile, profile_string(profile, rule->level));
        if (!applying->matched[rule - applying->rules->list.items])
            profile_add_notice(profile, "the rule %s matched nothing in the recording",
                               rule->title);
    }
    if (profile->lacks_stacks)
        profile_add_notice(profile, "without call stacks, --tags leaves out the callees that were "
                                    "not inlined; record without --no-stacks");
}

void profile_apply_rules(struct profile *profile, const struct rules *rules)
{
    struct applying applying = {profile, rules, .matched = MEMORY_NEW(bool, rules->list.count),
                                .least = find_least_fits(profile, rules)};
    uint32_t *tags = MEMORY_NEW(uint32_t, table_count(&profile->codes));

    /* A caller comes before its callees.  */
    for (uint32_t i = 0; i < table_count(&profile->codes); i++) {
        const struct code *code = profile_code_at(profile, i);
        tags[i] = profile_join_tags(profile, own_tags(&applying, code),
                                    code->caller == NO_INDEX ? NO_INDEX : tags[code->caller]);
    }
    profile_tag_places(profile, tags);
    explain(&applying);
    table_free(&applying.functions);
    free(applying.matched);
    free(applying.least);
    free(tags);
}
