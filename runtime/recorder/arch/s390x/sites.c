/* The code of counters' sites and of turns.  Each is a jump to a detour, which changes the
   condition code, and has the thread's head or counter in one register.  */
#include "runtime/recorder/arch/s390x/instruction.h"

const bool arch_has_offsets = false;

bool arch_can_move_base(void)
{
    return true;
}

size_t arch_detour_size(const struct sheet_access *access, const struct site_plan *plan)
{
    (void)access;
    return plan->settles ? 320 : 56;
}

bool arch_find_site(struct binary *binary, const struct site_plan *plan, struct site_code *code)
{
    const uint8_t *bytes = binary_bytes(binary, plan->address, JUMP_SIZE);
    const bool is_retargeted = plan->kind == SITE_RETARGET;

    if (!bytes || short_opcode(bytes) != (is_retargeted ? CALL : JUMP))
        return false;
    *code = (struct site_code){plan->address,
                               plan->address + (is_retargeted ? distance_of(bytes) : JUMP_SIZE),
                               is_retargeted, .size = JUMP_SIZE};
    memcpy(code->bytes, bytes, JUMP_SIZE);
    return bytes[1] >> 4 == (is_retargeted ? MACHINE_LINK : NEVER);
}

/* What the parts of a detour share.  */
struct maker {
    const struct sheet_access *access;
    const struct site_plan *plan;
    const struct site_code *site;
    struct annex *annex;
    byte_array *code;
    unsigned scratch;
};

/* Puts in the scratch register where the thread's sheet has what is at ADDRESS in the fallback
   slab. The thread pointer is in two access registers.  */
static void put_own_address(const struct maker *maker, uint64_t address)
{
    put(maker->code, 0xb24f0000 | maker->scratch << 4); /* ear, from a0 */
    put_long(maker->code, SHIFT_LEFT, maker->scratch, maker->scratch, 32, 0);
    put(maker->code, 0xb24f0001 | maker->scratch << 4);
    put_access(maker->code, LOAD, maker->scratch, BASE_IN_THREAD, maker->scratch);
    put(maker->code, wide(ADD_UNSIGNED, maker->scratch, address));
}

static void put_update(const struct maker *maker)
{
    put_own_address(maker, maker->plan->counter);
    if (maker->plan->kind == SITE_ADD_REGISTER)
        put_long(maker->code, LOAD_AND_ADD, maker->scratch, maker->plan->reg, 0, maker->scratch);
    else
        put_long(maker->code, ADD_TO_MEMORY, 0, 1, 0, maker->scratch);
}

static void put_agent_call(const struct maker *maker)
{
    put_hook_frame(maker->code);
    annex_mark(maker->annex, maker->site, HOOK_FRAME, false);
    put_hook_saves(maker->code);
    put_hook_call(maker->code, maker->access->settler, word_by_address(maker->plan));
    annex_mark(maker->annex, maker->site, 0, false);
}

/* Compares REG with the member of the head at OFFSET, and goes to TARGET on that CONDITION.  */
static void put_test(const struct maker *maker, unsigned reg, size_t offset,
                     enum condition condition, size_t target)
{
    put_access(maker->code, COMPARE_WITH, reg, (int)offset, maker->scratch);
    put_branch(maker->code, condition, target);
}

/* Goes to SLOW unless the head has this register as settled, or this site and stack while the
   register plainly has no tags.  */
static void put_settled_test(const struct maker *maker, size_t slow)
{
    const size_t value = offsetof(struct sheet_head, settled.value);
    const uint64_t site = offsetof(struct sheet_head, settled.site);
    byte_array *code = maker->code;

    put_access(code, COMPARE_WITH, MACHINE_TAGS, (int)value, maker->scratch);

    const size_t same = put_onward(code, IF_EQUAL);
    _Static_assert(REGISTER_CHECK & 0x80, "tags must be negative");
    put(code, 0xb9020000 | MACHINE_TAGS << 4 | MACHINE_TAGS); /* ltgr */
    put_branch(code, IF_LESS, slow);
    for (uint64_t half = 0; half < 2; half++) {
        put(code, 0xe555ULL << 32 | maker->scratch << 28 | (site + 6 - 2 * half) << 16 |
                      (uint16_t)(word_by_address(maker->plan) >> 16 * half)); /* clhhsi */
        put_branch(code, IF_UNEQUAL, slow);
    }
    put_test(maker, MACHINE_SP, offsetof(struct sheet_head, settled.stack), IF_UNEQUAL, slow);
    put_access(code, STORE, MACHINE_TAGS, (int)value, maker->scratch);
    land(code, same);
}

static void put_spill(const struct maker *maker, enum long_opcode direction)
{
    if (maker->plan->needs.scratch == NO_SCRATCH)
        put_access(maker->code, direction, maker->scratch, SPILL_SLOT, MACHINE_SP);
}

/* Puts its rare ways first, and returns where the detour starts.  */
static size_t put_check(const struct maker *maker)
{
    const bool is_check = maker->plan->reason == SETTLE_CHECK;
    byte_array *code = maker->code;
    const size_t slow = code->count;

    put_agent_call(maker);

    const size_t called = put_onward(code, ALWAYS);
    const size_t second = code->count;
    if (is_check)
        put_settled_test(maker, slow);

    const size_t settled = put_onward(code, ALWAYS);
    const size_t start = code->count;
    put_spill(maker, STORE);
    put_own_address(maker, maker->access->head);
    put_test(maker, MACHINE_TAGS, offsetof(struct sheet_head, tags), IF_UNEQUAL,
             is_check ? second : slow);
    land(code, settled);
    if (is_check)
        put_test(maker, MACHINE_SP, offsetof(struct sheet_head, lowest), IF_GREATER, slow);
    if (maker->access->capacity) {
        put_access(code, LOAD_WORD, maker->scratch, offsetof(struct sheet_head, capacity),
                   maker->scratch);
        put(code, wide(COMPARE_UNSIGNED, maker->scratch, maker->access->capacity));
        put_branch(code, IF_LESS, slow);
    }
    land(code, called);
    return start;
}

bool arch_make_site(const struct sheet_access *access, const struct site_plan *plan,
                    struct annex *annex, struct site_code *code)
{
    const unsigned spilt = plan->reg == 1 ? 2 : 1;
    const struct maker maker = {
        access, plan,        code,
        annex,  annex->code, plan->needs.scratch == NO_SCRATCH ? spilt : plan->needs.scratch};
    uint64_t start = annex->start + annex->code->count;

    annex_mark(annex, code, 0, false);
    if (plan->settles && plan->reason != SETTLE_ENTRY)
        start = annex->start + put_check(&maker);
    else
        put_spill(&maker, STORE);
    if (plan->settles && plan->reason == SETTLE_ENTRY)
        put_agent_call(&maker);
    if (plan->counter)
        put_update(&maker);
    put_spill(&maker, LOAD);
    annex_mark(annex, code, 0, true);

    const uint64_t last = annex->start + annex->code->count;
    const struct code_patch on =
        patch_of(0, code->is_call ? relative(CALL, MACHINE_LINK, code->address, start)
                                  : relative(JUMP, ALWAYS, code->address, start));
    put(annex->code, relative(JUMP, ALWAYS, last, code->target));
    memcpy(code->bytes, on.content.bytes, JUMP_SIZE);
    return plan->counter <= UINT32_MAX && is_in_reach(code->address, start) &&
           is_in_reach(last, code->target);
}
