/* The sites of timers and probes, and instruction counts.  */
#include "runtime/recorder/arch/arch.h"

#include "runtime/recorder/arch/aarch64/instruction.h"
#include "runtime/recorder/arch/polling.h"

const uint64_t arch_jump_reach = BRANCH_REACH - 1;
const uint8_t arch_breakpoint[] = {0, 0, 0x20, 0xd4};
const size_t arch_breakpoint_size = sizeof arch_breakpoint;

static struct code_patch patch_of(uint64_t address, uint32_t instruction)
{
    struct code_patch patch = {address, {.size = INSTRUCTION_SIZE}};

    memcpy(patch.content.bytes, &instruction, INSTRUCTION_SIZE);
    return patch;
}

static void put(byte_array *annex, uint32_t instruction)
{
    put_fixed(annex, instruction, INSTRUCTION_SIZE);
}

static void begin_calls(uint64_t site, uint64_t start, byte_array *annex, struct site_patch *patch)
{
    patch->off = patch_of(site, NO_OP);
    patch->on = patch_of(site, branch(BRANCH, site, start + annex->count));
    put(annex, 0xa9be7bf0); /* stp x16, x30, [sp, -32]! */
    put(annex, 0xf9000bf1); /* str x17, [sp, 16] */
}

static void call_hook(byte_array *annex, size_t index, uint32_t word)
{
    put(annex, move_part(IP1, word, 0));
    put(annex, move_part(IP1, word, 1));
    /* ldr x16, from the annex's start */
    put(annex,
        0x58000010 |
            ((uint32_t)(index * sizeof(uint64_t) - annex->count) / INSTRUCTION_SIZE & 0x7ffff)
                << 5);
    put(annex, 0xd63f0200); /* blr x16 */
}

static bool end_calls(struct binary *binary, uint64_t site, uint64_t start, byte_array *annex)
{
    const uint64_t literal_reach = 1 << 20;
    const uint8_t *bytes = binary_bytes(binary, site, INSTRUCTION_SIZE);

    put(annex, 0xf9400bf1); /* ldr x17, [sp, 16] */
    put(annex, 0xa8c27bf0); /* ldp x16, x30, [sp], 32 */
    put(annex, branch(BRANCH, start + annex->count, site + INSTRUCTION_SIZE));
    return bytes && instruction_at(bytes) == NO_OP && annex->count < literal_reach &&
           is_in_reach(site, start) && is_in_reach(site, start + annex->count);
}

bool arch_make_timer(struct binary *binary, const struct timer_step *steps, size_t count,
                     uint64_t start, byte_array *annex, struct site_patch *patch)
{
    begin_calls(steps->site, start, annex, patch);
    for (size_t i = 0; i < count; i++)
        call_hook(annex, 0, steps[i].word);
    return end_calls(binary, steps->site, start, annex);
}

bool arch_make_probe(struct binary *binary, const struct dictionary_value *probe, uint32_t table,
                     const struct sheet_access *access, uint64_t start, byte_array *annex,
                     struct site_patch *patch)
{
    (void)access;
    begin_calls(probe->address, start, annex, patch);
    put(annex, 0xf9000fe0 | probe->reg); /* str xREG, [sp, 24] */
    call_hook(annex, 1, table);
    return end_calls(binary, probe->address, start, annex);
}

/* A function that calls has saved its own return address by then.  */
void arch_leave_detour(struct stack_copy *copy, const struct detour *detour)
{
    copy->state.registers[MACHINE_PC] = detour->site;
    /* What it pushes is x16 and the link register.  */
    if (detour->pushed && stack_copy_pop(copy, detour->pushed))
        memcpy(&copy->state.registers[MACHINE_LINK], copy->bytes - detour->pushed + 8,
               sizeof(uint64_t));
}

static bool is_branch(uint32_t instruction)
{
    return (instruction & ~BRANCH_DISTANCE) == BRANCH ||
           (instruction & 0xff000000) == 0x54000000 || /* b.cond */
           (instruction & 0x7c000000) == 0x34000000 || /* cbz and tbz */
           (instruction & 0xfffffc1f) == 0xd61f0000;   /* br */
}

struct instruction_count arch_count_instructions(const uint8_t *code, size_t size, bool is_padding)
{
    struct instruction_count counted = {size / INSTRUCTION_SIZE, size % INSTRUCTION_SIZE != 0,
                                        false};

    (void)is_padding;
    for (size_t i = 0; i < counted.count; i++) {
        counted.branches_within |= counted.ends_in_branch;
        counted.ends_in_branch = is_branch(instruction_at(code + i * INSTRUCTION_SIZE));
    }
    return counted;
}
