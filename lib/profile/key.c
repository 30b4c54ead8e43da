#include "lib/profile/key.h"

#include "lib/format/codec.h"
#include "lib/profile/tags.h"

#include <string.h>

static const char *const names[KEY_KIND_COUNT] = {
    [KEY_MODULE] = "module",     [KEY_GROUP] = "group",     [KEY_SYMBOL] = "symbol",
    [KEY_FUNCTION] = "function", [KEY_LINE] = "line",       [KEY_PHYSICAL_LINE] = "physical-line",
    [KEY_BLOCK] = "block",       [KEY_CALLER] = "caller",   [KEY_PATH] = "path",
    [KEY_THREAD] = "thread",     [KEY_PROCESS] = "process", [KEY_RANK] = "rank",
    [KEY_HOST] = "host",         [KEY_CPU] = "cpu",         [KEY_PHASE] = "phase",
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

static enum key_kind kind_named(const char *name)
{
    for (enum key_kind kind = KEY_MODULE; kind < KEY_KIND_COUNT; kind++)
        if (kind != KEY_GROUP && strcmp(name, names[kind]) == 0)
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
        append_name(&known, ", ", kind_named(text) == KEY_LEVEL ? "" : level_prefix);
        append_name(&known, "", text);
    }
    for (uint32_t i = 0; i < table_count(&profile->parameters); i++)
        append_name(&known, ", ",
                    profile_text(profile, *(const uint32_t *)table_key(&profile->parameters, i)));
    for (enum key_kind kind = KEY_MODULE; kind < KEY_KIND_COUNT; kind++)
        if (kind != KEY_GROUP || profile->import_count)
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
    const char *level = strncmp(name, level_prefix, prefix) == 0 ? name + prefix : name;

    if (kind_named(name) != KEY_LEVEL) {
        *key = key_of_kind(kind_named(name));
        if (key->kind == KEY_PHYSICAL_LINE && profile->lacks_physical_lines)
            profile_add_notice(
                profile, "-flto loses physical lines, so code built with it has those of #line");
        return true;
    }
    *key = (struct key){table_pool(&profile->strings, name), KEY_LEVEL, NO_INDEX};
    key->level = table_find_string(&profile->strings, level);
    if (!profile_has_level(profile, key->level) && !profile_parameter(profile, key->level))
        key->level = parameter_with_key(profile, key->level);
    if (key->level == NO_INDEX && profile->import_count && strcmp(name, names[KEY_GROUP]) == 0)
        key->kind = KEY_GROUP;
    return key->kind == KEY_GROUP || key->level != NO_INDEX || unknown_key(profile, name, failure);
}

static uint32_t take_string(struct profile *profile, char *text)
{
    uint32_t string = profile_string(profile, text);

    free(text);
    return string;
}

uint32_t key_path(struct profile *profile, uint32_t innermost)
{
    index_array chain = {0};
    byte_array text = {0};

    for (uint32_t code = innermost; code != NO_INDEX; code = profile_code_at(profile, code)->caller)
        array_push(&chain, profile_code_at(profile, code)->function);
    for (size_t i = chain.count; i--;)
        append_name(&text, " => ",
                    chain.items[i] == NO_INDEX ? "[unknown]"
                                               : profile_text(profile, chain.items[i]));
    array_free(&chain);
    put_string(&text, "");
    return take_string(profile, (char *)text.items);
}

/* INDEX is a code, a thread or a CPU, whichever KIND belongs to.  */
static uint32_t spell(struct profile *profile, enum key_kind kind, uint32_t index)
{
    if (kind == KEY_PATH)
        return key_path(profile, index);
    if (kind == KEY_CPU)
        return take_string(profile, memory_format("%u", index));
    if (!key_is_code(kind)) {
        const struct profile_thread *thread = &profile->threads.items[index];
        if (kind == KEY_RANK || kind == KEY_HOST)
            return kind == KEY_RANK ? thread->rank : thread->host;
        if (kind == KEY_THREAD)
            return profile_thread_label(profile, index);
        return take_string(
            profile, thread->is_numbered
                         ? memory_format("%s.%u", profile_text(profile, thread->rank), thread->pid)
                         : memory_format("%u", thread->pid));
    }

    const struct code *code = profile_code_at(profile, index);
    if (kind == KEY_LINE && code->file != NO_INDEX)
        return take_string(profile,
                           memory_format("%s:%u", profile_text(profile, code->file), code->line));
    if (kind == KEY_PHYSICAL_LINE && code->file != NO_INDEX)
        return take_string(profile,
                           memory_format("%s:%u", profile_text(profile, code->physical_file),
                                         code->physical_line));
    if (kind == KEY_GROUP && profile_find_timer(profile, code->function))
        return profile_find_timer(profile, code->function)->groups;
    if (kind == KEY_CALLER && code->caller != NO_INDEX)
        return profile_code_at(profile, code->caller)->function;
    if (kind == KEY_BLOCK && code->block != NO_INDEX && code->symbol != NO_INDEX)
        return take_string(
            profile, memory_format("%s#%u", profile_text(profile, code->symbol), code->block));
    return kind == KEY_MODULE     ? code->module
           : kind == KEY_SYMBOL   ? code->symbol
           : kind == KEY_FUNCTION ? code->function
                                  : NO_INDEX;
}

uint32_t key_value(struct profile *profile, struct key_cache *cache, const struct key *key,
                   const struct fact *fact)
{
    const uint32_t most_cpus = 1 << 16;

    if (key->kind == KEY_LEVEL)
        return profile_tag_at(profile, fact->tags, key->level);
    if (key->kind == KEY_PHASE)
        return fact->phase;

    uint32_t index = key_is_code(key->kind) ? fact->code
                     : key->kind == KEY_CPU ? fact->cpu
                                            : fact->thread;
    if (index == NO_INDEX || (key->kind == KEY_CPU && index >= most_cpus))
        return NO_INDEX;

    /* Values are stored plus two, so that zero is neither a string nor NO_INDEX.  */
    index_array *values = &cache->values[key->kind];
    if (index >= values->count)
        array_extend(values, index + 1 - values->count);
    if (!values->items[index])
        values->items[index] = spell(profile, key->kind, index) + 2;
    return values->items[index] - 2;
}

void key_cache_free(struct key_cache *cache)
{
    for (size_t kind = 0; kind < KEY_KIND_COUNT; kind++)
        array_free(&cache->values[kind]);
}
