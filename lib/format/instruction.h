/* One machine instruction, in terms that suit any machine.  Registers have DWARF's numbers.  */
#ifndef TAGPROF_FORMAT_INSTRUCTION_H
#define TAGPROF_FORMAT_INSTRUCTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    NO_REGISTER = 63
};

/* The address of data on the heap, as far as an instruction shows: not the stack's, nor a constant.
 */
struct data_operand {
    bool is_present;
    bool is_chased; /* What it loads replaces one of its own registers.  */
    uint8_t base;
    uint8_t index;
    uint8_t scale;
    int8_t index_bits; /* That count, negative if they have a sign.  */
    int64_t displacement;
};

struct instruction {
    size_t size;
    bool is_branch; /* Of any kind, calls included.  */
    bool is_computed_jump;
    bool falls_through; /* Without running other code first.  */
    uint64_t target;    /* Or 0.  */
    uint64_t written;   /* A bit for each register.  */
    struct data_operand data;
    char text[128];
};

/* These are in arch/.  The first is as uname has it.  */
extern const char instruction_machine[];
bool instruction_decode(const uint8_t *code, size_t size, uint64_t address,
                        struct instruction *decoded);

#endif
