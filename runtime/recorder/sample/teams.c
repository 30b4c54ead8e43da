#include "runtime/recorder/sample/teams.h"

#include "runtime/recorder/arch/arch.h"

#include <string.h>

static bool is_library(const struct module *module)
{
    const char *name = module ? basename(module->path) : "";

    return strncmp(name, "libgomp", strlen("libgomp")) == 0 ||
           strncmp(name, "libomp", strlen("libomp")) == 0 ||
           strncmp(name, "libiomp", strlen("libiomp")) == 0;
}

static bool uses_openmp(struct teams *teams, const struct process *process)
{
    if (teams->last_process != process->pid || teams->last_mappings != process->mappings.count) {
        teams->last_process = process->pid;
        teams->last_mappings = process->mappings.count;
        teams->has_library = false;
        ARRAY_EACH (mapping, &process->mappings)
            teams->has_library |= is_library(mapping->module);
    }
    return teams->has_library;
}

/* Whether the library started the thread.  Sets IS_WAITING if it runs none of the program's code.
 */
static bool is_worker(const struct call_stack *stack, bool *is_waiting)
{
    bool is_in_library = false;

    *is_waiting = true;
    for (size_t i = stack->frames.count; i-- && *is_waiting;) {
        const struct stack_frame *frame = &stack->frames.items[i];

        /* The C library's two frames come first.  */
        is_in_library |= stack->frames.count - i <= 3 && is_library(frame->module);
        *is_waiting = !frame->range;
    }
    return is_in_library && stack->is_complete;
}

static void keep(struct teams *teams, const nested_tag_array *tags, nested_tag_array *kept)
{
    kept->count = 0;
    ARRAY_EACH (tag, tags)
        array_push(kept,
                   {table_pool(&teams->names, tag->level),
                    table_key(&teams->names, table_intern(&teams->names, tag->name, tag->length)),
                    tag->length});
}

/* Puts in front of TAGS those of the LEADER that enclose the first that it has at each level.  */
static void add_enclosing(nested_tag_array *tags, const nested_tag_array *leader)
{
    nested_tag_array all = {0};

    ARRAY_EACH (outer, leader) {
        const struct nested_tag *first = tags->items;
        bool encloses = false;

        while (first < tags->items + tags->count && strcmp(first->level, outer->level) != 0)
            first++;
        for (const struct nested_tag *inner = outer + 1;
             first < tags->items + tags->count && inner < leader->items + leader->count; inner++)
            encloses |= nested_tags_are_same(inner, first);
        if (encloses && !nested_tags_are_same(outer, first))
            array_push(&all, *outer);
    }
    ARRAY_EACH (tag, tags)
        array_push(&all, *tag);
    array_free(tags);
    *tags = all;
}

void teams_complete(struct teams *teams, struct processes *processes, pid_t pid, pid_t tid,
                    const struct call_stack *stack, nested_tag_array *tags)
{
    bool is_waiting;

    if (!uses_openmp(teams, process_of(processes, pid)))
        return;

    const bool works = is_worker(stack, &is_waiting);
    const pid_t creator = thread_of(processes, pid, tid)->creator;
    const pid_t first = creator ? creator : pid;
    const nested_tag_array *leader =
        works ? table_look_up(&teams->last_tags, &first, sizeof first) : NULL;

    if (leader && is_waiting) {
        tags->count = 0;
        ARRAY_EACH (tag, leader)
            array_push(tags, *tag);
    } else if (leader) {
        add_enclosing(tags, leader);
    }
    keep(teams, tags, TABLE_GET(&teams->last_tags, tid, nested_tag_array));
}

bool is_spinning(const struct call_stack *stack)
{
    const struct stack_frame *frame = stack->frames.items;

    return is_library(frame->module) &&
           arch_is_in_spin_loop(&frame->module->binary, frame->address);
}

static bool keeps_tags(void *threads, const void *tid, void *tags)
{
    if (table_find(threads, tid, sizeof(pid_t)) != NO_INDEX)
        return true;
    array_free((nested_tag_array *)tags);
    return false;
}

void teams_keep(struct teams *teams, struct table *threads)
{
    table_keep(&teams->last_tags, keeps_tags, threads);
}

void teams_free(struct teams *teams)
{
    for (uint32_t i = 0; i < table_count(&teams->last_tags); i++)
        array_free((nested_tag_array *)table_value(&teams->last_tags, i));
    table_free(&teams->last_tags);
    table_free(&teams->names);
}
