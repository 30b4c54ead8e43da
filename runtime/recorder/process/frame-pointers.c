#include "runtime/recorder/process/frame-pointers.h"

#include "runtime/recorder/process/epilogue.h"
#include "runtime/recorder/process/frame-rules.h"

#include <string.h>

/* Whether FRAME returns to ADDRESS, given that the frame pointer leads there.  */
static bool returns_to(const struct process *process, const struct stack_frame *frame,
                       uint64_t address)
{
    const struct frame_rule *rule = frame_rule_at(frame->module, frame->address);
    const struct mapping *caller = process_mapping(process, address - 1);
    uint64_t callee;

    if (!MACHINE_LINKS_FRAMES || !caller || !frame->module || !frame->module->binary.segments.count)
        return false;
    if (rule->kind != RULE_NONE)
        return rule->kind == RULE_PLAIN && rule->base == MACHINE_FP &&
               rule->offset == 2 * sizeof address;

    /* A call of code that does have rules shows that the pointer belongs to an outer frame.  */
    return is_return_address(process, address, &callee) &&
           (!callee || frame_rule_at(caller->module, callee)->kind == RULE_NONE);
}

bool unwind_by_frame_pointer(const struct process *process, const struct stack_copy *copy,
                             const struct stack_frame *frame, uint64_t *registers)
{
    uint64_t outer;
    uint64_t address;

    if (frame->fp < frame->sp || !stack_copy_read(copy, frame->fp, &outer) ||
        !stack_copy_read(copy, frame->fp + sizeof outer, &address) ||
        !returns_to(process, frame, address))
        return false;
    memset(registers, 0, MACHINE_REGISTERS * sizeof *registers);
    registers[MACHINE_FP] = outer;
    registers[MACHINE_SP] = frame->fp + sizeof outer + sizeof address;
    registers[MACHINE_PC] = address;
    return true;
}

uint64_t guess_frame_pointer(const struct process *process, const struct stack_copy *copy,
                             const struct call_stack *stack, uint64_t after)
{
    const struct stack_frame *frame = array_last(&stack->frames);
    const struct frame_rule *rule = frame_rule_at(frame->module, frame->address);
    uint64_t address;

    if (frame->fp || rule->kind != RULE_PLAIN || rule->base != MACHINE_FP)
        return 0;
    /* There it starts as a copy of the stack pointer.  */
    if (!MACHINE_LINKS_FRAMES)
        return after ? 0 : frame->sp;

    const uint64_t least =
        frame->sp + least_frame_depth(frame->module, frame->address + !frame->interrupted);
    for (uint64_t pointer = after < least ? least : after + sizeof pointer;
         stack_copy_read(copy, pointer + sizeof pointer, &address); pointer += sizeof pointer)
        if (is_return_address(process, address, &(uint64_t){0}))
            return pointer;
    return 0;
}

static bool is_main(const struct stack_frame *frame)
{
    return frame->range &&
           strcmp(dictionary_unit_of(&frame->module->binary.dictionary, frame->function)
                      ->strings.items[frame->function->symbol],
                  "main") == 0;
}

void unwind_by_chain(const struct process *process, const struct stack_copy *copy,
                     struct return_chain chain, struct call_stack *stack)
{
    const uint64_t last = array_last(&stack->frames)->fp;
    size_t next = 0;

    /* Retrace the kernel's steps up to the last frame.  */
    for (uint64_t pointer = copy->state.registers[MACHINE_FP]; pointer != last; next++)
        if (next == chain.count || !stack_copy_read(copy, pointer, &pointer))
            return;
    for (; next < chain.count && returns_to(process, array_last(&stack->frames), chain.items[next]);
         next++) {
        /* The C library has no frame pointers, but above main there is only its start.  */
        stack->is_complete = is_main(array_last(&stack->frames));
        call_stack_add_caller(
            stack, process, (uint64_t[MACHINE_REGISTERS]){[MACHINE_PC] = chain.items[next]}, false);
    }
}
