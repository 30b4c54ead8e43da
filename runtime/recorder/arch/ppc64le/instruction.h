/* Reading and writing POWER instructions.  */
#ifndef TAGPROF_RECORDER_PPC64LE_INSTRUCTION_H
#define TAGPROF_RECORDER_PPC64LE_INSTRUCTION_H

#include "runtime/recorder/arch/arch.h"

#include <string.h>

enum {
    INSTRUCTION_SIZE = 4,
    BRANCH_REACH = 32 << 20,

    /* Added code has these two for itself.  */
    R11 = 11,
    R12 = 12,
};

/* The first six bits of an instruction.  */
enum opcode {
    PREFIX = 1,
    COMPARE_IMMEDIATE = 11,
    ADD_IMMEDIATE = 14,
    ADD_SHIFTED = 15,
    BRANCH_IF = 16,
    BRANCH = 18,
    BRANCH_TO_REGISTER = 19,
    OR_IMMEDIATE = 24,
    OR_SHIFTED = 25,
    TEST_IMMEDIATE = 28,
    TEST_SHIFTED = 29,
    EXTENDED = 31,
    LOAD_WORD = 32,
    LOAD = 58,
    STORE = 62,
};

/* When a conditional branch is taken, by cr0.  IN_CR1 is added for the next field.  */
enum condition {
    IF_LESS = 12 << 5,
    IF_EQUAL = 12 << 5 | 2,
    IF_NOT_GREATER = 4 << 5 | 1,
    IF_UNEQUAL = 4 << 5 | 2,
    IF_COUNTED_OUT = 18 << 5,
    ALWAYS = 20 << 5,
    IN_CR1 = 4,
};

#define NO_OP 0x60000000U
#define LINKS 1U   /* In a branch, which makes it a call.  */
#define UPDATES 1U /* In a load or a store of a doubleword.  */
#define FROM_LINK 0x7c0802a6U
#define TO_LINK 0x7c0803a6U
#define TO_COUNT 0x7c0903a6U
#define RETURN 0x4e800020U
#define BRANCH_TO_COUNT 0x4e800420U

static inline uint32_t instruction_at(const uint8_t *code)
{
    uint32_t instruction;

    memcpy(&instruction, code, sizeof instruction);
    return instruction;
}

static inline enum opcode opcode_of(uint32_t instruction)
{
    return instruction >> 26;
}

/* How far a BRANCH or a BRANCH_IF goes.  */
static inline uint64_t distance_of(uint32_t instruction)
{
    return (uint64_t)(opcode_of(instruction) == BRANCH ? (int32_t)(instruction << 6) >> 6 & -4
                                                       : (int16_t)(instruction & 0xfffc));
}

static inline bool is_in_reach(uint64_t from, uint64_t to)
{
    return to - from + BRANCH_REACH < 2ULL * BRANCH_REACH;
}

static inline uint32_t branch(uint64_t from, uint64_t to)
{
    return BRANCH << 26 | ((uint32_t)(to - from) & 0x03fffffc);
}

static inline uint32_t branch_if(unsigned condition, uint64_t from, uint64_t to)
{
    return BRANCH_IF << 26 | condition << 16 | ((uint32_t)(to - from) & 0xfffc);
}

/* Its operands are in the order of its fields.  A logical one has its result second.  */
static inline uint32_t with_immediate(enum opcode opcode, unsigned first, unsigned second,
                                      uint64_t immediate)
{
    return (uint32_t)opcode << 26 | first << 21 | second << 16 | (uint16_t)immediate;
}

static inline uint32_t move(unsigned to, unsigned from)
{
    return 0x7c000378 | from << 21 | to << 16 | from << 11;
}

/* What must be added, shifted, before the low half of VALUE is added with its sign.  */
static inline uint16_t high_half(uint64_t value)
{
    return (uint16_t)((value + 0x8000) >> 16);
}

static inline void put(byte_array *code, uint32_t instruction)
{
    put_bytes(code, &instruction, INSTRUCTION_SIZE);
}

static inline void put_load(byte_array *code, unsigned reg, int offset, unsigned base)
{
    put(code, with_immediate(LOAD, reg, base, (uint64_t)offset));
}

static inline void put_store(byte_array *code, unsigned reg, int offset, unsigned base)
{
    put(code, with_immediate(STORE, reg, base, (uint64_t)offset));
}

/* Unless VALUE has 31 bits or fewer, the register's upper half is no part of it.  */
static inline void put_word(byte_array *code, unsigned reg, uint64_t value)
{
    put(code, with_immediate(ADD_SHIFTED, reg, 0, value >> 16));
    put(code, with_immediate(OR_IMMEDIATE, reg, reg, value));
}

static inline void put_constant(byte_array *code, unsigned reg, uint64_t value)
{
    put_word(code, reg, value >> 32);
    put(code, 0x780007c6 | reg << 21 | reg << 16); /* sldi, by 32 */
    put(code, with_immediate(OR_SHIFTED, reg, reg, value >> 16));
    put(code, with_immediate(OR_IMMEDIATE, reg, reg, value));
}

/* Leaves room for a conditional branch, which land makes go to the end of the code.  */
static inline size_t put_onward(byte_array *code, unsigned condition)
{
    put(code, branch_if(condition, 0, 0));
    return code->count - INSTRUCTION_SIZE;
}

static inline void land(byte_array *code, size_t from)
{
    const uint32_t onward = instruction_at(code->items + from) | (uint32_t)(code->count - from);

    memcpy(code->items + from, &onward, INSTRUCTION_SIZE);
}

static inline struct code_patch patch_of(uint64_t address, uint32_t instruction)
{
    struct code_patch patch = {address, {.size = INSTRUCTION_SIZE}};

    memcpy(patch.content.bytes, &instruction, INSTRUCTION_SIZE);
    return patch;
}

/* A call of one of the agent's hooks is these three in turn, with perhaps a store to HOOK_VALUE
   before the last.  It changes no register that the hook does not; see HOOK_FRAME.  */
static inline void put_hook_frame(byte_array *code)
{
    put(code, with_immediate(STORE, MACHINE_SP, MACHINE_SP, (uint64_t)-HOOK_FRAME) | UPDATES);
}

static inline void put_hook_saves(byte_array *code)
{
    put_store(code, R11, HOOK_SAVES, MACHINE_SP);
    put_store(code, R12, HOOK_SAVES + 8, MACHINE_SP);
    put(code, FROM_LINK | R12 << 21);
    put_store(code, R12, HOOK_LINK, MACHINE_SP);
}

static inline void put_hook_call(byte_array *code, uint64_t hook, uint32_t word)
{
    put_word(code, R11, word);
    put_constant(code, R12, hook);
    put(code, TO_LINK | R12 << 21);
    put(code, RETURN | LINKS);
    put_load(code, R12, HOOK_LINK, MACHINE_SP);
    put(code, TO_LINK | R12 << 21);
    put_load(code, R11, HOOK_SAVES, MACHINE_SP);
    put_load(code, R12, HOOK_SAVES + 8, MACHINE_SP);
    put(code, with_immediate(ADD_IMMEDIATE, MACHINE_SP, MACHINE_SP, HOOK_FRAME));
}

#endif
