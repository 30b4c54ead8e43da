#include "lib/import/recording/calls.h"

#include "lib/profile/fold.h"
#include "lib/profile/names.h"

#include <string.h>

/* A function in one thread and phase.  */
struct activity_key {
    const struct dictionary_function *function;
    struct place place;
};

struct activity {
    struct profile_module *module;
    number_array made; /* For each of its call instructions, how often that ran.  */
    uint64_t calls;
    uint64_t direct_calls;
};

/* A function that ran, under one of its names.  */
struct callee {
    const struct profile_module *module;
    const struct dictionary_function *function;
};

typedef ARRAY(struct callee) callee_array;

/* Each inlined call that ran makes the calls along its edge unknown.  */
static void mark_inlined(struct loader *loader, const struct module_function *known,
                         const struct dictionary_function *function,
                         const struct loaded_function *sum)
{
    struct profile *profile = loader->profile;
    bool *is_marked = MEMORY_NEW(bool, function->frames.count);

    ARRAY_EACH (part, &known->parts) {
        const struct code *code;

        for (uint32_t number = part->code;
             sum->frequencies[part->edge] && (code = profile_code_at(profile, number))->frame &&
             !is_marked[code->frame];
             number = code->caller) {
            is_marked[code->frame] = true;
            profile_add_count(profile, loader_place_in(loader, sum->place, number, part->tags),
                              ROLE_INLINED_CALLS, 0);
        }
    }
    free(is_marked);
}

void calls_add(struct loader *loader, struct profile_module *module,
               const struct dictionary_function *function, const struct loaded_function *sum)
{
    loader->profile->lacks_call_edges |= !(function->flags & FUNCTION_LISTS_CALLS);
    if (!profile_counts_edges(loader->profile))
        return;

    const struct activity_key key = {function, sum->place};
    struct activity *activity = TABLE_GET(&loader->activities, key, struct activity);

    if (!activity->module)
        array_extend(&activity->made, function->calls.count);
    activity->module = module;
    activity->calls += (uint64_t)sum->frequencies[0];
    for (size_t i = 0; i < function->calls.count; i++) {
        const struct dictionary_range *range =
            dictionary_range_at(function, function->calls.items[i].address);

        activity->made.items[i] += (uint64_t)sum->frequencies[range->edge];
    }
    mark_inlined(loader, module_function(module, function), function, sum);
}

static callee_array *callees_named(struct table *names, const char *name)
{
    return table_get(names, name, strlen(name), sizeof(callee_array));
}

static void add_name(struct table *names, struct callee callee, uint32_t string)
{
    const struct dictionary_unit *unit =
        dictionary_unit_of(&callee.module->dictionary, callee.function);
    callee_array *namesakes = callees_named(names, unit->strings.items[string]);

    ARRAY_EACH (known, namesakes)
        if (known->function == callee.function)
            return;
    array_push(namesakes, callee);
}

/* How surely a call from CALLER that has CALLEE's name reaches it.  0 if it cannot.  */
static int nearness(struct callee caller, struct callee callee)
{
    if (caller.module == callee.module && caller.function->unit == callee.function->unit)
        return 3;
    if (!(callee.function->flags & FUNCTION_PUBLIC))
        return 0;
    return caller.module == callee.module ? 2 : 1;
}

/* The number of the activity that a call by NAME from CALLER at PLACE started, or NO_INDEX.  */
static uint32_t resolve(const struct table *activities, struct table *names, struct callee caller,
                        struct place place, const char *name)
{
    uint32_t found = NO_INDEX;
    int nearest = 0;

    ARRAY_EACH (callee, callees_named(names, name)) {
        const struct activity_key key = {callee->function, place};
        const uint32_t number = table_find(activities, &key, sizeof key);

        if (number != NO_INDEX && nearness(caller, *callee) > nearest) {
            nearest = nearness(caller, *callee);
            found = number;
        }
    }
    return found;
}

static void add_edge(struct loader *loader, struct table *names, const struct activity_key *from,
                     struct profile_module *module, const struct dictionary_call *call,
                     uint64_t count)
{
    struct profile *profile = loader->profile;
    const struct dictionary_unit *unit = dictionary_unit_of(&module->dictionary, from->function);
    const struct dictionary_range *range = dictionary_range_at(from->function, call->address);
    const uint32_t site = module_range_code(module, profile, from->function, range, NO_INDEX);
    const uint32_t found =
        resolve(&loader->activities, names, (struct callee){module, from->function}, from->place,
                unit->strings.items[call->callee]);
    struct place place =
        loader_place_in(loader, from->place, NO_INDEX, unit_tags(profile, unit, range->context));

    if (found == NO_INDEX) {
        const uint32_t name = call->callee ? module_name(module, profile, unit, call->callee)
                                           : profile_string(profile, POINTER_CALLEE);
        place.code = profile_code(profile, code_of_function(name, site));
    } else {
        const struct activity_key *to = table_key(&loader->activities, found);
        struct activity *callee = table_value(&loader->activities, found);

        callee->direct_calls += count;
        place.code = module_entry_code(callee->module, profile, to->function, site);
        /* To call a piece of a function is not to call the function.  */
        if (to->function->flags & FUNCTION_SPLIT)
            profile_add_count(profile, place, ROLE_INLINED_CALLS, 0);
    }
    profile_add_count(profile, place, ROLE_EDGE_CALLS, count);
}

static void add_other_calls(struct loader *loader, const struct activity_key *key,
                            const struct activity *activity)
{
    struct profile *profile = loader->profile;
    const struct dictionary_unit *unit =
        dictionary_unit_of(&activity->module->dictionary, key->function);
    const uint32_t caller =
        profile_code(profile, code_of_function(profile_string(profile, OTHER_CALLER), NO_INDEX));
    const uint32_t entry = module_entry_code(activity->module, profile, key->function, caller);

    profile_add_count(profile,
                      loader_place_in(loader, key->place, entry,
                                      unit_tags(profile, unit, key->function->context)),
                      ROLE_EDGE_CALLS, activity->calls - activity->direct_calls);
}

void calls_finish(struct loader *loader)
{
    struct table *activities = &loader->activities;
    struct table names = {0};

    for (uint32_t i = 0; i < table_count(activities); i++) {
        const struct callee callee = {
            ((struct activity *)table_value(activities, i))->module,
            ((const struct activity_key *)table_key(activities, i))->function};

        add_name(&names, callee, callee.function->symbol);
        ARRAY_EACH (alias, &callee.function->aliases)
            add_name(&names, callee, *alias);
    }
    for (uint32_t i = 0; i < table_count(activities); i++) {
        const struct activity_key *key = table_key(activities, i);
        struct activity *activity = table_value(activities, i);

        for (size_t j = 0; j < activity->made.count; j++)
            if (activity->made.items[j])
                add_edge(loader, &names, key, activity->module, &key->function->calls.items[j],
                         activity->made.items[j]);
        array_free(&activity->made);
    }
    for (uint32_t i = 0; i < table_count(activities); i++) {
        const struct activity *activity = table_value(activities, i);

        if (activity->calls > activity->direct_calls)
            add_other_calls(loader, table_key(activities, i), activity);
    }
    for (uint32_t i = 0; i < table_count(&names); i++)
        array_free((callee_array *)table_value(&names, i));
    table_free(&names);
    table_free(activities);
}
