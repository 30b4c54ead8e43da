/* The instructions with which functions save and restore registers.  */
#include "runtime/recorder/arch/ppc64le/instruction.h"

struct register_moves arch_register_moves(const uint8_t *code, size_t size)
{
    const uint32_t word = size == INSTRUCTION_SIZE ? instruction_at(code) : 0;
    const enum opcode opcode = opcode_of(word);
    const uint8_t first = word >> 21 & 31;
    const uint8_t second = word >> 16 & 31;
    const uint8_t base = second ? second : NOT_A_REGISTER;
    const uint32_t without_first = word & ~(31U << 21);
    struct register_moves moves = {0};

    if ((opcode == LOAD || opcode == STORE) && !(word & 2)) {
        const int64_t offset = (int16_t)(word & 0xfffc);

        add_register_move(&moves, opcode == LOAD ? MOVE_LOAD : MOVE_STORE, first, base, offset);
        if (word & UPDATES)
            add_register_move(&moves, MOVE_SUM, base, base, offset);
    } else if (opcode == ADD_IMMEDIATE || opcode == ADD_SHIFTED) {
        add_register_move(&moves, MOVE_SUM, first, base,
                          (int64_t)(int16_t)word * (opcode == ADD_SHIFTED ? 1 << 16 : 1));
    } else if (word == move(second, first)) {
        add_register_move(&moves, MOVE_SUM, second, first, 0);
    } else if (without_first == FROM_LINK) {
        add_register_move(&moves, MOVE_SUM, first, MACHINE_LINK, 0);
    } else if (without_first == TO_LINK) {
        add_register_move(&moves, MOVE_SUM, MACHINE_LINK, first, 0);
    } else if (word == RETURN) {
        add_register_move(&moves, MOVE_SUM, MACHINE_PC, MACHINE_LINK, 0);
    } else if ((opcode == BRANCH || opcode == BRANCH_IF || opcode == BRANCH_TO_REGISTER) &&
               (word & LINKS)) {
        add_register_move(&moves, MOVE_SUM, MACHINE_LINK, NOT_A_REGISTER, 0);
    }
    return moves;
}
