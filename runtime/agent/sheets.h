/* A thread's sheets: making them, finding them by their tags, and selecting one.  See
   lib/abi/sheet.h.  A signal handler may call any of this in the middle of the rest.  */
#ifndef TAGPROF_AGENT_SHEETS_H
#define TAGPROF_AGENT_SHEETS_H

#include "runtime/agent/agent.h"

#pragma GCC visibility push(hidden)

enum {
    SHEET_BUCKET_BITS = 13,
    MOST_SHEET_SLABS = 2048,
    MOST_ENTRANCES = 64,
};

/* A call of a function that sets the tag register, and found no tags in it.  */
struct entrance {
    uintptr_t stack;
    uint64_t tags; /* Those that it was called under.  */
};

/* It lies in the preface of the thread's slab, which is made private for it and is zeroed by a
   fork. So a process that shares its parent's slab never meets the address of a sheet that it
   lacks.  */
struct sheets {
    bool is_open;
    bool is_by_offset;
    bool is_making;  /* A sheet.  */
    bool is_cramped; /* Address space is limited.  */
    bool is_full;    /* It can have no more.  */
    uint32_t slab;
    uint32_t capacity; /* Of those that can be found, or 0 before the first.  */
    uint32_t count;
    uint32_t generation;      /* It changes when they are forgotten.  */
    struct sheet_head *own;   /* That of the slab.  */
    struct sheet_head *based; /* That which the thread's base selects.  */

    /* For follow.c.  */
    uint32_t moves; /* Of the base, since that time.  */
    uint64_t counted_from;
    uint32_t depth;
    struct entrance entrances[MOST_ENTRANCES];

    uint32_t slab_count; /* Those for sheets of this capacity.  */
    uint32_t filled;     /* Of them, and of the bytes of the next.  */
    uint64_t used;
    uint16_t slabs[MOST_SHEET_SLABS];
    struct sheet_head *buckets[1 << SHEET_BUCKET_BITS];
};

/* What each new sheet is to hold.  */
extern uint32_t sheet_capacity;

/* Those of the thread that has SLAB, whether or not they are open.  */
static inline struct sheets *sheets_of(uint32_t slab)
{
    return (struct sheets *)((char *)slab_memory(slab) - SLAB_PREFACE);
}

/* These two are false if the kernel refuses.  The second is for a slab that has a new thread.  */
bool open_sheets(uint32_t slab);
bool forget_sheets(uint32_t slab);

static inline struct sheet_head *current_sheet(const struct sheets *sheets)
{
    return (struct sheet_head *)((char *)sheets->based + sheets->based->offset);
}

/* The sheet for TAGS and the thread's tag from tagprof_set, or null if there cannot be one.  The
   thread may be another only without MAY_ASK, which lets it ask the recorder for room.  */
struct sheet_head *find_sheet(struct sheets *sheets, uint64_t tags, bool may_ask);

/* Sees to it that the next can be made without a system call.  */
void reserve_room(struct sheets *sheets);

/* Forgets the sheets if they are too small.  They stay in their slabs, to be harvested.  */
void keep_up_with_capacity(struct sheets *sheets);

/* Makes SHEET the current one.  Returns whether the thread's base must move to the based one.  */
bool select_sheet(struct sheets *sheets, struct sheet_head *sheet);

/* Notes that work under TAGS is being counted without them.  SHEETS may be null.  */
void give_up_tags(const struct sheets *sheets, uint64_t tags);

#pragma GCC visibility pop

#endif
