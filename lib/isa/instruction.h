/* One machine instruction, in terms that suit any machine.  Registers have DWARF's numbers.  */
#ifndef TAGPROF_ISA_INSTRUCTION_H
#define TAGPROF_ISA_INSTRUCTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    /* Only effects know these, and the vector registers, which share the numbers in between.  */
    STACK_REGISTER = 31,
    FIRST_VECTOR_REGISTER = 32,
    FLAGS_REGISTER = 61,
    MEMORY_REGISTER = 62, /* What the instruction loads, or stores.  */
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
    bool is_call;
    bool is_computed_jump;
    bool falls_through; /* Without running other code first.  */
    uint64_t target;    /* Or 0.  */
    uint64_t written;   /* A bit for each register.  */
    struct data_operand data;
    char text[128];
};

enum operation {
    OPERATION_OTHER,
    OPERATION_SUM,     /* Of the constant and each term's register times its factor.  */
    OPERATION_WRAPPED, /* The same, as far as its low bits go: a mask or a remainder.  */
    OPERATION_PRODUCT, /* Of the terms' registers.  */
    OPERATION_CALL,
};

/* What an instruction computes, as far as it takes to follow addresses and chains of dependence. */
struct effect {
    enum operation operation;
    uint8_t result; /* Of the operation.  What else it writes is anybody's guess.  */
    struct effect_term {
        uint8_t reg;
        int64_t factor; /* 0 if there is no such term.  */
    } terms[2];
    int64_t constant;
    uint64_t read; /* Apart from its address's registers.  */
    uint64_t written;
    struct data_operand place; /* Of any data, the stack's and constants too.  */
    uint16_t size;             /* Of that data.  */
    int64_t advance;           /* What it adds to the place's base afterwards.  */
    uint8_t latency;           /* In cycles, roughly, on any recent core.  */
    bool divides;
    bool gives_byte; /* Its result is below 256.  */
    bool is_atomic;
    bool is_computed; /* A jump or a call, to an address that it reads.  */
};

static inline uint8_t vector_register(unsigned number)
{
    return FIRST_VECTOR_REGISTER + number % (FLAGS_REGISTER - FIRST_VECTOR_REGISTER);
}

/* The decoder of an instruction set.  Both functions read the instruction at the start of the SIZE
   bytes of CODE, which were at ADDRESS, and return false if there is none.  */
struct isa {
    const char *machine; /* As uname has it.  */
    bool (*decode)(const uint8_t *code, size_t size, uint64_t address, struct instruction *decoded);
    bool (*effect)(const uint8_t *code, size_t size, uint64_t address, struct effect *effect);
};

extern const struct isa isa_aarch64, isa_ppc64le, isa_s390x, isa_x86_64;

/* The decoder for MACHINE, or if that is null for the one that this runs on.  Null if there is
   none.  Every build has them all.  */
const struct isa *isa_find(const char *machine);

#endif
