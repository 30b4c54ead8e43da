/* From readings of counters to facts.  */
#include "lib/import/recording/calls.h"
#include "lib/import/recording/entries.h"
#include "lib/import/recording/source-counts.h"
#include "lib/import/recording/values.h"
#include "lib/profile/fold.h"
#include "lib/profile/names.h"

#include <string.h>

static bool has_instructions(const struct dictionary_range *range)
{
    return range->kind == RANGE_CODE || range->kind == RANGE_PADDING;
}

bool counters_add_instructions(struct loader *loader, const struct instructions_record *record)
{
    const struct loaded_module *loaded = NUMBERED(&loader->modules, record->module);
    struct profile_module *module = loaded ? loaded->module : NULL;
    const struct dictionary_function *function =
        module ? module_function_at(module, record->function) : NULL;

    if (!function || function->ranges.count != record->counts.count)
        return false;

    struct module_function *known = module_function(module, function);
    struct table numbers = {0};
    struct table repeats = {0};
    for (size_t i = 0, count = known->parts.count ? 0 : function->ranges.count; i < count; i++) {
        const struct dictionary_range *range = &function->ranges.items[i];
        if (!has_instructions(range))
            continue;

        const uint32_t key[] = {
            module_range_code(module, loader->profile, function, range, NO_INDEX), range->context,
            range->edge};
        const uint32_t number = table_intern(&numbers, key, sizeof key);
        if (number == known->parts.count) {
            const struct own_tags own = unit_own_tags(
                loader->profile, dictionary_unit_of(&module->dictionary, function), range->context);
            const struct place linked = loader_place_in(
                loader, place_of(NO_INDEX, NO_INDEX, EXTENT_STACK), NO_INDEX, own.all);
            const uint32_t place[] = {key[0], range->edge};

            array_push(&known->parts, {key[0], own, linked.tags, range->edge, 0,
                                       (*TABLE_GET(&repeats, place, uint32_t))++});
        }
        known->parts.items[number].instructions += record->counts.items[i];
    }
    table_free(&numbers);
    table_free(&repeats);
    return true;
}

static enum role executions_of(const struct dictionary_function *function)
{
    return function->flags & FUNCTION_TALLIED ? ROLE_COMPILED_EXECUTIONS : ROLE_EXECUTIONS;
}

static void add_calls(struct loader *loader, struct profile_module *module,
                      const struct dictionary_function *function, struct place place,
                      uint64_t calls)
{
    struct profile *profile = loader->profile;

    place = loader_place_in(
        loader, place, module_entry_code(module, profile, function, NO_INDEX),
        unit_tags(profile, dictionary_unit_of(&module->dictionary, function), function->context));
    profile_add_count(profile, place, ROLE_SYMBOL_CALLS, calls);
    if (!(function->flags & (FUNCTION_SPLIT | FUNCTION_TALLIED)))
        profile_add_count(profile, place, ROLE_FUNCTION_CALLS, calls);
}

static void add_facts(struct loader *loader, struct loaded_module *loaded,
                      const struct dictionary_function *function, const struct loaded_function *sum)
{
    if (sum->frequencies[0] || sum->place.tags == NO_INDEX)
        add_calls(loader, loaded->module, function, sum->place, (uint64_t)sum->frequencies[0]);
    ARRAY_EACH (part, &module_function(loaded->module, function)->parts) {
        const uint64_t runs = (uint64_t)sum->frequencies[part->edge];
        if (!runs)
            continue;

        struct place place = loader_place_under(loader, sum->place, part->code, part->tags);
        if (part->instructions)
            profile_add_count(loader->profile, place, ROLE_INSTRUCTIONS, runs * part->instructions);
        if (part->repeat)
            place.code = profile_repeated_code(loader->profile, part->code, part->repeat);
        if (part->edge < function->segment_count)
            profile_add_count(loader->profile, place, executions_of(function), runs);
    }
    calls_add(loader, loaded->module, function, sum);
}

/* Neighbouring parts mostly have the same tags.  */
static void add_tags_instructions(struct loader *loader, const struct module_function *known,
                                  const struct loaded_function *sum)
{
    uint64_t instructions = 0;

    ARRAY_EACH (part, &known->parts) {
        instructions += (uint64_t)sum->frequencies[part->edge] * part->instructions;
        if (!instructions || (part < array_last(&known->parts) &&
                              memcmp(&part->tags, &part[1].tags, sizeof part->tags) == 0))
            continue;

        struct place place = loader_place_under(loader, sum->place, NO_INDEX, part->tags);
        place.extent = EXTENT_TAGS;
        profile_add_count(loader->profile, place, ROLE_INSTRUCTIONS, instructions);
        instructions = 0;
    }
}

/* Takes over SUM's frequencies.  */
static void keep_run(struct loader *loader, struct loaded_module *loaded,
                     const struct dictionary_function *function, const struct loaded_function *sum)
{
    if (!loader->profile->loading.has_sums)
        add_facts(loader, loaded, function, sum);
    if (loader->profile->loading.keeps_code)
        array_push(&module_function(loaded->module, function)->runs,
                   {loader_place_in(loader, sum->place, NO_INDEX, NO_INDEX), sum->frequencies});
    else
        free(sum->frequencies);
}

struct folded_key {
    const struct dictionary_function *function;
    struct place place;
};

/* The same, but if its tags are folded into others', it waits for those.  */
static void fold_run(struct loader *loader, struct loaded_module *loaded,
                     const struct dictionary_function *function, const struct loaded_function *sum)
{
    struct folded_key key = {function, sum->place};
    bool may_add = table_count(&loader->notes.links) || !loader->follows_tags;

    ARRAY_EACH (part, &module_function(loaded->module, function)->parts)
        may_add |= part->tags.all != NO_INDEX;
    key.place.tags = profile_fold_tags(loader->profile, sum->place.tags, may_add);
    if (key.place.tags == sum->place.tags) {
        keep_run(loader, loaded, function, sum);
        return;
    }

    uint64_t *folded =
        table_get(&loaded->folded, &key, sizeof key, function->graph.edges.count * sizeof *folded);
    for (size_t i = 0; i < function->graph.edges.count; i++)
        folded[i] += (uint64_t)sum->frequencies[i];
    free(sum->frequencies);
}

static void keep_folded_runs(struct loader *loader, struct loaded_module *loaded)
{
    for (uint32_t i = 0; i < table_count(&loaded->folded); i++) {
        const struct folded_key *key = table_key(&loaded->folded, i);
        const size_t edges = key->function->graph.edges.count;
        const struct loaded_function sum = {.place = key->place,
                                            .frequencies = MEMORY_NEW(int64_t, edges)};

        memcpy(sum.frequencies, table_value(&loaded->folded, i), edges * sizeof(int64_t));
        keep_run(loader, loaded, key->function, &sum);
    }
    table_free(&loaded->folded);
}

static void add_repeats(const struct dictionary_function *function, struct loaded_function *sum)
{
    for (size_t i = 0; sum->repeats && i < function->counter_count; i++)
        sum->counters[i] += sum->repeats * sum->reading.items[i];
    /* A thread that was cut off in mid-flight can leave a difference below zero.  */
    for (size_t i = 0; sum->repeats && i < function->graph.edges.count; i++)
        if (sum->solution[i] > 0)
            sum->frequencies[i] = (int64_t)((uint64_t)sum->frequencies[i] +
                                            sum->repeats * (uint64_t)sum->solution[i]);
    sum->repeats = 0;
}

static void end_sum(struct loader *loader, struct loaded_module *loaded,
                    const struct dictionary_function *function)
{
    struct loaded_function *sum = loaded_function(loaded, function);

    add_repeats(function, sum);
    if (sum->frequencies && !loader->profile->loading.has_sums) {
        entries_add_regions(loader, loaded->module, function, sum);
        source_counts_add(loader->profile, loaded, function, sum);
        values_add_fixed(loader, loaded->module, function, sum);
    }
    if (sum->frequencies && loader->profile->has_parted_tags)
        add_tags_instructions(loader, module_function(loaded->module, function), sum);
    if (sum->frequencies)
        fold_run(loader, loaded, function, sum);
    free(sum->counters);
    sum->counters = NULL;
    sum->frequencies = NULL;
}

/* The function at ENTRY, if its instructions have been recorded; or null.  */
static const struct dictionary_function *function_at(struct loaded_module *loaded, uint64_t entry)
{
    const struct dictionary_function **function =
        TABLE_GET(&loaded->entries, entry, const struct dictionary_function *);

    if (!*function)
        *function = module_function_at(loaded->module, entry);
    if (*function && !module_function(loaded->module, *function)->parts.count)
        *function = NULL;
    return *function;
}

/* Makes VALUES the reading that SUM repeats.  False if they do not fit FUNCTION.  */
static bool take_reading(struct loader *loader, const struct dictionary_function *function,
                         struct loaded_function *sum, struct record_numbers values)
{
    const size_t size = values.count * sizeof *values.items;

    if (sum->solution && sum->reading.count == values.count &&
        (!size || memcmp(sum->reading.items, values.items, size) == 0))
        return true;

    add_repeats(function, sum);
    free(sum->solution);
    sum->solution = dictionary_solve(function, values.items, values.count, &sum->solver);
    if (!sum->solution)
        return false;
    sum->reading.count = 0;
    if (size)
        memcpy(array_extend(&sum->reading, values.count), values.items, size);
    for (size_t i = 0; i < function->segment_count; i++)
        loader->is_consistent &= sum->solution[i] >= 0;
    loader->has_flight |= values.count > function->counter_count;
    return true;
}

bool counters_add(struct loader *loader, const struct counters_record *record, struct place place)
{
    struct loaded_module *loaded = NUMBERED(&loader->modules, record->module);
    const struct dictionary_function *function =
        loaded ? function_at(loaded, record->function) : NULL;
    struct loaded_function *sum = function ? loaded_function(loaded, function) : NULL;

    if (!sum || !take_reading(loader, function, sum, record->values))
        return false;
    if (!sum->frequencies || memcmp(&sum->place, &place, sizeof place) != 0) {
        end_sum(loader, loaded, function);
        sum->place = place;
        sum->counters = MEMORY_NEW(uint64_t, function->counter_count);
        sum->frequencies = MEMORY_NEW(int64_t, function->graph.edges.count);
    }
    sum->repeats++;
    return true;
}

static void add_zeros(struct loader *loader, struct profile_module *module,
                      const struct dictionary_function *function)
{
    struct profile *profile = loader->profile;
    const struct dictionary_unit *unit = dictionary_unit_of(&module->dictionary, function);
    const struct place nowhere = place_of(NO_INDEX, NO_INDEX, EXTENT_STACK);
    const bool has_lines = profile_counts_lines(profile) && !profile->loading.omits_unrun_lines;

    add_calls(loader, module, function, nowhere, 0);
    profile_need_metric(profile, executions_of(function));
    ARRAY_EACH (frame, &function->frames)
        profile_know_function(profile, module_name(module, profile, unit, frame->function),
                              module->name, module_file(module, profile, unit, frame->file));
    ARRAY_EACH (range, &function->ranges)
        if (has_lines && has_instructions(range) && range->edge < function->segment_count)
            profile_add_count(
                profile,
                loader_place_in(loader, nowhere,
                                module_range_code(module, profile, function, range, NO_INDEX),
                                unit_tags(profile, unit, range->context)),
                executions_of(function), 0);
}

void counters_finish(struct loader *loader, struct loaded_module *loaded)
{
    loaded->module->is_counted |= loaded->is_counted;
    table_free(&loaded->entries);
    ARRAY_EACH (function, &loaded->module->dictionary.functions) {
        struct module_function *known = module_function(loaded->module, function);
        struct loaded_function *sum = loaded_function(loaded, function);
        const bool is_counted =
            loaded->is_counted && (function->flags & FUNCTION_COUNTED) && !sum->is_left_out;

        end_sum(loader, loaded, function);
        flow_solver_free(&sum->solver);
        array_free(&sum->reading);
        free(sum->solution);
        if (is_counted && !known->is_counted && !loader->profile->loading.has_sums)
            add_zeros(loader, loaded->module, function);
        known->is_counted |= is_counted;
    }
    keep_folded_runs(loader, loaded);
}
