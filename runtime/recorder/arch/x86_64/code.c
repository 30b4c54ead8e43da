/* Sites and instruction counts.  */
#include "runtime/recorder/arch/arch.h"

#include "lib/abi/arch/x86_64/site.h"
#include "lib/abi/value-table.h"
#include "runtime/recorder/arch/x86_64/instruction.h"

const uint64_t arch_jump_reach = INT32_MAX;

enum {
    UPDATE_SIZE = 9
};

bool arch_has_detour(const struct dictionary_site *site)
{
    return site->kind == SITE_JUMP || site->kind == SITE_RETARGET;
}

/* incq %gs:COUNTER, or add %reg, %gs:COUNTER.  */
static void encode_update(const struct dictionary_site *site, uint32_t counter, uint8_t *code)
{
    memcpy(code, (const uint8_t[]){0x65, 0x48, 0xff, 0x04, 0x25}, UPDATE_SIZE - sizeof counter);
    memcpy(code + UPDATE_SIZE - sizeof counter, &counter, sizeof counter);
    if (site->kind == SITE_ADD_REGISTER) {
        code[1] |= (uint8_t)(site->reg >> 3 << 2);
        code[2] = 0x01;
        code[3] |= (uint8_t)((site->reg & 7) << 3);
    }
}

/* Finds the call or jump at a site, past any padding that the assembler put before it.  */
static bool read_branch(struct binary *binary, struct code_patch *found, uint64_t *target,
                        bool *is_call)
{
    ZydisDecodedInstruction instruction = {0};
    const uint8_t *code;

    do {
        found->address += instruction.length;
        size_t size = ZYDIS_MAX_INSTRUCTION_LENGTH;
        while (size && !(code = binary_bytes(binary, found->address, size)))
            size--;
        if (!size || !decode(code, size, &instruction))
            return false;
    } while (instruction.mnemonic == ZYDIS_MNEMONIC_NOP);

    if (!instruction.raw.imm[0].is_relative || instruction.raw.imm[0].size != 32 ||
        instruction.length > sizeof found->content.bytes)
        return false;
    found->content.size = instruction.length;
    memcpy(found->content.bytes, code, instruction.length);
    *target = found->address + instruction.length + (uint64_t)instruction.raw.imm[0].value.s;
    *is_call = instruction.mnemonic == ZYDIS_MNEMONIC_CALL;
    return true;
}

static bool read_no_op(struct binary *binary, enum site_kind kind, struct code_patch *found)
{
    const size_t size = site_off_size(kind == SITE_JUMP);
    const uint8_t *code = binary_bytes(binary, found->address, size);

    found->content.size = (uint8_t)size;
    memcpy(found->content.bytes, site_off(size), size);
    return code && memcmp(code, site_off(size), size) == 0;
}

bool arch_make_site(struct binary *binary, const struct dictionary_site *site, uint64_t counter,
                    uint64_t detour, struct site_patch *patch)
{
    uint64_t target = site->address + site_off_size(site->kind == SITE_JUMP);

    *patch = (struct site_patch){.off.address = site->address};
    if (counter > INT32_MAX || site->reg > 15 ||
        !(site->kind == SITE_RETARGET ? read_branch(binary, &patch->off, &target, &patch->is_call)
                                      : read_no_op(binary, site->kind, &patch->off)))
        return false;

    struct patch *on = &patch->on.content;
    patch->on = patch->off;
    if (!arch_has_detour(site)) {
        encode_update(site, (uint32_t)counter, on->bytes);
        return true;
    }
    if (site->kind == SITE_JUMP)
        on->bytes[0] = JUMP;
    set_target(on->bytes + on->size, patch->on.address + on->size, detour);
    encode_update(site, (uint32_t)counter, patch->detour);
    patch->target = target;
    patch->way_out = UPDATE_SIZE;
    patch->detour[UPDATE_SIZE] = JUMP;
    set_target(patch->detour + UPDATE_SIZE + JUMP_SIZE, detour + UPDATE_SIZE + JUMP_SIZE, target);
    return true;
}

/* Makes the no-op at SITE a jump to the end of the ANNEX that is at START.  */
static bool divert(struct binary *binary, uint64_t site, uint64_t start, const byte_array *annex,
                   struct site_patch *patch)
{
    *patch = (struct site_patch){.off.address = site};
    if (!read_no_op(binary, SITE_JUMP, &patch->off))
        return false;
    patch->on = patch->off;
    patch->on.content.bytes[0] = JUMP;
    set_target(patch->on.content.bytes + JUMP_SIZE, site + JUMP_SIZE, start + annex->count);
    return true;
}

static void call_hook(byte_array *annex, size_t index)
{
    put_bytes(annex, "\xff\x15", 2); /* call *hook(%rip) */
    put_fixed(annex, index * sizeof(uint64_t) - (annex->count + 4), 4);
}

static void jump_back(byte_array *annex, uint64_t start, uint64_t site)
{
    array_push(annex, JUMP);
    put_fixed(annex, site + JUMP_SIZE - (start + annex->count + 4), 4);
}

bool arch_make_timer(struct binary *binary, const struct timer_step *steps, size_t count,
                     uint64_t start, byte_array *annex, struct site_patch *patch)
{
    if (!divert(binary, steps->site, start, annex, patch))
        return false;
    for (size_t i = 0; i < count; i++) {
        put_bytes(annex, "\x48\x8d\x64\x24\x80\x68", 6); /* lea -128(%rsp), %rsp; push $word */
        put_fixed(annex, steps[i].word, 4);
        call_hook(annex, 0);
        put_bytes(annex, "\x48\x8d\xa4\x24\x88\x00\x00\x00", 8); /* lea 136(%rsp), %rsp */
    }
    jump_back(annex, start, steps->site);
    return true;
}

static void leave_probe(byte_array *annex, uint64_t start, uint64_t site)
{
    /* pop %rsi, %rdi; lea 128(%rsp), %rsp */
    put_bytes(annex, "\x5e\x5f\x48\x8d\xa4\x24\x80\x00\x00\x00", 10);
    jump_back(annex, start, site);
}

/* Most values are the first of their set, and need no call.  The value is in rsi, and rdi gets the
   set's offset.  */
static void compare_with_first_of_set(byte_array *annex, uint32_t table)
{
    put_bytes(annex, "\x69\xfe", 2); /* imul $hash, %esi, %edi */
    put_fixed(annex, VALUE_HASH, 4);
    /* shr $rest, %edi; imul $size, %edi, %edi */
    put_bytes(annex, (const uint8_t[]){0xc1, 0xef, 32 - VALUE_SET_BITS, 0x69, 0xff}, 5);
    put_fixed(annex, sizeof(struct value_table) / VALUE_SETS, 4);
    put_bytes(annex, "\x65\x48\x39\xb7", 4); /* cmp %rsi, %gs:value(%rdi) */
    put_fixed(annex, table + offsetof(struct value_entry, value), 4);
}

bool arch_make_probe(struct binary *binary, const struct dictionary_value *probe, uint32_t table,
                     uint64_t start, byte_array *annex, struct site_patch *patch)
{
    if (probe->reg > 15 || table > INT32_MAX - sizeof(struct value_table) ||
        !divert(binary, probe->address, start, annex, patch))
        return false;
    put_bytes(annex, "\x48\x8d\x64\x24\x80\x57\x56", 7); /* lea -128(%rsp), %rsp; push %rdi, %rsi */
    /* mov %reg, %rsi */
    put_bytes(annex,
              (const uint8_t[]){0x48 | probe->reg >> 3 << 2, 0x89, 0xc6 | (probe->reg & 7) << 3},
              3);
    compare_with_first_of_set(annex, table);
    put_bytes(annex, "\x75\x00", 2); /* jne elsewhere */

    const size_t branch_end = annex->count;
    put_bytes(annex, "\x65\x48\xff\x87", 4); /* incq %gs:count(%rdi) */
    put_fixed(annex, table + offsetof(struct value_entry, count), 4);
    leave_probe(annex, start, probe->address);

    annex->items[branch_end - 1] = (uint8_t)(annex->count - branch_end);
    array_push(annex, 0xbf); /* elsewhere: mov $table, %edi */
    put_fixed(annex, table, 4);
    call_hook(annex, 1);
    leave_probe(annex, start, probe->address);
    return true;
}

bool arch_increment_is_interruptible(void)
{
    return false;
}

bool arch_read_loop_slot(const struct stack_copy *copy, const uint64_t *registers, uint32_t slot,
                         uint64_t *value)
{
    const uint64_t address = registers[MACHINE_SP] - MACHINE_RED_ZONE + slot * sizeof *value;
    const uint64_t offset = address - (copy->state.registers[MACHINE_SP] - copy->below);

    if (offset > copy->below + copy->state.stack_size - sizeof *value)
        return false;
    memcpy(value, copy->bytes - copy->below + offset, sizeof *value);
    return true;
}

void arch_leave_detour(struct stack_copy *copy, uint64_t site, bool is_call)
{
    copy->state.registers[MACHINE_PC] = site;
    if (is_call && copy->state.stack_size >= sizeof site) {
        copy->state.registers[MACHINE_SP] += sizeof site;
        copy->state.stack_size -= sizeof site;
        copy->bytes += sizeof site;
    }
}

struct instruction_count arch_count_instructions(const uint8_t *code, size_t size, bool is_padding)
{
    struct instruction_count counted = {0};
    ZydisDecodedInstruction instruction;

    for (size_t at = 0; at < size; at += instruction.length) {
        counted.branches_within |= counted.ends_in_branch;
        if (!decode(code + at, size - at, &instruction)) {
            counted.branches_within = true;
            break;
        }
        counted.count++;
        /* The assembler jumps over long padding.  */
        if (is_padding && instruction.meta.category == ZYDIS_CATEGORY_UNCOND_BR)
            break;
        counted.ends_in_branch = instruction.meta.category == ZYDIS_CATEGORY_COND_BR ||
                                 instruction.meta.category == ZYDIS_CATEGORY_UNCOND_BR;
    }
    return counted;
}
