#include "runtime/recorder/process/frame-rules.h"

#include <dwarf.h>
#include <string.h>

Dwarf_Frame *frame_read(struct module *module, uint64_t address)
{
    struct frame_tables *tables = &module->frame_tables;
    Dwarf_Frame *frame = NULL;
    GElf_Shdr header;

    if (!tables->is_open)
        tables->eh_frame = dwarf_getcfi_elf(module->binary.elf);
    tables->is_open = true;
    if (tables->eh_frame && dwarf_cfi_addrframe(tables->eh_frame, address, &frame) == 0)
        return frame;

    /* This reads all the debugging information, so it waits until there is a use for it.  */
    if (!tables->debug && binary_section(&module->binary, ".debug_frame", &header))
        tables->debug = dwarf_begin_elf(module->binary.elf, DWARF_C_READ, NULL);

    Dwarf_CFI *debug_frame = tables->debug ? dwarf_getcfi(tables->debug) : NULL;
    return debug_frame && dwarf_cfi_addrframe(debug_frame, address, &frame) == 0 ? frame : NULL;
}

int register_of_column(uint64_t column)
{
    for (int number = 0; number < MACHINE_REGISTERS; number++)
        if ((uint64_t)MACHINE_COLUMN(number) == column)
            return number;
    return -1;
}

/* Adds to RULE where FRAME keeps its caller's register NUMBER.  Returns what that makes of RULE. */
static enum rule_kind read_register(Dwarf_Frame *frame, int number, struct frame_rule *rule)
{
    Dwarf_Op room[3];
    Dwarf_Op *steps;
    size_t count;

    if (dwarf_frame_register(frame, MACHINE_COLUMN(number), room, &steps, &count) != 0)
        return RULE_INTRICATE;
    /* No steps at all mean "unchanged", and an empty list of them "undefined".  */
    if (count == 0)
        return steps && number == rule->link ? RULE_OUTERMOST : RULE_PLAIN;
    /* Where the frame's address is not the caller's stack pointer, functions save that as well.  */
    if (number == MACHINE_SP &&
        (MACHINE_CFA_OFFSET || (count == 2 && steps[0].atom == DW_OP_call_frame_cfa &&
                                steps[1].atom == DW_OP_stack_value)))
        return RULE_PLAIN;

    const int64_t offset = MACHINE_CFA_OFFSET + (count == 2 ? (int64_t)steps[1].number : 0);
    if (count > 2 || steps[0].atom != DW_OP_call_frame_cfa ||
        (count == 2 && steps[1].atom != DW_OP_plus_uconst) || offset != (int32_t)offset ||
        number == MACHINE_SP || rule->saved_count == COUNT_OF(rule->saved))
        return RULE_INTRICATE;
    rule->saved[rule->saved_count++] = (struct saved_register){(uint8_t)number, (int32_t)offset};
    return RULE_PLAIN;
}

static enum rule_kind read_rule(Dwarf_Frame *frame, struct frame_rule *rule)
{
    bool is_signal = false;
    const int link = register_of_column((uint64_t)dwarf_frame_info(frame, NULL, NULL, &is_signal));
    enum rule_kind kind = RULE_PLAIN;
    Dwarf_Op *steps;
    size_t count;

    if (is_signal)
        return RULE_SIGNAL;
    if (link < 0 || dwarf_frame_cfa(frame, &steps, &count) != 0 || count != 1 ||
        steps->atom != DW_OP_bregx || register_of_column(steps->number) < 0)
        return RULE_INTRICATE;
    rule->base = (uint8_t)register_of_column(steps->number);
    rule->offset = (int64_t)steps->number2 - MACHINE_CFA_OFFSET;
    rule->link = (uint8_t)link;
    for (int number = 0; number < MACHINE_REGISTERS && kind == RULE_PLAIN; number++)
        kind = read_register(frame, number, rule);
    return kind;
}

const struct frame_rule *frame_rule_at(struct module *module, uint64_t address)
{
    static const struct frame_rule none = {.kind = RULE_NONE};

    if (!module || !module->binary.segments.count)
        return &none;

    struct frame_rule *rule = TABLE_GET(&module->frame_tables.rules, address, struct frame_rule);
    if (rule->kind == RULE_UNREAD) {
        Dwarf_Frame *frame = frame_read(module, address);

        rule->kind = frame ? read_rule(frame, rule) : RULE_NONE;
        free(frame);
    }
    return rule;
}

bool stack_copy_read(const struct stack_copy *copy, uint64_t address, uint64_t *value)
{
    const uint64_t size = copy->below + copy->state.stack_size;
    const uint64_t depth = address - (copy->state.registers[MACHINE_SP] - copy->below);

    if (depth >= size || size - depth < sizeof *value)
        return false;
    memcpy(value, copy->bytes - copy->below + depth, sizeof *value);
    return true;
}

bool frame_rule_apply(const struct frame_rule *rule, const struct stack_copy *copy,
                      uint64_t *registers)
{
    const uint64_t bottom = registers[MACHINE_SP];
    const uint64_t top = registers[rule->base] + (uint64_t)rule->offset;

    if (top < bottom || top - copy->state.registers[MACHINE_SP] > copy->state.stack_size)
        return false;
    for (size_t i = 0; i < rule->saved_count; i++) {
        const uint64_t address = top + (uint64_t)(int64_t)rule->saved[i].offset;

        /* Late in an epilogue the rules still name the places of registers that were popped.  */
        if (!stack_copy_read(copy, address, &registers[rule->saved[i].number]) && address >= bottom)
            return false;
    }
    registers[MACHINE_SP] = top;
    registers[MACHINE_PC] = machine_without_signature(registers[rule->link]);
    return true;
}
