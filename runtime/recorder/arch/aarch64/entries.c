/* A branch replaces one of a function's first two instructions, which moves to the annex.  */

#include "runtime/recorder/arch/entries.h"

#include "runtime/recorder/arch/aarch64/instruction.h"

/* Indirect calls must land on one of the first two.  */
#define LANDING 0xd503245fU
#define SIGN_RETURN 0xd503233fU
#define UNSIGN_RETURN 0xd50323bfU

static uint64_t here(const struct diversions *diversions)
{
    return diversions->annex + diversions->code->count;
}

static void put(struct diversions *diversions, uint32_t instruction)
{
    put_fixed(diversions->code, instruction, INSTRUCTION_SIZE);
}

static void put_constant(struct diversions *diversions, unsigned reg, uint64_t value)
{
    for (unsigned part = 0; part < 3; part++)
        put(diversions, move_part(reg, value, part));
}

/* The signed number in so many BITS of INSTRUCTION, from the LOWEST on.  */
static uint64_t field_in(uint32_t instruction, unsigned lowest, unsigned bits)
{
    return (uint64_t)((int64_t)((uint64_t)instruction << (64 - lowest - bits)) >> (64 - bits));
}

/* Adds the INSTRUCTION that is at ADDRESS in the process.  */
static bool move_instruction(struct diversions *diversions, uint32_t instruction, uint64_t address)
{
    const unsigned bits = (instruction & 0x7e000000) == 0x34000000   ? 19 /* cbz, cbnz */
                          : (instruction & 0x7e000000) == 0x36000000 ? 14 /* tbz, tbnz */
                                                                     : 0;

    if ((instruction & ~BRANCH_DISTANCE) == BRANCH) {
        put(diversions, branch(BRANCH, here(diversions),
                               address + field_in(instruction, 0, 26) * INSTRUCTION_SIZE));
    } else if (bits) {
        /* The opposite test skips a branch that reaches further.  */
        put(diversions, ((instruction ^ 1 << 24) & ~(((1U << bits) - 1) << 5)) | 2 << 5);
        put(diversions, branch(BRANCH, here(diversions),
                               address + field_in(instruction, 5, bits) * INSTRUCTION_SIZE));
    } else if ((instruction & 0x9f000000) == 0x90000000) { /* adrp */
        put_constant(diversions, instruction & 0x1f,
                     (address & ~0xfffULL) +
                         ((field_in(instruction, 5, 19) << 2 | (instruction >> 29 & 3)) << 12));
    } else if ((instruction & 0x9f000000) == 0x10000000 ||
               (instruction & 0x3b000000) == 0x18000000 ||
               ((instruction & 0x1c000000) == 0x14000000 &&
                (instruction & 0xffc00000) != 0xd5000000)) {
        return false; /* adr, a load of a literal, or another kind of branch */
    } else {
        put(diversions, instruction);
    }
    return true;
}

const uint64_t arch_diversion_reach = INSTRUCTION_SIZE;

uint64_t arch_divert(struct diversions *diversions, const struct diversion *diversion)
{
    const uint8_t *code = binary_bytes(diversions->binary, diversion->function, diversion->size);
    const uint32_t first = code && diversion->size >= INSTRUCTION_SIZE ? instruction_at(code) : 0;
    const size_t start = first == LANDING || first == SIGN_RETURN ? INSTRUCTION_SIZE : 0;
    const uint64_t site = diversions->bias + diversion->function + start;
    const uint64_t original = here(diversions);

    if (!first || diversion->size < start + INSTRUCTION_SIZE)
        return 0;
    put_bytes(diversions->code, code, start);
    if (!move_instruction(diversions, instruction_at(code + start), site))
        return 0;
    note_stand_in(diversions, original, diversion->function + start);
    put(diversions, branch(BRANCH, here(diversions), site + INSTRUCTION_SIZE));
    note_stand_in(diversions, here(diversions) - INSTRUCTION_SIZE,
                  diversion->function + start + INSTRUCTION_SIZE);

    const uint64_t diverted = here(diversions);
    const uint32_t jump = branch(BRANCH, site, diverted);

    if (first == SIGN_RETURN)
        put(diversions, UNSIGN_RETURN);
    put_constant(diversions, 4, original);
    put_constant(diversions, 5, diversion->sixth);
    put_constant(diversions, IP0, diversion->hook);
    put(diversions, 0xd61f0200); /* br x16 */
    note_stand_in(diversions, diverted, diversion->function);
    array_push(&diversions->patches, {diversion->function + start, {.size = INSTRUCTION_SIZE}});
    memcpy(array_last(&diversions->patches)->content.bytes, &jump, INSTRUCTION_SIZE);
    return original;
}
