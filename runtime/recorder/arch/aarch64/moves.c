/* The instructions with which functions save and restore registers.  */
#include "runtime/recorder/arch/arch.h"

#include "runtime/recorder/arch/aarch64/instruction.h"

enum {
    WORD = 8
};

static uint32_t field(uint32_t instruction, unsigned lowest, unsigned bits)
{
    return instruction >> lowest & ((1U << bits) - 1);
}

static int64_t signed_field(uint32_t instruction, unsigned lowest, unsigned bits)
{
    return (int64_t)field(instruction, lowest, bits) -
           ((int64_t)field(instruction, lowest + bits - 1, 1) << bits);
}

/* A field in which 31 is the zero register, rather than the stack pointer.  */
static uint8_t data_register(uint32_t instruction, unsigned lowest)
{
    return field(instruction, lowest, 5) == MACHINE_SP ? NOT_A_REGISTER
                                                       : (uint8_t)field(instruction, lowest, 5);
}

/* A load or a store.  Its INDEXING is 1 if it adds OFFSET to its base afterwards, and 3 if before.
   Only whole general registers are followed.  */
static void add_transfer(struct register_moves *moves, uint32_t instruction, bool is_pair,
                         unsigned indexing, int64_t offset)
{
    const enum move_kind kind = field(instruction, 22, 1) ? MOVE_LOAD : MOVE_STORE;
    const uint8_t base = (uint8_t)field(instruction, 5, 5);
    const int64_t start = indexing == 1 ? 0 : offset;
    const bool is_whole = !field(instruction, 26, 1) &&
                          (is_pair ? field(instruction, 30, 2) == 2
                                   : field(instruction, 30, 2) == 3 && !field(instruction, 23, 1));

    if (is_whole)
        add_register_move(moves, kind, data_register(instruction, 0), base, start);
    if (is_whole && is_pair)
        add_register_move(moves, kind, data_register(instruction, 10), base, start + WORD);
    if (indexing % 2)
        add_register_move(moves, MOVE_SUM, base, base, offset);
}

struct register_moves arch_register_moves(const uint8_t *code, size_t size)
{
    const uint32_t word = size == INSTRUCTION_SIZE ? instruction_at(code) : 0;
    const uint8_t result = (uint8_t)field(word, 0, 5);
    const uint8_t source = (uint8_t)field(word, 5, 5);
    struct register_moves moves = {0};

    if ((word & 0x3a000000) == 0x28000000) { /* ldp, stp */
        const unsigned scale = field(word, 26, 1) ? field(word, 30, 2) : field(word, 31, 1);
        add_transfer(&moves, word, true, field(word, 23, 2),
                     signed_field(word, 15, 7) * (4 << scale));
    } else if ((word & 0x3b200000) == 0x38000000) { /* ldr, str, with a small offset */
        add_transfer(&moves, word, false, field(word, 10, 2), signed_field(word, 12, 9));
    } else if ((word & 0x3b000000) == 0x39000000) { /* The same, with a scaled one.  */
        add_transfer(&moves, word, false, 0, (int64_t)field(word, 10, 12) * WORD);
    } else if ((word & 0xbf800000) == 0x91000000) { /* add, sub, mov to or from sp */
        const int64_t amount = (int64_t)field(word, 10, 12) << 12 * field(word, 22, 1);
        add_register_move(&moves, MOVE_SUM, result, source, field(word, 30, 1) ? -amount : amount);
    } else if ((word & 0xffe0ffe0) == 0xaa0003e0) { /* mov */
        add_register_move(&moves, MOVE_SUM, data_register(word, 0), data_register(word, 16), 0);
    } else if ((word & 0xbfe00000) == 0x8b200000 || (word & 0xff800000) == 0x92000000) {
        /* The other ways to set sp: add or sub of a register, and a mask.  */
        add_register_move(&moves, MOVE_SUM, result, NOT_A_REGISTER, 0);
    } else if ((word & 0xfffffc1f) == 0xd65f0000) { /* ret */
        add_register_move(&moves, MOVE_SUM, MACHINE_PC, source, 0);
    } else if ((word & ~BRANCH_DISTANCE) == CALL || (word & 0xfffffc1f) == 0xd63f0000) {
        add_register_move(&moves, MOVE_SUM, MACHINE_LINK, NOT_A_REGISTER, 0);
    }
    return moves;
}
