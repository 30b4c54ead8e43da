#include "lib/profile/tags.h"

#include "lib/abi/registry.h"

#include <ctype.h>
#include <string.h>

static size_t position_in(const index_array *levels, uint32_t level)
{
    size_t position = 0;

    while (position < levels->count && levels->items[position] != level)
        position++;
    return position;
}

static void insert_at(index_array *levels, size_t position, uint32_t level)
{
    array_extend(levels, 1);
    memmove(levels->items + position + 1, levels->items + position,
            (levels->count - 1 - position) * sizeof level);
    levels->items[position] = level;
}

bool profile_has_level(const struct profile *profile, uint32_t level)
{
    return position_in(&profile->levels, level) < profile->levels.count;
}

bool profile_is_timed(const struct profile *profile, uint32_t level)
{
    return position_in(&profile->timed_levels, level) < profile->timed_levels.count;
}

void profile_add_level(struct profile *profile, uint32_t level)
{
    if (level == NO_INDEX || profile_has_level(profile, level))
        return;
    if (profile->levels.count < MOST_LEVELS)
        array_push(&profile->levels, level);
    else
        profile_add_notice(profile, "there are too many levels, and the later ones are left out");
}

void profile_declare_levels(struct profile *profile, const index_array *levels)
{
    index_array *order = &profile->declared_levels;
    size_t before = order->count;

    ARRAY_EACH (level, levels)
        profile_add_level(profile, *level);
    for (size_t i = levels->count; i--;) {
        size_t found = position_in(order, levels->items[i]);
        if (found == order->count && profile_has_level(profile, levels->items[i]))
            insert_at(order, before, levels->items[i]);
        else if (found < before)
            before = found;
    }
}

static quantity coverage(const struct profile *profile, uint32_t level)
{
    const uint32_t metric = profile_metric_in(
        profile, profile->roles[ROLE_SAMPLES].count ? ROLE_SAMPLES : ROLE_INSTRUCTIONS);
    quantity covered = 0;

    FACT_EACH (at, profile)
        if (at.fact.metric == metric && at.fact.place.extent == EXTENT_STACK &&
            profile_tag_at(profile, at.fact.place.tags, level) != NO_INDEX)
            covered += at.fact.amount.self;
    return covered;
}

index_array profile_ordered_levels(const struct profile *profile)
{
    quantity *covered = MEMORY_NEW(quantity, profile->levels.count);
    index_array order = {0};

    for (size_t i = 0; i < profile->levels.count && profile->levels.count > 1; i++)
        covered[i] = coverage(profile, profile->levels.items[i]);
    ARRAY_EACH (level, &profile->declared_levels)
        array_push(&order, *level);

    for (size_t i = 0; i < profile->levels.count; i++) {
        if (position_in(&order, profile->levels.items[i]) < order.count)
            continue;
        size_t place = 0;
        while (place < order.count &&
               covered[position_in(&profile->levels, order.items[place])] >= covered[i])
            place++;
        insert_at(&order, place, profile->levels.items[i]);
    }
    free(covered);
    return order;
}

static int by_level(const void *left, const void *right)
{
    const struct profile_tag *a = left;
    const struct profile_tag *b = right;

    return a->level != b->level ? COMPARE(a->level, b->level) : COMPARE(a->name, b->name);
}

uint32_t profile_set_of(struct profile *profile, tag_array *members)
{
    uint32_t set = NO_INDEX;

    array_sort(members, by_level);
    if (members->count)
        set = table_intern(&profile->tag_sets, members->items,
                           members->count * sizeof *members->items);
    array_free(members);
    return set;
}

static uint32_t part_of(struct profile *profile, const char *text, const char *end)
{
    return profile_take_string(profile, memory_format("%.*s", (int)(end - text), text));
}

static void add_parameter(struct profile *profile, tag_array *members, struct parameter parameter,
                          uint32_t value)
{
    if (parameter.key == NO_INDEX)
        return;

    const uint32_t name =
        profile_take_string(profile, memory_format("%s.%s", profile_text(profile, parameter.owner),
                                                   profile_text(profile, parameter.key)));
    if (!profile_parameter(profile, name) && table_count(&profile->parameters) == MOST_LEVELS) {
        profile_add_notice(profile,
                           "there are too many parameters, and the later ones are left out");
        return;
    }
    *TABLE_GET(&profile->parameters, name, struct parameter) = parameter;
    array_push(members, {name, value});
}

/* Whether the mark at TEXT, and each later one, is followed by KEY=.  If not, they are part of a
 * name.  */
static bool are_parameters(const char *text)
{
    for (; *text; text = strchrnul(text, PARAMETER_MARK)) {
        const char *key = ++text;
        while (*text && *text != '=' && !iscntrl((unsigned char)*text))
            text++;
        if (text == key || *text != '=')
            return false;
    }
    return true;
}

static void add_tag(struct profile *profile, tag_array *members, struct profile_tag tag)
{
    const char *name = profile_text(profile, tag.name);
    const char *mark = name ? strchr(name, PARAMETER_MARK) : NULL;

    profile_add_level(profile, tag.level);
    if (!profile_has_level(profile, tag.level))
        return;
    if (!mark || !are_parameters(mark)) {
        array_push(members, tag);
        return;
    }
    array_push(members, {tag.level, part_of(profile, name, mark)});
    for (const char *end; *mark; mark = end) {
        const char *equals = strchr(mark, '=');
        end = strchrnul(equals, PARAMETER_MARK);
        add_parameter(profile, members,
                      (struct parameter){tag.level, part_of(profile, mark + 1, equals)},
                      part_of(profile, equals + 1, end));
    }
}

uint32_t profile_tag_set(struct profile *profile, const struct profile_tag *tags, size_t count)
{
    tag_array members = {0};

    for (size_t i = 0; i < count; i++)
        add_tag(profile, &members, tags[i]);
    return profile_set_of(profile, &members);
}

uint32_t profile_parameter_set(struct profile *profile, uint32_t owner, const char *key,
                               const char *value)
{
    tag_array members = {0};

    add_parameter(profile, &members, (struct parameter){owner, profile_string(profile, key)},
                  profile_string(profile, value));
    return profile_set_of(profile, &members);
}

static tag_array copy_of(tag_array members)
{
    tag_array copy = {0};

    ARRAY_EACH (member, &members)
        array_push(&copy, *member);
    return copy;
}

uint32_t profile_join_tags(struct profile *profile, uint32_t tags, uint32_t others)
{
    if (tags == NO_INDEX || others == NO_INDEX)
        return tags == NO_INDEX ? others : tags;

    const tag_array added = profile_members(profile, others);
    tag_array members = copy_of(profile_members(profile, tags));
    ARRAY_EACH (member, &added)
        if (profile_tag_at(profile, tags, member->level) == NO_INDEX)
            array_push(&members, *member);
    return profile_set_of(profile, &members);
}

uint32_t profile_with_shares(struct profile *profile, uint32_t tags, const index_array *shares)
{
    tag_array members = copy_of(profile_members(profile, tags));

    ARRAY_EACH (share, shares)
        array_push(&members, {SHARE_LEVEL, *share});
    return profile_set_of(profile, &members);
}

uint32_t profile_without_shares(struct profile *profile, uint32_t tags)
{
    tag_array members = copy_of(profile_members(profile, tags));

    members.count -= profile_shares(profile, tags).count;
    return profile_set_of(profile, &members);
}

tag_array profile_members(const struct profile *profile, uint32_t tags)
{
    if (tags == NO_INDEX)
        return (tag_array){0};
    return (tag_array){(struct profile_tag *)table_key(&profile->tag_sets, tags),
                       table_key_size(&profile->tag_sets, tags) / sizeof(struct profile_tag), 0};
}

tag_array profile_shares(const struct profile *profile, uint32_t tags)
{
    const tag_array members = profile_members(profile, tags);
    size_t first = members.count;

    while (members.items && first && members.items[first - 1].level == SHARE_LEVEL)
        first--;
    return first < members.count ? (tag_array){members.items + first, members.count - first, 0}
                                 : (tag_array){0};
}

uint32_t profile_tag_at(const struct profile *profile, uint32_t tags, uint32_t level)
{
    const tag_array members = profile_members(profile, tags);

    ARRAY_EACH (member, &members)
        if (member->level == level)
            return member->name;
    return NO_INDEX;
}

bool profile_includes_tags(const struct profile *profile, uint32_t tags, uint32_t part)
{
    const tag_array members = profile_members(profile, part);

    ARRAY_EACH (member, &members)
        if (profile_tag_at(profile, tags, member->level) != member->name)
            return false;
    return true;
}

const struct parameter *profile_parameter(const struct profile *profile, uint32_t name)
{
    return table_look_up(&profile->parameters, &name, sizeof name);
}

uint32_t profile_parameter_of(const struct profile *profile, uint32_t owner, const char *key)
{
    const uint32_t string = table_find_string(&profile->strings, key);

    for (uint32_t i = 0; i < table_count(&profile->parameters); i++) {
        const struct parameter *parameter = table_value(&profile->parameters, i);
        if (parameter->owner == owner && parameter->key == string)
            return *(const uint32_t *)table_key(&profile->parameters, i);
    }
    return NO_INDEX;
}

void profile_enclosing_tags(struct profile *profile, uint32_t tags, uint32_t level,
                            index_array *names)
{
    const uint32_t parameter = profile_parameter_of(profile, level, WITHIN_KEY);
    const char *name = parameter == NO_INDEX
                           ? NULL
                           : profile_text(profile, profile_tag_at(profile, tags, parameter));

    for (names->count = 0; name;) {
        const char *end = strstr(name, WITHIN_SEPARATOR);

        array_push(names, part_of(profile, name, end ? end : name + strlen(name)));
        name = end ? end + strlen(WITHIN_SEPARATOR) : NULL;
    }
}
