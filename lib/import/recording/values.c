#include "lib/import/recording/values.h"

#include <inttypes.h>

/* It is the same for every copy that the compiler made of the statement.  */
static struct value_profile *add_profile(struct recorded_module *module, struct profile *profile,
                                         const struct dictionary_function *function,
                                         const struct dictionary_value *value, struct fact place)
{
    const char *const *strings = dictionary_unit_of(&module->dictionary, function)->strings.items;
    const struct dictionary_frame *frame = &function->frames.items[value->frame];
    struct code code =
        code_of_function(recorded_module_name(module, profile, strings[frame->function]), NO_INDEX);

    code.module = module->name;
    code.symbol = recorded_module_name(module, profile, strings[function->symbol]);
    code.file = code.physical_file = profile_string(profile, strings[value->file]);
    code.line = code.physical_line = value->line;
    code.home = profile_string(profile, strings[frame->file]);
    code.block = value->statement;
    place.code = profile_code(profile, code);
    place.cpu = NO_INDEX;
    place.tags = recorded_module_tags(module, profile, function, value->context);
    array_push(&profile->values, {.place = place, .kind = value->kind});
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

void recorded_values_add_fixed(struct recorded_module *module, struct profile *profile,
                               const struct dictionary_function *function,
                               const int64_t *frequencies, struct fact place)
{
    ARRAY_EACH (value, &function->values) {
        place.value = value->is_fixed ? (uint64_t)frequencies[value->segment] : 0;
        if (!place.value)
            continue;

        struct value_profile *added = add_profile(module, profile, function, value, place);
        array_push(&added->counts, {spell(profile, value, value->value), place.value});
    }
}

/* COUNTS are one of a record's triples.  */
static void keep_target(struct recorded_function *caller, uint32_t index,
                        const struct recorded_module *module, const uint64_t *counts)
{
    const struct dictionary_function *callee = recorded_module_function(module, counts[1]);

    if (callee)
        array_push(&caller->targets,
                   {index,
                    dictionary_unit_of(&module->dictionary, callee)->strings.items[callee->symbol],
                    counts[2], 0});
}

bool recorded_values_add(struct recorded_module *modules, size_t module_count,
                         struct profile *profile, const struct values_record *record,
                         struct fact place, unnamed_target_array *unnamed)
{
    struct recorded_module *module =
        record->module - 1 < module_count ? &modules[record->module - 1] : NULL;
    const struct dictionary_function *function =
        module ? recorded_module_function(module, record->function) : NULL;

    if (!function || record->index >= function->values.count || record->counts.count % 3)
        return false;

    const struct dictionary_value *value = &function->values.items[record->index];
    const bool keeps_targets = value->kind == VALUE_TARGET && profile->loading.keeps_code;
    place.value = record->executions;

    struct value_profile *added = add_profile(module, profile, function, value, place);
    added->error = record->error;
    if (keeps_targets)
        array_push(&recorded(module, function)->targets,
                   {(uint32_t)record->index, NULL, 0, record->executions});
    for (const uint64_t *counts = record->counts.items;
         added->counts.count < record->counts.count / 3; counts += 3) {
        if (counts[0] > module_count)
            return false;
        if (counts[0])
            array_push(unnamed,
                       {profile->values.count - 1, added->counts.count, counts[0] - 1, counts[1]});
        if (counts[0] && keeps_targets)
            keep_target(recorded(module, function), (uint32_t)record->index,
                        &modules[counts[0] - 1], counts);
        array_push(&added->counts, {spell(profile, value, counts[1]), counts[2]});
    }
    return true;
}

void recorded_values_name_targets(struct recorded_module *modules, struct profile *profile,
                                  const unnamed_target_array *unnamed)
{
    ARRAY_EACH (target, unnamed) {
        const uint32_t name =
            profile_code_at(profile, recorded_module_code(&modules[target->module], profile,
                                                          target->address, NO_INDEX))
                ->symbol;
        if (name != NO_INDEX)
            profile->values.items[target->profile].counts.items[target->count].value = name;
    }
}
