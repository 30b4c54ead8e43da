/* Reading and writing the instructions of IBM Z.  Here each is a number, as the manual writes it.
 */
#ifndef TAGPROF_RECORDER_S390X_INSTRUCTION_H
#define TAGPROF_RECORDER_S390X_INSTRUCTION_H

#include "runtime/recorder/arch/arch.h"

enum {
    JUMP_SIZE = 6,
    SPILL_SLOT = 8, /* In the save area; no callee is running to use it.  */
    SYSTEM_CALL = 0x0a,
};

#define JUMP_REACH (1ULL << 32)

/* The masks of branches, after a comparison.  */
enum condition {
    NEVER = 0,
    IF_LESS = 4,
    IF_UNEQUAL = 6,
    IF_EQUAL = 8,
    IF_NOT_LESS = 10,
    IF_GREATER = 2,
    ALWAYS = 15,
};

/* The first and the last byte of instructions that have a long displacement.  */
enum long_opcode {
    LOAD = 0xe304,
    LOAD_WORD = 0xe316,
    COMPARE_WITH = 0xe320,
    STORE = 0xe324,
    LOAD_ADDRESS = 0xe371,
    LOAD_MANY = 0xeb04,
    SHIFT_LEFT = 0xeb0d,
    STORE_MANY = 0xeb24,
    ADD_TO_MEMORY = 0xeb7a,
    LOAD_AND_ADD = 0xebe8,
};

/* The first byte and the fourth digit of those that have an immediate of 32 bits.  */
enum wide_opcode {
    ADDRESS_OF = 0xc00,
    JUMP = 0xc04,
    CALL = 0xc05,
    INSERT_LOW = 0xc09,
    LOAD_HIGH = 0xc0e,
    LOAD_LOW = 0xc0f,
    ADD_UNSIGNED = 0xc2a,
    COMPARE_UNSIGNED = 0xc2e,
};

static inline size_t size_of(const uint8_t *code)
{
    return code[0] < 0x40 ? 2 : code[0] < 0xc0 ? 4 : 6;
}

static inline unsigned short_opcode(const uint8_t *code)
{
    return (unsigned)code[0] << 4 | (code[1] & 15);
}

/* The size of the distance that is at the third byte of some instructions; or 0.  */
static inline size_t distance_size(const uint8_t *code)
{
    static const uint8_t comparing[] = {0x44, 0x45, 0x64, 0x65, 0x76, 0x77, 0x7c, 0x7d, 0x7e, 0x7f};
    const unsigned opcode = short_opcode(code);

    if (opcode == ADDRESS_OF || opcode == JUMP || opcode == CALL || opcode == 0xcc6 ||
        code[0] == 0xc4 || code[0] == 0xc6)
        return 4;
    return (opcode >= 0xa74 && opcode <= 0xa77) || code[0] == 0x84 || code[0] == 0x85 ||
                   (code[0] == 0xec && memchr(comparing, code[5], sizeof comparing))
               ? 2
               : 0;
}

static inline uint64_t distance_of(const uint8_t *code)
{
    int32_t halfwords;
    int16_t few;

    if (distance_size(code) == sizeof few) {
        memcpy(&few, code + 2, sizeof few);
        return 2 * (uint64_t)few;
    }
    memcpy(&halfwords, code + 2, sizeof halfwords);
    return 2 * (uint64_t)halfwords;
}

static inline bool is_call(const uint8_t *code)
{
    return short_opcode(code) == CALL || short_opcode(code) == 0xa75 || code[0] == 0x0d ||
           code[0] == 0x4d;
}

/* The mask of a branch on the condition code, or ALWAYS - 1 for another kind; NEVER for the rest.
 */
static inline unsigned branch_mask(const uint8_t *code)
{
    if (short_opcode(code) == JUMP || short_opcode(code) == 0xa74 || code[0] == 0x47 ||
        (code[0] == 0x07 && (code[1] & 15)))
        return code[1] >> 4;
    return !is_call(code) && (distance_size(code) == 2 || short_opcode(code) == 0xcc6) ? ALWAYS - 1
                                                                                       : NEVER;
}

static inline bool is_in_reach(uint64_t from, uint64_t to)
{
    return to - from + JUMP_REACH < 2 * JUMP_REACH;
}

static inline uint64_t wide(enum wide_opcode opcode, unsigned reg, uint64_t immediate)
{
    return (uint64_t)(opcode >> 4) << 40 | (uint64_t)(reg << 4 | (opcode & 15)) << 32 |
           (uint32_t)immediate;
}

static inline uint64_t relative(enum wide_opcode opcode, unsigned reg, uint64_t from, uint64_t to)
{
    return wide(opcode, reg, (to - from) / 2);
}

/* The first byte tells the size.  */
static inline void put(byte_array *code, uint64_t instruction)
{
    const size_t size = instruction >> 32 ? 6 : instruction >> 16 ? 4 : 2;

    put_bytes(code, (const char *)(&instruction + 1) - size, size);
}

/* SECOND is an index, or the last of several registers.  */
static inline void put_long(byte_array *code, enum long_opcode opcode, unsigned first,
                            unsigned second, int offset, unsigned base)
{
    put(code, (uint64_t)(opcode >> 8) << 40 | (uint64_t)(first << 4 | second) << 32 | base << 28 |
                  ((unsigned)offset & 0xfff) << 16 | ((unsigned)offset >> 12 & 0xff) << 8 |
                  (opcode & 0xff));
}

static inline void put_access(byte_array *code, enum long_opcode opcode, unsigned reg, int offset,
                              unsigned base)
{
    put_long(code, opcode, reg, 0, offset, base);
}

static inline void put_constant(byte_array *code, unsigned reg, uint64_t value)
{
    put(code, wide(LOAD_HIGH, reg, value >> 32));
    put(code, wide(INSERT_LOW, reg, value));
}

static inline void put_branch(byte_array *code, enum condition condition, size_t target)
{
    put(code, 0xa7040000 | condition << 20 | (uint16_t)((target - code->count) / 2));
}

/* Puts a branch with no distance yet, which land makes go to the end of the code.  */
static inline size_t put_onward(byte_array *code, enum condition condition)
{
    put_branch(code, condition, code->count);
    return code->count - 4;
}

static inline void land(byte_array *code, size_t from)
{
    const uint16_t distance = (uint16_t)((code->count - from) / 2);

    memcpy(code->items + from + 2, &distance, sizeof distance);
}

static inline struct code_patch patch_of(uint64_t address, uint64_t instruction)
{
    struct code_patch patch = {address, {.size = JUMP_SIZE}};

    memcpy(patch.content.bytes, (const char *)(&instruction + 1) - JUMP_SIZE, JUMP_SIZE);
    return patch;
}

/* Adds to CODE, which will be at START, what does the same as the instruction that is at ADDRESS.
   That must be no call.  */
static inline void put_moved(byte_array *code, uint64_t start, const uint8_t *instruction,
                             uint64_t address)
{
    const size_t first = code->count;
    const uint64_t target = distance_size(instruction) ? address + distance_of(instruction) : 0;

    put_bytes(code, instruction, size_of(instruction));
    if (distance_size(instruction) == sizeof(uint32_t)) {
        memcpy(code->items + first + 2, &(uint32_t){(uint32_t)((target - start - first) / 2)},
               sizeof(uint32_t));
    } else if (target) {
        const size_t untaken = put_onward(code, ALWAYS);

        land(code, first);
        put(code, relative(JUMP, ALWAYS, start + code->count, target));
        land(code, untaken);
    }
}

/* A call of one of the agent's hooks is these three in turn, with perhaps a store to HOOK_VALUE
   before the last.  It changes no register that the hook does not; see HOOK_FRAME.  */
static inline void put_hook_frame(byte_array *code)
{
    put_access(code, LOAD_ADDRESS, MACHINE_SP, -HOOK_FRAME, MACHINE_SP);
}

static inline void put_hook_saves(byte_array *code)
{
    put_access(code, STORE, MACHINE_LINK, HOOK_LINK, MACHINE_SP);
    put_long(code, STORE_MANY, 0, 1, HOOK_SAVES, MACHINE_SP);
}

static inline void put_hook_call(byte_array *code, uint64_t hook, uint32_t word)
{
    put(code, wide(LOAD_LOW, 0, word));
    put_constant(code, 1, hook);
    put(code, 0x0de1); /* basr r14, r1 */
    put_long(code, LOAD_MANY, 0, 1, HOOK_SAVES, MACHINE_SP);
    put_access(code, LOAD, MACHINE_LINK, HOOK_LINK, MACHINE_SP);
    put_access(code, LOAD_ADDRESS, MACHINE_SP, HOOK_FRAME, MACHINE_SP);
}

#endif
