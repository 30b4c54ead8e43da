#include "runtime/recorder/process/unwind.h"

#include "runtime/recorder/arch/arch.h"
#include "runtime/recorder/process/epilogue.h"
#include "runtime/recorder/process/frame-pointers.h"
#include "runtime/recorder/process/frame-rules.h"

#include <libunwind.h>
#include <string.h>

/* Exported for unwinders like this one, though in no header.  */
#define search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
int search_unwind_table(unw_addr_space_t, unw_word_t, unw_dyn_info_t *, unw_proc_info_t *, int,
                        void *);

/* libunwind reads its search table from the target's memory.  Ours appears at this address,
   which no process can map.  */
static const uint64_t table_address = 1ULL << 62;

struct unwinding {
    struct process *process;
    const struct stack_copy *copy;
    const struct mapping *mapping;           /* Whose unwind information is being read.  */
    bool lacks_rules;                        /* The last frame has no unwind information.  */
    uint64_t popped_from[MACHINE_REGISTERS]; /* See note_popped_registers.  */
};

static int find_procedure(unw_addr_space_t space, unw_word_t address, unw_proc_info_t *procedure,
                          int needs_rules, void *state)
{
    struct unwinding *unwinding = state;
    const struct mapping *mapping = process_mapping(unwinding->process, address);
    const unwind_table *table = mapping ? binary_functions(&mapping->module->binary) : NULL;

    /* Told that there is no information, libunwind would guess.  */
    unwinding->lacks_rules = true;
    if (!table || table->count == 0)
        return -UNW_ESTOPUNWIND;

    unw_dyn_info_t info = {
        .start_ip = mapping->start,
        .end_ip = mapping->end,
        .format = UNW_INFO_FORMAT_REMOTE_TABLE,
        .u.rti = {.segbase = mapping->bias,
                  .table_data = table_address,
                  .table_len = table->count * sizeof *table->items / sizeof(unw_word_t)},
    };
    unwinding->mapping = mapping;
    unwinding->lacks_rules =
        search_unwind_table(space, address, &info, procedure, needs_rules, state) < 0;
    return unwinding->lacks_rules ? -UNW_ESTOPUNWIND : 0;
}

static bool read_within(const void *bytes, size_t size, uint64_t offset, unw_word_t *value)
{
    if (offset >= size)
        return false;
    *value = 0;
    memcpy(value, (const char *)bytes + offset,
           size - offset < sizeof *value ? size - offset : sizeof *value);
    return true;
}

static bool read_file(const struct mapping *mapping, uint64_t address, unw_word_t *value)
{
    struct binary *binary = &mapping->module->binary;
    const struct binary_segment *segment = binary_segment_at(binary, address - mapping->bias);
    const uint8_t *bytes = segment ? binary_bytes(binary, segment->header.p_vaddr, 1) : NULL;

    return bytes && read_within(bytes, segment->header.p_filesz,
                                address - mapping->bias - segment->header.p_vaddr, value);
}

static int read_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int writing,
                       void *state)
{
    const struct unwinding *unwinding = state;
    const struct thread_state *thread = &unwinding->copy->state;
    const struct mapping *mapping = unwinding->mapping;
    uint64_t depth = address - thread->registers[MACHINE_SP];

    (void)space;
    if (writing)
        return -UNW_EINVAL;
    if (depth < thread->stack_size && thread->stack_size - depth >= sizeof *value)
        return read_within(unwinding->copy->bytes, thread->stack_size, depth, value) ? 0
                                                                                     : -UNW_EINVAL;
    for (int i = 0; i < MACHINE_REGISTERS; i++) {
        if (address && unwinding->popped_from[i] == address) {
            *value = thread->registers[i];
            return 0;
        }
    }
    if (!mapping)
        return -UNW_EINVAL;

    const unwind_table *table = &mapping->module->binary.functions;
    return read_within(table->items, table->count * sizeof *table->items, address - table_address,
                       value) ||
                   read_file(mapping, address, value)
               ? 0
               : -UNW_EINVAL;
}

static int read_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value,
                         int writing, void *state)
{
    const struct unwinding *unwinding = state;

    (void)space;
    if (writing || number < 0 || number >= MACHINE_REGISTERS)
        return -UNW_EBADREG;
    *value = unwinding->copy->state.registers[number];
    return 0;
}

static void release_procedure(unw_addr_space_t space, unw_proc_info_t *procedure, void *state)
{
    (void)space, (void)procedure, (void)state;
}

static int find_registered_code(unw_addr_space_t space, unw_word_t *list, void *state)
{
    (void)space, (void)list, (void)state;
    return -UNW_ENOINFO;
}

static unw_addr_space_t address_space(struct process *process)
{
    static unw_accessors_t accessors = {
        .find_proc_info = find_procedure,
        .put_unwind_info = release_procedure,
        .get_dyn_info_list_addr = find_registered_code,
        .access_mem = read_memory,
        .access_reg = read_register,
    };

    if (!process->unwinder) {
        process->unwinder = unw_create_addr_space(&accessors, 0);
        if (process->unwinder)
            unw_set_caching_policy(process->unwinder, UNW_CACHE_GLOBAL);
    }
    return process->unwinder;
}

void unwinder_forget(struct process *process)
{
    if (process->unwinder)
        unw_destroy_addr_space(process->unwinder);
    process->unwinder = NULL;
}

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

/* Late in an epilogue the rules say that registers are saved below the stack pointer, where the
   copy does not reach.  But by then they are back in the registers.  */
static void note_popped_registers(struct unwinding *unwinding, unw_cursor_t *caller)
{
    for (int i = 0; i < MACHINE_REGISTERS; i++) {
        unw_save_loc_t saved;
        if (unw_get_save_loc(caller, i, &saved) == 0 && saved.type == UNW_SLT_MEMORY &&
            saved.u.addr < unwinding->copy->state.registers[MACHINE_SP])
            unwinding->popped_from[i] = saved.u.addr;
    }
}

static void keep_state(struct call_stack *stack, unw_cursor_t *cursor)
{
    struct thread_state *state = array_extend(&stack->states, 1);

    for (int i = 0; i < MACHINE_REGISTERS; i++)
        unw_get_reg(cursor, i, &state->registers[i]);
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

static bool may_be_trampoline(const struct process *process, uint64_t return_address)
{
    const struct mapping *mapping = process_mapping(process, return_address - 1);
    const enum rule_kind kind =
        mapping ? frame_rule_at(mapping->module, return_address - 1 - mapping->bias)->kind
                : RULE_NONE;

    return kind == RULE_NONE || kind == RULE_SIGNAL;
}

/* Moves CURSOR on from FRAME, without libunwind, and cuts COPY down to its caller, whose
   REGISTERS it fills in.  False if there is no way to.  */
static bool step_by_own_rules(struct unwinding *unwinding, unw_cursor_t *cursor,
                              struct call_stack *stack, struct stack_copy *copy,
                              uint64_t *registers)
{
    const struct stack_frame *frame = array_last(&stack->frames);
    const struct frame_rule *rule = frame_rule_at(frame->module, frame->address);

    for (int i = 0; i < MACHINE_REGISTERS; i++)
        if (unw_get_reg(cursor, i, &registers[i]) != 0)
            registers[i] = 0;
    registers[MACHINE_PC] = frame->pc;
    if (!frame->interrupted && stack->frames.count > 1 &&
        leave_hook(unwinding->process, copy, registers, stack))
        stack->frames.count--;
    else if (rule->kind == RULE_PLAIN
                 ? !frame_rule_apply(rule, copy, registers)
                 : !unwind_by_epilogue(unwinding->process, copy, registers) &&
                       !unwind_by_frame_pointer(unwinding->process, copy, frame, registers))
        return false;

    const uint64_t popped = registers[MACHINE_SP] - copy->state.registers[MACHINE_SP];
    memcpy(copy->state.registers, registers, sizeof copy->state.registers);
    /* A new cursor takes it to be within an instruction, and knows a trampoline by its first.  */
    copy->state.registers[MACHINE_PC] -=
        !(MACHINE_MARKS_TRAMPOLINE && may_be_trampoline(unwinding->process, registers[MACHINE_PC]));
    copy->bytes += popped;
    copy->state.stack_size -= popped;
    *unwinding = (struct unwinding){.process = unwinding->process, .copy = copy};
    return unw_init_remote(cursor, unwinding->process->unwinder, unwinding) == 0;
}

/* Adds the callers of STACK's only frame, up to DEPTH frames in all.  This uses COPY up.  */
static void follow_any_frames(struct process *process, struct stack_copy *copy, size_t depth,
                              struct call_stack *stack)
{
    struct unwinding unwinding = {.process = process, .copy = copy};
    unw_cursor_t cursor;

    if (!address_space(process) || unw_init_remote(&cursor, process->unwinder, &unwinding) != 0)
        return;
    while (stack->frames.count < depth) {
        const struct stack_frame *frame = array_last(&stack->frames);
        uint64_t registers[MACHINE_REGISTERS] = {0};
        unw_word_t address;

        /* Before version 1.8 it cannot read the rules of a function that signs its return address.
         */
        if (MACHINE_SIGNS_RETURNS &&
            frame_rule_at(frame->module, frame->address)->kind == RULE_PLAIN) {
            if (!step_by_own_rules(&unwinding, &cursor, stack, copy, registers))
                return;
            stack->is_complete = !registers[MACHINE_PC];
            if (stack->is_complete)
                return;
            call_stack_add_caller(stack, process, registers, false);
            continue;
        }

        /* Rules that come from libunwind's cache may still refer to expressions in the file.  */
        unw_get_reg(&cursor, UNW_REG_IP, &address);
        unwinding.mapping = process_mapping(process, address);

        const bool leaves_trampoline = MACHINE_MARKS_TRAMPOLINE && unw_is_signal_frame(&cursor) > 0;
        unwinding.lacks_rules = false;

        const int step = unw_step(&cursor);
        /* States are wanted for exact counts, which must not rest on a guess.  */
        if (step <= 0 && unwinding.lacks_rules && !stack->wants_states) {
            stack->is_complete = begins_stack(process, frame);
            if (stack->is_complete ||
                !step_by_own_rules(&unwinding, &cursor, stack, copy, registers))
                return;
            call_stack_add_caller(stack, process, registers, false);
            continue;
        }
        stack->is_complete = step == 0;
        if (step <= 0 || unw_get_reg(&cursor, UNW_REG_IP, &registers[MACHINE_PC]) != 0)
            return;
        if (stack->frames.count == 1)
            note_popped_registers(&unwinding, &cursor);
        if (unw_get_reg(&cursor, MACHINE_TAGS, &registers[MACHINE_TAGS]) != 0)
            registers[MACHINE_TAGS] = 0;
        unw_get_reg(&cursor, MACHINE_SP, &registers[MACHINE_SP]);
        unw_get_reg(&cursor, MACHINE_FP, &registers[MACHINE_FP]);
        call_stack_add_caller(stack, process, registers,
                              MACHINE_MARKS_TRAMPOLINE ? leaves_trampoline
                                                       : unw_is_signal_frame(&cursor) > 0);
        if (stack->wants_states && array_last(&stack->frames)->interrupted)
            keep_state(stack, &cursor);
    }
}

/* The same, many times as fast, and without changing COPY.  At a frame that has no plain rule it
   gives up, leaves STACK as it was and returns false.  */
static bool follow_plain_frames(const struct process *process, const struct stack_copy *copy,
                                size_t depth, struct call_stack *stack)
{
    uint64_t registers[MACHINE_REGISTERS];

    memcpy(registers, copy->state.registers, sizeof registers);
    while (stack->frames.count < depth) {
        const struct stack_frame *frame = array_last(&stack->frames);
        const struct frame_rule *rule = frame_rule_at(frame->module, frame->address);

        stack->is_complete = rule->kind == RULE_OUTERMOST ||
                             (rule->kind == RULE_NONE && begins_stack(process, frame));
        if (stack->is_complete)
            break;
        if (rule->kind != RULE_PLAIN) {
            stack->frames.count = 1;
            return false;
        }
        if (!frame_rule_apply(rule, copy, registers))
            break;
        leave_hook(process, copy, registers, stack);
        stack->is_complete = !registers[MACHINE_PC];
        if (stack->is_complete)
            break;
        call_stack_add_caller(stack, process, registers, false);
    }
    return true;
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
    if (stack->wants_states || !follow_plain_frames(process, &copy, depth, stack))
        follow_any_frames(process, &copy, depth, stack);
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
    return (rule->base == MACHINE_SP ? last->sp : last->fp) + (uint64_t)rule->offset;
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
