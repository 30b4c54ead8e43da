#include "lib/profile/rules.h"

#include "lib/profile/names.h"
#include "lib/profile/tags.h"

struct applying {
    struct profile *profile;
    const struct rules *rules;
    bool *matched;
    struct table functions; /* The tags of each.  */
};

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
        if (!rule_covers(rule, profile_linkage_name(profile, code->function),
                         profile_text(profile, code->home == NO_INDEX ? code->file : code->home),
                         profile_text(profile, code->physical_file)))
            continue;

        const struct profile_tag tag = {profile_string(profile, rule->level),
                                        profile_string(profile, rule->name)};
        *tags = profile_join_tags(profile, *tags, profile_tag_set(profile, &tag, 1));
        applying->matched[rule - applying->rules->list.items] = true;
    }
    return *tags;
}

static void explain(const struct applying *applying)
{
    struct profile *profile = applying->profile;

    ARRAY_EACH (rule, &applying->rules->list) {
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
    struct applying applying = {profile, rules, .matched = MEMORY_NEW(bool, rules->list.count)};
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
    free(tags);
}
