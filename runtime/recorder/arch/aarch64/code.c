/* Sites and instruction counts.  */
#include "runtime/recorder/arch/arch.h"

#include "runtime/recorder/arch/aarch64/instruction.h"

#include <sys/auxv.h>

const uint64_t arch_jump_reach = BRANCH_REACH - 1;

bool arch_has_detour(const struct dictionary_site *site)
{
    (void)site;
    return true;
}

bool arch_increment_is_interruptible(void)
{
    const unsigned long atomics = 1 << 8; /* HWCAP_ATOMICS */

    return !(getauxval(AT_HWCAP) & atomics);
}

/* Returns how many instructions it took.  */
static size_t encode_update(const struct dictionary_site *site, uint64_t counter, uint32_t *code)
{
    const bool adds_register = site->kind == SITE_ADD_REGISTER;
    size_t count = 0;

    code[count++] = 0xd53bd050; /* mrs x16, tpidr_el0 */
    code[count++] = 0xf9400610; /* ldr x16, [x16, BASE_IN_THREAD] */
    code[count++] = move_part(IP1, counter, 0);
    code[count++] = move_part(IP1, counter, 1);
    code[count++] = 0x8b110210; /* add x16, x16, x17 */
    if (arch_increment_is_interruptible()) {
        code[count++] = 0xf9400211; /* ldr x17, [x16] */
        code[count++] = adds_register ? 0x8b000231 | site->reg << 16 : 0x91000631; /* add to x17 */
        code[count++] = 0xf9000211; /* str x17, [x16] */
        return count;
    }
    if (!adds_register)
        code[count++] = move_part(IP1, 1, 0);
    code[count++] = 0xf820021f | (adds_register ? site->reg : IP1) << 16; /* stadd, [x16] */
    return count;
}

static struct code_patch patch_of(uint64_t address, uint32_t instruction)
{
    struct code_patch patch = {address, {.size = INSTRUCTION_SIZE}};

    memcpy(patch.content.bytes, &instruction, INSTRUCTION_SIZE);
    return patch;
}

bool arch_make_site(struct binary *binary, const struct dictionary_site *site, uint64_t counter,
                    uint64_t detour, struct site_patch *patch)
{
    const uint8_t *bytes = binary_bytes(binary, site->address, INSTRUCTION_SIZE);
    const uint32_t off = bytes ? instruction_at(bytes) : 0;
    const uint32_t opcode = off & ~BRANCH_DISTANCE;
    uint64_t target = site->address + INSTRUCTION_SIZE;
    uint32_t code[DETOUR_SIZE / INSTRUCTION_SIZE] = {0};

    if (counter > UINT32_MAX || site->reg > 30 ||
        (site->kind == SITE_RETARGET ? opcode != BRANCH && opcode != CALL : off != NO_OP))
        return false;
    if (site->kind == SITE_RETARGET)
        target = site->address + (uint64_t)(int64_t)((int32_t)(off << 6) >> 4);

    const size_t count = encode_update(site, counter, code);
    const uint64_t last = detour + count * INSTRUCTION_SIZE;
    code[count] = branch(BRANCH, last, target);
    patch->is_call = opcode == CALL;
    patch->target = target;
    patch->way_out = (uint8_t)(last - detour);
    patch->off = patch_of(site->address, off);
    patch->on =
        patch_of(site->address, branch(patch->is_call ? CALL : BRANCH, site->address, detour));
    memcpy(patch->detour, code, sizeof code);
    return is_in_reach(site->address, detour) && is_in_reach(last, target);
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
                     uint64_t start, byte_array *annex, struct site_patch *patch)
{
    begin_calls(probe->address, start, annex, patch);
    put(annex, 0xf9000fe0 | probe->reg); /* str xREG, [sp, 24] */
    call_hook(annex, 1, table);
    return end_calls(binary, probe->address, start, annex);
}

bool arch_read_loop_slot(const struct stack_copy *copy, const uint64_t *registers, uint32_t slot,
                         uint64_t *value)
{
    (void)copy;
    *value = slot < MACHINE_SP ? registers[slot] : 0;
    return slot < MACHINE_SP;
}

void arch_leave_detour(struct stack_copy *copy, uint64_t site, bool is_call)
{
    (void)is_call; /* A function that calls has saved its own return address by then.  */
    copy->state.registers[MACHINE_PC] = site;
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
