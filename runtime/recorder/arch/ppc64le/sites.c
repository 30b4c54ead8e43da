/* The code of counters' sites and of turns.  Each is a branch to a detour, which uses r12 and cr1.
   An update also needs a register for the count.  */
#include "runtime/recorder/arch/ppc64le/instruction.h"

enum {
    SPILL_FRAME = MACHINE_RED_ZONE + 16,
    IN_SECOND_FIELD = 1 << 2 | 1, /* A comparison's first operand: of doublewords, in cr1.  */
};

const bool arch_has_offsets = false;

bool arch_can_move_base(void)
{
    return true;
}

size_t arch_detour_size(const struct sheet_access *access, const struct site_plan *plan)
{
    (void)access;
    return (plan->settles ? 80 : 10) * (size_t)INSTRUCTION_SIZE;
}

bool arch_find_site(struct binary *binary, const struct site_plan *plan, struct site_code *code)
{
    const uint8_t *bytes = binary_bytes(binary, plan->address, INSTRUCTION_SIZE);
    const uint32_t off = bytes ? instruction_at(bytes) : 0;
    const bool is_branch = opcode_of(off) == BRANCH;

    *code = (struct site_code){plan->address,
                               plan->address + (is_branch ? distance_of(off) : INSTRUCTION_SIZE),
                               is_branch && (off & LINKS), .size = INSTRUCTION_SIZE};
    memcpy(code->bytes, &off, INSTRUCTION_SIZE);
    return plan->kind == SITE_RETARGET ? is_branch : off == NO_OP;
}

/* Does an OPCODE with REG and the place in the thread's sheet for ADDRESS in the fallback slab.  It
   leaves that place's base in r12.  */
static void put_own_access(byte_array *code, enum opcode opcode, unsigned reg, uint64_t address)
{
    put_load(code, R12, BASE_IN_THREAD, MACHINE_THREAD);
    put(code, with_immediate(ADD_SHIFTED, R12, R12, high_half(address)));
    put(code, with_immediate(opcode, reg, R12, address));
}

static void put_update(struct annex *annex, const struct site_plan *plan,
                       const struct site_code *site)
{
    const bool adds_register = plan->kind == SITE_ADD_REGISTER;
    const bool spills = plan->needs.scratch == NO_SCRATCH;
    const unsigned count = !spills ? plan->needs.scratch : plan->reg == R11 ? R11 - 1 : R11;
    byte_array *code = annex->code;

    if (spills) {
        put(code, with_immediate(STORE, MACHINE_SP, MACHINE_SP, (uint64_t)-SPILL_FRAME) | UPDATES);
        annex_mark(annex, site, SPILL_FRAME, false);
        put_store(code, count, 8, MACHINE_SP);
    }
    put_own_access(code, LOAD, count, plan->counter);
    put(code, adds_register ? 0x7c000214 | count << 21 | count << 16 | plan->reg << 11 /* add */
                            : with_immediate(ADD_IMMEDIATE, count, count, 1));
    put(code, with_immediate(STORE, count, R12, plan->counter));
    if (spills) {
        put_load(code, count, 8, MACHINE_SP);
        put(code, with_immediate(ADD_IMMEDIATE, MACHINE_SP, MACHINE_SP, SPILL_FRAME));
    }
}

static void put_agent_call(struct annex *annex, const struct sheet_access *access,
                           const struct site_plan *plan, const struct site_code *site)
{
    put_hook_frame(annex->code);
    annex_mark(annex, site, HOOK_FRAME, false);
    put_hook_saves(annex->code);
    put_hook_call(annex->code, access->settler, word_by_address(plan));
    annex_mark(annex, site, 0, false);
}

/* Compares the member of the thread's head at OFFSET with REG.  */
static void put_comparison(byte_array *code, const struct sheet_access *access, size_t offset,
                           unsigned reg)
{
    put_own_access(code, LOAD, R12, access->head + offset);
    put(code, with_immediate(EXTENDED, IN_SECOND_FIELD, R12, reg << 11));
}

/* The same for a NUMBER, and a member that OPCODE loads.  */
static void put_number_comparison(byte_array *code, const struct sheet_access *access,
                                  enum opcode opcode, size_t offset, uint32_t number)
{
    put_own_access(code, opcode, R12, access->head + offset);
    put(code, with_immediate(ADD_SHIFTED, R12, R12, (uint64_t)-high_half(number)));
    put(code, with_immediate(COMPARE_IMMEDIATE, IN_SECOND_FIELD, R12, number));
}

static void put_back_if(byte_array *code, enum condition condition, size_t target)
{
    put(code, branch_if(condition + IN_CR1, code->count, target));
}

/* Goes to SLOW unless the head has this register as settled, or this site and stack while the
   register plainly has no tags.  */
static void put_settled_test(byte_array *code, const struct sheet_access *access,
                             const struct site_plan *plan, size_t slow)
{
    const size_t value = offsetof(struct sheet_head, settled.value);

    put_comparison(code, access, value, MACHINE_TAGS);

    const size_t same = put_onward(code, IF_EQUAL + IN_CR1);
    _Static_assert(REGISTER_CHECK & 0x80, "tags must be negative");
    put(code, with_immediate(COMPARE_IMMEDIATE, IN_SECOND_FIELD, MACHINE_TAGS, 0));
    put_back_if(code, IF_LESS, slow);
    put_number_comparison(code, access, LOAD, offsetof(struct sheet_head, settled.site),
                          word_by_address(plan));
    put_back_if(code, IF_UNEQUAL, slow);
    put_comparison(code, access, offsetof(struct sheet_head, settled.stack), MACHINE_SP);
    put_back_if(code, IF_UNEQUAL, slow);
    put_own_access(code, STORE, MACHINE_TAGS, access->head + value);
    land(code, same);
}

/* Puts its rare ways first, and returns where the detour starts.  */
static size_t put_check(struct annex *annex, const struct sheet_access *access,
                        const struct site_plan *plan, const struct site_code *site)
{
    const bool is_check = plan->reason == SETTLE_CHECK;
    byte_array *code = annex->code;
    const size_t slow = code->count;

    put_agent_call(annex, access, plan, site);

    const size_t called = put_onward(code, ALWAYS);
    const size_t second = code->count;
    if (is_check)
        put_settled_test(code, access, plan, slow);

    const size_t settled = put_onward(code, ALWAYS);
    const size_t start = code->count;
    put_comparison(code, access, offsetof(struct sheet_head, tags), MACHINE_TAGS);
    put_back_if(code, IF_UNEQUAL, is_check ? second : slow);
    land(code, settled);
    if (access->capacity) {
        put_number_comparison(code, access, LOAD_WORD, offsetof(struct sheet_head, capacity),
                              access->capacity);
        put_back_if(code, IF_LESS, slow);
    }
    if (is_check) {
        put_comparison(code, access, offsetof(struct sheet_head, lowest), MACHINE_SP);
        put_back_if(code, IF_LESS, slow);
    }
    land(code, called);
    return start;
}

bool arch_make_site(const struct sheet_access *access, const struct site_plan *plan,
                    struct annex *annex, struct site_code *code)
{
    uint64_t start = annex->start + annex->code->count;

    annex_mark(annex, code, 0, false);
    if (plan->settles && plan->reason == SETTLE_ENTRY)
        put_agent_call(annex, access, plan, code);
    else if (plan->settles)
        start = annex->start + put_check(annex, access, plan, code);
    if (plan->counter)
        put_update(annex, plan, code);
    annex_mark(annex, code, 0, true);

    const uint64_t last = annex->start + annex->code->count;
    const uint32_t on = branch(code->address, start) | (code->is_call ? LINKS : 0);
    put(annex->code, branch(last, code->target));
    memcpy(code->bytes, &on, INSTRUCTION_SIZE);
    return high_half(plan->counter) <= INT16_MAX && plan->counter <= INT32_MAX &&
           is_in_reach(code->address, start) && is_in_reach(last, code->target);
}
