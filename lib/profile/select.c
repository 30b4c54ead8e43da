#include "lib/profile/select.h"

#include "lib/base/nearest.h"
#include "lib/output/buffer.h"

#include <fnmatch.h>
#include <string.h>

bool condition_parse(char *text, struct condition *condition)
{
    char *sign = strpbrk(text, "=~");

    if (!sign)
        return false;
    *condition = (struct condition){.value = sign[1] ? sign + 1 : NULL,
                                    .is_pattern = *sign == '~',
                                    .is_negated = sign > text && sign[-1] == '!'};
    sign[-condition->is_negated] = 0;
    condition->key = (struct key){text, key_kind_named(text), NO_INDEX};
    return true;
}

const char *condition_sign(const struct condition *condition)
{
    return &(condition->is_pattern ? "!~" : "!=")[!condition->is_negated];
}

/* The name of the function that KIND speaks of at CODE, or NO_INDEX.  */
static uint32_t function_named(const struct profile *profile, enum key_kind kind, uint32_t number)
{
    if (kind == KEY_CALLER && number != NO_INDEX)
        number = profile_code_at(profile, number)->caller;
    if (number == NO_INDEX || (kind != KEY_SYMBOL && kind != KEY_FUNCTION && kind != KEY_CALLER))
        return NO_INDEX;
    return kind == KEY_SYMBOL ? profile_code_at(profile, number)->symbol
                              : profile_code_at(profile, number)->function;
}

static bool is_text(const struct condition *condition, const char *text)
{
    return text && (strcmp(condition->value, text) == 0 ||
                    (condition->is_pattern && fnmatch(condition->value, text, 0) == 0));
}

/* Whether the condition's value is NAME, with MARK and NUMBER after it unless MARK is 0.  */
static bool is_numbered(const struct profile *profile, const struct condition *condition,
                        uint32_t name, char mark, uint32_t number)
{
    char *text = name == NO_INDEX ? NULL
                 : mark ? memory_format("%s%c%u", profile_text(profile, name), mark, number)
                        : memory_format("%s", profile_text(profile, name));
    const bool is_same = is_text(condition, text);

    free(text);
    return is_same;
}

/* For files, lines and blocks: by the whole path, or without what tells namesakes apart.  */
static bool has_other_spelling(const struct profile *profile, const struct condition *condition,
                               const struct code *code)
{
    const enum key_kind kind = condition->key.kind;
    const bool is_physical = kind == KEY_PHYSICAL_LINE;
    const uint32_t path = is_physical ? code->physical_file : profile_file_of(profile, code);
    const uint32_t line = is_physical ? code->physical_line : code->line;
    const char mark = kind == KEY_FILE ? 0 : ':';

    if (kind == KEY_BLOCK)
        return is_numbered(profile, condition, code->symbol, '#', code->block);
    return is_numbered(profile, condition, path, mark, line) ||
           is_numbered(profile, condition, profile_file_name(profile, path), mark, line);
}

/* For functions: with a module or a file, whether or not their labels need that.  */
static bool is_qualified(const struct profile *profile, const struct condition *condition,
                         uint32_t number)
{
    const enum key_kind kind = condition->key.kind;
    const uint32_t name = function_named(profile, kind, number);

    if (name == NO_INDEX || !condition->value)
        return false;

    const struct code *code = profile_code_at(profile, number);
    return profile_is_qualified_name(profile, condition->value, name,
                                     kind == KEY_SYMBOL   ? profile_outermost(profile, code)
                                     : kind == KEY_CALLER ? profile_code_at(profile, code->caller)
                                                          : code);
}

/* Whether PLACE, whose value of the condition's key is LABEL, has the condition's value.  */
static bool has_value(struct profile *profile, const struct condition *condition,
                      const struct place *place, uint32_t label)
{
    const enum key_kind kind = condition->key.kind;
    const uint32_t function = function_named(profile, kind, place->code);

    if (!condition->value)
        return label == NO_INDEX ||
               (function == NO_INDEX && (kind == KEY_SYMBOL || kind == KEY_FUNCTION));
    if (label == NO_INDEX)
        return false;
    if (is_text(condition, profile_text(profile, label)))
        return true;
    if (kind == KEY_THREAD)
        return is_text(condition,
                       profile_text(profile, profile->threads.items[place->thread].name));
    if (kind >= KEY_FILE && kind <= KEY_BLOCK)
        return has_other_spelling(profile, condition, profile_code_at(profile, place->code));
    return function != NO_INDEX && condition->fit &&
           name_fit(condition->value, profile_linkage_name(profile, function),
                    condition->is_pattern) >= condition->fit;
}

static bool matches(struct selector *selector, const struct condition *condition,
                    const struct place *place)
{
    const uint32_t label = key_value(selector->profile, &selector->cache, &condition->key, place);

    if (!key_is_code(condition->key.kind) || label == NO_INDEX)
        return has_value(selector->profile, condition, place, label);
    if (is_qualified(selector->profile, condition, place->code))
        return true;
    if (!selector->verdicts.count)
        array_extend(&selector->verdicts, selector->conditions->count);

    byte_array *verdicts = &selector->verdicts.items[condition - selector->conditions->items];
    if (label >= verdicts->count)
        array_extend(verdicts, label + 1 - verdicts->count);
    if (!verdicts->items[label])
        verdicts->items[label] = 1 + has_value(selector->profile, condition, place, label);
    return verdicts->items[label] - 1;
}

static bool has_alternatives(const struct condition *condition)
{
    return !condition->is_negated && !condition->stands_alone;
}

bool selector_accepts(struct selector *selector, const struct place *place)
{
    ARRAY_EACH (condition, selector->conditions) {
        bool is_met = matches(selector, condition, place) != condition->is_negated;

        ARRAY_EACH (other, selector->conditions)
            is_met = is_met ||
                     (has_alternatives(condition) && has_alternatives(other) &&
                      other->key.kind == condition->key.kind &&
                      other->key.level == condition->key.level && matches(selector, other, place));
        if (!is_met)
            return false;
    }
    return true;
}

bool selector_accepts_share(struct selector *selector, struct place place)
{
    const tag_array shares = profile_shares(selector->profile, place.tags);
    const uint32_t own =
        shares.count ? profile_without_shares(selector->profile, place.tags) : NO_INDEX;

    ARRAY_EACH (share, &shares) {
        place.tags = profile_join_tags(selector->profile, share->name, own);
        if (selector_accepts_share(selector, place))
            return true;
    }
    return !shares.count && selector_accepts(selector, &place);
}

static void add_uncounted(struct selector *selector, uint32_t tags)
{
    const tag_array members = profile_members(selector->profile, tags);

    ARRAY_EACH (tag, &members) {
        if (tag->level == SHARE_LEVEL) {
            add_uncounted(selector, tag->name);
        } else {
            table_intern(&selector->uncounted, tag, sizeof *tag);
            table_intern(&selector->uncounted, &(struct profile_tag){tag->level, NO_INDEX},
                         sizeof *tag);
        }
    }
}

static bool has_uncounted(struct selector *selector)
{
    const uint32_t marks = profile_metric_in(selector->profile, ROLE_UNCOUNTED);

    if (marks != NO_INDEX && !table_count(&selector->uncounted))
        FACT_EACH (at, selector->profile)
            if (at.fact.metric == marks)
                add_uncounted(selector, at.fact.place.tags);
    return table_count(&selector->uncounted);
}

static bool is_uncounted(const struct selector *selector, const struct key *key, uint32_t tags)
{
    const struct profile_tag tag = {key->level,
                                    profile_tag_at(selector->profile, tags, key->level)};

    return key->kind == KEY_LEVEL && table_find(&selector->uncounted, &tag, sizeof tag) != NO_INDEX;
}

bool selector_lacks_counts(struct selector *selector, const key_array *keys,
                           const struct place *place)
{
    if (!has_uncounted(selector))
        return false;
    ARRAY_EACH (key, keys)
        if (is_uncounted(selector, key, place->tags))
            return true;
    ARRAY_EACH (condition, selector->conditions)
        if (is_uncounted(selector, &condition->key, place->tags))
            return true;
    return false;
}

bool selection_lacks_counts(struct selector *selector)
{
    for (uint32_t i = 0; has_uncounted(selector) && i < table_count(&selector->uncounted); i++) {
        const struct profile_tag *tag = table_key(&selector->uncounted, i);
        condition_array at_level = {0};
        tag_array members = {0};
        struct place place = place_of(NO_INDEX, NO_INDEX, EXTENT_STACK);

        ARRAY_EACH (condition, selector->conditions)
            if (condition->key.kind == KEY_LEVEL && condition->key.level == tag->level)
                array_push(&at_level, *condition);
        if (!at_level.count)
            continue;
        if (tag->name != NO_INDEX)
            array_push(&members, *tag);
        place.tags = profile_set_of(selector->profile, &members);

        struct selector narrower = {selector->profile, .conditions = &at_level};
        const bool is_selected = selector_accepts(&narrower, &place);
        selector_free(&narrower);
        array_free(&at_level);
        if (is_selected)
            return true;
    }
    return false;
}

void selector_free(struct selector *selector)
{
    ARRAY_EACH (verdicts, &selector->verdicts)
        array_free(verdicts);
    array_free(&selector->verdicts);
    key_cache_free(&selector->cache);
    table_free(&selector->shared);
    table_free(&selector->uncounted);
}

/* Sets PLACE to the Nth of those that have between them every value of KIND; false after the last.
 */
static bool example(const struct profile *profile, enum key_kind kind, uint32_t n,
                    struct place *place)
{
    *place = place_of(n, n, EXTENT_STACK);
    place->tags = n;
    if (kind == KEY_LEVEL)
        return n < table_count(&profile->tag_sets);
    if (kind < KEY_CPU)
        return n < (key_is_code(kind) ? table_count(&profile->codes) : profile->threads.count);
    if (n < profile_place_count(profile))
        *place = *profile_place_at(profile, n);
    return n < profile_place_count(profile);
}

/* The best that the condition's value fits any function.  A pattern also takes overloads and
 * clones.
 */
static enum name_fit best_fit(const struct profile *profile, const struct condition *condition)
{
    enum name_fit best = FIT_NONE;
    struct table seen = {0};

    for (uint32_t i = 0; i < table_count(&profile->codes); i++) {
        const uint32_t name = function_named(profile, condition->key.kind, i);
        const uint32_t known = table_count(&seen);
        const enum name_fit fit =
            name != NO_INDEX && table_intern(&seen, &name, sizeof name) == known
                ? name_fit(condition->value, profile_linkage_name(profile, name),
                           condition->is_pattern)
                : FIT_NONE;

        best = fit > best ? fit : best;
    }
    table_free(&seen);
    return condition->is_pattern && best > FIT_QUALIFIED ? FIT_QUALIFIED : best;
}

bool condition_prepare(struct profile *profile, struct condition *condition)
{
    struct selector selector = {profile, .conditions = &(condition_array){condition, 1, 1}};
    struct place place;
    bool is_there = !condition->value;

    condition->fit = is_there ? FIT_NONE : best_fit(profile, condition);
    for (uint32_t i = 0; !is_there && example(profile, condition->key.kind, i, &place); i++)
        is_there = matches(&selector, condition, &place);
    selector_free(&selector);
    return is_there;
}

void condition_describe_miss(struct profile *profile, const struct condition *condition,
                             struct failure *failure)
{
    struct nearest nearest = {.wanted = condition->value};
    struct key_cache cache = {0};
    struct table seen = {0};
    struct place place;

    for (uint32_t i = 0; example(profile, condition->key.kind, i, &place); i++) {
        const uint32_t values[] = {
            key_value(profile, &cache, &condition->key, &place),
            condition->key.kind == KEY_THREAD ? profile->threads.items[i].name : NO_INDEX};

        for (const uint32_t *value = values; value < values + COUNT_OF(values); value++)
            if (*value != NO_INDEX && !(*TABLE_GET(&seen, *value, uint32_t))++)
                nearest_offer(&nearest, profile_text(profile, *value));
    }
    failure_set(failure, "nothing has %s%c%s%s", condition->key.name,
                condition->is_pattern ? '~' : '=', condition->value, nearest_hint(&nearest));
    table_free(&seen);
    key_cache_free(&cache);
}

condition_array conditions_of_kinds(const condition_array *conditions, unsigned kinds)
{
    condition_array chosen = {0};

    ARRAY_EACH (condition, conditions)
        if (kinds & 1u << condition->key.kind)
            array_push(&chosen, *condition);
    return chosen;
}

void condition_note_candidates(struct profile *profile, const struct condition *condition)
{
    const uint32_t most = 5;
    const enum key_kind kind = condition->key.kind;
    struct selector selector = {
        profile, .conditions = &(condition_array){(struct condition[]){*condition}, 1, 1}};
    struct table names = {0};
    text_buffer list = {0};

    if ((kind != KEY_SYMBOL && kind != KEY_FUNCTION && kind != KEY_CALLER) || !condition->value ||
        condition->is_negated || (condition->is_pattern && strpbrk(condition->value, "*?[")))
        return;
    for (uint32_t i = 0; i < table_count(&profile->codes); i++) {
        const struct place place = {.code = i};
        const char *name = selector_accepts(&selector, &place)
                               ? profile_text(profile, key_value(profile, &selector.cache,
                                                                 &condition->key, &place))
                               : NULL;

        /* Clones are one function to the user.  */
        if (name && !strstr(name, " [clone ") && table_find_string(&names, name) == NO_INDEX &&
            table_intern_string(&names, name) < most)
            buffer_add(&list, "; ", "%.200s", name);
    }
    if (table_count(&names) > 1)
        profile_add_notice(profile, "'%s' fits %u functions, which are all taken: %s%s",
                           condition->value, table_count(&names), list.items,
                           table_count(&names) > most ? "; ..." : "");
    array_free(&list);
    table_free(&names);
    selector_free(&selector);
}
