/* Keeping each thread in the sheet of its tags.

   Where the tag register has tags, they decide.  Where it has none, the code was called by some
   that was not instrumented, and is under whatever tags that was called under; the thread is in
   their sheet already.  Only an exception, a long jump or a change of stacks can make that untrue,
   by abandoning a function that set the register.  So each such function notes its *entrance* from
   code without tags.  A thread that is found without tags, and not in the sheet that it had before
   the last entrance, is either in a callback or has abandoned that function.  The recorder tells
   which from its stack, once for each site and depth.  */
#include "runtime/agent/sheets.h"

enum {
    VERDICT_BITS = 12,
    MOST_QUESTIONS = 4096, /* After these, the order of the stack decides.  */
    /* A move of the base takes some 75 ticks.  Once they are a quarter of a thread's time, detours
       cost less.  */
    TIMED_MOVES = 1 << 15,
    HASTY_TICKS = 300,
    /* Below so many counters a sheet is less than a page, and room to grow would take memory.  */
    DENSE_CAPACITY = 256,
    SPARE_CAPACITY = 16384,
};

/* With tags that no register holds.  */
static const struct settled unsettled = {.value =
                                             NO_TAGS | (uint64_t)-1 >> (64 - REGISTER_CHECK_SHIFT)};

/* Each is the hash of a question, whose lowest bit says whether the function had been left.  */
static uint32_t verdicts[1 << VERDICT_BITS];
static uint32_t questions;

/* The calling thread's, or null if it shares another's slab.  */
static struct sheets *own_sheets(void)
{
    const uint32_t slab = based_head()->owner - 1U;
    struct sheets *sheets = slab < SLAB_LIMIT && slab_memory(slab) ? sheets_of(slab) : NULL;

    if (!sheets || sheets->is_open)
        return sheets;
    return agent.control->slabs[slab].tid == own_tid() && open_sheets(slab) ? sheets : NULL;
}

static void note_move(struct sheets *sheets)
{
    if (++sheets->moves % TIMED_MOVES)
        return;

    const uint64_t ticks = own_ticks() - sheets->counted_from;
    sheets->counted_from += ticks;
    if (ticks < (uint64_t)TIMED_MOVES * HASTY_TICKS && (agent.following & FOLLOWING_MAY_CHANGE) &&
        is_known_process())
        ask_recorder(REQUEST_OFFSETS, (uint64_t[MACHINE_REGISTERS]){0});
}

/* Returns the sheet of TAGS, or null if the calling thread has to do without one.  */
static struct sheet_head *go_to(struct sheets *sheets, uint64_t tags, bool may_ask)
{
    struct sheet_head *sheet = find_sheet(sheets, tags, may_ask);

    if (select_sheet(sheets, sheet ? sheet : sheets->own)) {
        machine_move_base(base_of(sheets->based + 1));
        if (may_ask)
            note_move(sheets);
    }
    return sheet;
}

/* The first of the entrances that lie below STACK.  */
static uint32_t first_below(const struct sheets *sheets, uintptr_t stack)
{
    uint32_t depth = sheets->depth;

    while (depth && sheets->entrances[depth - 1].stack < stack)
        depth--;
    return depth;
}

static uint64_t ask_for_tags(const struct site_state *site)
{
    uint64_t registers[MACHINE_REGISTERS] = {0};

    machine_site_registers(site, registers);
    return is_known_process() ? ask_recorder(REQUEST_TAGS, registers) : 0;
}

/* The tags of the code at SITE, whose register has none.  It is in a sheet for those of NOW.  */
static uint64_t infer_tags(struct sheets *sheets, const struct site_state *site, uintptr_t stack,
                           uint64_t now)
{
    const uint32_t below = first_below(sheets, stack);
    const bool is_above = below < sheets->depth;
    const uint32_t last = is_above || !below ? below : below - 1;
    const struct entrance entrance =
        sheets->depth ? sheets->entrances[last] : (struct entrance){0, NO_TAGS};

    if (entrance.tags == now) {
        sheets->depth = below;
        return now;
    }

    const uint64_t distance = is_above ? 0 : entrance.stack - stack;
    const uint64_t hash = (site->pc ^ distance << 24) * 0x9e3779b97f4a7c15ULL;
    const uint32_t question = (uint32_t)(hash >> (32 - VERDICT_BITS)) | 1;
    uint32_t *verdict = &verdicts[hash >> (64 - VERDICT_BITS)];
    const uint32_t known = *verdict;
    uint64_t tags = ((known | 1) == question ? known & 1 : is_above) ? entrance.tags : now;

    if ((known | 1) != question && questions < MOST_QUESTIONS) {
        const uint64_t answer = ask_for_tags(site);

        questions++;
        tags = answer ? answer : now;
        if (tags == now || tags == entrance.tags)
            *verdict = question - (tags == now);
    }
    if (tags != now)
        sheets->depth = last;
    return tags;
}

/* The tags at SITE.  This also brings the entrances up to date.  */
static uint64_t find_tags(struct sheets *sheets, enum settling reason,
                          const struct site_state *site, bool is_unsure)
{
    const uint64_t now = current_sheet(sheets)->tags;

    if (reason != SETTLE_ENTRY && passes_check(site->tags)) {
        sheets->depth = first_below(sheets, site->sp);
        return site->tags;
    }

    /* An entrance at the same place is of an earlier call.  */
    uint64_t tags = is_unsure ? ask_for_tags(site)
                              : infer_tags(sheets, site, site->sp + (reason == SETTLE_ENTRY), now);
    const uint32_t depth = sheets->depth;
    tags = passes_check(tags) ? tags : NO_TAGS;
    if (reason == SETTLE_ENTRY && depth < MOST_ENTRANCES) {
        sheets->entrances[depth] = (struct entrance){site->sp, tags};
        sheets->depth = depth + 1;
    }
    return tags;
}

/* Sites count in the fallback slab if they cannot be sure that the thread's sheet has room.  */
static void settle_without_sheets(enum settling reason, const struct site_state *site)
{
    if (based_head()->capacity < sheet_capacity) {
        machine_set_base(0);
        start_head((void *)agent.fallback, NO_SLAB); /* A recorder clears it as it leaves.  */
    }
    if (reason == SETTLE_TURN)
        give_up_tags(NULL, site->tags);
}

static bool can_follow(struct sheets *sheets, bool by_offset)
{
    sheets->is_by_offset |= by_offset && (agent.following & FOLLOWING_BY_OFFSET);
    return sheets->is_by_offset || (agent.following & FOLLOWING_BY_BASE);
}

void settle(uint32_t word, struct site_state *site)
{
    const enum settling reason = word & SETTLING_MASK;
    const bool is_unsure = !based_head()->lowest;
    struct sheets *sheets = own_sheets();

    if (!sheets) {
        settle_without_sheets(reason, site);
        return;
    }
    if (!can_follow(sheets, word & SETTLING_BY_OFFSET))
        return;

    struct sheet_head *from = current_sheet(sheets);
    const uint32_t generation = sheets->generation;
    const uint64_t tags = find_tags(sheets, reason, site, is_unsure);
    const struct sheet_head *to = go_to(sheets, tags, true);
    const uint32_t depth = sheets->depth;

    /* A handler that came while its thread's sheet was being made has only that thread's tags.  */
    if (!to && (reason == SETTLE_TURN || !sheets->is_making))
        give_up_tags(sheets, tags);
    if (to && reason == SETTLE_TURN && sheets->is_by_offset && generation == sheets->generation)
        *((int64_t *)from - 1 - (word >> SETTLING_WAY_SHIFT)) = (const char *)to - (char *)from;
    sheets->based->lowest = depth ? sheets->entrances[depth - 1].stack : INT64_MAX;
    sheets->based->settled = reason == SETTLE_CHECK && !passes_check(site->tags)
                                 ? (struct settled){site->tags, site->sp, word}
                                 : unsettled;
    if (reason == SETTLE_ENTRY)
        site->tags = tags;
}

/* Goes to the sheet whose tags are the current ones with TAG's, if IS_IN_REGISTER, and counts an
   entry to TAG there.  */
static void enter(uint64_t tag, bool is_in_register)
{
    const uint32_t level = short_tag(tag) >> FIELD_BITS;
    const uint64_t mask = is_in_register ? field_mask(level) : 0;
    struct sheets *sheets = own_sheets();

    if (!sheets || !can_follow(sheets, true)) {
        give_up_tags(NULL, tag);
        return;
    }

    const uint64_t tags = (current_sheet(sheets)->tags & ~mask) | (tag & mask);
    struct sheet_head *sheet = go_to(sheets, tags, true);
    if (!sheet)
        give_up_tags(sheets, tags);
    else if (short_tag(tag))
        ((uint64_t *)(sheet + 1))[is_in_register ? level : SET_ENTRIES]++;
}

void follow_enter(uint64_t tag)
{
    if (short_tag(tag))
        enter(tag, true);
}

void follow_set(uint64_t tag)
{
    struct slab *slab = own_slab();

    if (slab)
        slab->set_tag = short_tag(tag);
    if (agent.following & FOLLOWING_ON)
        enter(tag, false);
}

long seed_thread(uint32_t slab, uint64_t tags)
{
    struct sheets *sheets = sheets_of(slab);
    struct sheet_head *own = (struct sheet_head *)slab_memory(slab) - 1;

    if (!tags) {
        (sheets->is_open ? sheets->based : own)->lowest = 0;
        return -1;
    }
    if ((!sheets->is_open && !open_sheets(slab)) || !can_follow(sheets, true) || sheets->is_making)
        return -1;

    struct sheet_head *sheet = find_sheet(sheets, tags, false);
    if (!sheet)
        give_up_tags(sheets, tags);
    select_sheet(sheets, sheet ? sheet : own);
    sheets->depth = 0;
    sheets->based->lowest = INT64_MAX;
    sheets->based->settled = unsettled;
    if (agent.control->slabs[slab].tid == own_tid())
        machine_set_base(base_of(sheets->based + 1));
    return base_of(sheets->based + 1);
}

void prepare_sheets(void)
{
    struct sheets *sheets =
        (agent.following & FOLLOWING_ON) && !agent.has_yielded ? own_sheets() : NULL;

    if (sheets)
        reserve_room(sheets);
}

/* Gives the calling thread sheets of the latest capacity.  */
static void renew_sheets(struct sheets *sheets)
{
    const uint64_t tags = current_sheet(sheets)->tags;

    keep_up_with_capacity(sheets);
    if (!go_to(sheets, tags, false))
        give_up_tags(sheets, tags);
}

long fit_sheets(uint32_t counters)
{
    const struct control *control = agent.control;
    const long tid = own_tid();
    const uint32_t ample = counters + counters / 4 + SPARE_CAPACITY;

    /* They grow early, so that threads have mostly caught up by the time that they must.  */
    if (counters < DENSE_CAPACITY ? counters > sheet_capacity
                                  : ample - SPARE_CAPACITY / 2 > sheet_capacity)
        __atomic_store_n(&sheet_capacity,
                         counters < DENSE_CAPACITY ? counters
                         : ample < SLAB_COUNTERS   ? ample
                                                   : SLAB_COUNTERS,
                         __ATOMIC_SEQ_CST);

    uint32_t least = sheet_capacity;
    for (uint32_t slab = 0; slab < control->slabs_used && slab < SLAB_LIMIT; slab++) {
        struct sheets *sheets = control->slabs[slab].state == SLAB_THREAD &&
                                        control->slabs[slab].process == agent.process &&
                                        slab_memory(slab)
                                    ? sheets_of(slab)
                                    : NULL;

        if (sheets && control->slabs[slab].tid == tid && sheets->capacity)
            renew_sheets(sheets);

        const uint32_t held = sheets ? __atomic_load_n(&sheets->capacity, __ATOMIC_SEQ_CST) : 0;
        least = held && held < least ? held : least;
    }
    return least;
}
