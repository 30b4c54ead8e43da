/* A branch replaces the first instruction that all of a function's callers run, which moves to the
   annex.  Those of other modules come to it through two that find the table of contents.  */
#include "runtime/recorder/arch/entries.h"

#include "runtime/recorder/arch/ppc64le/instruction.h"

enum {
    TOC = 2,
    GLOBAL_ENTRY = 2 * INSTRUCTION_SIZE
};

const uint64_t arch_diversion_reach = INSTRUCTION_SIZE;

static uint64_t here(const struct diversions *diversions)
{
    return diversions->annex + diversions->code->count;
}

/* The table of contents that the function with this CODE at ADDRESS sets up, or 0.  */
static uint64_t toc_of(const uint8_t *code, uint64_t address)
{
    const uint32_t high = instruction_at(code);
    const uint32_t low = instruction_at(code + INSTRUCTION_SIZE);
    const bool is_relative = high == with_immediate(ADD_SHIFTED, TOC, R12, high);

    if (low != with_immediate(ADD_IMMEDIATE, TOC, TOC, low) ||
        !(is_relative || high == with_immediate(ADD_SHIFTED, TOC, 0, high)))
        return 0;
    return (is_relative ? address : 0) + (uint64_t)((int64_t)(int16_t)high * 65536 + (int16_t)low);
}

/* Adds the INSTRUCTION that is at ADDRESS in the process.  */
static bool move_instruction(struct diversions *diversions, uint32_t instruction, uint64_t address)
{
    const enum opcode opcode = opcode_of(instruction);

    if (opcode == PREFIX || opcode == BRANCH_TO_REGISTER ||
        ((opcode == BRANCH || opcode == BRANCH_IF) && (instruction & LINKS)))
        return false;
    if (opcode == BRANCH_IF) {
        put(diversions->code, (instruction & 0xffff0000) | 2 * INSTRUCTION_SIZE);
        put(diversions->code, branch(0, 2ULL * INSTRUCTION_SIZE));
    }
    put(diversions->code, opcode == BRANCH || opcode == BRANCH_IF
                              ? branch(here(diversions), address + distance_of(instruction))
                              : instruction);
    return true;
}

uint64_t arch_divert(struct diversions *diversions, const struct diversion *diversion)
{
    const uint8_t *code = binary_bytes(diversions->binary, diversion->function, diversion->size);
    const uint64_t toc = code && diversion->size > GLOBAL_ENTRY
                             ? toc_of(code, diversions->bias + diversion->function)
                             : 0;
    const size_t start = toc ? GLOBAL_ENTRY : 0;
    const uint64_t entry = diversion->function + start;
    const uint64_t site = diversions->bias + entry;
    const uint64_t original = here(diversions);

    if (toc)
        put_constant(diversions->code, TOC, toc);
    if (!code || !move_instruction(diversions, instruction_at(code + start), site))
        return 0;
    note_stand_in(diversions, original, entry);
    put(diversions->code, branch(here(diversions), site + INSTRUCTION_SIZE));
    note_stand_in(diversions, here(diversions) - INSTRUCTION_SIZE, entry + INSTRUCTION_SIZE);

    const uint64_t diverted = here(diversions);
    put_constant(diversions->code, MACHINE_FIRST_ARGUMENT + 4, original);
    put_constant(diversions->code, MACHINE_FIRST_ARGUMENT + 5, diversion->sixth);
    put_constant(diversions->code, R11, diversion->hook);
    put_constant(diversions->code, R12, diversion->wrapper);
    put(diversions->code, TO_COUNT | R12 << 21);
    put(diversions->code, BRANCH_TO_COUNT);
    note_stand_in(diversions, diverted, entry);
    array_push(&diversions->patches, patch_of(entry, branch(site, diverted)));
    return original;
}
