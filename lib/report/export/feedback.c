/* The counts of each point of the source, for the compiler.  */
#include "lib/format/feedback.h"
#include "lib/format/source.h"
#include "lib/profile/module.h"
#include "lib/report/report.h"

#include <string.h>

struct gathering {
    struct feedback feedback;
    struct selector selector;
    struct table functions; /* These two number the feedback's.  */
    struct table contexts;
    struct table counts;  /* By context, point and firmness.  */
    struct table targets; /* By context, point and symbol; the executions are under no symbol.  */
};

static uint32_t function_number(struct gathering *gathering, const struct dictionary_unit *unit,
                                uint32_t name, uint32_t file)
{
    struct feedback *feedback = &gathering->feedback;
    char *path = source_path(unit->strings.items[unit->directory], unit->strings.items[file]);
    const char *key[] = {table_pool(&feedback->strings, unit->strings.items[name]),
                         table_pool(&feedback->strings, path)};
    const uint32_t number = table_intern(&gathering->functions, key, sizeof key);

    free(path);
    if (number == feedback->functions.count)
        array_push(&feedback->functions, {.name = key[0], .file = key[1]});
    return number;
}

static uint32_t context_number(struct gathering *gathering, uint32_t function, uint32_t caller,
                               uint32_t call_point)
{
    const uint32_t key[] = {function, caller, call_point};
    const uint32_t number = table_intern(&gathering->contexts, key, sizeof key);

    if (number == gathering->feedback.contexts.count)
        array_push(&gathering->feedback.contexts, {function, caller, .call_point = call_point});
    return number;
}

/* The contexts of the first COUNT frames.  */
static index_array number_frames(struct gathering *gathering, const struct dictionary_unit *unit,
                                 const struct dictionary_frame *frames, size_t count)
{
    index_array contexts = {0};

    array_reserve(&contexts, count + 1);
    for (const struct dictionary_frame *frame = frames; frame < frames + count; frame++) {
        const uint32_t caller = contexts.count ? contexts.items[frame->parent] : NO_INDEX;
        /* GCC may cut a piece from a function, and inline it there again.  */
        const bool is_piece = contexts.count && !frame->call_point &&
                              frame->function == frames[frame->parent].function;

        array_push(&contexts, is_piece
                                  ? caller
                                  : context_number(gathering,
                                                   function_number(gathering, unit, frame->function,
                                                                   frame->file),
                                                   caller, frame->call_point));
    }
    return contexts;
}

static void add_count(struct gathering *gathering, uint32_t context, uint32_t point, bool is_firm,
                      uint64_t count)
{
    const uint32_t key[] = {context, point, is_firm};

    *TABLE_GET(&gathering->counts, key, uint64_t) += count;
}

/* Without the suffix of a clone.  */
static uint32_t target_name(struct gathering *gathering, const char *symbol)
{
    char *name = memory_format("%.*s", (int)strcspn(symbol, "."), symbol);
    const uint32_t number = table_intern_string(&gathering->feedback.strings, name);

    free(name);
    return number;
}

static void add_targets(struct gathering *gathering, const struct dictionary_function *function,
                        const struct module_function *known, const index_array *contexts)
{
    ARRAY_EACH (target, &known->targets) {
        const struct dictionary_value *value = &function->values.items[target->value];
        const uint32_t key[] = {contexts->items[value->frame], value->point,
                                target->symbol ? target_name(gathering, target->symbol) : NO_INDEX};

        if (value->point)
            *TABLE_GET(&gathering->targets, key, uint64_t) += target->count + target->executions;
    }
}

/* A deleting destructor has the name of the one that it calls.  */
static bool is_entered_at_start(const struct dictionary_unit *unit,
                                const struct dictionary_function *function)
{
    return !(function->flags & FUNCTION_SPLIT) &&
           !strstr(unit->strings.items[function->symbol], "D0Ev");
}

/* FREQUENCIES is null for a function that never ran.  */
static void add_graph(struct gathering *gathering, const struct dictionary_unit *unit,
                      const struct dictionary_function *function, const uint64_t *frequencies)
{
    struct feedback_graph *graph = array_extend(&gathering->feedback.graphs, 1);

    graph->symbol = table_pool(&gathering->feedback.strings, unit->strings.items[function->symbol]);
    graph->shape = feedback_shape(&function->graph);
    /* The way out of a call that returned twice is below zero.  */
    for (size_t i = 0; frequencies && i < function->graph.edges.count; i++)
        array_push(&graph->counts, (int64_t)frequencies[i] < 0 ? 0 : frequencies[i]);
}

static void add_function(struct gathering *gathering, const struct profile_module *module,
                         const struct dictionary_function *function)
{
    const struct dictionary_unit *unit = dictionary_unit_of(&module->dictionary, function);
    const struct module_function *known = module_function(module, function);
    /* What is inlined in a function that never ran says nothing of itself.  */
    index_array contexts = number_frames(gathering, unit, function->frames.items,
                                         known->runs.count ? function->frames.count : 1);
    uint64_t *frequencies = MEMORY_NEW(uint64_t, function->graph.edges.count);

    ARRAY_EACH (run, &known->runs)
        if (selector_accepts(&gathering->selector, &run->place))
            for (uint32_t i = 0; i < function->graph.edges.count; i++)
                frequencies[i] += (uint64_t)run->frequencies[i];
    add_graph(gathering, unit, function, known->runs.count ? frequencies : NULL);
    if (is_entered_at_start(unit, function))
        add_count(gathering, contexts.items[0], ENTRY_POINT, true, frequencies[0]);
    ARRAY_EACH (point, &function->points)
        if (point->frame < contexts.count)
            add_count(gathering, contexts.items[point->frame], point->point, point->is_firm,
                      frequencies[point->segment] * point->times);
    if (known->runs.count)
        add_targets(gathering, function, known, &contexts);
    gathering->feedback.is_as_written |= (function->flags & FUNCTION_TALLIED) != 0;
    array_free(&contexts);
    free(frequencies);
}

static void add_checksums(struct gathering *gathering, const struct dictionary_unit *unit)
{
    for (struct cursor in = unit->checksums; in.left;) {
        const struct dictionary_checksum checksum = dictionary_get_checksum(&in, unit);
        const uint32_t number = function_number(gathering, unit, checksum.function, checksum.file);
        index_array *sums = &gathering->feedback.functions.items[number].checksums;
        bool is_new = !in.damaged;

        ARRAY_EACH (sum, sums)
            is_new &= *sum != checksum.sum;
        if (is_new)
            array_push(sums, checksum.sum);
    }
}

static void list_sums(struct gathering *gathering)
{
    struct feedback_context *contexts = gathering->feedback.contexts.items;

    for (uint32_t i = 0; i < table_count(&gathering->counts); i++) {
        const uint32_t *key = table_key(&gathering->counts, i);
        array_push(&contexts[key[0]].counts,
                   {key[1], key[2], *(const uint64_t *)table_value(&gathering->counts, i)});
    }
    for (uint32_t i = 0; i < table_count(&gathering->targets); i++) {
        const uint32_t *key = table_key(&gathering->targets, i);
        const uint32_t whole[] = {key[0], key[1], NO_INDEX};
        const uint64_t count = *(const uint64_t *)table_value(&gathering->targets, i);
        const uint64_t executions = *TABLE_GET(&gathering->targets, whole, uint64_t);

        if (key[2] != NO_INDEX && count <= executions)
            array_push(
                &contexts[key[0]].targets,
                {key[1], table_key(&gathering->feedback.strings, key[2]), count, executions});
    }
}

const char *feedback_lack(const struct profile *profile)
{
    ARRAY_EACH (module, &profile->modules)
        ARRAY_EACH (unit, &(*module)->dictionary.units)
            if ((*module)->is_counted && unit->checksums.left)
                return NULL;
    return "the feedback is empty: it takes a recording with counts, of a program that this plugin "
           "or a later one compiled";
}

void report_as_feedback(const struct report *report)
{
    struct gathering gathering = {.selector = {report->profile, &report->conditions}};

    ARRAY_EACH (module, &report->profile->modules) {
        if (!(*module)->is_counted)
            continue;
        ARRAY_EACH (unit, &(*module)->dictionary.units)
            add_checksums(&gathering, unit);
        ARRAY_EACH (function, &(*module)->dictionary.functions)
            if (module_function(*module, function)->is_counted)
                add_function(&gathering, *module, function);
    }
    list_sums(&gathering);
    feedback_write(&gathering.feedback, report->out);

    feedback_free(&gathering.feedback);
    selector_free(&gathering.selector);
    table_free(&gathering.functions);
    table_free(&gathering.contexts);
    table_free(&gathering.counts);
    table_free(&gathering.targets);
}
