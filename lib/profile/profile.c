#include "lib/profile/private.h"

#include "lib/format/codec.h"
#include "lib/profile/module.h"

#include <string.h>

void profile_init(struct profile *profile, struct loading loading)
{
    *profile = (struct profile){loading, .chosen_metric = NO_INDEX,
                                .tables = MEMORY_NEW(struct profile_tables, 1)};
}

uint32_t profile_string(struct profile *profile, const char *text)
{
    return text && *text ? table_intern_string(&profile->strings, text) : NO_INDEX;
}

uint32_t profile_take_string(struct profile *profile, char *text)
{
    const uint32_t string = profile_string(profile, text);

    free(text);
    return string;
}

const char *profile_text(const struct profile *profile, uint32_t string)
{
    return string == NO_INDEX ? NULL : table_key(&profile->strings, string);
}

uint32_t profile_code(struct profile *profile, struct code code)
{
    return table_intern(&profile->codes, &code, sizeof code);
}

uint32_t profile_repeated_code(struct profile *profile, uint32_t code, uint32_t repeat)
{
    struct code repeated = *profile_code_at(profile, code);

    repeated.frame |= repeat << REPEAT_SHIFT;
    return repeat ? profile_code(profile, repeated) : code;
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

/* The number of the thread that KEY stands for; THREAD is added if there is none.  */
static uint32_t thread_known_as(struct profile *profile, const void *key, size_t size,
                                struct profile_thread thread)
{
    uint32_t *number = table_get(&profile->thread_numbers, key, size, sizeof *number);

    if (!*number) {
        array_push(&profile->threads, thread);
        *number = (uint32_t)profile->threads.count;
    }
    return *number - 1;
}

uint32_t profile_thread(struct profile *profile, struct profile_thread thread)
{
    const uint32_t key[] = {thread.pid,  thread.tid,  thread.name,
                            thread.host, thread.rank, thread.is_numbered};

    return thread_known_as(profile, key, sizeof key, thread);
}

uint32_t profile_thread_of_run(struct profile *profile, const char *name, uint32_t rank,
                               uint32_t process, uint32_t thread)
{
    const uint32_t key[] = {rank, process, thread, profile_string(profile, name),
                            name ? 0 : profile->run.count};
    const uint32_t number = thread_known_as(
        profile, key, sizeof key,
        (struct profile_thread){process, thread, NO_INDEX, NO_INDEX, NO_INDEX, true});

    if (profile->threads.items[number].rank == NO_INDEX)
        profile->threads.items[number].rank =
            profile_take_string(profile, memory_format("%u", rank));
    return number;
}

uint32_t profile_numbered_thread(struct profile *profile, uint32_t rank, uint32_t process,
                                 uint32_t thread)
{
    return profile_thread_of_run(profile, NULL, rank, process, thread);
}

uint32_t profile_thread_label(struct profile *profile, uint32_t thread)
{
    const struct profile_thread *task = &profile->threads.items[thread];
    const char *rank = profile_text(profile, task->rank);

    return profile_take_string(
        profile, task->is_numbered
                     ? memory_format("%s.%u.%u", rank ? rank : "0", task->pid, task->tid)
                     : memory_format("%u", task->tid));
}

struct description *profile_describe(struct profile *profile, uint32_t function)
{
    const uint32_t known = table_count(&profile->descriptions);
    struct description *description =
        TABLE_GET(&profile->descriptions, function, struct description);

    if (table_count(&profile->descriptions) > known)
        *description =
            (struct description){.short_name = NO_INDEX, .groups = NO_INDEX, .file = NO_INDEX};
    return description;
}

const struct description *profile_description(const struct profile *profile, uint32_t function)
{
    return table_look_up(&profile->descriptions, &function, sizeof function);
}

void profile_add_timed_entries(struct profile *profile, uint32_t place, uint64_t count,
                               struct amount wall, uint64_t cpu)
{
    profile_add_amount(profile, place, profile_need_metric(profile, ROLE_WALL), wall);
    profile_add_amount(profile, place, profile_need_metric(profile, ROLE_CPU),
                       (struct amount){cpu, NAN});
    profile_add_amount(profile, place, profile_need_metric(profile, ROLE_TIMED_ENTRIES),
                       (struct amount){count, NAN});
}

struct embedded_source *profile_add_source(struct profile *profile, const char *path,
                                           const void *text, size_t size)
{
    const uint32_t known = table_count(&profile->sources);
    struct embedded_source *source =
        table_get(&profile->sources, path, strlen(path) + 1, sizeof *source);

    if (table_count(&profile->sources) > known)
        put_bytes(&source->text, text, size);
    else if (source->text.count != size || (size && memcmp(source->text.items, text, size) != 0))
        source->is_ambiguous = true;
    return source;
}

void profile_free(struct profile *profile)
{
    struct profile_tables *tables = profile->tables;
    struct table *const all[] = {
        &profile->strings,       &profile->codes,   &profile->thread_numbers, &profile->tag_sets,
        &profile->parameters,    &profile->flows,   &profile->descriptions,   &profile->inlined,
        &profile->counters,      &profile->sources, &tables->places,          &tables->files,
        &tables->thread_classes, &tables->labels,   &tables->functions,       &tables->paths,
        &tables->linkage_names,  &tables->merged};

    for (uint32_t i = 0; i < table_count(&profile->sources); i++)
        array_free(&((struct embedded_source *)table_value(&profile->sources, i))->text);
    for (size_t i = 0; i < COUNT_OF(all); i++)
        table_free(all[i]);
    for (enum role role = 0; role < ROLE_COUNT; role++)
        array_free(&profile->roles[role]);
    ARRAY_EACH (module, &profile->modules)
        profile_module_free(*module);
    ARRAY_EACH (values, &profile->values)
        array_free(&values->counts);
    array_free(&profile->modules);
    array_free(&profile->values);
    array_free(&profile->metrics);
    array_free(&profile->moments);
    array_free(&profile->spans);
    array_free(&profile->heap_changes);
    array_free(&profile->durations);
    array_free(&profile->threads);
    array_free(&profile->levels);
    array_free(&profile->declared_levels);
    array_free(&profile->timed_levels);
    array_free(&tables->facts);
    array_free(&tables->without_address);
    array_free(&tables->coarse_codes);
    array_free(&tables->folded_tags);
    run_free(&profile->run);
    free(tables);
}
