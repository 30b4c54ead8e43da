/* The sites of timers and probes, and instruction counts.  */
#include "runtime/recorder/arch/polling.h"
#include "runtime/recorder/arch/s390x/instruction.h"

const uint64_t arch_jump_reach = INT32_MAX;
const uint8_t arch_breakpoint[] = {0, 1};
const size_t arch_breakpoint_size = sizeof arch_breakpoint;

/* Makes the PATCH that sends SITE to the calls from FIRST on in ANNEX, and adds the way back.  */
static bool finish_calls(struct binary *binary, uint64_t site, uint64_t start, size_t first,
                         byte_array *annex, struct site_patch *patch)
{
    const uint8_t *bytes = binary_bytes(binary, site, JUMP_SIZE);

    patch->on = patch_of(site, relative(JUMP, ALWAYS, site, start + first));
    patch->off = patch_of(site, wide(JUMP, NEVER, 0));
    put(annex, relative(JUMP, ALWAYS, start + annex->count, site + JUMP_SIZE));
    return bytes && memcmp(bytes, patch->off.content.bytes, JUMP_SIZE) == 0 &&
           is_in_reach(site, start) && is_in_reach(site, start + annex->count);
}

bool arch_make_timer(struct binary *binary, const struct timer_step *steps, size_t count,
                     uint64_t start, byte_array *annex, struct site_patch *patch)
{
    const size_t first = annex->count;

    for (const struct timer_step *step = steps; step < steps + count; step++) {
        put_hook_frame(annex);
        put_hook_saves(annex);
        put_hook_call(annex, hook_in(annex, 0), step->word);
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
    put_access(annex, STORE, probe->reg, HOOK_VALUE, MACHINE_SP);
    put_hook_call(annex, hook_in(annex, 1), table);
    return finish_calls(binary, probe->address, start, first, annex, patch);
}

void arch_leave_detour(struct stack_copy *copy, const struct detour *detour)
{
    copy->state.registers[MACHINE_PC] = detour->site;
    if (detour->pushed && stack_copy_pop(copy, detour->pushed))
        memcpy(&copy->state.registers[MACHINE_LINK], copy->bytes - HOOK_FRAME + HOOK_LINK,
               sizeof(uint64_t));
}

/* An instruction on long operands may stop early, and is followed by a branch that starts it again;
   like a repeated one on x86-64, it counts once.  A branch into its own middle is a trap.  */
static bool is_branch(const uint8_t *code)
{
    const uint64_t distance = short_opcode(code) == 0xa74 ? distance_of(code) : 0;

    return branch_mask(code) != NEVER && distance != 2 &&
           !(distance == (uint64_t)-4 && branch_mask(code) == 1);
}

struct instruction_count arch_count_instructions(const uint8_t *code, size_t size, bool is_padding)
{
    struct instruction_count counted = {0};
    size_t at = 0;

    (void)is_padding;
    for (; at < size && size_of(code + at) <= size - at; at += size_of(code + at)) {
        counted.count++;
        counted.branches_within |= counted.ends_in_branch;
        counted.ends_in_branch = is_branch(code + at);
    }
    counted.branches_within |= at != size;
    return counted;
}
