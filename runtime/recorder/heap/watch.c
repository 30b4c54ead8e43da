/* What the recorder tells an agent about the heap.  */

#include "runtime/recorder/heap/allocators.h"
#include "runtime/recorder/heap/heap.h"
#include "runtime/recorder/process/frame-rules.h"

#include "lib/abi/heap.h"

void heap_switch(struct heap *heap, struct target *target, bool on)
{
    if (heap->attributor && target->process->program->watches_heap)
        target_watch_heap(target, on ? HEAP_ALLOCATIONS : 0);
}

void heap_watch_module(struct heap *heap, struct target *target, const struct mapping *mapping)
{
    if (!heap->attributor || !target->process->program->watches_heap)
        return;
    heap->lacks_allocator |=
        !divert_allocator(target, mapping, heap->attributor->processes->output);
    heap->has_allocator |= target->process->stand_ins.count > 0;
}

void heap_watch_program(struct heap *heap, struct target *target)
{
    if (!heap->attributor)
        return;

    const bool is_paused = process_is_paused(heap->attributor->processes, target->process);
    const bool has_threads = proc_status_number(target->asker.pid, "Threads") > 1;
    const struct module *previous = NULL;

    target->process->program->watches_heap =
        target->message->counters &&
        target_watch_heap(target, HEAP_FREES | (is_paused ? 0 : HEAP_ALLOCATIONS) |
                                      (has_threads ? HEAP_HAS_THREADS : 0));
    heap->is_incomplete |= !target->process->program->watches_heap;
    ARRAY_EACH (mapping, &target->process->mappings) {
        if (mapping->module != previous)
            heap_watch_module(heap, target, mapping);
        previous = mapping->module;
    }
}

/* How many words before the end of the caller's save area RULE keeps REG, which is 0 if it does
 * not.  */
static int64_t depth_of(const struct frame_rule *rule, unsigned reg)
{
    for (size_t i = 0; i < rule->saved_count; i++)
        if (rule->saved[i].number == reg)
            return (MACHINE_SAVE_AREA - rule->saved[i].offset) / (int64_t)sizeof(uint64_t);
    return 0;
}

uint64_t heap_find_step(const struct target *target)
{
    const uint64_t call = target->message->address - 1;
    const struct mapping *mapping = process_mapping(target->process, call);
    union frame_step step = {.is_known = true};

    if (!mapping)
        return step.word;

    const struct frame_rule *rule = frame_rule_at(mapping->module, call - mapping->bias);
    const struct dictionary_function *function;
    const int64_t depths[] = {depth_of(rule, rule->link), depth_of(rule, MACHINE_FP),
                              depth_of(rule, MACHINE_TAGS)};

    step.is_instrumented = dictionary_find(&mapping->module->binary.dictionary,
                                           call - mapping->bias, &function) != NULL;
    step.is_from_fp = rule->base == MACHINE_FP;
    step.size = (uint64_t)rule->offset / sizeof(uint64_t);
    step.link = (uint64_t)depths[0];
    step.fp = (uint64_t)depths[1];
    step.tags = (uint64_t)depths[2];
    if (rule->kind != RULE_PLAIN || (rule->base != MACHINE_SP && !step.is_from_fp) ||
        (int64_t)(step.size * sizeof(uint64_t)) != rule->offset || step.link != depths[0] ||
        step.fp != depths[1] || step.tags != depths[2])
        step.link = 0;
    return step.word;
}
