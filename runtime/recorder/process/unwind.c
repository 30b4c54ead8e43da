#include "runtime/recorder/process/unwind.h"

#include "runtime/recorder/arch/arch.h"
#include "runtime/recorder/process/epilogue.h"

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

/* The detour at ADDRESS, with its site's address in the process; or one with no site.  */
/* Its addresses are those in PROCESS, and its target is 0 unless ADDRESS is at its way out.  */
static struct detour detour_at(const struct process *process, uint64_t address)
{
    ARRAY_EACH (loaded, &process->loaded) {
        const struct module *module = loaded->mapping.module;
        const uint64_t offset = address - loaded->annex;

        if (!loaded->annex || offset / DETOUR_SIZE >= module->detours.count)
            continue;

        struct detour detour = module->detours.items[offset / DETOUR_SIZE];
        detour.site += loaded->mapping.bias;
        detour.target =
            offset % DETOUR_SIZE == detour.way_out ? detour.target + loaded->mapping.bias : 0;
        return detour;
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
                      uint64_t tags, bool interrupted)
{
    struct stack_frame frame = {
        .address = address - !interrupted, .pc = address, .tags = tags, .interrupted = interrupted};
    const struct mapping *mapping = process_mapping(process, frame.address);

    if (mapping) {
        frame.module = mapping->module;
        frame.address -= mapping->bias;
        frame.range =
            dictionary_find(&frame.module->binary.dictionary, frame.address, &frame.function);
    }
    array_push(&stack->frames, frame);
}

static void add_caller(const struct process *process, struct call_stack *stack, uint64_t address,
                       uint64_t tags, bool interrupted)
{
    const uint64_t site = detour_at(process, address).site;

    add_frame(process, stack, site ? site : address, tags, interrupted);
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

/* Moves CURSOR on from FRAME, which has no unwind information, and cuts COPY down to its caller.
   Returns the address that FRAME returns to, or 0.  */
static uint64_t step_without_rules(struct unwinding *unwinding, unw_cursor_t *cursor,
                                   const struct stack_frame *frame, struct stack_copy *copy)
{
    uint64_t registers[MACHINE_REGISTERS];

    for (int i = 0; i < MACHINE_REGISTERS; i++)
        if (unw_get_reg(cursor, i, &registers[i]) != 0)
            registers[i] = 0;
    registers[MACHINE_PC] = frame->pc;
    if (!unwind_by_epilogue(unwinding->process, copy, registers))
        return 0;

    const uint64_t popped = registers[MACHINE_SP] - copy->state.registers[MACHINE_SP];
    memcpy(copy->state.registers, registers, sizeof registers);
    copy->state.registers[MACHINE_PC]--; /* A new cursor takes it to be within an instruction.  */
    copy->bytes += popped;
    copy->state.stack_size -= popped;
    *unwinding = (struct unwinding){.process = unwinding->process, .copy = copy};
    return unw_init_remote(cursor, unwinding->process->unwinder, unwinding) == 0
               ? registers[MACHINE_PC]
               : 0;
}

void unwind(struct process *process, const struct stack_copy *sampled, size_t depth,
            struct call_stack *stack)
{
    /* A detour has no unwind information, and its time belongs to its site.  */
    const struct detour detour = detour_at(process, sampled->state.registers[MACHINE_PC]);
    struct stack_copy at_site = *sampled;
    const struct stack_copy *copy = &at_site;
    struct unwinding unwinding = {.process = process, .copy = copy};
    unw_cursor_t cursor;

    if (detour.site)
        arch_leave_detour(&at_site, detour.site, detour.is_call);
    stack->frames.count = stack->states.count = 0;
    stack->is_complete = false;
    add_frame(process, stack, copy->state.registers[MACHINE_PC],
              copy->state.registers[MACHINE_TAGS], !copy->is_in_call);
    stack->frames.items[0].in_detour = detour.site;
    if (stack->wants_states && !copy->is_in_call)
        array_push(&stack->states, copy->state);
    if (depth == 1 || !address_space(process) ||
        unw_init_remote(&cursor, process->unwinder, &unwinding) != 0)
        return;

    while (stack->frames.count < depth) {
        unw_word_t address;
        unw_word_t tags;

        /* Rules that come from libunwind's cache may still refer to expressions in the file.  */
        unw_get_reg(&cursor, UNW_REG_IP, &address);
        unwinding.mapping = process_mapping(process, address);

        const bool leaves_trampoline = MACHINE_MARKS_TRAMPOLINE && unw_is_signal_frame(&cursor) > 0;
        unwinding.lacks_rules = false;

        const int step = unw_step(&cursor);
        /* States are wanted for exact counts, which must not rest on a guess.  */
        address =
            step <= 0 && unwinding.lacks_rules && !stack->wants_states
                ? step_without_rules(&unwinding, &cursor, array_last(&stack->frames), &at_site)
                : 0;
        if (address) {
            add_caller(process, stack, address, at_site.state.registers[MACHINE_TAGS], false);
            continue;
        }
        stack->is_complete = step == 0;
        if (step <= 0 || unw_get_reg(&cursor, UNW_REG_IP, &address) != 0)
            return;
        if (stack->frames.count == 1)
            note_popped_registers(&unwinding, &cursor);
        if (unw_get_reg(&cursor, MACHINE_TAGS, &tags) != 0)
            tags = 0;
        add_caller(process, stack, address, tags,
                   MACHINE_MARKS_TRAMPOLINE ? leaves_trampoline : unw_is_signal_frame(&cursor) > 0);
        if (stack->wants_states && array_last(&stack->frames)->interrupted)
            keep_state(stack, &cursor);
    }
}

void call_stack_free(struct call_stack *stack)
{
    array_free(&stack->frames);
    array_free(&stack->states);
}
