/* A captured call, with the split types that its arguments give it.  */
#ifndef TAGPROF_SPLIT_CALL_H
#define TAGPROF_SPLIT_CALL_H

#include "include/tagprof-split.h"
#include "lib/abi/split-site.h"

#include <stdbool.h>
#include <string.h>

enum {
    CACHE_LINE = 64
};

/* LAYERS times, COUNT elements of WIDTH bytes.  A piece takes some elements of every layer.  */
struct shape {
    uintptr_t start;
    size_t count;
    size_t step;
    size_t width;
    size_t layers;
    size_t layer_step;
};

static inline struct shape shape_of_bytes(uintptr_t start, size_t size)
{
    return (struct shape){start, 1, size, size, 1, 0};
}

static inline uintptr_t shape_end(const struct shape *shape)
{
    return !shape->count || !shape->layers
               ? shape->start
               : shape->start + (shape->layers - 1) * shape->layer_step +
                     (shape->count - 1) * shape->step + shape->width;
}

struct operand {
    const struct split_operand *declared;
    enum split_kind kind; /* As inferred, like the type and its parameters.  */
    const struct tagprof_split_type *type;
    int64_t parameters[SPLIT_PARAMETERS];
    char *value; /* In the call's frame.  */
    void *place;

    struct shape memory;
    size_t elements;
    size_t element_size; /* What each takes of the cache.  */

    /* For a result that is still pending: each piece is the one that SOURCE returned.  */
    const struct operand *source;

    /* The result of unknown sizes that its pieces line up with, or null for the stage's input.  */
    const struct operand *lineage;

    size_t piece_offset; /* For SPLIT_USER, among the pieces of one batch.  */
    char *pieces;        /* Of a result or a reduction, one for each batch.  */
};

struct call {
    struct split_site *site;
    char *frame;
    size_t elements;
    size_t most_elements; /* In a piece, or 0.  */
    bool is_uneven;       /* Its operands differ in their numbers of elements.  */
    struct operand operands[];
};

/* NOLINTBEGIN(bugprone-macro-parentheses): each declares a pointer by that name.  */
#define EACH_ARGUMENT(argument, call) \
    for (struct operand *argument = (call)->operands; argument < call_result(call); argument++)
#define EACH_OPERAND(operand_, call) \
    for (struct operand *operand_ = (call)->operands; operand_ <= call_result(call); operand_++)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline struct operand *call_result(struct call *call)
{
    return &call->operands[call->site->operand_count - 1];
}

static inline bool operand_has(const struct operand *operand, unsigned any_flags)
{
    return operand->declared->flags & any_flags;
}

static inline bool operand_is_split(const struct operand *operand)
{
    return operand->kind == SPLIT_SIZE || operand->kind == SPLIT_ARRAY ||
           operand->kind == SPLIT_USER;
}

static inline uintptr_t pointer_at(const void *value)
{
    uintptr_t pointer;

    memcpy(&pointer, value, sizeof pointer);
    return pointer;
}

static inline uint64_t hash_of_words(const uint64_t *words, size_t count)
{
    uint64_t hash = 0;

    for (size_t i = 0; i < count; i++) {
        hash = (hash ^ words[i]) * 0x9e3779b97f4a7c15;
        hash ^= hash >> 32;
    }
    return hash;
}

struct stage;

/* Null if there is no memory.  It is freed with free.  */
struct call *call_new(struct split_site *site);

/* Fills in CALL from the program's FRAME, as the next after those pending in STAGE.  Returns null,
   or why it cannot be captured there.  */
const char *call_describe(struct call *call, const void *frame, const struct stage *stage);

#endif
