/* The code of counters' sites and of turns.  Each is a branch to a detour, which uses x16 and x17
   and leaves the flags alone.  A thread's base is a word in memory, so there is no need for
   offsets.  */
#include "runtime/recorder/arch/arch.h"

#include "runtime/recorder/arch/aarch64/instruction.h"

#include <sys/auxv.h>

const bool arch_has_offsets = false;

#define IF_NOT_ZERO 0xb5000011U /* cbnz x17 */

bool arch_can_move_base(void)
{
    return true;
}

/* Then a signal can come between a load and its store, which makes counts approximate anyway.  */
static bool lacks_atomics(void)
{
    const unsigned long atomics = 1 << 8; /* HWCAP_ATOMICS */

    return !(getauxval(AT_HWCAP) & atomics);
}

size_t arch_detour_size(const struct sheet_access *access, const struct site_plan *plan)
{
    (void)access;
    return (plan->settles ? 64 : 9) * (size_t)INSTRUCTION_SIZE;
}

bool arch_find_site(struct binary *binary, const struct site_plan *plan, struct site_code *code)
{
    const uint8_t *bytes = binary_bytes(binary, plan->address, INSTRUCTION_SIZE);
    const uint32_t off = bytes ? instruction_at(bytes) : 0;
    const uint32_t opcode = off & ~BRANCH_DISTANCE;

    *code = (struct site_code){plan->address, plan->address + INSTRUCTION_SIZE, opcode == CALL,
                               .size = INSTRUCTION_SIZE};
    memcpy(code->bytes, &off, INSTRUCTION_SIZE);
    if (plan->kind != SITE_RETARGET)
        return plan->reg <= 30 && off == NO_OP;
    code->target = plan->address + (uint64_t)(int64_t)((int32_t)(off << 6) >> 4);
    return opcode == BRANCH || opcode == CALL;
}

static void put(struct annex *annex, uint32_t instruction)
{
    put_fixed(annex->code, instruction, INSTRUCTION_SIZE);
}

/* Puts in x16 where the thread's sheet has what is at ADDRESS in the fallback slab.  */
static void put_own_address(struct annex *annex, uint64_t address)
{
    put(annex, 0xd53bd050); /* mrs x16, tpidr_el0 */
    put(annex, 0xf9400610); /* ldr x16, [x16, BASE_IN_THREAD] */
    put(annex, move_part(IP1, address, 0));
    put(annex, move_part(IP1, address, 1));
    put(annex, 0x8b110210); /* add x16, x16, x17 */
}

static void put_update(struct annex *annex, const struct site_plan *plan)
{
    const bool adds_register = plan->kind == SITE_ADD_REGISTER;

    put_own_address(annex, plan->counter);
    if (lacks_atomics()) {
        put(annex, 0xf9400211);                                                /* ldr x17, [x16] */
        put(annex, adds_register ? 0x8b000231 | plan->reg << 16 : 0x91000631); /* add to x17 */
        put(annex, 0xf9000211);                                                /* str x17, [x16] */
        return;
    }
    if (!adds_register)
        put(annex, move_part(IP1, 1, 0));
    put(annex, 0xf820021f | (adds_register ? plan->reg : IP1) << 16); /* stadd, [x16] */
}

/* See machine_settle_hook.  */
static void put_agent_call(struct annex *annex, const struct sheet_access *access,
                           const struct site_plan *plan, const struct site_code *site)
{
    put(annex, 0xa9bf7bf0); /* stp x16, x30, [sp, -16]! */
    annex_mark(annex, site, 16, false);
    put(annex, move_part(IP1, word_by_address(plan), 0));
    put(annex, move_part(IP1, word_by_address(plan), 1));
    for (unsigned part = 0; part < 4; part++)
        put(annex, move_part(IP0, access->settler, part));
    put(annex, 0xd63f0200); /* blr x16 */
    put(annex, 0xa8c17bf0); /* ldp x16, x30, [sp], 16 */
    annex_mark(annex, site, 0, false);
}

/* A conditional branch with that OPCODE, whose distance has so many BITS, to TARGET in the annex.
 */
static void put_test(struct annex *annex, uint32_t opcode, unsigned bits, size_t target)
{
    const uint32_t distance = (uint32_t)(target - annex->code->count) / INSTRUCTION_SIZE;

    put(annex, opcode | (distance & ((1U << bits) - 1)) << 5);
}

static uint32_t load_from_head(size_t offset)
{
    return 0xf9400211 | (uint32_t)offset / 8 << 10; /* ldr x17, [x16, offset] */
}

/* Takes a NUMBER of 24 bits from x17.  */
static void put_subtraction(struct annex *annex, uint32_t number)
{
    put(annex, 0xd1000231 | (number & 0xfff) << 10);
    put(annex, 0xd1400231 | number >> 12 << 10);
}

/* Leaves room for a branch, which land makes.  */
static size_t put_branch_onward(struct annex *annex)
{
    put(annex, NO_OP);
    return annex->code->count - INSTRUCTION_SIZE;
}

static void land(struct annex *annex, size_t from)
{
    const uint32_t onward = branch(BRANCH, from, annex->code->count);

    memcpy(annex->code->items + from, &onward, INSTRUCTION_SIZE);
}

/* Goes to SLOW unless the head at x16 has this register as settled, or this site and stack while
   the register plainly has no tags.  */
static void put_settled_test(struct annex *annex, const struct site_plan *plan, size_t slow)
{
    const size_t value = offsetof(struct sheet_head, settled.value);
    const size_t end = annex->code->count + 12 * (size_t)INSTRUCTION_SIZE;

    _Static_assert(REGISTER_CHECK & 0x80, "tags must be negative");
    put(annex, load_from_head(value));
    put(annex, 0xca1c0231);                /* eor x17, x17, x28 */
    put_test(annex, 0xb4000011, 19, end);  /* cbz x17 */
    put_test(annex, 0xb7f8001c, 14, slow); /* tbnz x28, 63 */
    put(annex, load_from_head(offsetof(struct sheet_head, settled.site)));
    put_subtraction(annex, word_by_address(plan));
    put_test(annex, IF_NOT_ZERO, 19, slow);
    put(annex, load_from_head(offsetof(struct sheet_head, settled.stack)));
    put(annex, 0xcb3163f1); /* sub x17, sp, x17 */
    put_test(annex, IF_NOT_ZERO, 19, slow);
    put(annex, 0xf900021c | (uint32_t)value / 8 << 10); /* str x28, [x16, value] */
}

/* Puts its rare ways first, and returns where the detour starts.  */
static size_t put_check(struct annex *annex, const struct sheet_access *access,
                        const struct site_plan *plan, const struct site_code *site)
{
    const uint32_t if_negative = 0xb7f80011; /* tbnz x17, 63 */
    const bool is_check = plan->reason == SETTLE_CHECK;
    const size_t slow = annex->code->count;

    put_agent_call(annex, access, plan, site);

    const size_t called = put_branch_onward(annex);
    const size_t second = annex->code->count;
    if (is_check)
        put_settled_test(annex, plan, slow);

    const size_t settled = put_branch_onward(annex);
    const size_t start = annex->code->count;
    put_own_address(annex, access->head);
    put(annex, load_from_head(offsetof(struct sheet_head, tags)));
    put(annex, 0xca1c0231); /* eor x17, x17, x28 */
    put_test(annex, IF_NOT_ZERO, 19, is_check ? second : slow);
    land(annex, settled);
    if (access->capacity) {
        put(annex,
            0xb9400211 | (uint32_t)offsetof(struct sheet_head, capacity) / 4 << 10); /* ldr w17 */
        put_subtraction(annex, access->capacity);
        put_test(annex, if_negative, 14, slow);
    }
    if (is_check) {
        put(annex, load_from_head(offsetof(struct sheet_head, lowest)));
        put(annex, 0x910003f0); /* mov x16, sp */
        put(annex, 0xcb100231); /* sub x17, x17, x16 */
        put_test(annex, if_negative, 14, slow);
    }
    land(annex, called);
    return start;
}

bool arch_make_site(const struct sheet_access *access, const struct site_plan *plan,
                    struct annex *annex, struct site_code *code)
{
    size_t start = annex->code->count;

    annex_mark(annex, code, 0, false);
    if (plan->settles && plan->reason == SETTLE_ENTRY)
        put_agent_call(annex, access, plan, code);
    else if (plan->settles)
        start = put_check(annex, access, plan, code);
    if (plan->counter)
        put_update(annex, plan);
    annex_mark(annex, code, 0, true);

    const uint64_t last = annex->start + annex->code->count;
    const uint32_t on = branch(code->is_call ? CALL : BRANCH, code->address, annex->start + start);
    put(annex, branch(BRANCH, last, code->target));
    memcpy(code->bytes, &on, INSTRUCTION_SIZE);
    return plan->counter <= UINT32_MAX && is_in_reach(code->address, annex->start + start) &&
           is_in_reach(last, code->target);
}
