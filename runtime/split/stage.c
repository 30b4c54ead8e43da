#include "runtime/split/stage.h"

#include <errno.h>
#include <stdalign.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

struct access_list {
    size_t count;
    struct access items[STAGE_ACCESSES];
};

static void list_accesses(struct call *call, struct access_list *list)
{
    static const enum reach reaches[] = {
        [SPLIT_POINTER] = REACH_ONWARDS, [SPLIT_HANDLE] = REACH_ANYWHERE,
        [SPLIT_WHOLE] = REACH_ALL,       [SPLIT_ARRAY] = REACH_PIECE,
        [SPLIT_REDUCE] = REACH_ALL,      [SPLIT_USER] = REACH_PIECE,
    };
    const struct operand *result = call_result(call);
    struct access *next = list->items;

    EACH_ARGUMENT (argument, call) {
        const bool is_written = operand_has(argument, SPLIT_MUT);
        const bool is_pointer = operand_has(argument, SPLIT_IS_POINTER);

        if (!argument->memory.start && (is_pointer || argument->kind != SPLIT_HANDLE))
            continue;
        *next++ = (struct access){reaches[argument->kind], is_written, argument->memory, argument};
        if (argument->kind == SPLIT_USER && is_pointer)
            *next++ = (struct access){
                REACH_HEADER, is_written,
                shape_of_bytes(pointer_at(argument->value), argument->declared->unit), argument};
    }
    if (result->place)
        *next++ = (struct access){REACH_RESULT, true,
                                  shape_of_bytes((uintptr_t)result->place, result->declared->size),
                                  result};
    list->count = next - list->items;
}

bool shapes_overlap(const struct shape *one, const struct shape *other)
{
    return MAX(one->start, other->start) < MIN(shape_end(one), shape_end(other));
}

static bool have_same_value(const struct operand *one, const struct operand *other)
{
    return one->declared->size == other->declared->size &&
           memcmp(one->value, other->value, one->declared->size) == 0;
}

/* For pieces, this means that the two get the same piece in every batch.  */
static bool are_same(const struct access *one, const struct access *other)
{
    const struct operand *first = one->operand;
    const struct operand *second = other->operand;

    if (one->reach != other->reach || memcmp(&one->memory, &other->memory, sizeof one->memory) != 0)
        return false;
    return one->reach != REACH_PIECE || (!first->type && !second->type) ||
           (first->type == second->type && have_same_value(first, second) &&
            memcmp(first->parameters, second->parameters, sizeof first->parameters) == 0);
}

/* No object has a hole in it.  With MS_ASYNC, msync does nothing but look for one.  */
static bool has_hole(uintptr_t start, uintptr_t end)
{
    start -= start % getpagesize();
    return msync((void *)start, end - start, MS_ASYNC) != 0 && errno == ENOMEM;
}

static bool may_reach(const struct access *access, const struct shape *written, bool is_same_call)
{
    const uintptr_t start = access->memory.start;

    if (access->reach == REACH_ONWARDS)
        return start <= shape_end(written) &&
               (start >= written->start || !has_hole(start, written->start));
    /* That a handle keeps clear of its own call's output is part of what the annotation claims.  */
    if (access->reach == REACH_ANYWHERE)
        return !is_same_call || (start >= written->start && start < shape_end(written));
    return shapes_overlap(&access->memory, written);
}

/* Whether the order of the batches matters to ACCESS and WRITER.  */
static bool depends_on(const struct access *access, const struct access *writer, bool is_same_call)
{
    if (!writer->is_written || access->reach == REACH_HEADER)
        return false;
    if (writer->reach == REACH_HEADER)
        return access->reach == REACH_ANYWHERE && may_reach(access, &writer->memory, is_same_call);
    if (access->reach == REACH_RESULT && writer->reach == REACH_RESULT)
        return false;
    if (access->reach == REACH_PIECE && are_same(access, writer))
        return false;
    return may_reach(access, &writer->memory, is_same_call);
}

static const char *obstacle_among(const struct call *call, const struct access_list *own)
{
    if (call->is_uneven)
        return "its arguments have unequal lengths";
    for (size_t i = 0; i < own->count; i++)
        for (size_t j = 0; j < own->count; j++)
            if (i != j && depends_on(&own->items[i], &own->items[j], true))
                return own->items[i].reach == REACH_ONWARDS
                           ? "a pointer marked `_` may reach its output; give it Whole(COUNT)"
                           : "its arguments overlap";
    return NULL;
}

const char *call_obstacle(struct call *call)
{
    struct access_list own;

    list_accesses(call, &own);
    return obstacle_among(call, &own);
}

static struct access *find_access(const struct stage *stage, const struct access *wanted)
{
    EACH_ACCESS (access, stage)
        if (are_same(access, wanted))
            return (struct access *)access;
    return NULL;
}

static bool has_unknown_extent(const struct access *access)
{
    return access->reach == REACH_ONWARDS || access->reach == REACH_ANYWHERE;
}

const char *stage_refusal(const struct stage *stage, struct call *call)
{
    struct access_list own;
    size_t total = stage->access_count;

    if (stage->is_whole)
        return "it follows a call that is not split";
    if (call->elements != stage->calls[0]->elements)
        return "it has another number of elements";
    list_accesses(call, &own);
    for (const struct access *added = own.items; added < own.items + own.count; added++) {
        total += !find_access(stage, added);
        EACH_ACCESS (access, stage)
            if (depends_on(added, access, false) || depends_on(access, added, false))
                return has_unknown_extent(added) || has_unknown_extent(access)
                           ? "a pointer marked `_` may reach what is written; give it Whole(COUNT)"
                           : "it shares written memory with an earlier call, in other pieces";
    }
    if (total > STAGE_ACCESSES || stage->call_count == STAGE_CALLS)
        return "the stage is full";
    return obstacle_among(call, &own);
}

void stage_add(struct stage *stage, struct call *call)
{
    struct access_list own;

    list_accesses(call, &own);
    stage->is_whole = !stage->call_count && obstacle_among(call, &own);
    stage->calls[stage->call_count++] = call;
    for (const struct access *added = own.items; added < own.items + own.count; added++) {
        struct operand *operand = (struct operand *)added->operand;
        struct access *known = find_access(stage, added);

        if (added->reach == REACH_PIECE && operand->type) {
            operand->piece_offset = known ? known->operand->piece_offset : stage->pieces_size;
            stage->pieces_size +=
                known ? 0 : roundup(operand->declared->size, alignof(max_align_t));
        }
        if (known)
            known->is_written |= added->is_written;
        else
            stage->accesses[stage->access_count++] = *added;
    }
}

void stage_clear(struct stage *stage)
{
    while (stage->call_count)
        free(stage->calls[--stage->call_count]);
    stage->access_count = stage->pieces_size = 0;
}

static bool overlaps(const struct access *access, uintptr_t start, size_t size)
{
    const struct shape bytes = shape_of_bytes(start, size);

    return shapes_overlap(&access->memory, &bytes);
}

bool stage_writes(const struct stage *stage, uintptr_t start, size_t size)
{
    EACH_ACCESS (access, stage)
        if (access->is_written && overlaps(access, start, size))
            return true;
    return false;
}

bool stage_touches(const struct stage *stage, uintptr_t start, size_t size)
{
    EACH_ACCESS (access, stage)
        if (has_unknown_extent(access) || access->operand->type || overlaps(access, start, size))
            return true;
    return false;
}

bool stage_returns_into(const struct stage *stage, uintptr_t start, size_t size)
{
    EACH_ACCESS (access, stage)
        if (access->is_written && access->reach != REACH_HEADER && access->reach != REACH_PIECE &&
            overlaps(access, start, size))
            return true;
    return false;
}

const struct operand *stage_result_at(const struct stage *stage, const void *place, size_t size)
{
    const struct shape wanted = shape_of_bytes((uintptr_t)place, size);

    for (size_t i = stage && !stage->is_whole ? stage->call_count : 0; i--;) {
        const struct operand *result = call_result(stage->calls[i]);
        const struct shape written =
            shape_of_bytes((uintptr_t)result->place, result->declared->size);

        if (result->place && shapes_overlap(&wanted, &written))
            return result->place == place && result->declared->size == size ? result : NULL;
    }
    return NULL;
}

const struct operand *stage_find_split(const struct stage *stage, const struct operand *like)
{
    EACH_ACCESS (access, stage)
        if (access->reach == REACH_PIECE && have_same_value(access->operand, like) &&
            access->operand->declared->unit == like->declared->unit)
            return access->operand;
    return NULL;
}
