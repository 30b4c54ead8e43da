#include "runtime/split/merge.h"

#include <stdlib.h>

void deliver(const struct operand *result)
{
    if (result->place)
        memcpy(result->place, result->value, result->declared->size);
}

/* A function may return an array that it was given, where others return one from malloc.  */
static bool returned_its_piece(struct call *call)
{
    const uintptr_t first = pointer_at(call_result(call)->pieces);

    EACH_ARGUMENT (argument, call) {
        const struct operand *source = argument->source;
        if (argument->kind != SPLIT_ARRAY ||
            first != (source ? pointer_at(source->pieces) : argument->memory.start))
            continue;
        memcpy(call_result(call)->value, source ? source->value : argument->value, sizeof first);
        return true;
    }
    return false;
}

/* If malloc failed for any piece, it has for the whole.  */
static void join_arrays(const struct execution *execution, const struct operand *result)
{
    char *whole = malloc(result->elements * result->element_size);

    for (size_t i = 0; i < execution->cut.batches; i++) {
        const size_t start = batch_start(execution, i);
        void *piece = (void *)pointer_at(piece_of(result, i));

        if (whole && piece) {
            memcpy(whole + start * result->element_size, piece,
                   (batch_start(execution, i + 1) - start) * result->element_size);
        } else {
            free(whole);
            whole = NULL;
        }
        free(piece);
    }
    memcpy(result->value, (const void *)&whole, sizeof whole);
}

static void merge_call(const struct execution *execution, struct call *call)
{
    const struct operand *result = call_result(call);

    EACH_OPERAND (operand, call) {
        if (operand->kind != SPLIT_REDUCE)
            continue;
        reduce_merge(operand, execution->cut.batches);
        if (operand != result)
            memcpy((void *)operand->memory.start, operand->pieces, operand->memory.width);
    }
    if (result->kind == SPLIT_USER)
        result->type->merge(result->value, result->parameters, result->pieces,
                            execution->cut.batches);
    else if (result->kind == SPLIT_ARRAY && !returned_its_piece(call))
        join_arrays(execution, result);
    else if (result->kind == SPLIT_REDUCE || result->kind == SPLIT_VALUE)
        memcpy(result->value, result->pieces, result->declared->size);
    deliver(result);
}

void merge_results(const struct execution *execution)
{
    for (size_t i = 0; i < execution->call_count; i++)
        merge_call(execution, execution->stage->calls[i]);
}

bool merge_prepare(const struct execution *execution)
{
    for (size_t i = 0; i < execution->call_count; i++) {
        struct call *call = execution->stage->calls[i];

        EACH_OPERAND (operand, call) {
            const size_t size = execution->cut.batches * piece_stride(operand);
            if (operand == call_result(call) ? operand->kind == SPLIT_VOID
                                             : operand->kind != SPLIT_REDUCE)
                continue;
            /* Only numbers that were returned can do without the slower alignment.  */
            operand->pieces = operand == call_result(call) && operand->kind == SPLIT_REDUCE
                                  ? malloc(size)
                                  : aligned_alloc(CACHE_LINE, roundup(size + 1, CACHE_LINE));
            if (!operand->pieces)
                return false;
        }
    }
    return true;
}

void merge_release(const struct execution *execution)
{
    for (size_t i = 0; i < execution->call_count; i++)
        EACH_OPERAND (operand, execution->stage->calls[i]) {
            free(operand->pieces);
            operand->pieces = NULL;
        }
}
