#include "runtime/recorder/count/in-flight.h"

#include "runtime/recorder/arch/arch.h"
#include "runtime/recorder/process/frame-rules.h"

struct flight {
    pid_t tid;
    const struct stack_copy *copy;
    const struct stack_frame *frame;
    const struct thread_state *state; /* Of FRAME, if that was interrupted.  */
    debt_array *debts;
    uint64_t tags; /* As in a debt.  */
};

static void owe(const struct flight *flight, size_t index, uint64_t amount)
{
    array_push(flight->debts, {flight->tid, flight->frame->module, flight->frame->function, index,
                               amount, flight->tags});
}

/* Whether FRAME's range, which must end at END, is the last of a segment with a way out.  */
static bool ends_in_way_out(const struct stack_frame *frame, uint64_t end)
{
    const struct dictionary_function *function = frame->function;

    if (end != frame->range->end ||
        (frame->range != array_last(&function->ranges) && frame->range[1].kind == RANGE_CODE &&
         frame->range[1].edge == frame->range->edge))
        return false;
    for (size_t i = 0; i < function->link_kinds.count; i++)
        if (function->graph.edges.items[function->segment_count + i].from ==
                segment_end_node(frame->range->edge) &&
            (function->link_kinds.items[i] == LINK_CALL ||
             function->link_kinds.items[i] == LINK_SETJMP))
            return true;
    return false;
}

static bool is_at_rest(const struct stack_frame *frame)
{
    return !frame->interrupted && ends_in_way_out(frame, frame->address + 1);
}

/* The frame of a thread that was interrupted at PC.  */
static struct stack_frame frame_at(const struct process *process, uint64_t pc)
{
    uint64_t registers[MACHINE_REGISTERS] = {[MACHINE_PC] = pc};
    struct call_stack stack = {0};

    call_stack_add_caller(&stack, process, registers, true);

    const struct stack_frame frame = stack.frames.items[0];
    call_stack_free(&stack);
    return frame;
}

bool flight_may_end_at(const struct process *process, uint64_t pc)
{
    const struct stack_frame frame = frame_at(process, pc);

    if (!frame.range || frame.in_detour || frame.range->kind != RANGE_CODE)
        return false;

    const size_t size = frame.range->end - frame.address;
    const uint8_t *code = binary_bytes(&frame.module->binary, frame.address, size);
    return code && arch_count_instructions(code, size, false).count == 1 &&
           ends_in_way_out(&frame, frame.range->end);
}

static bool is_counted(const struct process *process, const struct stack_frame *frame)
{
    const struct module *module = frame->module;

    if (!frame->range || !module->function_states || !(frame->function->flags & FUNCTION_COUNTED))
        return false;
    ARRAY_EACH (loaded, &process->loaded)
        if (loaded->mapping.module == module)
            return module->function_states[frame->function -
                                           module->binary.dictionary.functions.items] !=
                   FUNCTION_LEFT_OUT;
    return false;
}

static bool is_in_stay(const struct dictionary_stay *stay, uint64_t address)
{
    return stay->start <= address && address < stay->end;
}

static bool has_counted_loop(const struct dictionary_function *function)
{
    ARRAY_EACH (site, &function->sites)
        if (site->kind == SITE_ADD_REGISTER && site->counter < function->steps.count)
            return true;
    return false;
}

static bool may_be_in_counted_loop(const struct dictionary_function *function, uint32_t segment)
{
    ARRAY_EACH (range, &function->ranges) {
        if (range->kind != RANGE_CODE || range->edge != segment)
            continue;
        ARRAY_EACH (stay, &function->stays)
            if (is_in_stay(stay, range->start))
                return true;
        return false;
    }
    return function->stays.count > 0;
}

/* The program's own instructions do, and so does an increment that is about to run.  */
static bool belongs_to_segment(const struct stack_frame *frame)
{
    if (frame->in_detour || frame->range->kind != RANGE_OVERHEAD)
        return !frame->in_detour && frame->range->kind == RANGE_CODE;
    ARRAY_EACH (site, &frame->function->sites)
        if (site->address == frame->address && site->kind != SITE_ADD_REGISTER)
            return !may_be_in_counted_loop(frame->function, frame->range->edge);
    return false;
}

/* The tag register is yet to be set to the tags that the segment is counted under, or has left
 * them.  */
static bool is_beyond_turn(const struct stack_frame *frame)
{
    ARRAY_EACH (turn, &frame->function->turns) {
        const struct dictionary_range *range =
            (turn->address >= frame->address ? turn->kind == TURN_LEADING
                                             : turn->kind == TURN_SET && frame->interrupted)
                ? dictionary_range_at(frame->function, turn->address)
                : NULL;

        if (range && range->edge == frame->range->edge)
            return true;
    }
    return false;
}

static void finish_segment(const struct flight *flight)
{
    const struct dictionary_function *function = flight->frame->function;
    const uint32_t segment = flight->frame->range->edge;
    uint32_t counter = 0;

    owe(flight, function->counter_count + segment, 1);
    if (function->graph.edges.items[segment].role != FLOW_COUNTED)
        return;
    for (uint32_t edge = 0; edge < segment; edge++)
        counter += function->graph.edges.items[edge].role == FLOW_COUNTED;
    ARRAY_EACH (site, &function->sites)
        if (site->counter == counter && site->address >= flight->frame->address)
            owe(flight, counter, 1);
}

static bool read_loop_slot(const struct flight *flight, uint32_t slot, uint64_t *value)
{
    const uint64_t *registers = flight->state->registers;

    if (MACHINE_LOOP_SLOTS)
        return stack_copy_read(
            flight->copy, registers[MACHINE_SP] + MACHINE_LOOP_SLOTS + slot * sizeof *value, value);
    *value = slot < MACHINE_REGISTERS ? registers[slot] : 0;
    return slot < MACHINE_REGISTERS;
}

static bool measure_stay(const struct flight *flight, const struct dictionary_stay *stay)
{
    uint64_t first;

    if (stay->form == STAY_UNKNOWN || stay->reg >= MACHINE_REGISTERS ||
        !read_loop_slot(flight, stay->slot, &first))
        return false;

    uint64_t distance = flight->state->registers[stay->reg] - (uint64_t)stay->offset - first;
    owe(flight, stay->counter,
        stay->form == STAY_WIDE ? distance
                                : (uint32_t)(stay->form == STAY_FALLING ? -distance : distance));
    return true;
}

static bool measure_frame(const struct flight *flight)
{
    const struct stack_frame *frame = flight->frame;

    if (is_at_rest(frame))
        return true;
    if (!belongs_to_segment(frame) || frame->range->edge >= frame->function->segment_count ||
        (flight->tags && is_beyond_turn(frame)))
        return false;
    finish_segment(flight);

    /* Counted loops make no calls.  A dictionary need not describe their stays.  */
    if (!frame->interrupted)
        return true;
    if (!frame->function->stays.count)
        return !has_counted_loop(frame->function);
    ARRAY_EACH (stay, &frame->function->stays)
        if (is_in_stay(stay, frame->address) && !measure_stay(flight, stay))
            return false;
    return true;
}

/* The callers of a frame at rest are at rest.  So are those of code that was not instrumented,
   apart from a few library functions, which can be unwound.  */
static bool may_hide_flight(const struct process *process, const struct call_stack *stack)
{
    const struct stack_frame *last = array_last(&stack->frames);

    if (stack->is_complete)
        return false;
    if (!last->module || !module_is_instrumented(last->module))
        return process_is_in_agent(process, last->pc);
    return last->range ? !is_at_rest(last) : last->interrupted;
}

/* Whether the thread may be between a signal's handler and the code that it interrupted: in the C
   library's way back, or in that one's hook.  */
static bool is_leaving_handler(const struct process *process, const struct call_stack *stack,
                               const struct stack_copy *copy)
{
    const struct stack_frame *first = stack->frames.items;

    if (!MACHINE_SEES_SIGNAL_RETURN || !process->program || !first->interrupted)
        return false;
    if (process_is_in_hook(process, first->pc))
        return !machine_is_in_system_call(copy->state.registers, true);
    return frame_rule_at(first->module, first->address)->kind == RULE_SIGNAL;
}

static uint64_t tags_from(const struct call_stack *stack, size_t frame)
{
    const uint64_t tags = call_stack_tags(stack, frame);

    return tags ? tags : NO_TAGS;
}

static bool may_be_patched(const struct dictionary_function *function, uint64_t address)
{
    ARRAY_EACH (site, &function->sites)
        if (site->address == address)
            return true;
    ARRAY_EACH (turn, &function->turns)
        if (turn->address == address)
            return true;
    return false;
}

/* A site that has a block to itself is followed by a jump back, which is in no segment.  */
static void finish_added_jump(const struct process *process, uint64_t *pc)
{
    const struct stack_frame frame = frame_at(process, *pc);
    struct instruction jump;

    if (frame.range && !frame.in_detour && frame.range->kind == RANGE_OVERHEAD &&
        !may_be_patched(frame.function, frame.address) &&
        module_decode(frame.module, frame.address, &jump) && jump.target && !jump.is_call &&
        !jump.falls_through)
        *pc += jump.target - frame.address;
}

/* What the agent has added to its sum for the signals whose handlers are on STACK.  */
static uint64_t sum_interruptions(const struct process *process, const struct call_stack *stack,
                                  const struct stack_copy *copy)
{
    const struct thread_state *states = stack->states.items;
    uint64_t sum = 0;

    for (size_t i = !copy->is_in_call; i < stack->states.count; i++)
        if (!machine_is_in_system_call(states[i].registers, true) &&
            !(i && process_is_at_signal_entry(process, states[i - 1].registers[MACHINE_PC])))
            sum += states[i].registers[MACHINE_PC];
    return sum;
}

uint64_t flight_measure(struct process *process, pid_t tid, const struct stack_copy *copy,
                        debt_array *debts, uint64_t *interruptions)
{
    struct call_stack stack = {.is_strict = true, .wants_states = true};
    struct stack_copy finished = *copy;
    const size_t before = debts->count;

    /* Some processors never interrupt a short loop anywhere but after its increment.  */
    finish_detour(process, &finished);
    if (!copy->is_in_call)
        finish_added_jump(process, &finished.state.registers[MACHINE_PC]);
    unwind(process, &finished, EXIT_STACK_COPY / sizeof(uint64_t), &stack);

    struct flight flight = {tid, &finished, NULL, stack.states.items, debts, 0};
    bool is_known = !may_hide_flight(process, &stack) && !is_leaving_handler(process, &stack, copy);
    ARRAY_EACH (frame, &stack.frames) {
        flight.frame = frame;
        if (process->form != FORM_PLAIN &&
            (frame == stack.frames.items || passes_check(frame[-1].tags)))
            flight.tags = tags_from(&stack, (size_t)(frame - stack.frames.items));
        is_known = is_known && (!is_counted(process, frame) || measure_frame(&flight));
        flight.state += frame->interrupted;
    }

    const uint64_t tags = tags_from(&stack, 0);
    if (MACHINE_SEES_SIGNAL_RETURN && is_known)
        *interruptions += sum_interruptions(process, &stack, copy);
    call_stack_free(&stack);
    if (!is_known)
        debts->count = before;
    return is_known ? tags : 0;
}
