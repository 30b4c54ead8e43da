/* The code of counters' sites and of turns.  With S for a scratch register, it is made of

       an update    incq %gs:counter, or with offsets  mov %gs:offset, S; incq %gs:counter(S)
       a check      cmp %rsp, %gs:lowest; jb slow; cmp %r15, %gs:tags(S); jne second
                    second: unless %gs:settled has %r15, or %rsp and this site, jmp slow
       a turn       mov %gs:offset, S; add %gs:way(S), S; cmp %r15, %gs:tags(S); jne slow
                    mov S, %gs:offset

   where the slow way calls the agent.  Without offsets S is 0, and only compared with: a process
   that shares its parent's slab may find anything in a head.  */
#include "runtime/recorder/arch/arch.h"

#include "lib/abi/arch/x86_64/site.h"
#include "runtime/recorder/arch/x86_64/instruction.h"

#include <sys/auxv.h>

const bool arch_has_offsets = true;

enum {
    RAX = 0,
    RSP = 4,
    R15 = 15,
    NO_BASE = NO_SCRATCH,

    ADD_TO_MEMORY = 0x01,
    ADD_TO_REGISTER = 0x03,
    COMPARE_WITH_MEMORY = 0x39,
    COMPARE_WITH_NUMBER = 0x81,
    STORE = 0x89,
    LOAD = 0x8b,
    LOAD_ADDRESS = 0x8d,
    INCREMENT = 0xff,

    IF_BELOW = 0x72,
    IF_EQUAL = 0x74,
    IF_UNEQUAL = 0x75,
    IF_NEGATIVE = 0x78,
    SHORT_JUMP = 0xeb,
};

bool arch_can_move_base(void)
{
    const unsigned long has_wrgsbase = 1 << 1; /* HWCAP2_FSGSBASE */

    return getauxval(AT_HWCAP2) & has_wrgsbase;
}

/* For a thread that is so many bytes INTO a site of that SIZE.  */
static bool has_loaded_offset(struct site_needs needs, uint64_t into, size_t size,
                              const uint64_t *registers)
{
    return needs.is_wide && into && into < size && registers[dwarf_number(needs.scratch)];
}

bool arch_holds_offset(const struct dictionary_function *function, uint64_t address,
                       const uint64_t *registers)
{
    ARRAY_EACH (site, &function->sites)
        if (has_loaded_offset(site->needs, address - site->address, WIDE_SITE_SIZE, registers))
            return true;
    ARRAY_EACH (turn, &function->turns)
        if (has_loaded_offset(turn->needs, address - turn->address, WIDE_TURN_SIZE, registers))
            return true;
    return false;
}

/* Finds the call or jump at a site, past any padding that the assembler put before it.  */
static bool read_branch(struct binary *binary, struct site_code *found)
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

    found->size = instruction.length;
    memcpy(found->bytes, code, instruction.length);
    found->target = found->address + instruction.length + (uint64_t)instruction.raw.imm[0].value.s;
    found->is_call = instruction.mnemonic == ZYDIS_MNEMONIC_CALL;
    return instruction.raw.imm[0].is_relative && instruction.raw.imm[0].size == 32;
}

bool arch_find_site(struct binary *binary, const struct site_plan *plan, struct site_code *code)
{
    code->address = plan->address;
    code->is_call = false;
    if (plan->reg > R15 || (plan->needs.scratch > R15 && plan->needs.scratch != NO_SCRATCH) ||
        plan->needs.scratch == RSP)
        return false;
    if (plan->kind == SITE_RETARGET)
        return !plan->needs.is_wide && read_branch(binary, code);

    if (plan->needs.is_wide) {
        code->size = plan->counter ? WIDE_SITE_SIZE : WIDE_TURN_SIZE;
        wide_site_off(code->bytes, code->size, plan->needs.scratch);
    } else {
        code->size = (uint8_t)site_off_size(plan->kind == SITE_JUMP);
        memcpy(code->bytes, site_off(code->size), code->size);
    }
    code->target = code->address + code->size;

    const uint8_t *found = binary_bytes(binary, code->address, code->size);
    return found && memcmp(found, code->bytes, code->size) == 0;
}

/* Writes at AT an instruction on the word at %gs:ADDRESS(BASE), and returns its end.  REG is its
   other operand, or the rest of its opcode.  */
static uint8_t *encode(uint8_t *at, uint8_t opcode, unsigned reg, unsigned base, uint64_t address)
{
    const uint32_t displacement = (uint32_t)address;

    *at++ = 0x65;
    *at++ = (uint8_t)(0x48 | reg >> 3 << 2 | (base == NO_BASE ? 0 : base >> 3));
    *at++ = opcode;
    *at++ = (uint8_t)((reg & 7) << 3 | (base == NO_BASE ? RSP : 0x80 | (base & 7)));
    if (base == NO_BASE || (base & 7) == RSP)
        *at++ = base == NO_BASE ? 0x25 : 0x24;
    memcpy(at, &displacement, sizeof displacement);
    return at + sizeof displacement;
}

static uint8_t *encode_update(uint8_t *at, const struct site_plan *plan, unsigned base)
{
    return plan->kind == SITE_ADD_REGISTER
               ? encode(at, ADD_TO_MEMORY, plan->reg, base, plan->counter)
               : encode(at, INCREMENT, 0, base, plan->counter);
}

/* The making of one site.  */
struct making {
    const struct sheet_access *access;
    const struct site_plan *plan;
    struct annex *annex;
    const struct site_code *site;
    unsigned base; /* The register that gets the sheet's offset, or NO_BASE.  */
};

#define IN_HEAD(making, member) ((making)->access->head + offsetof(struct sheet_head, member))

static uint64_t way_of(const struct making *making)
{
    return making->access->head - (making->plan->way + 1ULL) * sizeof(int64_t);
}

static size_t here(const struct making *making)
{
    return making->annex->code->count;
}

static void put(const struct making *making, const char *bytes, size_t size)
{
    put_bytes(making->annex->code, bytes, size);
}

static void put_access(const struct making *making, uint8_t opcode, unsigned reg, unsigned base,
                       uint64_t address)
{
    uint8_t code[ZYDIS_MAX_INSTRUCTION_LENGTH];

    put_bytes(making->annex->code, code, (size_t)(encode(code, opcode, reg, base, address) - code));
}

static void put_offset_load(const struct making *making)
{
    if (making->base != NO_BASE)
        put_access(making, LOAD, making->base, NO_BASE, IN_HEAD(making, offset));
}

/* Returns the jump's end, for land to complete one that goes forward.  */
static size_t put_short_jump(const struct making *making, uint8_t opcode, size_t target)
{
    put(making, (const char[]){(char)opcode, (char)(target - here(making) - 2)}, 2);
    return here(making);
}

static void land(const struct making *making, size_t jump_end)
{
    making->annex->code->items[jump_end - 1] = (uint8_t)(here(making) - jump_end);
}

static void mark(const struct making *making, uint32_t pushed)
{
    annex_mark(making->annex, making->site, pushed, false);
}

static void put_way_out(const struct making *making)
{
    annex_mark(making->annex, making->site, 0, true);
    array_push(making->annex->code, JUMP);
    put_fixed(making->annex->code, making->site->target - (making->annex->start + here(making) + 4),
              4);
}

/* A check has no way, and is told from others by its address.  */
static uint32_t word_of(const struct making *making)
{
    const struct site_plan *plan = making->plan;

    return settling_word(plan->reason, making->access->by_offset,
                         plan->reason == SETTLE_CHECK ? (uint32_t)plan->address : plan->way);
}

/* See machine_settle_hook.  */
static void put_agent_call(const struct making *making)
{
    put(making, "\x48\x8d\x64\x24\x80", 5); /* lea -128(%rsp), %rsp */
    mark(making, MACHINE_RED_ZONE);
    put(making, "\x68", 1); /* push $word */
    put_fixed(making->annex->code, word_of(making), 4);
    mark(making, MACHINE_RED_ZONE + 8);
    put(making, "\xff\x15", 2); /* call *settler(%rip) */
    put_fixed(making->annex->code, -(here(making) + 4), 4);
    put(making, "\x48\x8d\xa4\x24\x88\x00\x00\x00", 8); /* lea 136(%rsp), %rsp */
    mark(making, 0);
}

static void put_comparison(const struct making *making, unsigned base, uint64_t address,
                           uint32_t number)
{
    const size_t prefix = here(making);

    put_access(making, COMPARE_WITH_NUMBER, 7, base, address);
    making->annex->code->items[prefix + 1] &= (uint8_t)~8; /* It has 32 bits.  */
    put_fixed(making->annex->code, number, 4);
}

/* Goes to SLOW unless this is the site and the stack that were last settled, and the register
   plainly has no tags.  */
static void put_same_call_test(const struct making *making, size_t slow)
{
    _Static_assert(REGISTER_CHECK & 0x80, "tags must be negative");

    put(making, "\x4d\x85\xff", 3); /* test %r15, %r15 */
    put_short_jump(making, IF_NEGATIVE, slow);
    put_access(making, COMPARE_WITH_MEMORY, RSP, NO_BASE, IN_HEAD(making, settled.stack));
    put_short_jump(making, IF_UNEQUAL, slow);
    put_comparison(making, NO_BASE, IN_HEAD(making, settled.site), word_of(making));
    put_short_jump(making, IF_UNEQUAL, slow);
    put_access(making, STORE, R15, NO_BASE, IN_HEAD(making, settled.value));
}

/* These two put their rare ways first, and return where the detour starts.  */
static size_t put_check(const struct making *making)
{
    const size_t slow = here(making);

    put_agent_call(making);
    put_offset_load(making);

    const size_t called = put_short_jump(making, SHORT_JUMP, 0);
    const size_t second = here(making);
    put_access(making, COMPARE_WITH_MEMORY, R15, NO_BASE, IN_HEAD(making, settled.value));

    const size_t same_value = put_short_jump(making, IF_EQUAL, 0);
    put_same_call_test(making, slow);

    const size_t same_call = put_short_jump(making, SHORT_JUMP, 0);
    const size_t start = here(making);
    put_access(making, COMPARE_WITH_MEMORY, RSP, NO_BASE, IN_HEAD(making, lowest));
    put_short_jump(making, IF_BELOW, slow);
    put_offset_load(making);
    if (making->access->capacity) {
        put_comparison(making, making->base, IN_HEAD(making, capacity), making->access->capacity);
        put_short_jump(making, IF_BELOW, slow);
    }
    put_access(making, COMPARE_WITH_MEMORY, R15, making->base, IN_HEAD(making, tags));
    put_short_jump(making, IF_UNEQUAL, second);
    land(making, same_value);
    land(making, same_call);
    land(making, called);
    return start;
}

static size_t put_turn(const struct making *making)
{
    const size_t slow = here(making);

    put_agent_call(making);

    const size_t called = put_short_jump(making, SHORT_JUMP, 0);
    const size_t start = here(making);
    put_offset_load(making);
    if (making->base != NO_BASE)
        put_access(making, ADD_TO_REGISTER, making->base, making->base, way_of(making));
    put_access(making, COMPARE_WITH_MEMORY, R15, making->base, IN_HEAD(making, tags));
    put_short_jump(making, IF_UNEQUAL, slow);
    if (making->base != NO_BASE)
        put_access(making, STORE, making->base, NO_BASE, IN_HEAD(making, offset));
    land(making, called);
    return start;
}

static void put_update(const struct making *making, unsigned base)
{
    uint8_t code[ZYDIS_MAX_INSTRUCTION_LENGTH];

    put_bytes(making->annex->code, code, (size_t)(encode_update(code, making->plan, base) - code));
}

/* For a site that needs the offset, and has no register to spare for it.  */
static void put_saving_update(const struct making *making)
{
    const unsigned saved = making->plan->reg == RAX ? RAX + 1 : RAX;

    put(making, "\x48\x8d\x64\x24\x80", 5); /* lea -128(%rsp), %rsp */
    mark(making, MACHINE_RED_ZONE);
    put(making, (const char[]){(char)(0x50 + saved)}, 1); /* push */
    mark(making, MACHINE_RED_ZONE + 8);
    put_access(making, LOAD, saved, NO_BASE, IN_HEAD(making, offset));
    put_update(making, saved);
    put(making, (const char[]){(char)(0x58 + saved)}, 1); /* pop */
    mark(making, MACHINE_RED_ZONE);
    put(making, "\x48\x8d\xa4\x24\x80\x00\x00\x00", 8); /* lea 128(%rsp), %rsp */
}

/* Returns where it starts.  */
static size_t put_detour(const struct making *making)
{
    const struct site_plan *plan = making->plan;
    const bool lacks_register = making->access->by_offset && making->base == NO_BASE;
    size_t start = here(making);

    mark(making, 0);
    if (!plan->settles)
        put_offset_load(making);
    else if (plan->reason == SETTLE_ENTRY || lacks_register)
        put_agent_call(making);
    else
        start = plan->reason == SETTLE_TURN ? put_turn(making) : put_check(making);

    if (plan->counter && lacks_register)
        put_saving_update(making);
    else if (plan->counter)
        put_update(making, making->base);
    put_way_out(making);
    return start;
}

/* What it leaves alone is as it is while the turn is off.  */
static void make_wide_turn(const struct making *making, struct site_code *code)
{
    const unsigned scratch = making->plan->needs.scratch;
    const uint64_t slow = making->annex->start + here(making);
    uint8_t *at = code->bytes + WIDE_LOAD_SIZE + 8;

    mark(making, 0);
    put_agent_call(making);
    put_way_out(making);
    if (making->access->by_offset)
        encode(encode(code->bytes, LOAD, scratch, NO_BASE, IN_HEAD(making, offset)),
               ADD_TO_REGISTER, scratch, scratch, way_of(making));
    at = encode(at, COMPARE_WITH_MEMORY, R15, scratch, IN_HEAD(making, tags));
    *at++ = 0x0f;
    *at++ = IF_UNEQUAL + 0x10;
    at += sizeof(int32_t);
    set_target(at, code->address + (uint64_t)(at - code->bytes), slow);
    if (making->access->by_offset)
        encode(at, STORE, scratch, NO_BASE, IN_HEAD(making, offset));
}

static bool is_inline(const struct sheet_access *access, const struct site_plan *plan)
{
    return !plan->settles && plan->kind <= SITE_ADD_REGISTER &&
           (plan->needs.is_wide || !access->by_offset);
}

size_t arch_detour_size(const struct sheet_access *access, const struct site_plan *plan)
{
    return is_inline(access, plan) ? 0 : plan->settles ? 160 : access->by_offset ? 40 : 16;
}

bool arch_make_site(const struct sheet_access *access, const struct site_plan *plan,
                    struct annex *annex, struct site_code *code)
{
    const unsigned scratch = plan->needs.scratch;
    const struct making making = {access, plan, annex, code, access->by_offset ? scratch : NO_BASE};

    if (is_inline(access, plan) && !plan->needs.is_wide) {
        encode_update(code->bytes, plan, NO_BASE);
    } else if (is_inline(access, plan)) {
        if (access->by_offset)
            encode(code->bytes, LOAD, scratch, NO_BASE, IN_HEAD(&making, offset));
        encode_update(code->bytes + WIDE_LOAD_SIZE, plan, scratch);
    } else if (plan->needs.is_wide && !plan->counter) {
        make_wide_turn(&making, code);
    } else {
        const uint64_t detour = annex->start + put_detour(&making);
        const uint8_t end = plan->kind == SITE_RETARGET ? code->size : JUMP_SIZE;

        if (plan->kind != SITE_RETARGET)
            code->bytes[0] = JUMP;
        set_target(code->bytes + end, code->address + end, detour);
    }
    return plan->counter <= INT32_MAX;
}
