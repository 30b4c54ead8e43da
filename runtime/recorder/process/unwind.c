#include "runtime/recorder/process/unwind.h"

#include "runtime/recorder/arch/arch.h"
#include "runtime/recorder/process/epilogue.h"
#include "runtime/recorder/process/frame-expressions.h"
#include "runtime/recorder/process/frame-pointers.h"
#include "runtime/recorder/process/frame-rules.h"

#include <string.h>

/* The detour at ADDRESS, with its addresses as they are in PROCESS; or one with no site.  */
static struct detour detour_at(const struct process *process, uint64_t address)
{
    ARRAY_EACH (loaded, &process->loaded) {
        for (enum site_form form = 0; form < FORM_COUNT; form++) {
            const uint64_t offset = address - loaded->annexes[form].address;
            const struct detour *found =
                offset < loaded->annexes[form].size
                    ? array_floor(&loaded->mapping.module->detours[form][loaded->capacity != 0],
                                  offset)
                    : NULL;

            if (found)
                return (struct detour){0, found->site + loaded->mapping.bias,
                                       found->target ? found->target + loaded->mapping.bias : 0,
                                       found->pushed, found->is_call};
        }
    }
    return (struct detour){0};
}

void finish_detour(const struct process *process, struct stack_copy *copy)
{
    const uint64_t target = detour_at(process, copy->state.registers[MACHINE_PC]).target;

    if (target)
        copy->state.registers[MACHINE_PC] = target;
}

static void add_frame(const struct process *process, struct call_stack *stack, uint64_t address,
                      const uint64_t *registers, bool interrupted)
{
    struct stack_frame frame = {.address = address - !interrupted,
                                .pc = address,
                                .tags = registers[MACHINE_TAGS],
                                .sp = registers[MACHINE_SP],
                                .fp = registers[MACHINE_FP],
                                .interrupted = interrupted};
    const struct mapping *mapping = process_mapping(process, frame.address);

    if (mapping) {
        frame.module = mapping->module;
        frame.address -= mapping->bias;
        frame.range =
            dictionary_find(&frame.module->binary.dictionary, frame.address, &frame.function);
    }
    array_push(&stack->frames, frame);
}

void call_stack_add_caller(struct call_stack *stack, const struct process *process,
                           const uint64_t *registers, bool interrupted)
{
    const uint64_t address = machine_without_signature(registers[MACHINE_PC]);
    const uint64_t site = detour_at(process, address).site;

    add_frame(process, stack, site ? site : address, registers, interrupted);
    array_last(&stack->frames)->in_detour = site;
}

/* Whether FRAME, which has no unwind information, is where its stack begins.  The dynamic linker's
   entry is, and so is the function that makecontext has a coroutine return to without a call.  */
static bool begins_stack(const struct process *process, const struct stack_frame *frame)
{
    const uint64_t longest_entry = 128;
    GElf_Ehdr header;

    if (!frame->module || frame->range || !gelf_getehdr(frame->module->binary.elf, &header))
        return false;
    return (header.e_entry && frame->address - header.e_entry < longest_entry &&
            frame_rule_at(frame->module, header.e_entry)->kind == RULE_NONE) ||
           (!frame->interrupted &&
            frame_rule_at(frame->module, frame->address + 1)->kind != RULE_NONE &&
            !is_return_address(process, frame->pc, &(uint64_t){0}));
}

/* If REGISTERS are those of a hook that has called the allocator, replaces them with its caller's.
 */
static bool leave_hook(const struct process *process, const struct stack_copy *copy,
                       uint64_t *registers, struct call_stack *stack)
{
    const bool is_hook =
        process->stand_ins.count && process_is_in_agent(process, registers[MACHINE_PC]);

    stack->is_in_hook |= is_hook;
    return is_hook && unwind_agent(process, copy, registers);
}

/* If FRAME is in the kernel's way back from a signal's handler, replaces REGISTERS with those that
   the signal interrupted.  */
static bool leave_handler(const struct process *process, const struct stack_frame *frame,
                          const struct stack_copy *copy, uint64_t *registers)
{
    const struct mapping *mapping = process_mapping(process, frame->pc);
    const uint64_t depth = frame->sp - copy->state.registers[MACHINE_SP];

    return mapping && depth < copy->state.stack_size &&
           arch_leave_handler(
               &mapping->module->binary, frame->pc - mapping->bias,
               (struct cursor){copy->bytes + depth, copy->state.stack_size - depth, false},
               registers);
}

/* Its first entry leads to the dynamic linker, and may save registers.  */
static bool is_in_plt(const struct stack_frame *frame)
{
    const uint64_t first_entry = 32;
    GElf_Shdr header;

    return frame->module && binary_section(&frame->module->binary, ".plt", &header) &&
           frame->address >= header.sh_addr + first_entry &&
           frame->address < header.sh_addr + header.sh_size;
}

/* An entry of the PLT that has no rules leaves the stack and the link register as the call did.  */
static bool leave_plt(const struct process *process, const struct stack_frame *frame,
                      uint64_t *registers)
{
    if (MACHINE_LINK == MACHINE_PC || !frame->interrupted || !is_in_plt(frame) ||
        !is_return_address(process, registers[MACHINE_LINK], &(uint64_t){0}))
        return false;
    registers[MACHINE_PC] = registers[MACHINE_LINK];
    return true;
}

/* The agent has no rules, but this is where each thread stops that had a signal on its way.  */
static bool leave_signal_entry(const struct stack_copy *copy, uint64_t *registers)
{
    if (MACHINE_LINK != MACHINE_PC) {
        registers[MACHINE_PC] = registers[MACHINE_LINK];
        return true;
    }

    const uint64_t slot = registers[MACHINE_SP];
    registers[MACHINE_SP] += sizeof slot;
    return stack_copy_read(copy, slot, &registers[MACHINE_PC]);
}

enum step {
    STEP_FAILED,
    STEP_TO_NOTHING, /* The frame is the outermost.  */
    STEP_TO_CALLER,
    STEP_TO_INTERRUPTED
};

/* Replaces REGISTERS, which are those of STACK's last frame, with the next one's.  */
static enum step step_out(const struct process *process, const struct stack_copy *copy,
                          const struct call_stack *stack, uint64_t *registers)
{
    const struct stack_frame *frame = array_last(&stack->frames);
    const struct frame_rule *rule = frame_rule_at(frame->module, frame->address);
    const bool is_kernels = frame->module && frame->module->path[0] == '[';

    if (frame->interrupted && process_is_at_signal_entry(process, frame->pc))
        return leave_signal_entry(copy, registers) ? STEP_TO_CALLER : STEP_FAILED;
    if ((is_kernels || rule->kind != RULE_PLAIN) && leave_handler(process, frame, copy, registers))
        return STEP_TO_INTERRUPTED;
    if (rule->kind == RULE_PLAIN)
        return frame_rule_apply(rule, copy, registers) ? STEP_TO_CALLER : STEP_FAILED;
    if (rule->kind == RULE_OUTERMOST || (rule->kind == RULE_NONE && begins_stack(process, frame)))
        return STEP_TO_NOTHING;
    registers[MACHINE_PC] = frame->pc;
    if (rule->kind != RULE_NONE)
        return !frame_evaluate(frame->module, frame->address, copy, registers) ? STEP_FAILED
               : rule->kind == RULE_SIGNAL                                     ? STEP_TO_INTERRUPTED
                                                                               : STEP_TO_CALLER;

    if (leave_plt(process, frame, registers))
        return STEP_TO_CALLER;

    return !stack->is_strict && (unwind_by_epilogue(process, copy, registers) ||
                                 unwind_by_frame_pointer(process, copy, frame, registers))
               ? STEP_TO_CALLER
               : STEP_FAILED;
}

/* Adds the callers of STACK's only frame, up to DEPTH frames in all.  */
static void follow_frames(const struct process *process, const struct stack_copy *copy,
                          size_t depth, struct call_stack *stack)
{
    struct thread_state state = copy->state;

    while (stack->frames.count < depth) {
        const struct stack_frame *frame = array_last(&stack->frames);
        const enum step step = step_out(process, copy, stack, state.registers);

        stack->is_complete = step == STEP_TO_NOTHING;
        if (step <= STEP_TO_NOTHING)
            return;
        if (step == STEP_TO_CALLER)
            leave_hook(process, copy, state.registers, stack);
        /* On POWER, the rules of clone have a new thread's first frame call itself.  */
        stack->is_complete =
            !state.registers[MACHINE_PC] ||
            (state.registers[MACHINE_PC] == frame->pc && state.registers[MACHINE_SP] == frame->sp);
        if (stack->is_complete)
            return;
        call_stack_add_caller(stack, process, state.registers, step == STEP_TO_INTERRUPTED);
        if (stack->wants_states && step == STEP_TO_INTERRUPTED)
            array_push(&stack->states, state);
    }
}

void unwind(struct process *process, const struct stack_copy *sampled, size_t depth,
            struct call_stack *stack)
{
    /* A detour has no unwind information, and its time belongs to its site.  */
    const struct detour detour = detour_at(process, sampled->state.registers[MACHINE_PC]);
    struct stack_copy copy = *sampled;

    const struct stand_in *stand_in = process_stand_in(process, copy.state.registers[MACHINE_PC]);

    if (detour.site)
        arch_leave_detour(&copy, &detour);
    if (stand_in)
        copy.state.registers[MACHINE_PC] = stand_in->original;
    stack->is_in_hook = stand_in;
    stack->frames.count = stack->states.count = 0;
    stack->is_complete = false;
    add_frame(process, stack, copy.state.registers[MACHINE_PC], copy.state.registers,
              !copy.is_in_call);
    stack->frames.items[0].in_detour = detour.site;
    if (stack->wants_states && !copy.is_in_call)
        array_push(&stack->states, copy.state);
    follow_frames(process, &copy, depth, stack);
}

bool unwind_from_agent(struct process *process, const struct stack_copy *sampled, size_t depth,
                       struct call_stack *stack)
{
    struct stack_copy copy = *sampled;
    uint64_t *registers = copy.state.registers;

    if (!unwind_agent(process, sampled, registers))
        return false;

    const struct mapping *caller = process_mapping(process, registers[MACHINE_PC]);
    copy.is_in_call = !detour_at(process, registers[MACHINE_PC]).site;
    if (copy.is_in_call &&
        !(caller && (process->stand_ins.count || module_is_instrumented(caller->module))))
        return false;

    const uint64_t popped = registers[MACHINE_SP] - sampled->state.registers[MACHINE_SP];
    copy.bytes += popped;
    copy.state.stack_size -= popped;
    unwind(process, &copy, depth, stack);
    array_extend(&stack->frames, 1);
    memmove(stack->frames.items + 1, stack->frames.items,
            (stack->frames.count - 1) * sizeof *stack->frames.items);
    stack->frames.items[0] =
        (struct stack_frame){.pc = sampled->state.registers[MACHINE_PC], .interrupted = true};
    return true;
}

uint64_t call_stack_needed_end(const struct call_stack *stack)
{
    const struct stack_frame *last = array_last(&stack->frames);
    const struct frame_rule *rule = frame_rule_at(last->module, last->address);

    if (rule->kind != RULE_PLAIN)
        return last->fp + 2 * sizeof last->fp;
    if (rule->base != MACHINE_SP && rule->base != MACHINE_FP)
        return 0;
    return (rule->base == MACHINE_SP ? last->sp : last->fp) + (uint64_t)rule->offset +
           MACHINE_SAVE_AREA;
}

uint64_t call_stack_tags(const struct call_stack *stack, size_t first)
{
    for (size_t i = first; i < stack->frames.count; i++)
        if (passes_check(stack->frames.items[i].tags))
            return stack->frames.items[i].tags;
    return stack->is_complete ? NO_TAGS : 0;
}

void call_stack_free(struct call_stack *stack)
{
    array_free(&stack->frames);
    array_free(&stack->states);
}
