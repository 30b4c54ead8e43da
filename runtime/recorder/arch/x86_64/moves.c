/* The instructions with which functions save and restore registers.  */
#include "runtime/recorder/arch/arch.h"

#include "runtime/recorder/arch/x86_64/instruction.h"

enum {
    WORD = 8,
    FRAME_POINTER = 6
};

/* In DWARF's numbering; NOT_A_REGISTER unless REG is a whole general one.  */
static uint8_t number_of(ZydisRegister reg)
{
    return ZydisRegisterGetClass(reg) == ZYDIS_REGCLASS_GPR64
               ? dwarf_number(reg - ZYDIS_REGISTER_RAX)
               : NOT_A_REGISTER;
}

static uint8_t register_in(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? number_of(operand->reg.value)
                                                        : NOT_A_REGISTER;
}

/* Adds a move of REG that uses the value of a register OPERAND, or the address of one in memory. */
static void add_move(struct register_moves *moves, enum move_kind kind, uint8_t reg,
                     const ZydisDecodedOperand *operand)
{
    const bool is_simple =
        operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.index == ZYDIS_REGISTER_NONE;

    if (is_simple)
        add_register_move(moves, kind, reg, number_of(operand->mem.base), operand->mem.disp.value);
    else
        add_register_move(moves, kind, reg, register_in(operand), 0);
}

static void add_pop(struct register_moves *moves, uint8_t reg)
{
    add_register_move(moves, MOVE_LOAD, reg, MACHINE_SP, 0);
    if (reg != MACHINE_SP)
        add_register_move(moves, MOVE_SUM, MACHINE_SP, MACHINE_SP, WORD);
}

struct register_moves arch_register_moves(const uint8_t *code, size_t size)
{
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT] = {0};
    ZydisDecodedInstruction instruction;
    ZydisDecoder decoder;
    struct register_moves moves = {0};

    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code, size, &instruction, operands)))
        return moves;

    const uint8_t first = register_in(&operands[0]);
    switch (instruction.mnemonic) {
    case ZYDIS_MNEMONIC_PUSH:
    case ZYDIS_MNEMONIC_PUSHFQ:
        if (instruction.operand_count_visible)
            add_register_move(&moves, MOVE_STORE, first, MACHINE_SP, -WORD);
        add_register_move(&moves, MOVE_SUM, MACHINE_SP, MACHINE_SP, -WORD);
        break;
    case ZYDIS_MNEMONIC_POP:
        add_pop(&moves, first);
        break;
    case ZYDIS_MNEMONIC_POPFQ:
        add_pop(&moves, NOT_A_REGISTER);
        break;
    case ZYDIS_MNEMONIC_LEAVE:
        add_register_move(&moves, MOVE_SUM, MACHINE_SP, FRAME_POINTER, 0);
        add_pop(&moves, FRAME_POINTER);
        break;
    case ZYDIS_MNEMONIC_RET:
        add_pop(&moves, MACHINE_PC);
        break;
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
        if (operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
            add_register_move(&moves, MOVE_SUM, first, first,
                              instruction.mnemonic == ZYDIS_MNEMONIC_ADD
                                  ? operands[1].imm.value.s
                                  : -operands[1].imm.value.s);
        break;
    case ZYDIS_MNEMONIC_LEA:
        add_move(&moves, MOVE_SUM, first, &operands[1]);
        break;
    case ZYDIS_MNEMONIC_MOV:
        if (operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY)
            add_move(&moves, MOVE_STORE, register_in(&operands[1]), &operands[0]);
        else
            add_move(&moves, operands[1].type == ZYDIS_OPERAND_TYPE_MEMORY ? MOVE_LOAD : MOVE_SUM,
                     first, &operands[1]);
        break;
    default:
        break;
    }
    return moves;
}
