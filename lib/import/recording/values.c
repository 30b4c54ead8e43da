#include "lib/import/recording/values.h"

#include <inttypes.h>

/* Its place is the same for every copy that the compiler made of the statement.  */
static struct value_profile *add_profile(struct profile_module *module, struct profile *profile,
                                         const struct dictionary_function *function,
                                         const struct dictionary_value *value, struct place place)
{
    const struct dictionary_unit *unit = dictionary_unit_of(&module->dictionary, function);
    const struct dictionary_frame *frame = &function->frames.items[value->frame];
    const struct own_tags own = unit_own_tags(profile, unit, value->context);
    struct code code =
        code_of_function(module_name(module, profile, unit, frame->function), NO_INDEX);

    code.module = module->name;
    code.symbol = module_name(module, profile, unit, function->symbol);
    code.file = code.physical_file = module_file(module, profile, unit, value->file);
    code.line = code.physical_line = value->line;
    code.home = module_file(module, profile, unit, frame->file);
    code.block = value->statement;
    place.code = profile_code(profile, code);
    place.tags = profile_join_tags(profile, own.firm,
                                   profile_follows_tags(profile)
                                       ? place.tags
                                       : profile_join_tags(profile, place.tags, own.all));
    array_push(&profile->values, {place, .kind = value->kind});
    return array_last(&profile->values);
}

static uint32_t spell(struct profile *profile, const struct dictionary_value *probe, uint64_t value)
{
    char text[24];

    snprintf(text, sizeof text,
             probe->kind == VALUE_TARGET ? "0x%" PRIx64
             : probe->is_signed          ? "%" PRId64
                                         : "%" PRIu64,
             value);
    return profile_string(profile, text);
}

void values_add_fixed(struct loader *loader, struct profile_module *module,
                      const struct dictionary_function *function, const struct loaded_function *sum)
{
    ARRAY_EACH (value, &function->values) {
        if (!value->is_fixed || !sum->frequencies[value->segment])
            continue;

        struct value_profile *added =
            add_profile(module, loader->profile, function, value, sum->place);
        added->executions = (uint64_t)sum->frequencies[value->segment];
        array_push(&added->counts,
                   {spell(loader->profile, value, value->value), added->executions});
    }
}

/* Notes for feedback what the calls of RECORD, which are in FUNCTION, reached.  */
static void keep_targets(const struct loader *loader, struct module_function *function,
                         const struct values_record *record)
{
    array_push(&function->targets, {(uint32_t)record->index, NULL, 0, record->executions});
    for (size_t i = 0; i < record->counts.count; i += 3) {
        const uint64_t *triple = &record->counts.items[i];
        const struct loaded_module *loaded = NUMBERED(&loader->modules, triple[0]);
        const struct dictionary_function *callee =
            loaded ? module_function_at(loaded->module, triple[1]) : NULL;

        if (callee)
            array_push(&function->targets, {(uint32_t)record->index,
                                            dictionary_unit_of(&loaded->module->dictionary, callee)
                                                ->strings.items[callee->symbol],
                                            triple[2], 0});
    }
}

bool values_add(struct loader *loader, const struct values_record *record, struct place place)
{
    struct profile *profile = loader->profile;
    const struct loaded_module *loaded = NUMBERED(&loader->modules, record->module);
    const struct dictionary_function *function =
        loaded ? module_function_at(loaded->module, record->function) : NULL;

    if (!function || record->index >= function->values.count || record->counts.count % 3)
        return false;

    const struct dictionary_value *value = &function->values.items[record->index];
    if (value->kind == VALUE_TARGET && profile->loading.keeps_code)
        keep_targets(loader, module_function(loaded->module, function), record);
    if (profile->loading.has_sums)
        return true;

    struct value_profile *added = add_profile(loaded->module, profile, function, value, place);
    added->executions = record->executions;
    added->error = record->error;
    for (size_t i = 0; i < record->counts.count; i += 3) {
        const uint64_t *triple = &record->counts.items[i];
        const struct loaded_module *callee = NUMBERED(&loader->modules, triple[0]);
        const uint32_t name = callee ? profile_code_at(profile, module_code(callee->module, profile,
                                                                            triple[1], NO_INDEX))
                                           ->symbol
                                     : NO_INDEX;

        if (triple[0] && !callee)
            return false;
        array_push(&added->counts,
                   {name == NO_INDEX ? spell(profile, value, triple[1]) : name, triple[2]});
    }
    return true;
}
