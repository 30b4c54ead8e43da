#include "lib/profile/key.h"

#include "lib/format/codec.h"

#include <string.h>

static const char *const names[KEY_KIND_COUNT] = {
    [KEY_MODULE] = "module",       [KEY_GROUP] = "group",   [KEY_SYMBOL] = "symbol",
    [KEY_FUNCTION] = "function",   [KEY_LINE] = "line",     [KEY_PHYSICAL_LINE] = "physical-line",
    [KEY_USER_LINE] = "user-line", [KEY_BLOCK] = "block",   [KEY_CALLER] = "caller",
    [KEY_PATH] = "path",           [KEY_THREAD] = "thread", [KEY_PROCESS] = "process",
    [KEY_RANK] = "rank",           [KEY_HOST] = "host",     [KEY_CPU] = "cpu",
    [KEY_PHASE] = "phase",         [KEY_FILE] = "file",     [KEY_THREAD_NAME] = "thread-name",
};

static const char level_prefix[] = "level:";

struct key key_of_kind(enum key_kind kind)
{
    return (struct key){names[kind], kind, NO_INDEX};
}

key_array key_levels(const struct profile *profile)
{
    index_array levels = profile_ordered_levels(profile);
    key_array keys = {0};

    ARRAY_EACH (level, &levels)
        array_push(&keys, {profile_text(profile, *level), KEY_LEVEL, *level});
    array_free(&levels);
    return keys;
}

uint32_t key_level(const struct profile *profile, const struct key *key)
{
    const struct parameter *parameter = profile_parameter(profile, key->level);
    const uint32_t level = parameter ? parameter->owner : key->level;

    return key->kind == KEY_LEVEL && profile_has_level(profile, level) ? level : NO_INDEX;
}

enum key_kind key_kind_named(const char *name)
{
    for (enum key_kind kind = KEY_MODULE; kind < KEY_KIND_COUNT; kind++)
        if (strcmp(name, names[kind]) == 0)
            return kind;
    return KEY_LEVEL;
}

static void append_name(byte_array *text, const char *separator, const char *name)
{
    if (text->count)
        put_bytes(text, separator, strlen(separator));
    put_bytes(text, name, strlen(name));
}

static bool unknown_key(const struct profile *profile, const char *name, struct failure *failure)
{
    byte_array known = {0};

    ARRAY_EACH (level, &profile->levels) {
        const char *text = profile_text(profile, *level);
        const enum key_kind kind = key_kind_named(text);

        append_name(&known, ", ", kind == KEY_LEVEL || key_yields(kind) ? "" : level_prefix);
        append_name(&known, "", text);
    }
    for (uint32_t i = 0; i < table_count(&profile->parameters); i++)
        append_name(&known, ", ",
                    profile_text(profile, *(const uint32_t *)table_key(&profile->parameters, i)));
    for (enum key_kind kind = KEY_MODULE; kind < KEY_KIND_COUNT; kind++)
        if (kind != KEY_GROUP || table_count(&profile->descriptions))
            append_name(&known, ", ", names[kind]);
    failure_set(failure, "'%s' is neither a key nor a level of this profile; there are: %.*s", name,
                (int)known.count, (const char *)known.items);
    array_free(&known);
    return false;
}

/* A parameter may be named by its KEY alone, if only one owner has it.  */
static uint32_t parameter_with_key(const struct profile *profile, uint32_t key)
{
    uint32_t found = NO_INDEX;

    for (uint32_t i = 0; i < table_count(&profile->parameters); i++) {
        if (((const struct parameter *)table_value(&profile->parameters, i))->key != key)
            continue;
        if (found != NO_INDEX)
            return NO_INDEX;
        found = *(const uint32_t *)table_key(&profile->parameters, i);
    }
    return found;
}

bool key_parse(struct profile *profile, const char *name, struct key *key, struct failure *failure)
{
    const size_t prefix = strlen(level_prefix);
    const enum key_kind kind = key_kind_named(name);
    uint32_t level = table_find_string(
        &profile->strings, strncmp(name, level_prefix, prefix) == 0 ? name + prefix : name);

    if (!profile_has_level(profile, level) && !profile_parameter(profile, level))
        level = parameter_with_key(profile, level);
    if (kind == KEY_LEVEL || (key_yields(kind) && level != NO_INDEX)) {
        *key = (struct key){table_pool(&profile->strings, name), KEY_LEVEL, level};
        return level != NO_INDEX || unknown_key(profile, name, failure);
    }
    *key = key_of_kind(kind);
    if (kind == KEY_PHYSICAL_LINE && profile->lacks_physical_lines)
        profile_add_notice(profile,
                           "-flto loses physical lines, so code built with it has those of #line");
    return true;
}

uint32_t key_path(struct profile *profile, uint32_t innermost)
{
    index_array chain = {0};
    byte_array text = {0};

    for (uint32_t code = innermost; code != NO_INDEX; code = profile_code_at(profile, code)->caller)
        array_push(&chain, code);
    for (size_t i = chain.count; i--;)
        append_name(&text, " => ",
                    profile_function_text(profile, profile_code_at(profile, chain.items[i])));
    array_free(&chain);
    put_string(&text, "");
    return profile_take_string(profile, (char *)text.items);
}

/* LABEL and NUMBER, joined by a MARK; or NO_INDEX.  */
static uint32_t numbered(struct profile *profile, uint32_t label, char mark, uint32_t number)
{
    return label == NO_INDEX || number == NO_INDEX
               ? NO_INDEX
               : profile_take_string(
                     profile, memory_format("%s%c%u", profile_text(profile, label), mark, number));
}

static uint32_t spell_code(struct profile *profile, enum key_kind kind, uint32_t number)
{
    const struct code *code = profile_code_at(profile, number);
    const struct description *description = profile_description(profile, code->function);

    switch (kind) {
    case KEY_MODULE:
        return code->module;
    case KEY_GROUP:
        return description ? description->groups : NO_INDEX;
    case KEY_SYMBOL:
        return profile_symbol_label(profile, code);
    case KEY_FUNCTION:
        return profile_function_label(profile, code);
    case KEY_FILE:
        return profile_file_label(profile, profile_file_of(profile, code));
    case KEY_LINE:
        return numbered(profile, profile_file_label(profile, code->file), ':', code->line);
    case KEY_PHYSICAL_LINE:
        return numbered(profile, profile_file_label(profile, code->physical_file), ':',
                        code->physical_line);
    case KEY_USER_LINE:
        number = profile_user_code(profile, number);
        return spell_code(
            profile, profile_code_at(profile, number)->file == NO_INDEX ? KEY_FUNCTION : KEY_LINE,
            number);
    case KEY_BLOCK:
        return numbered(profile, profile_symbol_label(profile, code), '#', code->block);
    case KEY_CALLER:
        return code->caller == NO_INDEX
                   ? NO_INDEX
                   : profile_function_label(profile, profile_code_at(profile, code->caller));
    default:
        return key_path(profile, number);
    }
}

static uint32_t spell_thread(struct profile *profile, enum key_kind kind, uint32_t number)
{
    const struct profile_thread *thread = &profile->threads.items[number];

    switch (kind) {
    case KEY_THREAD:
        return profile_thread_label(profile, number);
    case KEY_THREAD_NAME:
        return thread->name;
    case KEY_PROCESS:
        return thread->is_numbered ? numbered(profile, thread->rank, '.', thread->pid)
                                   : profile_take_string(profile, memory_format("%u", thread->pid));
    default:
        return kind == KEY_RANK ? thread->rank : thread->host;
    }
}

uint32_t key_value(struct profile *profile, struct key_cache *cache, const struct key *key,
                   const struct place *place)
{
    const uint32_t most_cpus = 1 << 16;

    if (key->kind == KEY_LEVEL)
        return profile_tag_at(profile, place->tags, key->level);
    if (key->kind == KEY_PHASE)
        return place->phase;

    uint32_t index = key_is_code(key->kind) ? place->code
                     : key->kind == KEY_CPU ? place->cpu
                                            : place->thread;
    if (index == NO_INDEX || (key->kind == KEY_CPU && index >= most_cpus))
        return NO_INDEX;

    /* Values are stored plus two, so that zero is neither a string nor NO_INDEX.  */
    index_array *values = &cache->values[key->kind];
    if (index >= values->count)
        array_extend(values, index + 1 - values->count);
    if (!values->items[index])
        values->items[index] =
            2 + (key_is_code(key->kind) ? spell_code(profile, key->kind, index)
                 : key->kind == KEY_CPU ? profile_take_string(profile, memory_format("%u", index))
                                        : spell_thread(profile, key->kind, index));
    return values->items[index] - 2;
}

void key_cache_free(struct key_cache *cache)
{
    for (size_t kind = 0; kind < KEY_KIND_COUNT; kind++)
        array_free(&cache->values[kind]);
}
