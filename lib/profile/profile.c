#include "lib/profile/profile.h"

#include "lib/format/names.h"
#include "lib/profile/recorded-module.h"
#include "lib/profile/tags.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

uint32_t profile_string(struct profile *profile, const char *text)
{
    return text && *text ? table_intern_string(&profile->strings, text) : NO_INDEX;
}

const char *profile_text(const struct profile *profile, uint32_t string)
{
    return string == NO_INDEX ? NULL : table_key(&profile->strings, string);
}

uint32_t profile_demangled(struct profile *profile, const char *name)
{
    char *plain = readable_name(name);
    uint32_t string = profile_string(profile, plain);

    if (strcmp(plain, name) != 0)
        *TABLE_GET(&profile->linkage_names, string, uint32_t) = profile_string(profile, name);
    free(plain);
    return string;
}

const char *profile_linkage_name(const struct profile *profile, uint32_t name)
{
    const uint32_t found = table_find(&profile->linkage_names, &name, sizeof name);

    return profile_text(
        profile,
        found == NO_INDEX ? name : *(const uint32_t *)table_value(&profile->linkage_names, found));
}

uint32_t profile_code(struct profile *profile, struct code code)
{
    return table_intern(&profile->codes, &code, sizeof code);
}

struct code code_of_function(uint32_t name, uint32_t caller)
{
    return (struct code){.caller = caller,
                         .module = NO_INDEX,
                         .symbol = name,
                         .function = name,
                         .file = NO_INDEX,
                         .physical_file = NO_INDEX,
                         .home = NO_INDEX,
                         .block = NO_INDEX};
}

uint32_t profile_numbered_thread(struct profile *profile, uint32_t rank, uint32_t process,
                                 uint32_t thread)
{
    const uint32_t place[] = {rank, process, thread};
    uint32_t *number = TABLE_GET(&profile->numbered_threads, place, uint32_t);
    char text[sizeof "4294967295"];

    if (!*number) {
        snprintf(text, sizeof text, "%u", rank);
        array_push(&profile->threads,
                   {process, thread, NO_INDEX, NO_INDEX, profile_string(profile, text), true});
        *number = (uint32_t)profile->threads.count;
    }
    return *number - 1;
}

uint32_t profile_event(struct profile *profile, struct profile_event event)
{
    event.name = table_pool(&profile->strings, event.name);
    event.unit = table_pool(&profile->strings, event.unit);
    ARRAY_EACH (known, &profile->events)
        if (known->name == event.name)
            return (uint32_t)(known - profile->events.items);
    array_push(&profile->events, event);
    return (uint32_t)profile->events.count - 1;
}

uint32_t profile_thread_label(struct profile *profile, uint32_t thread)
{
    const struct profile_thread *task = &profile->threads.items[thread];
    const char *rank = profile_text(profile, task->rank);
    char *text = task->is_numbered
                     ? memory_format("%s.%u.%u", rank ? rank : "0", task->pid, task->tid)
                     : memory_format("%u", task->tid);
    const uint32_t label = profile_string(profile, text);

    free(text);
    return label;
}

static size_t position_in(const index_array *levels, uint32_t level)
{
    size_t position = 0;

    while (position < levels->count && levels->items[position] != level)
        position++;
    return position;
}

static void insert_at(index_array *levels, size_t position, uint32_t level)
{
    array_extend(levels, 1);
    memmove(levels->items + position + 1, levels->items + position,
            (levels->count - 1 - position) * sizeof level);
    levels->items[position] = level;
}

bool profile_has_level(const struct profile *profile, uint32_t level)
{
    return position_in(&profile->levels, level) < profile->levels.count;
}

bool profile_is_timed(const struct profile *profile, uint32_t level)
{
    return position_in(&profile->timed_levels, level) < profile->timed_levels.count;
}

void profile_add_level(struct profile *profile, uint32_t level)
{
    if (level == NO_INDEX || profile_has_level(profile, level))
        return;
    if (profile->levels.count < MOST_LEVELS)
        array_push(&profile->levels, level);
    else
        profile_add_notice(profile, "there are too many levels, and the later ones are left out");
}

void profile_declare_levels(struct profile *profile, const index_array *levels)
{
    index_array *order = &profile->declared_levels;
    size_t before = order->count;

    ARRAY_EACH (level, levels)
        profile_add_level(profile, *level);
    for (size_t i = levels->count; i--;) {
        size_t found = position_in(order, levels->items[i]);
        if (found == order->count && profile_has_level(profile, levels->items[i]))
            insert_at(order, before, levels->items[i]);
        else if (found < before)
            before = found;
    }
}

static uint64_t coverage(const struct profile *profile, uint32_t level)
{
    const uint32_t metric = profile->events.count ? METRIC_FIRST_EVENT : METRIC_INSTRUCTIONS;
    uint64_t covered = 0;

    ARRAY_EACH (fact, &profile->facts)
        if (fact->metric == metric && profile_tag_at(profile, fact->tags, level) != NO_INDEX)
            covered += fact->value;
    return covered;
}

index_array profile_ordered_levels(const struct profile *profile)
{
    uint64_t *covered = MEMORY_NEW(uint64_t, profile->levels.count);
    index_array order = {0};

    for (size_t i = 0; i < profile->levels.count; i++)
        covered[i] = coverage(profile, profile->levels.items[i]);
    ARRAY_EACH (level, &profile->declared_levels)
        array_push(&order, *level);

    for (size_t i = 0; i < profile->levels.count; i++) {
        if (position_in(&order, profile->levels.items[i]) < order.count)
            continue;
        size_t place = 0;
        while (place < order.count &&
               covered[position_in(&profile->levels, order.items[place])] >= covered[i])
            place++;
        insert_at(&order, place, profile->levels.items[i]);
    }
    free(covered);
    return order;
}

uint64_t profile_samples(const struct profile *profile)
{
    uint64_t samples = 0;

    ARRAY_EACH (fact, &profile->facts)
        samples += fact->metric == METRIC_FIRST_EVENT ? fact->value : 0;
    return samples;
}

double profile_sample_time(const struct profile *profile)
{
    if (profile->events.count == 0)
        return 0;

    const struct profile_event *event = profile->events.items;
    if (strcmp(event->unit, "ns") == 0)
        return (double)event->period;
    if (strcmp(event->name, "cycles") != 0)
        return 0;

    uint64_t samples = profile_samples(profile);
    uint64_t time = profile->times.user + (event->with_kernel ? profile->times.system : 0);
    return samples ? (double)time / (double)samples : 0;
}

enum exactness profile_exactness(const struct profile *profile)
{
    if (profile->counts != COUNTS_NONE)
        return profile->counts;
    ARRAY_EACH (measurement, &profile->measured.measurements)
        if (measurement->calls != UNKNOWN_CALLS)
            return profile->measured.is_partial || !profile_is_imported(profile)
                       ? COUNTS_APPROXIMATE
                       : COUNTS_EXACT;
    return COUNTS_NONE;
}

static bool is_new_remark(struct profile *profile, struct profile_metadata remark)
{
    const uint32_t known = table_count(&profile->remarks);

    return table_intern(&profile->remarks, &remark, sizeof remark) == known;
}

void profile_add_metadata(struct profile *profile, const char *key, const char *value)
{
    struct profile_metadata added = {table_pool(&profile->strings, key),
                                     table_pool(&profile->strings, value)};

    if (is_new_remark(profile, added))
        array_push(&profile->metadata, added);
}

void profile_add_notice(struct profile *profile, const char *format, ...)
{
    char line[2048];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);

    const char *text = table_pool(&profile->strings, line);
    if (is_new_remark(profile, (struct profile_metadata){NULL, text}))
        array_push(&profile->notices, text);
}

const char *profile_metadata_value(const struct profile *profile, const char *key)
{
    ARRAY_EACH (entry, &profile->metadata)
        if (strcmp(entry->key, key) == 0)
            return entry->value;
    return NULL;
}

void profile_free(struct profile *profile)
{
    ARRAY_EACH (timing, &profile->timings)
        array_free(&timing->durations);
    for (uint32_t i = 0; i < table_count(&profile->sources); i++)
        array_free(&((struct embedded_source *)table_value(&profile->sources, i))->text);
    ARRAY_EACH (module, &profile->modules) {
        recorded_module_free(*module);
        free(*module);
    }
    array_free(&profile->modules);
    measured_free(&profile->measured);
    array_free(&profile->inputs);
    table_free(&profile->numbered_threads);
    ARRAY_EACH (values, &profile->values)
        array_free(&values->counts);
    array_free(&profile->values);
    array_free(&profile->moments);
    table_free(&profile->ranks);
    array_free(&profile->phase_ends);
    table_free(&profile->flows);
    table_free(&profile->strings);
    table_free(&profile->parameters);
    table_free(&profile->linkage_names);
    table_free(&profile->sources);
    array_free(&profile->timings);
    array_free(&profile->timed_levels);
    array_free(&profile->scoped_metadata);
    table_free(&profile->codes);
    table_free(&profile->tag_sets);
    table_free(&profile->inlined);
    table_free(&profile->remarks);
    array_free(&profile->threads);
    array_free(&profile->events);
    array_free(&profile->facts);
    array_free(&profile->levels);
    array_free(&profile->declared_levels);
    array_free(&profile->metadata);
    array_free(&profile->notices);
}
