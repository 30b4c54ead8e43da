/* The sites of timers and probes, and instruction counts.  */
#include "runtime/recorder/arch/arch.h"

#include "lib/abi/value-table.h"
#include "runtime/recorder/arch/x86_64/instruction.h"

const uint64_t arch_jump_reach = INT32_MAX;
const uint8_t arch_breakpoint[] = {0xcc};
const size_t arch_breakpoint_size = sizeof arch_breakpoint;

/* Makes the no-op at SITE a jump to the end of the ANNEX that is at START.  */
static bool divert(struct binary *binary, uint64_t site, uint64_t start, const byte_array *annex,
                   struct site_patch *patch)
{
    struct site_code off;

    if (!arch_find_site(binary, &(struct site_plan){site, .kind = SITE_JUMP}, &off))
        return false;
    patch->off = (struct code_patch){site, {.size = JUMP_SIZE}};
    memcpy(patch->off.content.bytes, off.bytes, JUMP_SIZE);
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
static void compare_with_first_of_set(byte_array *annex, uint32_t table,
                                      const struct sheet_access *access)
{
    put_bytes(annex, "\x69\xfe", 2); /* imul $hash, %esi, %edi */
    put_fixed(annex, VALUE_HASH, 4);
    /* shr $rest, %edi; imul $size, %edi, %edi */
    put_bytes(annex, (const uint8_t[]){0xc1, 0xef, 32 - VALUE_SET_BITS, 0x69, 0xff}, 5);
    put_fixed(annex, sizeof(struct value_table) / VALUE_SETS, 4);
    put_bytes(annex, "\x65\x48\x03\x3c\x25", 5); /* add %gs:offset, %rdi */
    put_fixed(annex, access->head + offsetof(struct sheet_head, offset), 4);
    put_bytes(annex, "\x65\x48\x39\xb7", 4); /* cmp %rsi, %gs:value(%rdi) */
    put_fixed(annex, table + offsetof(struct value_entry, value), 4);
}

bool arch_make_probe(struct binary *binary, const struct dictionary_value *probe, uint32_t table,
                     const struct sheet_access *access, uint64_t start, byte_array *annex,
                     struct site_patch *patch)
{
    if (probe->reg > 15 || table > INT32_MAX - sizeof(struct value_table) ||
        !divert(binary, probe->address, start, annex, patch))
        return false;
    put_bytes(annex, "\x48\x8d\x64\x24\x80\x57\x56", 7); /* lea -128(%rsp), %rsp; push %rdi, %rsi */
    /* mov %reg, %rsi */
    put_bytes(annex,
              (const uint8_t[]){0x48 | probe->reg >> 3 << 2, 0x89, 0xc6 | (probe->reg & 7) << 3},
              3);
    if (!access->capacity) {
        compare_with_first_of_set(annex, table, access);
        put_bytes(annex, "\x75\x00", 2); /* jne elsewhere */

        const size_t branch_end = annex->count;
        put_bytes(annex, "\x65\x48\xff\x87", 4); /* incq %gs:count(%rdi) */
        put_fixed(annex, table + offsetof(struct value_entry, count), 4);
        leave_probe(annex, start, probe->address);
        annex->items[branch_end - 1] = (uint8_t)(annex->count - branch_end);
    }
    array_push(annex, 0xbf); /* elsewhere: mov $table, %edi */
    put_fixed(annex, table, 4);
    call_hook(annex, 1);
    leave_probe(annex, start, probe->address);
    return true;
}

void arch_leave_detour(struct stack_copy *copy, const struct detour *detour)
{
    const uint64_t popped = detour->pushed + (detour->is_call ? sizeof detour->site : 0);

    copy->state.registers[MACHINE_PC] = detour->site;
    stack_copy_pop(copy, popped);
}

/* It looks ahead for the branch that closes the loop, and then reads the loop from its start.  */
bool arch_is_in_spin_loop(struct binary *binary, uint64_t address)
{
    const size_t longest = 48;
    const uint8_t *code = binary_bytes(binary, address - longest, 2 * longest);
    ZydisDecodedInstruction instruction;
    size_t start = SIZE_MAX, end = longest;

    while (code && start > longest && decode(code + end, 2 * longest - end, &instruction) &&
           instruction.meta.category != ZYDIS_CATEGORY_RET &&
           instruction.meta.category != ZYDIS_CATEGORY_CALL) {
        end += instruction.length;
        if (instruction.raw.imm[0].is_relative)
            start = end + (size_t)instruction.raw.imm[0].value.s;
    }
    for (size_t at = start;
         start <= longest && at < end && decode(code + at, end - at, &instruction);
         at += instruction.length)
        if (instruction.mnemonic == ZYDIS_MNEMONIC_PAUSE)
            return true;
    return false;
}

struct instruction_count arch_count_instructions(const uint8_t *code, size_t size, bool is_padding)
{
    struct instruction_count counted = {0};
    ZydisDecodedInstruction instruction;
    ZydisDecoder decoder;

    /* All the code that ran comes through here, while the user waits.  */
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
    for (size_t at = 0; at < size; at += instruction.length) {
        counted.branches_within |= counted.ends_in_branch;
        if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, code + at, size - at,
                                                        &instruction))) {
            counted.branches_within = true;
            break;
        }
        counted.count++;
        /* The assembler jumps over long padding.  */
        if (is_padding && instruction.meta.category == ZYDIS_CATEGORY_UNCOND_BR)
            break;
        counted.ends_in_branch = instruction.meta.category == ZYDIS_CATEGORY_COND_BR ||
                                 instruction.meta.category == ZYDIS_CATEGORY_UNCOND_BR;
        /* The linker makes a jump through the GOT direct if it can, and fills the spare byte.  */
        if (code[at] == JUMP && at + JUMP_SIZE + 1 == size && code[size - 1] == 0x90)
            break;
    }
    return counted;
}
