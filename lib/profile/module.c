#include "lib/profile/module.h"

#include "lib/profile/names.h"
#include "lib/profile/tags.h"

#include <string.h>
#include <xxhash.h>

static uint32_t string_of(struct profile_module *module, struct profile *profile,
                          const struct dictionary_unit *unit, uint32_t string, bool is_file)
{
    const uint32_t key[] = {(uint32_t)(unit - module->dictionary.units.items), string, is_file};
    const uint32_t known = table_count(&module->strings);
    uint32_t *kept = TABLE_GET(&module->strings, key, uint32_t);
    const char *directory = unit->directory ? unit->strings.items[unit->directory]
                                            : profile_text(profile, module->directory);

    if (table_count(&module->strings) > known)
        *kept = is_file ? profile_file(profile, directory, unit->strings.items[string])
                        : profile_demangled(profile, unit->strings.items[string]);
    return *kept;
}

uint32_t module_name(struct profile_module *module, struct profile *profile,
                     const struct dictionary_unit *unit, uint32_t string)
{
    return string_of(module, profile, unit, string, false);
}

uint32_t module_file(struct profile_module *module, struct profile *profile,
                     const struct dictionary_unit *unit, uint32_t string)
{
    return string_of(module, profile, unit, string, true);
}

static void note_inlined(struct profile_module *module, struct profile *profile,
                         const struct dictionary_function *function)
{
    ARRAY_EACH (frame, &function->frames) {
        if (frame == function->frames.items && !(function->flags & FUNCTION_INLINED))
            continue;
        const uint32_t name = module_name(
            module, profile, dictionary_unit_of(&module->dictionary, function), frame->function);
        table_intern(&profile->inlined, &name, sizeof name);
    }
}

static void add_unit(struct profile *profile, const struct dictionary_unit *unit)
{
    index_array levels = {0};

    ARRAY_EACH (level, &unit->levels)
        array_push(&levels, profile_string(profile, unit->strings.items[*level]));
    profile_declare_levels(profile, &levels);
    array_free(&levels);
    ARRAY_EACH (context, &unit->contexts)
        ARRAY_EACH (tag, context)
            profile_add_level(profile, profile_string(profile, unit->strings.items[tag->level]));
}

struct profile_module *profile_module(struct profile *profile, const struct module_record *record,
                                      uint32_t directory, size_t first_few, struct failure *failure)
{
    const uint32_t name = profile_string(profile, record->path);
    const uint64_t build =
        XXH3_64bits_withSeed(record->dictionary.items, record->dictionary.count,
                             XXH3_64bits(record->build_id.items, record->build_id.count));

    for (size_t i = 0; i < profile->modules.count; i++) {
        struct profile_module *known = profile->modules.items[i];
        if (known->build == build && known->name == name)
            return known;
    }
    for (size_t i = 0; i < first_few && record->build_id.count; i++)
        if (profile->modules.items[i]->build == build)
            return profile->modules.items[i];

    struct profile_module *module = MEMORY_NEW(struct profile_module, 1);
    *module = (struct profile_module){name, directory, build,
                                      .first_copy = LEAST_COPY + (uint32_t)build % LEAST_COPY};
    put_bytes(&module->section, record->dictionary.items, record->dictionary.count);

    const bool is_whole =
        dictionary_read(&module->dictionary, module->section.items, module->section.count, failure);
    module->functions = MEMORY_NEW(struct module_function, module->dictionary.functions.count);
    if (!is_whole) {
        profile_module_free(module);
        failure_set(failure, "%s: %s", record->path, failure->message);
        return NULL;
    }
    array_push(&profile->modules, module);
    profile->has_instrumented_code |= module->dictionary.functions.count > 0;
    ARRAY_EACH (unit, &module->dictionary.units)
        add_unit(profile, unit);
    ARRAY_EACH (function, &module->dictionary.functions)
        if (!(function->flags & FUNCTION_TALLIED))
            note_inlined(module, profile, function);
    return module;
}

void profile_module_free(struct profile_module *module)
{
    for (size_t i = 0; i < module->dictionary.functions.count; i++) {
        array_free(&module->functions[i].parts);
        ARRAY_EACH (run, &module->functions[i].runs)
            free(run->frequencies);
        array_free(&module->functions[i].runs);
        array_free(&module->functions[i].targets);
    }
    ARRAY_EACH (piece, &module->pieces)
        array_free(&piece->bytes);
    array_free(&module->pieces);
    free(module->functions);
    dictionary_free(&module->dictionary);
    array_free(&module->section);
    table_free(&module->symbols);
    table_free(&module->strings);
    free(module);
}

static uint32_t demangled_up_to(struct profile *profile, const char *name, const char *suffix)
{
    const char *end = strstr(name, suffix);
    char *kept = memory_format("%.*s", end ? (int)(end - name) : (int)strlen(name), name);
    uint32_t string = profile_demangled(profile, kept);

    free(kept);
    return string;
}

static struct code unknown_code(void)
{
    struct code code = code_of_function(NO_INDEX, NO_INDEX);

    code.copy = NO_INDEX;
    return code;
}

void module_add_symbol(struct profile_module *module, struct profile *profile,
                       const struct symbol_record *record)
{
    struct code *code = TABLE_GET(&module->symbols, record->address, struct code);

    *code = unknown_code();
    code->symbol = demangled_up_to(profile, record->symbol, ".cold");
    code->function = demangled_up_to(profile, record->symbol, ".");
    code->file = code->physical_file = profile_file(profile, NULL, record->file);
    code->line = code->physical_line = (uint32_t)record->line;
    code->home = profile_file(profile, NULL, record->home);
}

/* Padding and the code on a link go with the block before them.  */
static uint32_t block_of(const struct dictionary_function *function, uint32_t edge)
{
    uint32_t from = function->graph.edges.items[edge].from;

    return from == OUTSIDE_NODE ? 0 : segment_of_node(from);
}

uint32_t module_range_code(struct profile_module *module, struct profile *profile,
                           const struct dictionary_function *function,
                           const struct dictionary_range *range, uint32_t caller)
{
    const struct dictionary_unit *unit = dictionary_unit_of(&module->dictionary, function);
    const struct dictionary_frame *frames = function->frames.items;
    struct code code = {
        .caller = caller,
        .module = module->name,
        .symbol = module_name(module, profile, unit, function->symbol),
        .block = block_of(function, range->edge),
        .copy = module->first_copy + (uint32_t)(function - module->dictionary.functions.items),
    };
    index_array chain = {0};

    for (uint32_t frame = range->frame; frame != NO_INDEX; frame = frames[frame].parent)
        array_push(&chain, frame);
    for (size_t i = chain.count; i--;) {
        const struct dictionary_frame *callee = i ? &frames[chain.items[i - 1]] : NULL;
        code.frame = chain.items[i];
        code.function = module_name(module, profile, unit, frames[code.frame].function);
        code.file = module_file(module, profile, unit, callee ? callee->call_file : range->file);
        code.line = callee ? callee->call_line : range->line;
        code.home = module_file(module, profile, unit, frames[code.frame].file);

        const struct dictionary_shift shift = callee ? callee->shift : range->shift;
        code.physical_file =
            shift.file ? module_file(module, profile, unit, shift.file) : code.file;
        code.physical_line = code.line + (uint32_t)shift.lines;
        code.caller = profile_code(profile, code);
    }
    array_free(&chain);
    return code.caller;
}

uint32_t module_entry_code(struct profile_module *module, struct profile *profile,
                           const struct dictionary_function *function, uint32_t caller)
{
    const struct dictionary_frame *frame = function->frames.items;
    const struct dictionary_range entry = {
        .file = frame->file, .line = frame->line, .shift = frame->shift};

    return module_range_code(module, profile, function, &entry, caller);
}

uint32_t module_code(struct profile_module *module, struct profile *profile, uint64_t address,
                     uint32_t caller)
{
    const struct dictionary_function *function;
    const struct dictionary_range *range =
        module ? dictionary_find(&module->dictionary, address, &function) : NULL;
    const struct code *known =
        range
            ? profile_code_at(profile, module_range_code(module, profile, function, range, caller))
        : module ? table_look_up(&module->symbols, &address, sizeof address)
                 : NULL;
    struct code code = known ? *known : unknown_code();

    code.caller = range ? code.caller : caller;
    code.module = module ? module->name : NO_INDEX;
    code.address = profile->loading.keeps_code ? address : 0;
    return profile_code(profile, code);
}

static uint32_t tags_of_context(struct profile *profile, const struct dictionary_unit *unit,
                                uint32_t context, bool with_yielding)
{
    ARRAY(struct profile_tag) tags = {0};

    ARRAY_EACH (tag, &unit->contexts.items[context])
        if (with_yielding || !tag->yields)
            array_push(&tags, {profile_string(profile, unit->strings.items[tag->level]),
                               profile_string(profile, unit->strings.items[tag->name])});

    uint32_t set = profile_tag_set(profile, tags.items, tags.count);
    array_free(&tags);
    return set;
}

uint32_t unit_tags(struct profile *profile, const struct dictionary_unit *unit, uint32_t context)
{
    return tags_of_context(profile, unit, context, true);
}

struct own_tags unit_own_tags(struct profile *profile, const struct dictionary_unit *unit,
                              uint32_t context)
{
    return (struct own_tags){unit_tags(profile, unit, context),
                             tags_of_context(profile, unit, context, false)};
}

const struct dictionary_function *profile_compiled(const struct profile *profile, uint32_t name,
                                                   uint32_t copy, struct profile_module **found)
{
    ARRAY_EACH (module, &profile->modules) {
        const uint32_t index = copy - (*module)->first_copy;

        *found = *module;
        if ((*module)->name == name && index < (*module)->dictionary.functions.count)
            return &(*module)->dictionary.functions.items[index];
    }
    return NULL;
}

const struct dictionary_function *module_function_at(const struct profile_module *module,
                                                     uint64_t entry)
{
    const struct dictionary_function *function;

    return dictionary_find(&module->dictionary, entry, &function) && function->entry == entry
               ? function
               : NULL;
}
