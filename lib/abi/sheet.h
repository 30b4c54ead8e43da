/* Counting by tag.  A thread has a *sheet* of counters for each context that it runs in, and its
   sites count in the current one.  The counters in its slab are the sheet for no tags; the others
   lie side by side in further slabs.  The agent makes and finds them (runtime/agent/sheets.c).

   A site finds the current sheet in one of two ways:

   - By the thread's base, which is moved to the sheet.  Sites are then what they are without tags,
     but on x86-64 each change of context takes 25 ns.
   - By an offset from a base that stays at the slab.  A change of context then takes a few loads,
     and each site one more.  Only a wide site has room for that; any other needs a detour.

   Neither reads an address from a register that other code may have used.  A sheet is laid out as

       ways, from the last to the first | struct sheet_head | counters

   A *way* belongs to a turn, and has the distance to the sheet which that turn last went to.  */
#ifndef TAGPROF_ABI_SHEET_H
#define TAGPROF_ABI_SHEET_H

#include "lib/abi/registry.h"

/* What the agent last found in order at a site that checks, in a register without tags.  Another
   check need not call it if the register is the same, or else the site and the stack, as when qsort
   calls back with whatever it has in there.  */
struct settled {
    uint64_t value;
    uint64_t stack;
    uint64_t site; /* Its settling word.  */
};

struct sheet_head {
    uint64_t tags;     /* As the tag register has them.  It is written last.  */
    uintptr_t next;    /* In the agent's hash table.  */
    uint32_t capacity; /* In counters.  */
    uint16_t set_tag;  /* The short one from tagprof_set.  */
    uint16_t owner;    /* The number of its thread's slab, plus one.  */

    /* These are used only in the head that the base selects.  */
    int64_t offset;  /* Of the current sheet.  */
    uint64_t lowest; /* Above this place on the stack, a site that checks must call the agent.  */
    struct settled settled;
};

enum {
    /* A sheet's first counters are the entries by tagprof_enter to its tags, level by level, and
       those by tagprof_set.  */
    SET_ENTRIES = REGISTER_LEVELS,
    ENTRY_COUNTERS,
    MOST_WAYS = 4096,
};

static inline uint32_t sheet_ways(uint32_t capacity)
{
    return capacity < 32 ? 8 : capacity / 4 < MOST_WAYS ? capacity / 4 : MOST_WAYS;
}

/* From a sheet's start to its counters, and to its end.  */
static inline uint64_t sheet_lead(uint32_t capacity)
{
    return sheet_ways(capacity) * sizeof(int64_t) + sizeof(struct sheet_head);
}

static inline uint64_t sheet_size(uint32_t capacity)
{
    return sheet_lead(capacity) + capacity * sizeof(uint64_t);
}

/* Why a site calls the agent.  */
enum settling {
    SETTLE_CHECK,
    SETTLE_TURN,
    SETTLE_ENTRY, /* See TURN_ENTRY.  */
};

enum {
    SETTLING_MASK = 3,
    SETTLING_BY_OFFSET = 4,
    SETTLING_WAY_SHIFT = 3,
};

static inline uint32_t settling_word(enum settling reason, bool by_offset, uint32_t way)
{
    return reason | (by_offset ? SETTLING_BY_OFFSET : 0) | way << SETTLING_WAY_SHIFT;
}

#endif
