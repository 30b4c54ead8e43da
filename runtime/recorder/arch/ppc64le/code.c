/* The sites of timers and probes, and instruction counts.  */
#include "runtime/recorder/arch/polling.h"
#include "runtime/recorder/arch/ppc64le/instruction.h"

const uint64_t arch_jump_reach = BRANCH_REACH - 1;
const uint8_t arch_breakpoint[] = {0x08, 0x00, 0xe0, 0x7f};
const size_t arch_breakpoint_size = sizeof arch_breakpoint;

/* Makes the PATCH that sends SITE to the calls from FIRST on in ANNEX, and adds the way back.  */
static bool finish_calls(struct binary *binary, uint64_t site, uint64_t start, size_t first,
                         byte_array *annex, struct site_patch *patch)
{
    const uint8_t *bytes = binary_bytes(binary, site, INSTRUCTION_SIZE);

    *patch =
        (struct site_patch){patch_of(site, branch(site, start + first)), patch_of(site, NO_OP)};
    put(annex, branch(start + annex->count, site + INSTRUCTION_SIZE));
    return bytes && instruction_at(bytes) == NO_OP && is_in_reach(site, start) &&
           is_in_reach(site, start + annex->count);
}

bool arch_make_timer(struct binary *binary, const struct timer_step *steps, size_t count,
                     uint64_t start, byte_array *annex, struct site_patch *patch)
{
    const size_t first = annex->count;

    for (size_t i = 0; i < count; i++) {
        put_hook_frame(annex);
        put_hook_saves(annex);
        put_hook_call(annex, hook_in(annex, 0), steps[i].word);
    }
    return finish_calls(binary, steps->site, start, first, annex, patch);
}

bool arch_make_probe(struct binary *binary, const struct dictionary_value *probe, uint32_t table,
                     const struct sheet_access *access, uint64_t start, byte_array *annex,
                     struct site_patch *patch)
{
    const size_t first = annex->count;

    (void)access;
    put_hook_frame(annex);
    put_hook_saves(annex);
    put_store(annex, probe->reg, HOOK_VALUE, MACHINE_SP);
    put_hook_call(annex, hook_in(annex, 1), table);
    return finish_calls(binary, probe->address, start, first, annex, patch);
}

void arch_leave_detour(struct stack_copy *copy, const struct detour *detour)
{
    copy->state.registers[MACHINE_PC] = detour->site;
    if (stack_copy_pop(copy, detour->pushed) && detour->pushed == HOOK_FRAME)
        memcpy(&copy->state.registers[MACHINE_LINK], copy->bytes - HOOK_FRAME + HOOK_LINK,
               sizeof(uint64_t));
}

/* One to the next instruction orders a load, and goes nowhere else.  */
static bool is_branch(uint32_t instruction)
{
    const enum opcode opcode = opcode_of(instruction);

    return !(instruction & LINKS) &&
           (opcode == BRANCH_IF ? distance_of(instruction) != INSTRUCTION_SIZE
                                : opcode == BRANCH || instruction == BRANCH_TO_COUNT);
}

struct instruction_count arch_count_instructions(const uint8_t *code, size_t size, bool is_padding)
{
    struct instruction_count counted = {0, size % INSTRUCTION_SIZE != 0, false};

    for (size_t at = 0; at + INSTRUCTION_SIZE <= size; at += INSTRUCTION_SIZE) {
        const uint32_t instruction = instruction_at(code + at);

        counted.count++;
        counted.branches_within |= counted.ends_in_branch;
        /* The assembler jumps over long padding.  */
        if (is_padding && opcode_of(instruction) == BRANCH)
            break;
        counted.ends_in_branch = is_branch(instruction);
        at += opcode_of(instruction) == PREFIX ? INSTRUCTION_SIZE : 0;
    }
    return counted;
}
