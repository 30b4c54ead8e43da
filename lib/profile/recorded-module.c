#include "lib/profile/recorded-module.h"

#include "lib/import/recording/source-counts.h"
#include "lib/profile/tags.h"
#include "lib/import/recording/values.h"

#include <string.h>

static const struct code unknown_code = {.caller = NO_INDEX,
                                         .module = NO_INDEX,
                                         .symbol = NO_INDEX,
                                         .function = NO_INDEX,
                                         .file = NO_INDEX,
                                         .physical_file = NO_INDEX,
                                         .home = NO_INDEX,
                                         .block = NO_INDEX,
                                         .copy = NO_INDEX};

uint32_t recorded_module_name(struct recorded_module *module, struct profile *profile,
                              const char *name)
{
    uint32_t known = table_count(&module->demangled);
    uint32_t *string = TABLE_GET(&module->demangled, name, uint32_t);

    if (table_count(&module->demangled) > known)
        *string = profile_demangled(profile, name);
    return *string;
}

static void note_inlined(struct recorded_module *module, struct profile *profile,
                         const struct dictionary_function *function)
{
    ARRAY_EACH (frame, &function->frames) {
        if (frame == function->frames.items && !(function->flags & FUNCTION_INLINED))
            continue;
        uint32_t name = recorded_module_name(
            module, profile,
            dictionary_unit_of(&module->dictionary, function)->strings.items[frame->function]);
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
    if (unit->compiler)
        profile_add_metadata(profile, "compiler", unit->strings.items[unit->compiler]);
}

bool recorded_module_init(struct recorded_module *module, struct profile *profile,
                          const struct module_record *record, struct failure *failure)
{
    *module = (struct recorded_module){.name = profile_string(profile, record->path),
                                       .first_copy = profile->copies};
    put_bytes(&module->section, record->dictionary.items, record->dictionary.count);
    if (!dictionary_read(&module->dictionary, module->section.items, module->section.count,
                         failure)) {
        dictionary_free(&module->dictionary);
        return FAIL(failure, "%s: %s", record->path, failure->message);
    }

    module->functions = MEMORY_NEW(struct recorded_function, module->dictionary.functions.count);
    profile->copies += (uint32_t)module->dictionary.functions.count;
    profile->has_instrumented_code |= module->dictionary.functions.count > 0;
    ARRAY_EACH (unit, &module->dictionary.units)
        add_unit(profile, unit);
    ARRAY_EACH (function, &module->dictionary.functions)
        if (!(function->flags & FUNCTION_TALLIED))
            note_inlined(module, profile, function);
    return true;
}

void recorded_module_free(struct recorded_module *module)
{
    for (size_t i = 0; i < module->dictionary.functions.count; i++) {
        table_free(&module->functions[i].parts);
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
    table_free(&module->demangled);
}

static uint32_t demangled_up_to(struct profile *profile, const char *name, const char *suffix)
{
    const char *end = strstr(name, suffix);
    char *kept = memory_format("%.*s", end ? (int)(end - name) : (int)strlen(name), name);
    uint32_t string = profile_demangled(profile, kept);

    free(kept);
    return string;
}

void recorded_module_add_symbol(struct recorded_module *module, struct profile *profile,
                                const struct symbol_record *record)
{
    struct code *code = TABLE_GET(&module->symbols, record->address, struct code);

    *code = unknown_code;
    code->symbol = demangled_up_to(profile, record->symbol, ".cold");
    code->function = demangled_up_to(profile, record->symbol, ".");
    code->file = code->physical_file = code->home = profile_string(profile, record->file);
    code->line = code->physical_line = (uint32_t)record->line;
}

/* Padding and the code on a link go with the block before them.  */
static uint32_t block_of(const struct dictionary_function *function, uint32_t edge)
{
    uint32_t from = function->graph.edges.items[edge].from;

    return from == OUTSIDE_NODE ? 0 : segment_of_node(from);
}

static uint32_t code_of(struct recorded_module *module, struct profile *profile,
                        const struct dictionary_function *function,
                        const struct dictionary_range *range, uint32_t caller)
{
    const char *const *strings = dictionary_unit_of(&module->dictionary, function)->strings.items;
    const struct dictionary_frame *frames = function->frames.items;
    struct code code = {
        .caller = caller,
        .module = module->name,
        .symbol = recorded_module_name(module, profile, strings[function->symbol]),
        .block = block_of(function, range->edge),
        .copy = module->first_copy + (uint32_t)(function - module->dictionary.functions.items),
    };
    index_array chain = {0};

    for (uint32_t frame = range->frame; frame != NO_INDEX; frame = frames[frame].parent)
        array_push(&chain, frame);
    for (size_t i = chain.count; i--;) {
        const struct dictionary_frame *callee = i ? &frames[chain.items[i - 1]] : NULL;
        code.frame = chain.items[i];
        code.function = recorded_module_name(module, profile, strings[frames[code.frame].function]);
        code.file = profile_string(profile, strings[callee ? callee->call_file : range->file]);
        code.line = callee ? callee->call_line : range->line;
        code.home = profile_string(profile, strings[frames[code.frame].file]);

        const struct dictionary_shift shift = callee ? callee->shift : range->shift;
        code.physical_file = shift.file ? profile_string(profile, strings[shift.file]) : code.file;
        code.physical_line = code.line + (uint32_t)shift.lines;
        code.caller = profile_code(profile, code);
    }
    array_free(&chain);
    return code.caller;
}

static struct code code_at(struct recorded_module *module, struct profile *profile,
                           uint64_t address, uint32_t caller)
{
    const struct dictionary_function *function;
    const struct dictionary_range *range =
        module ? dictionary_find(&module->dictionary, address, &function) : NULL;

    if (range)
        return *profile_code_at(profile, code_of(module, profile, function, range, caller));

    uint32_t named = module ? table_find(&module->symbols, &address, sizeof address) : NO_INDEX;
    struct code code = named == NO_INDEX
                           ? unknown_code
                           : *(const struct code *)table_value(&module->symbols, named);
    code.caller = caller;
    code.module = module ? module->name : NO_INDEX;
    return code;
}

uint32_t recorded_module_code(struct recorded_module *module, struct profile *profile,
                              uint64_t address, uint32_t caller)
{
    struct code code = code_at(module, profile, address, caller);

    code.address = profile->loading.keeps_code ? address : 0;
    return profile_code(profile, code);
}

uint32_t recorded_module_tags(const struct recorded_module *module, struct profile *profile,
                              const struct dictionary_function *function, uint32_t context)
{
    return recorded_unit_tags(profile, dictionary_unit_of(&module->dictionary, function), context);
}

uint32_t recorded_unit_tags(struct profile *profile, const struct dictionary_unit *unit,
                            uint32_t context)
{
    ARRAY(struct profile_tag) tags = {0};

    ARRAY_EACH (tag, &unit->contexts.items[context])
        array_push(&tags, {profile_string(profile, unit->strings.items[tag->level]),
                           profile_string(profile, unit->strings.items[tag->name])});

    uint32_t set = profile_tag_set(profile, tags.items, tags.count);
    array_free(&tags);
    return set;
}

/* INSTRUCTIONS has the number in each range, or is null.  */
static void find_parts(struct recorded_module *module, struct profile *profile,
                       const struct dictionary_function *function, const uint64_t *instructions)
{
    struct recorded_function *known = recorded(module, function);

    for (size_t i = 0; i < function->ranges.count && !known->has_parts; i++) {
        const struct dictionary_range *range = &function->ranges.items[i];
        if (range->kind != RANGE_CODE && range->kind != RANGE_PADDING)
            continue;
        struct function_part part = {
            code_of(module, profile, function, range, NO_INDEX),
            recorded_module_tags(module, profile, function, range->context), range->edge};
        *TABLE_GET(&known->parts, part, uint64_t) += instructions ? instructions[i] : 0;
    }
    known->has_parts = true;
}

const struct dictionary_function *recorded_module_function(const struct recorded_module *module,
                                                           uint64_t entry)
{
    const struct dictionary_function *function;

    return dictionary_find(&module->dictionary, entry, &function) && function->entry == entry
               ? function
               : NULL;
}

void recorded_module_start_counting(struct recorded_module *module,
                                    const struct counting_record *record)
{
    module->is_counted = true;
    for (size_t i = 0; i < record->left_out.count; i++) {
        const struct dictionary_function *function =
            recorded_module_function(module, record->left_out.items[i]);
        if (function)
            recorded(module, function)->is_left_out = true;
    }
}

bool recorded_module_add_instructions(struct recorded_module *module, struct profile *profile,
                                      const struct instructions_record *record)
{
    const struct dictionary_function *function = recorded_module_function(module, record->function);

    if (!function || function->ranges.count != record->counts.count)
        return false;
    find_parts(module, profile, function, record->counts.items);
    return true;
}

/* With null FREQUENCIES, adds zeros.  */
static void add_facts(struct recorded_module *module, struct profile *profile,
                      const struct dictionary_function *function, struct fact place,
                      const int64_t *frequencies)
{
    const struct table *parts = &recorded(module, function)->parts;
    const struct dictionary_range entry = {.file = function->frames.items[0].file,
                                           .line = function->frames.items[0].line,
                                           .shift = function->frames.items[0].shift};
    struct fact fact = {code_of(module, profile, function, &entry, NO_INDEX),
                        place.thread,
                        NO_INDEX,
                        recorded_module_tags(module, profile, function, function->context),
                        place.phase,
                        METRIC_SYMBOL_CALLS,
                        frequencies ? (uint64_t)frequencies[0] : 0};

    array_push(&profile->facts, fact);
    fact.metric = METRIC_FUNCTION_CALLS;
    if (!(function->flags & (FUNCTION_SPLIT | FUNCTION_TALLIED)))
        array_push(&profile->facts, fact);

    for (uint32_t i = 0; i < table_count(parts); i++) {
        const struct function_part *part = table_key(parts, i);
        fact.code = part->code;
        fact.tags = part->tags;
        fact.metric =
            function->flags & FUNCTION_TALLIED ? METRIC_COMPILED_EXECUTIONS : METRIC_EXECUTIONS;
        fact.value = frequencies ? (uint64_t)frequencies[part->edge] : 0;
        if (part->edge < function->segment_count && (fact.value || !frequencies))
            array_push(&profile->facts, fact);
        fact.metric = METRIC_INSTRUCTIONS;
        fact.value *= *(const uint64_t *)table_value(parts, i);
        if (fact.value)
            array_push(&profile->facts, fact);
    }
}

bool recorded_module_add_counters(struct recorded_module *module, struct profile *profile,
                                  const struct counters_record *record, struct fact place,
                                  bool *is_consistent)
{
    const struct dictionary_function *function = recorded_module_function(module, record->function);
    int64_t *frequencies =
        function && recorded(module, function)->has_parts
            ? dictionary_frequencies(function, record->values.items, record->values.count)
            : NULL;

    if (!frequencies)
        return false;
    /* A thread that was cut off in mid-flight can leave a difference below zero.  */
    for (size_t i = 0; i < function->graph.edges.count; i++) {
        *is_consistent &= frequencies[i] >= 0 || i >= function->segment_count;
        if (frequencies[i] < 0)
            frequencies[i] = 0;
    }
    add_facts(module, profile, function, place, frequencies);
    source_counts_add(module, function, record, frequencies, place);
    recorded_values_add_fixed(module, profile, function, frequencies, place);
    if (profile->loading.keeps_code)
        array_push(&recorded(module, function)->runs, {place, frequencies});
    else
        free(frequencies);
    return true;
}

void recorded_module_add_zeros(struct recorded_module *module, struct profile *profile)
{
    ARRAY_EACH (function, &module->dictionary.functions) {
        if (module->is_counted && (function->flags & FUNCTION_COUNTED) &&
            !recorded(module, function)->is_left_out) {
            find_parts(module, profile, function, NULL);
            add_facts(module, profile, function,
                      (struct fact){.thread = NO_INDEX, .phase = NO_INDEX}, NULL);
        }
    }
}
