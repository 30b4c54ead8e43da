#include "runtime/agent/sheets.h"

#include <sys/mman.h>

enum {

    SHEETS_A_REQUEST = 256, /* The recorder is asked for room after so many.  */
    MOST_SHEETS = 1 << 16,
    SMALL_ROOM = 256 << 10,
    /* With fewer, clearing them to make room would happen too often to be borne.  */
    FEWEST_TO_CLEAR = 64,
    /* The rest are left for threads.  */
    LAST_SHEET_SLAB = SLAB_LIMIT / 4 * 3,
};

_Static_assert(sizeof(struct sheets) + MOST_WAYS * sizeof(int64_t) + sizeof(struct sheet_head) <=
                   SLAB_PREFACE,
               "they must fit before a slab's counters");

uint32_t sheet_capacity;

static bool make_preface_private(uint32_t slab)
{
    struct sheets *sheets = sheets_of(slab);

    return !failed(SYSTEM(mmap, sheets, SLAB_PREFACE, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1)) &&
           !failed(SYSTEM(madvise, sheets, SLAB_PREFACE, WIPE_ON_FORK));
}

static bool start_sheets(uint32_t slab)
{
    struct sheets *sheets = sheets_of(slab);
    const bool is_private = make_preface_private(slab);

    start_head(slab_memory(slab), slab);
    if (!is_private)
        return false;
    sheets->slab = slab;
    sheets->is_cramped = lacks_address_space();
    sheets->based = sheets->own = (struct sheet_head *)slab_memory(slab) - 1;
    __atomic_store_n(&sheets->is_open, true, __ATOMIC_RELEASE);
    return true;
}

/* A handler would find the slab without its head, or open the sheets a second time.  */
bool open_sheets(uint32_t slab)
{
    const struct held_signals held = hold_signals();
    const bool is_open = sheets_of(slab)->is_open || start_sheets(slab);

    release_signals(held);
    return is_open;
}

/* Until a process has sheets, looking at a preface would only give it a page.  */
bool forget_sheets(uint32_t slab)
{
    return !sheet_capacity || !sheets_of(slab)->is_open || make_preface_private(slab);
}

static uint16_t set_tag_of(const struct sheets *sheets)
{
    return (uint16_t)((const struct slab *)(sheets->own + 1))->set_tag;
}

static void give_up_tag(uint32_t tag)
{
    if (tag % FIELD_VALUES)
        __atomic_fetch_or(&((struct slab *)agent.fallback)->uncounted[tag / 8], 1 << tag % 8,
                          __ATOMIC_RELAXED);
}

void give_up_tags(const struct sheets *sheets, uint64_t tags)
{
    /* A recorder that is leaving grants no room, and has all the counts that it will use.  */
    if (!recorder_listens())
        return;
    for (uint32_t level = 0; level < REGISTER_LEVELS; level++)
        give_up_tag(level << FIELD_BITS | field_of(tags, level));
    if (sheets)
        give_up_tag(set_tag_of(sheets));
}

bool select_sheet(struct sheets *sheets, struct sheet_head *sheet)
{
    struct sheet_head *based = sheets->is_by_offset ? sheets->own : sheet;
    const bool moves = based != sheets->based;

    if (moves) {
        based->lowest = sheets->based->lowest;
        based->settled = sheets->based->settled;
    }
    based->offset = (char *)sheet - (char *)based;
    sheets->based = based;
    return moves;
}

/* Leaves no way to the sheets that there are.  Their memory is used again from its start.  */
static void lose_sheets(struct sheets *sheets)
{
    int64_t *ways = (int64_t *)sheets->own;

    for (uint32_t i = 0; sheets->count && i < 1 << SHEET_BUCKET_BITS; i++)
        if (sheets->buckets[i])
            sheets->buckets[i] = NULL;
    for (uint32_t i = 1; sheets->count && i <= sheet_ways(sheets->capacity); i++)
        *(ways - i) = 0;
    sheets->count = sheets->filled = 0;
    sheets->used = 0;
    sheets->generation++;
}

void keep_up_with_capacity(struct sheets *sheets)
{
    for (uint32_t wanted;
         (wanted = __atomic_load_n(&sheet_capacity, __ATOMIC_SEQ_CST)) != sheets->capacity;) {
        lose_sheets(sheets);
        sheets->slab_count = 0;
        __atomic_store_n(&sheets->capacity, wanted, __ATOMIC_SEQ_CST);
    }
}

/* In each of its slabs.  */
static uint64_t room_for_sheets(const struct sheets *sheets)
{
    const uint64_t small = SMALL_ROOM + sheet_size(sheets->capacity);

    return sheets->is_cramped && small < SLAB_ROOM ? small : SLAB_ROOM;
}

static bool add_slab(struct sheets *sheets)
{
    struct slab_entry *thread = &agent.control->slabs[sheets->slab];
    void *memory;
    const uint32_t slab = sheets->slab_count < MOST_SHEET_SLABS && recorder_listens()
                              ? claim_slab(thread->tid, &memory)
                              : NO_SLAB;

    if (slab == NO_SLAB)
        return false;
    if (slab > LAST_SHEET_SLAB || base_of(memory) < 0) {
        set_slab_state(slab, SLAB_FREE);
        return false;
    }
    trim_slab(slab, room_for_sheets(sheets), SLAB_ROOM);
    agent.control->slabs[slab].capacity = sheets->capacity;
    agent.control->slabs[slab].sheets = thread->sheets;
    set_slab_state(slab, SLAB_SHEETS);
    __atomic_store_n(&thread->sheets, slab + 1, __ATOMIC_RELEASE);
    sheets->slabs[sheets->slab_count++] = (uint16_t)slab;
    return true;
}

/* Moves on to a slab that has room for one more.  */
static bool find_room(struct sheets *sheets)
{
    if (sheets->used + sheet_size(sheets->capacity) > room_for_sheets(sheets)) {
        sheets->filled++;
        sheets->used = 0;
    }
    return sheets->count < MOST_SHEETS && (sheets->filled < sheets->slab_count || add_slab(sheets));
}

void reserve_room(struct sheets *sheets)
{
    if (__atomic_exchange_n(&sheets->is_making, true, __ATOMIC_ACQUIRE))
        return;
    keep_up_with_capacity(sheets);
    find_room(sheets);
    __atomic_store_n(&sheets->is_making, false, __ATOMIC_RELEASE);
}

static enum room ask_for_room(struct sheets *sheets, bool has_none)
{
    uint64_t registers[MACHINE_REGISTERS] = {[MACHINE_FIRST_ARGUMENT] = has_none};

    /* A vfork child cannot be answered.  */
    if (!is_known_process())
        return has_none ? ROOM_NONE : ROOM_MORE;
    if (select_sheet(sheets, sheets->own))
        machine_move_base(base_of(sheets->own + 1));

    const enum room room = ask_recorder(REQUEST_ROOM, registers);
    if (room == ROOM_CLEARED)
        lose_sheets(sheets);
    return room;
}

static struct sheet_head *make_sheet(struct sheets *sheets, bool may_ask)
{
    const bool has_room = find_room(sheets);
    const bool should_ask = has_room ? sheets->count && sheets->count % SHEETS_A_REQUEST == 0
                                     : sheets->count >= FEWEST_TO_CLEAR;

    if (may_ask && should_ask ? ask_for_room(sheets, !has_room) == ROOM_NONE : !has_room) {
        sheets->is_full = may_ask;
        return NULL;
    }

    char *start = (char *)slab_memory(sheets->slabs[sheets->filled]) + sheets->used;
    sheets->used += sheet_size(sheets->capacity);
    sheets->count++;
    return (struct sheet_head *)(start + sheet_lead(sheets->capacity)) - 1;
}

static __attribute__((noinline)) struct sheet_head *
add_sheet(struct sheets *sheets, struct sheet_head **bucket, uint64_t tags, bool may_ask)
{
    if (sheets->is_full || __atomic_exchange_n(&sheets->is_making, true, __ATOMIC_ACQUIRE))
        return NULL;
    keep_up_with_capacity(sheets);

    struct sheet_head *sheet = make_sheet(sheets, may_ask);
    if (sheet) {
        sheet->next = (uintptr_t)*bucket;
        sheet->capacity = sheets->capacity;
        sheet->set_tag = set_tag_of(sheets);
        sheet->owner = sheets->own->owner;
        __atomic_store_n(&sheet->tags, tags, __ATOMIC_RELEASE);
        __atomic_store_n(bucket, sheet, __ATOMIC_RELEASE);
    }
    __atomic_store_n(&sheets->is_making, false, __ATOMIC_RELEASE);
    return sheet;
}

struct sheet_head *find_sheet(struct sheets *sheets, uint64_t tags, bool may_ask)
{
    const uint16_t set_tag = set_tag_of(sheets);
    const uint64_t hash = (tags + set_tag * 0x10001000101ULL) * 0x9e3779b97f4a7c15ULL;
    struct sheet_head **bucket = &sheets->buckets[hash >> (64 - SHEET_BUCKET_BITS)];

    if (tags == NO_TAGS && !set_tag)
        return sheets->own;
    for (struct sheet_head *sheet = sheets->capacity == sheet_capacity ? *bucket : NULL; sheet;
         sheet = (struct sheet_head *)sheet->next)
        if (sheet->tags == tags && sheet->set_tag == set_tag)
            return sheet;
    return add_sheet(sheets, bucket, tags, may_ask);
}
