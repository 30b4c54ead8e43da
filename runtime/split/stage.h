/* The planner.  A stage is a run of calls that can all take one batch before any takes the next.
   That holds if they have the same number of elements, and if whatever one of them writes, the
   others reach only through the very same pieces.  The first call that does not fit ends it.  */
#ifndef TAGPROF_SPLIT_STAGE_H
#define TAGPROF_SPLIT_STAGE_H

#include "runtime/split/call.h"

#include <sys/param.h>

enum {
    STAGE_CALLS = 1024,

    /* With more arrays than this in the cache, pieces would be too small to pay for their calls. */
    STAGE_ACCESSES = 2 * SPLIT_MOST_ARGUMENTS + 1,
};

enum reach {
    REACH_PIECE,    /* Each batch has its own part of the memory.  */
    REACH_ALL,      /* Each batch has all of it.  */
    REACH_ONWARDS,  /* From its start, for an unknown length.  */
    REACH_ANYWHERE, /* Through further pointers.  */
    REACH_HEADER,   /* The object that describes a value of a user's type.  */
    REACH_RESULT,   /* Written once the pieces are merged.  */
};

struct access {
    enum reach reach;
    bool is_written;
    struct shape memory;
    const struct operand *operand; /* The first that makes it.  */
};

/* A zeroed one is empty.  To the functions that only ask, so is a null one.  */
struct stage {
    size_t call_count;
    size_t access_count;
    size_t pieces_size; /* Of the pieces of users' types that one batch has.  */
    bool is_whole;      /* It has one call, whose own arguments keep it from being split.  */
    struct access accesses[STAGE_ACCESSES];
    struct call *calls[STAGE_CALLS];
};

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares a pointer by that name.  */
#define EACH_ACCESS(access_, stage)                                         \
    for (const struct access *access_ = (stage) ? (stage)->accesses : NULL; \
         access_ && access_ < (stage)->accesses + (stage)->access_count; access_++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Why CALL cannot be split, even alone; or null.  */
const char *call_obstacle(struct call *call);

/* Why CALL cannot join STAGE, which has calls; or null.  */
const char *stage_refusal(const struct stage *stage, struct call *call);

/* STAGE owns CALL from now on.  */
void stage_add(struct stage *stage, struct call *call);
void stage_clear(struct stage *stage);

/* Whether the calls may write these bytes, may read or write them, or return a result there.  */
bool stage_writes(const struct stage *stage, uintptr_t start, size_t size);
bool stage_touches(const struct stage *stage, uintptr_t start, size_t size);
bool stage_returns_into(const struct stage *stage, uintptr_t start, size_t size);

/* The result that will be the last thing written to PLACE, if it fills it; or null.  */
const struct operand *stage_result_at(const struct stage *stage, const void *place, size_t size);

/* An argument that the stage splits and that has the same value as LIKE, or null.  */
const struct operand *stage_find_split(const struct stage *stage, const struct operand *like);

bool shapes_overlap(const struct shape *one, const struct shape *other);

#endif
