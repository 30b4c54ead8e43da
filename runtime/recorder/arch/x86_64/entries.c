/* A jump replaces a function's first few instructions, which move to the annex.  */

#include "runtime/recorder/arch/entries.h"

#include "runtime/recorder/arch/x86_64/instruction.h"

static uint64_t here(const struct diversions *diversions)
{
    return diversions->annex + diversions->code->count;
}

/* An instruction that ends in the distance from its end to DESTINATION.  */
static void put_relative(struct diversions *diversions, const char *opcode, uint64_t destination)
{
    put_bytes(diversions->code, opcode, strlen(opcode));
    put_fixed(diversions->code, destination - (here(diversions) + 4), 4);
}

static bool is_relative_jump(const ZydisDecodedInstruction *instruction)
{
    return instruction->raw.imm[0].is_relative && instruction->mnemonic != ZYDIS_MNEMONIC_CALL;
}

/* Whether the function's CODE jumps to within its bytes from START to END.  */
static bool jumps_within(const uint8_t *code, size_t size, size_t start, size_t end)
{
    ZydisDecodedInstruction instruction;

    for (size_t at = 0; at < size && decode(code + at, size - at, &instruction);) {
        at += instruction.length;

        const size_t target = at + (size_t)instruction.raw.imm[0].value.s;
        if (is_relative_jump(&instruction) && target > start && target < end)
            return true;
    }
    return false;
}

/* Adds the INSTRUCTION that has these BYTES and ends at END in the process.  */
static bool move_instruction(struct diversions *diversions,
                             const ZydisDecodedInstruction *instruction, const uint8_t *bytes,
                             uint64_t end)
{
    const uint64_t target = end + (uint64_t)instruction->raw.imm[0].value.s;
    const uint8_t family = instruction->opcode & 0xf0;

    if (is_relative_jump(instruction) && instruction->mnemonic == ZYDIS_MNEMONIC_JMP) {
        put_relative(diversions, "\xe9", target);
    } else if (is_relative_jump(instruction) && (family == 0x70 || family == 0x80)) {
        put_relative(diversions, (char[]){0x0f, (char)(0x80 | (instruction->opcode & 0xf)), 0},
                     target);
    } else if (instruction->raw.imm[0].is_relative ||
               instruction->mnemonic == ZYDIS_MNEMONIC_CALL) {
        return false;
    } else {
        put_bytes(diversions->code, bytes, instruction->length);
        if (instruction->attributes & ZYDIS_ATTRIB_IS_RELATIVE)
            set_target(diversions->code->items + diversions->code->count - instruction->length +
                           instruction->raw.disp.offset + 4,
                       here(diversions), end + (uint64_t)instruction->raw.disp.value);
    }
    return true;
}

static void put_jump_to_hook(struct diversions *diversions, const struct diversion *diversion,
                             uint64_t original)
{
    put_relative(diversions, "\x4c\x8d\x05", original); /* lea original(%rip), %r8 */
    if (diversion->sixth)
        put_relative(diversions, "\x4c\x8d\x0d", diversion->sixth); /* lea sixth(%rip), %r9 */
    if (diversion->hook - here(diversions) + arch_jump_reach / 2 < arch_jump_reach) {
        put_relative(diversions, "\xe9", diversion->hook);
    } else {
        put_relative(diversions, "\xff\x25", here(diversions) + 6); /* jmp *next(%rip) */
        put_fixed(diversions->code, diversion->hook, sizeof diversion->hook);
    }
}

const uint64_t arch_diversion_reach = JUMP_SIZE;

uint64_t arch_divert(struct diversions *diversions, const struct diversion *diversion)
{
    static const char landing[] = "\xf3\x0f\x1e\xfa"; /* endbr64, which stays where it is */
    const uint8_t *code = binary_bytes(diversions->binary, diversion->function, diversion->size);
    const uint64_t entry = diversions->bias + diversion->function;
    const uint64_t original = here(diversions);

    if (!code || diversion->size < JUMP_SIZE)
        return 0;

    const size_t start = memcmp(code, landing, strlen(landing)) == 0 ? strlen(landing) : 0;
    size_t end = start;

    put_bytes(diversions->code, code, start);
    note_stand_in(diversions, original, diversion->function);
    for (ZydisDecodedInstruction instruction; end < start + JUMP_SIZE; end += instruction.length) {
        const uint64_t moved = here(diversions);

        if (!decode(code + end, diversion->size - end, &instruction) ||
            !move_instruction(diversions, &instruction, code + end,
                              entry + end + instruction.length))
            return 0;
        note_stand_in(diversions, moved, diversion->function + end);
    }
    if (jumps_within(code, diversion->size, start, end))
        return 0;
    put_relative(diversions, "\xe9", entry + end);
    note_stand_in(diversions, here(diversions) - JUMP_SIZE, diversion->function + end);

    const uint64_t diverted = here(diversions);
    struct code_patch patch = {diversion->function + start, {0, JUMP_SIZE, {JUMP}}};

    put_jump_to_hook(diversions, diversion, original);
    note_stand_in(diversions, diverted, diversion->function);
    set_target(patch.content.bytes + JUMP_SIZE, entry + start + JUMP_SIZE, diverted);
    array_push(&diversions->patches, patch);
    return original;
}
