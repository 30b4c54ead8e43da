/* The instructions with which functions save and restore registers.  */
#include "runtime/recorder/arch/s390x/instruction.h"

static uint8_t base_in(const uint8_t *code)
{
    return code[2] >> 4 ? code[2] >> 4 : NOT_A_REGISTER;
}

static int64_t offset_in(const uint8_t *code)
{
    return ((code[2] & 15) << 8 | code[3]) + (size_of(code) == 6 ? (int8_t)code[4] * 4096 : 0);
}

/* From FIRST to LAST.  The base comes last, since loading it would spoil the others' addresses.  */
static void add_transfers(struct register_moves *moves, enum move_kind kind, const uint8_t *code,
                          uint8_t first, uint8_t last)
{
    for (int is_base = 0; is_base < 2; is_base++)
        for (uint8_t reg = first; reg <= last; reg++)
            if ((reg == base_in(code)) == is_base)
                add_register_move(moves, kind, reg, base_in(code),
                                  offset_in(code) + (reg - first) * (int64_t)sizeof(uint64_t));
}

static uint8_t float_register(uint8_t number)
{
    return number < 8 ? MACHINE_FIRST_FLOAT + number % 2 * 4 + number / 2 : NOT_A_REGISTER;
}

struct register_moves arch_register_moves(const uint8_t *code, size_t size)
{
    const unsigned opcode = (unsigned)code[0] << 8 | code[size == 6 ? 5 : 1];
    const uint8_t first = code[1] >> 4;
    const uint8_t second = code[1] & 15;
    const uint8_t result = code[size - 1] >> 4; /* These two, where the opcode has two bytes.  */
    const uint8_t source = code[size - 1] & 15;
    struct register_moves moves = {0};

    if (opcode == LOAD_MANY || opcode == STORE_MANY)
        add_transfers(&moves, opcode == LOAD_MANY ? MOVE_LOAD : MOVE_STORE, code, first, second);
    else if ((opcode == LOAD || opcode == STORE) && !second)
        add_transfers(&moves, opcode == LOAD ? MOVE_LOAD : MOVE_STORE, code, first, first);
    else if ((opcode == LOAD_ADDRESS || code[0] == 0x41) && !second)
        add_register_move(&moves, MOVE_SUM, first, base_in(code), offset_in(code));
    else if (short_opcode(code) == 0xa7b) /* aghi */
        add_register_move(&moves, MOVE_SUM, first, first, (int16_t)(code[2] << 8 | code[3]));
    else if (opcode == 0xb904) /* lgr */
        add_register_move(&moves, MOVE_SUM, result, source, 0);
    else if (opcode == 0xb3c1) /* ldgr */
        add_register_move(&moves, MOVE_SUM, float_register(result), source, 0);
    else if (opcode == 0xb3cd) /* lgdr */
        add_register_move(&moves, MOVE_SUM, result, float_register(source), 0);
    else if (opcode == 0x07fe) /* br r14 */
        add_register_move(&moves, MOVE_SUM, MACHINE_PC, MACHINE_LINK, 0);
    else if (is_call(code))
        add_register_move(&moves, MOVE_SUM, first, NOT_A_REGISTER, 0);
    return moves;
}
