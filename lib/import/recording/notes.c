#include "lib/import/recording/notes.h"

/* Each level of several parents multiplies the sets.  */
enum {
    MOST_RESOLVED = 1 << 20
};

/* The sets of one tag each, with its parameters.  */
struct link {
    uint32_t child;
    uint32_t parent;
    uint32_t parent_level;
};

typedef ARRAY(struct link) link_array;

static void add_link(struct notes *notes, struct profile *profile, const uint32_t *strings)
{
    uint32_t levels[] = {strings[2], strings[0]};
    const struct link link = {
        profile_tag_set(profile, &(struct profile_tag){strings[0], strings[1]}, 1),
        profile_tag_set(profile, &(struct profile_tag){strings[2], strings[3]}, 1), strings[2]};
    const struct profile_tag child = {strings[0], profile_tag_at(profile, link.child, strings[0])};
    link_array *links = TABLE_GET(&notes->links, child, link_array);

    if (child.name == NO_INDEX ||
        profile_tag_at(profile, link.parent, link.parent_level) == NO_INDEX)
        return;
    profile_declare_levels(profile, &(index_array){levels, 2, 2});
    array_push(links, link);
}

void notes_add_flow(struct profile *profile, const uint32_t *strings)
{
    const struct data_flow flow = {
        strings[0], profile_tag_set(profile, &(struct profile_tag){strings[0], strings[1]}, 1),
        profile_tag_set(profile, &(struct profile_tag){strings[0], strings[2]}, 1)};

    if (profile_tag_at(profile, flow.from, flow.level) != NO_INDEX &&
        profile_tag_at(profile, flow.to, flow.level) != NO_INDEX)
        table_intern(&profile->flows, &flow, sizeof flow);
}

void notes_add(struct notes *notes, struct profile *profile, const struct dictionary_unit *unit)
{
    ARRAY_EACH (note, &unit->notes) {
        uint32_t strings[NOTE_STRINGS] = {0};

        if (note->kind == NOTE_TAKEN)
            continue;
        for (size_t i = 0; i < (note->kind == NOTE_MATCHED_RULE ? 1 : NOTE_STRINGS); i++)
            strings[i] = profile_string(profile, unit->strings.items[note->strings[i]]);
        if (note->kind == NOTE_LINK)
            add_link(notes, profile, strings);
        if (note->kind == NOTE_FLOW)
            notes_add_flow(profile, strings);
        if ((note->kind == NOTE_IDLE_RULE || note->kind == NOTE_MATCHED_RULE) &&
            strings[0] != NO_INDEX)
            *TABLE_GET(&notes->rules, strings[0], bool) |= note->kind == NOTE_MATCHED_RULE;
        profile->lacks_physical_lines |= note->kind == NOTE_LOST_PHYSICAL;
    }
}

/* Adds to PARENTS those of TAGS at the first level where it has some and no tag.  */
static void find_parents(const struct notes *notes, const struct profile *profile, uint32_t tags,
                         struct table *parents)
{
    const tag_array members = profile_members(profile, tags);
    uint32_t level = NO_INDEX;

    ARRAY_EACH (member, &members) {
        const uint32_t found = table_find(&notes->links, member, sizeof *member);
        if (found == NO_INDEX)
            continue;
        ARRAY_EACH (link, (const link_array *)table_value(&notes->links, found)) {
            if ((level == NO_INDEX || level == link->parent_level) &&
                profile_tag_at(profile, tags, link->parent_level) == NO_INDEX &&
                profile_includes_tags(profile, tags, link->child)) {
                level = link->parent_level;
                table_intern(parents, &link->parent, sizeof link->parent);
            }
        }
    }
}

uint32_t notes_resolve(struct notes *notes, struct profile *profile, uint32_t tags)
{
    const uint32_t known = table_count(&notes->resolved);

    if (known == MOST_RESOLVED && table_find(&notes->resolved, &tags, sizeof tags) == NO_INDEX) {
        profile_add_notice(profile,
                           "links give too many combinations of parents, and some are left out");
        return tags;
    }

    uint32_t *resolved = TABLE_GET(&notes->resolved, tags, uint32_t);
    struct table parents = {0};
    index_array shares = {0};
    if (table_count(&notes->resolved) == known)
        return *resolved;

    find_parents(notes, profile, tags, &parents);
    for (uint32_t i = 0; i < table_count(&parents); i++)
        array_push(&shares,
                   notes_resolve(notes, profile,
                                 profile_join_tags(profile, tags,
                                                   *(const uint32_t *)table_key(&parents, i))));
    *resolved = shares.count == 1 ? shares.items[0] : profile_with_shares(profile, tags, &shares);
    table_free(&parents);
    array_free(&shares);
    return *resolved;
}

void notes_report_rules(const struct notes *notes, struct profile *profile)
{
    for (uint32_t i = 0; i < table_count(&notes->rules); i++)
        if (!*(const bool *)table_value(&notes->rules, i))
            profile_add_notice(
                profile, "the rule %s matched nothing in the program",
                profile_text(profile, *(const uint32_t *)table_key(&notes->rules, i)));
}

void notes_free(struct notes *notes)
{
    for (uint32_t i = 0; i < table_count(&notes->links); i++)
        array_free((link_array *)table_value(&notes->links, i));
    table_free(&notes->rules);
    table_free(&notes->links);
    table_free(&notes->resolved);
}
