#include "runtime/recorder/process/frame-expressions.h"

#include "runtime/recorder/process/frame-rules.h"

#include <dwarf.h>
#include <string.h>

struct evaluation {
    const struct stack_copy *copy;
    const uint64_t *registers;
    uint64_t frame_address;
    ARRAY(uint64_t) operands;
    bool is_value; /* The result is no address to load from.  */
    bool has_failed;
};

static uint64_t pop(struct evaluation *evaluation)
{
    evaluation->has_failed |= !evaluation->operands.count;
    return evaluation->has_failed ? 0 : evaluation->operands.items[--evaluation->operands.count];
}

static uint64_t value_in(struct evaluation *evaluation, uint64_t column)
{
    const int number = register_of_column(column);

    evaluation->has_failed |= number < 0;
    return number < 0 ? 0 : evaluation->registers[number];
}

static uint64_t combine(struct evaluation *evaluation, uint8_t operation)
{
    const uint64_t right = pop(evaluation);
    const uint64_t left = pop(evaluation);

    switch (operation) {
    case DW_OP_plus:
        return left + right;
    case DW_OP_minus:
        return left - right;
    case DW_OP_mul:
        return left * right;
    case DW_OP_and:
        return left & right;
    case DW_OP_shl:
        return left << right % 64;
    case DW_OP_ge:
        return (int64_t)left >= (int64_t)right;
    default:
        evaluation->has_failed = true;
        return 0;
    }
}

/* What STEP pushes.  These are the operations that compilers, linkers and libraries use here.  */
static uint64_t result_of(struct evaluation *evaluation, const Dwarf_Op *step)
{
    uint64_t loaded = 0;

    switch (step->atom) {
    case DW_OP_lit0 ... DW_OP_lit31:
        return step->atom - DW_OP_lit0;
    case DW_OP_const1u ... DW_OP_consts:
        return step->number;
    case DW_OP_breg0 ... DW_OP_breg31:
        return value_in(evaluation, step->atom - DW_OP_breg0) + step->number;
    case DW_OP_bregx:
        return value_in(evaluation, step->number) + step->number2;
    case DW_OP_regx:
        evaluation->is_value = true;
        return value_in(evaluation, step->number);
    case DW_OP_stack_value:
        evaluation->is_value = true;
        return pop(evaluation);
    case DW_OP_call_frame_cfa:
        return evaluation->frame_address;
    case DW_OP_plus_uconst:
        return pop(evaluation) + step->number;
    case DW_OP_deref:
        evaluation->has_failed |= !stack_copy_read(evaluation->copy, pop(evaluation), &loaded);
        return loaded;
    default:
        return combine(evaluation, step->atom);
    }
}

static uint64_t evaluate(struct evaluation *evaluation, const Dwarf_Op *steps, size_t count)
{
    evaluation->operands.count = 0;
    evaluation->is_value = evaluation->has_failed = false;
    for (const Dwarf_Op *step = steps; step < steps + count; step++) {
        const uint64_t result =
            step->atom == DW_OP_drop ? pop(evaluation) : result_of(evaluation, step);

        if (step->atom != DW_OP_drop)
            array_push(&evaluation->operands, result);
    }
    return pop(evaluation);
}

/* Sets *VALUE to the caller's register NUMBER, unless FRAME says nothing of that.  */
static bool recover(struct evaluation *evaluation, Dwarf_Frame *frame, int number, uint64_t *value)
{
    Dwarf_Op room[3];
    Dwarf_Op *steps;
    size_t count;

    if (dwarf_frame_register(frame, MACHINE_COLUMN(number), room, &steps, &count) != 0)
        return false;
    if (count == 0)
        return true;

    const uint64_t result = evaluate(evaluation, steps, count);
    if (evaluation->is_value)
        *value = result;
    /* Late in an epilogue the rules still name the places of registers that were popped.  */
    return !evaluation->has_failed &&
           (evaluation->is_value || stack_copy_read(evaluation->copy, result, value) ||
            result < evaluation->registers[MACHINE_SP]);
}

static bool find_caller(struct evaluation *evaluation, Dwarf_Frame *frame, uint64_t *caller)
{
    const int link = register_of_column((uint64_t)dwarf_frame_info(frame, NULL, NULL, NULL));
    Dwarf_Op *steps;
    size_t count;

    if (link < 0 || dwarf_frame_cfa(frame, &steps, &count) != 0)
        return false;
    evaluation->frame_address = evaluate(evaluation, steps, count);
    if (evaluation->has_failed)
        return false;
    caller[MACHINE_SP] = evaluation->frame_address - MACHINE_CFA_OFFSET;
    for (int number = 0; number < MACHINE_REGISTERS; number++) {
        if ((number == MACHINE_SP && MACHINE_CFA_OFFSET) ||
            recover(evaluation, frame, number, &caller[number]))
            continue;
        if (number == link || number == MACHINE_SP)
            return false;
        caller[number] = 0;
    }
    caller[MACHINE_PC] = machine_without_signature(caller[link]);
    return true;
}

bool frame_evaluate(struct module *module, uint64_t address, const struct stack_copy *copy,
                    uint64_t *registers)
{
    struct evaluation evaluation = {.copy = copy, .registers = registers};
    Dwarf_Frame *frame = frame_read(module, address);
    uint64_t caller[MACHINE_REGISTERS];

    memcpy(caller, registers, sizeof caller);

    const bool is_found = frame && find_caller(&evaluation, frame, caller);
    if (is_found)
        memcpy(registers, caller, sizeof caller);
    array_free(&evaluation.operands);
    free(frame);
    return is_found;
}
