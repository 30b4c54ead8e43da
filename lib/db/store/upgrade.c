/* The call paths of trials that were stored by version 1 of the schema.  */
#include "lib/db/store/restorer.h"

#include "lib/profile/module.h"

/* Fills COPIES with the number of each function of the profile's modules, by its names.  */
static void list_copies(struct profile *profile, struct table *copies)
{
    ARRAY_EACH (each, &profile->modules) {
        struct profile_module *module = *each;

        ARRAY_EACH (function, &module->dictionary.functions) {
            const struct dictionary_unit *unit = dictionary_unit_of(&module->dictionary, function);
            const uint32_t names[] = {
                module->name, module_name(module, profile, unit, function->symbol),
                module_file(module, profile, unit, function->frames.items->file)};

            *TABLE_GET(copies, names, uint32_t) =
                module->first_copy + (uint32_t)(function - module->dictionary.functions.items);
        }
    }
}

void upgrade_code(struct profile *profile, struct code *code, const char *directory,
                  struct table *copies)
{
    uint32_t *const files[] = {&code->file, &code->physical_file, &code->home};

    if (!directory || code->copy == NO_INDEX)
        code->home = NO_INDEX;
    for (size_t i = 0; i < COUNT_OF(files); i++)
        *files[i] = profile_file(profile, directory, profile_text(profile, *files[i]));
    if (!table_count(copies))
        list_copies(profile, copies);

    const uint32_t names[] = {code->module, code->symbol, profile_outermost(profile, code)->home};
    const uint32_t *copy = table_look_up(copies, names, sizeof names);
    code->copy = copy ? *copy : code->copy;
}

void upgrade_executions(struct restorer *restorer, struct place *place)
{
    const uint32_t tagged[] = {place->code, place->tags};
    uint32_t *number = TABLE_GET(&restorer->repeats, tagged, uint32_t);

    if (!*number)
        *number = ++*TABLE_GET(&restorer->repeats, place->code, uint32_t);
    place->code = profile_repeated_code(restorer->profile, place->code, *number - 1);
}
