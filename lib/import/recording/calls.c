#include "lib/import/recording/calls.h"

#include "lib/profile/fold.h"
#include "lib/profile/names.h"

#include <string.h>

/* A function in one thread and phase, under some tags.  */
struct activity_key {
    const struct dictionary_function *function;
    struct place place;
};

/* Calls through a pointer, whose target a probe has seen.  */
struct known_target {
    size_t call;
    struct profile_module *module;
    uint64_t address;
    uint64_t count;
};

struct activity {
    struct profile_module *module;
    number_array made; /* For each of its call instructions, how often that ran.  */
    ARRAY(struct known_target) targets;
    uint64_t calls;
};

/* A function's calls that no known edge accounts for.  Only the sum over all tags is sure to be
   right, since a tail call may leave its caller's tags behind.  */
struct rest {
    struct profile_module *module;
    int64_t calls;
};

struct edge_maker {
    struct loader *loader;
    struct table names;
    struct table rests;        /* By struct activity_key, without tags.  */
    struct table rests_by_tag; /* The same, with those that the function's entry has.  */
};

/* A function that ran, under one of its names.  */
struct callee {
    struct profile_module *module;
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
            profile_add_count(profile, loader_place_under(loader, sum->place, number, part->tags),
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

    if (!activity->made.count)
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

void calls_add_targets(struct loader *loader, const struct values_record *record,
                       struct place place)
{
    const struct dictionary_function *function =
        module_function_at(loader->modules.items[record->module - 1].module, record->function);
    const struct dictionary_value *probe = &function->values.items[record->index];
    size_t call = 0;

    /* A probe stands just before its call.  */
    while (call < function->calls.count &&
           function->calls.items[call].address - function->entry < probe->address - function->entry)
        call++;
    if (!profile_counts_edges(loader->profile) || loader->profile->loading.has_sums ||
        probe->kind != VALUE_TARGET || call == function->calls.count ||
        function->calls.items[call].callee || !dictionary_range_at(function, probe->address) ||
        dictionary_range_at(function, probe->address)->edge !=
            dictionary_range_at(function, function->calls.items[call].address)->edge)
        return;

    const struct activity_key key = {function, place};
    struct activity *activity = TABLE_GET(&loader->activities, key, struct activity);
    for (size_t i = 0; i < record->counts.count; i += 3)
        if (record->counts.items[i])
            array_push(&activity->targets,
                       {call, loader->modules.items[record->counts.items[i] - 1].module,
                        record->counts.items[i + 1], record->counts.items[i + 2]});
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

static struct activity_key without_tags(const struct dictionary_function *function,
                                        struct place place)
{
    place.code = place.tags = NO_INDEX;
    return (struct activity_key){function, place};
}

/* What a call by NAME from CALLER at PLACE reached, if that is counted.  */
static struct callee resolve(struct edge_maker *maker, struct callee caller, struct place place,
                             const char *name)
{
    struct callee found = {0};
    int nearest = 0;

    ARRAY_EACH (callee, callees_named(&maker->names, name)) {
        const struct activity_key key = without_tags(callee->function, place);

        if (nearness(caller, *callee) > nearest && table_look_up(&maker->rests, &key, sizeof key)) {
            nearest = nearness(caller, *callee);
            found = *callee;
        }
    }
    return found;
}

/* Adds CALLS to the rest of CALLEE, as called at PLACE.  Returns the tags that its entry has there.
 */
static uint32_t add_to_rest(struct edge_maker *maker, struct callee callee, struct place place,
                            int64_t calls)
{
    struct profile *profile = maker->loader->profile;
    const uint32_t own =
        unit_tags(profile, dictionary_unit_of(&callee.module->dictionary, callee.function),
                  callee.function->context);
    struct activity_key key = without_tags(callee.function, place);

    TABLE_GET(&maker->rests, key, struct rest)->calls += calls;
    key.place.tags = profile_join_tags(profile, own, place.tags);

    struct rest *rest = TABLE_GET(&maker->rests_by_tag, key, struct rest);
    *rest = (struct rest){callee.module, rest->calls + calls};
    return key.place.tags;
}

/* Whether the flow graph takes CALL to come back, and so to call nothing of the program's.  */
static bool always_returns(const struct dictionary_function *function,
                           const struct dictionary_call *call)
{
    const uint32_t segment = dictionary_range_at(function, call->address)->edge;

    if (call < array_last(&function->calls) &&
        dictionary_range_at(function, call[1].address)->edge == segment)
        return true;
    for (size_t i = 0; i < function->link_kinds.count; i++)
        if (function->graph.edges.items[function->segment_count + i].from ==
                segment_end_node(segment) &&
            function->link_kinds.items[i] >= LINK_CALL)
            return false;
    return true;
}

/* Adds COUNT calls by the CALL of the activity FROM.  They reached TARGET, unless that is null.  */
static void add_edge(struct edge_maker *maker, const struct activity_key *from,
                     struct profile_module *module, const struct dictionary_call *call,
                     const struct known_target *target, uint64_t count)
{
    struct profile *profile = maker->loader->profile;
    const struct dictionary_unit *unit = dictionary_unit_of(&module->dictionary, from->function);
    const struct dictionary_range *range = dictionary_range_at(from->function, call->address);
    const uint32_t site = module_range_code(module, profile, from->function, range, NO_INDEX);
    const struct own_tags own = unit_own_tags(profile, unit, range->context);
    const struct callee callee =
        target
            ? (struct callee){target->module, module_function_at(target->module, target->address)}
            : resolve(maker, (struct callee){module, from->function}, from->place,
                      unit->strings.items[call->callee]);
    struct place place = from->place;

    if (!maker->loader->follows_tags)
        place.tags = profile_join_tags(profile, place.tags, own.all);
    place.tags = profile_join_tags(profile, own.firm, place.tags);
    if (callee.function) {
        const uint32_t entered = add_to_rest(
            maker, callee, maker->loader->follows_tags ? place : from->place, -(int64_t)count);

        place.tags = profile_join_tags(profile, entered, place.tags);
        place.code = module_entry_code(callee.module, profile, callee.function, site);
    } else if (target) {
        place.code = module_code(target->module, profile, target->address, site);
    } else {
        struct code code =
            code_of_function(call->callee ? module_name(module, profile, unit, call->callee)
                                          : profile_string(profile, POINTER_CALLEE),
                             site);

        code.copy = call->callee && always_returns(from->function, call) ? LEAF_COPY : code.copy;
        place.code = profile_code(profile, code);
    }
    place = loader_place_in(maker->loader, place, place.code, NO_INDEX);
    profile_add_count(profile, place, ROLE_EDGE_CALLS, count);
    /* To call a piece of a function is not to call the function.  */
    if (callee.function && (callee.function->flags & FUNCTION_SPLIT))
        profile_add_count(profile, place, ROLE_INLINED_CALLS, 0);
}

static void add_edges(struct edge_maker *maker, const struct activity_key *key,
                      struct activity *activity)
{
    const struct dictionary_call *calls = key->function->calls.items;

    ARRAY_EACH (target, &activity->targets) {
        if (target->call < activity->made.count &&
            target->count <= activity->made.items[target->call]) {
            activity->made.items[target->call] -= target->count;
            add_edge(maker, key, activity->module, &calls[target->call], target, target->count);
        }
    }
    for (size_t i = 0; i < activity->made.count; i++)
        if (activity->made.items[i])
            add_edge(maker, key, activity->module, &calls[i], NULL, activity->made.items[i]);
    array_free(&activity->made);
    array_free(&activity->targets);
}

static void add_other_calls(struct edge_maker *maker, const struct activity_key *key,
                            const struct rest *rest)
{
    struct profile *profile = maker->loader->profile;
    const struct activity_key whole = without_tags(key->function, key->place);
    int64_t *left = &TABLE_GET(&maker->rests, whole, struct rest)->calls;
    const int64_t calls = rest->calls < *left ? rest->calls : *left;

    if (calls <= 0)
        return;

    const uint32_t caller =
        profile_code(profile, code_of_function(profile_string(profile, OTHER_CALLER), NO_INDEX));
    *left -= calls;
    profile_add_count(
        profile,
        loader_place_in(maker->loader, key->place,
                        module_entry_code(rest->module, profile, key->function, caller), NO_INDEX),
        ROLE_EDGE_CALLS, (uint64_t)calls);
}

void calls_finish(struct loader *loader)
{
    struct table *activities = &loader->activities;
    struct edge_maker maker = {.loader = loader};

    for (uint32_t i = 0; i < table_count(activities); i++) {
        const struct activity_key *key = table_key(activities, i);
        const struct activity *activity = table_value(activities, i);
        const struct callee callee = {activity->module, key->function};

        if (!activity->module)
            continue;
        add_name(&maker.names, callee, callee.function->symbol);
        ARRAY_EACH (alias, &callee.function->aliases)
            add_name(&maker.names, callee, *alias);
        add_to_rest(&maker, callee, key->place, (int64_t)activity->calls);
    }
    for (uint32_t i = 0; i < table_count(activities); i++)
        add_edges(&maker, table_key(activities, i), table_value(activities, i));
    for (uint32_t i = 0; i < table_count(&maker.rests_by_tag); i++)
        add_other_calls(&maker, table_key(&maker.rests_by_tag, i),
                        table_value(&maker.rests_by_tag, i));
    for (uint32_t i = 0; i < table_count(&maker.names); i++)
        array_free((callee_array *)table_value(&maker.names, i));
    table_free(&maker.names);
    table_free(&maker.rests);
    table_free(&maker.rests_by_tag);
    table_free(activities);
}
