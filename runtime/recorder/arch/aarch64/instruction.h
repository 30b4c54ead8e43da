/* Reading and writing AArch64 instructions, and the registers of a stopped thread.  */
#ifndef TAGPROF_RECORDER_AARCH64_INSTRUCTION_H
#define TAGPROF_RECORDER_AARCH64_INSTRUCTION_H

#include "runtime/recorder/arch/register-sets.h"

#include <stdint.h>
#include <string.h>

enum {
    INSTRUCTION_SIZE = 4,
    BRANCH_REACH = 128 << 20,
    IP0 = 16,
    IP1 = 17,
};

#define NO_OP 0xd503201fU
#define SYSTEM_CALL 0xd4000001U
#define BRANCH 0x14000000U
#define CALL 0x94000000U
#define BRANCH_DISTANCE 0x03ffffffU

static inline uint32_t instruction_at(const uint8_t *code)
{
    uint32_t instruction;

    memcpy(&instruction, code, sizeof instruction);
    return instruction;
}

static inline bool is_in_reach(uint64_t from, uint64_t to)
{
    return to - from + BRANCH_REACH < 2ULL * BRANCH_REACH;
}

/* OPCODE is BRANCH or CALL.  */
static inline uint32_t branch(uint32_t opcode, uint64_t from, uint64_t to)
{
    return opcode | ((uint32_t)(to - from) / INSTRUCTION_SIZE & BRANCH_DISTANCE);
}

/* movz for part 0, and movk for the others: sixteen bits of VALUE into REG.  */
static inline uint32_t move_part(unsigned reg, uint64_t value, unsigned part)
{
    return (part ? 0xf2800000 : 0xd2800000) | part << 21 |
           (uint32_t)(value >> 16 * part & 0xffff) << 5 | reg;
}

static inline bool is_system_call_at(pid_t tid, uint64_t address)
{
    return (uint32_t)ptrace(PTRACE_PEEKTEXT, tid, address, NULL) == SYSTEM_CALL;
}

#endif
