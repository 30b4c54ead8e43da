#include "runtime/split/execute.h"

#include "runtime/split/pool.h"
#include "runtime/split/profile.h"
#include "runtime/split/reduce.h"
#include "runtime/split/settings.h"

#include <errno.h>
#include <stdlib.h>

/* Room for SIZE bytes on the stack, aligned for any argument.  */
#define ALIGNED_BYTES(name, size) \
    char name[(size) + 1] __attribute__((aligned(SPLIT_FRAME_ALIGNMENT)))

struct run {
    struct execution *execution;
    const struct split_site *site; /* Any, for its access to tags.  */
    uint64_t split_tag;
    uint64_t merge_tag;
    _Alignas(CACHE_LINE) atomic_size_t next_batch;
};

struct batch {
    const struct run *run;
    size_t number;
    size_t start;
    size_t end;
    char *pieces; /* Of users' types.  */
};

static void stop_unwinding(struct call *const *call)
{
    if (!*call)
        return;
    say("%s:%zu: %s threw an exception or ended its thread, which an annotated function may not",
        (*call)->site->file, (*call)->site->line, (*call)->site->callee);
    abort();
}

static void invoke(struct execution *execution, struct call *call, void *frame)
{
    struct call *running __attribute__((cleanup(stop_unwinding))) = call;
    const uint64_t tag = profile_call_tag(call->site);

    errno = 0;
    running->site->with_tag(tag, running->site->invoke, frame);
    if (errno)
        atomic_store_explicit(&execution->error, errno, memory_order_relaxed);
    running = NULL;
}

static void deliver(const struct operand *result)
{
    if (result->place)
        memcpy(result->place, result->value, result->declared->size);
}

void execute_whole(struct execution *execution, struct call *call)
{
    const struct operand *result = call_result(call);
    ALIGNED_BYTES(frame, call->site->frame_size);

    memcpy(frame, call->frame, call->site->frame_size);
    EACH_ARGUMENT(argument, call)
    if (argument->source)
        memcpy(frame + argument->declared->offset, argument->source->value,
               argument->declared->size);
    invoke(execution, call, frame);
    memcpy(result->value, frame + result->declared->offset, result->declared->size);
    deliver(result);
}

/* Batches are as nearly equal as the grain allows.  A short last one might take another path
   through the library, with other rounding.  */
static size_t batch_start(const struct execution *execution, size_t number)
{
    const size_t elements = execution->stage->calls[0]->elements;

    if (number == execution->batches)
        return elements;
    return (size_t)((unsigned __int128)(elements / GRAIN) * number / execution->batches) * GRAIN;
}

static size_t piece_stride(const struct operand *operand)
{
    return operand->kind == SPLIT_REDUCE ? reduce_stride(operand) : operand->declared->size;
}

static char *piece_of(const struct operand *operand, size_t batch)
{
    return operand->pieces + batch * piece_stride(operand);
}

/* The first batch goes on from what is there, so that a function may add to its output or set it.
 */
static char *start_partial(const struct operand *argument, size_t batch)
{
    char *partial = piece_of(argument, batch);

    if (batch == 0)
        memcpy(partial, (const void *)argument->memory.start, argument->memory.width);
    else
        reduce_start(argument, partial);
    return partial;
}

static void split_argument(const struct operand *argument, const struct batch *batch, char *piece)
{
    const size_t size = argument->declared->size;
    uintptr_t word;

    if (argument->source) {
        memcpy(piece, piece_of(argument->source, batch->number), size);
        return;
    }
    switch (argument->kind) {
    case SPLIT_USER:
        memcpy(piece, batch->pieces + argument->piece_offset, size);
        return;
    case SPLIT_SIZE:
        word = batch->end - batch->start;
        break;
    case SPLIT_ARRAY:
        word = argument->memory.start + batch->start * argument->memory.step;
        break;
    case SPLIT_REDUCE:
        word = (uintptr_t)start_partial(argument, batch->number);
        break;
    default:
        return;
    }
    memcpy(piece, &word, size);
}

static void run_call(struct call *call, const struct batch *batch)
{
    const struct operand *result = call_result(call);
    ALIGNED_BYTES(frame, call->site->frame_size);

    memcpy(frame, call->frame, call->site->frame_size);
    EACH_ARGUMENT(argument, call)
    split_argument(argument, batch, frame + argument->declared->offset);
    invoke(batch->run->execution, call, frame);
    if (result->pieces)
        memcpy(piece_of(result, batch->number), frame + result->declared->offset,
               result->declared->size);
}

static bool is_users_piece(const struct access *access)
{
    return access->reach == REACH_PIECE && access->operand->type;
}

static void finish_pieces(void *data)
{
    const struct batch *batch = data;
    const struct stage *stage = batch->run->execution->stage;

    for (size_t i = 0; i < stage->access_count; i++) {
        const struct operand *operand = stage->accesses[i].operand;
        if (is_users_piece(&stage->accesses[i]) && operand->type->finish)
            operand->type->finish(operand->value, operand->parameters, batch->start, batch->end,
                                  batch->pieces + operand->piece_offset,
                                  stage->accesses[i].is_written);
    }
}

static void run_batch(const struct run *run, size_t number)
{
    const struct execution *execution = run->execution;
    const struct stage *stage = execution->stage;
    ALIGNED_BYTES(pieces, stage->pieces_size);
    struct batch batch = {run, number, batch_start(execution, number),
                          batch_start(execution, number + 1), pieces};

    for (size_t i = 0; stage->pieces_size && i < stage->access_count; i++) {
        const struct operand *operand = stage->accesses[i].operand;
        if (is_users_piece(&stage->accesses[i]))
            operand->type->split(operand->value, operand->parameters, batch.start, batch.end,
                                 pieces + operand->piece_offset);
    }
    for (size_t i = 0; i < execution->call_count; i++)
        run_call(stage->calls[i], &batch);
    if (stage->pieces_size)
        run->site->with_tag(run->merge_tag, finish_pieces, &batch);
}

/* Taking one batch at a time is what balances uneven work.  */
static bool run_next_batch(struct run *run)
{
    const size_t batches = run->execution->batches;
    const size_t turn = atomic_fetch_add_explicit(&run->next_batch, 1, memory_order_relaxed);
    const size_t shuffled = turn < batches / 2 ? 2 * turn + 1 : 2 * (turn - batches / 2);

    if (turn < batches)
        run_batch(run, run->execution->is_shuffled ? shuffled : turn);
    return turn < batches;
}

static void run_batches(void *run)
{
    while (run_next_batch(run))
        continue;
}

static void take_part(void *data)
{
    struct run *run = data;

    run->site->with_tag(run->split_tag, run_batches, run);
}

/* A function may return an array that it was given, where others return one from malloc.  */
static bool returned_its_piece(struct call *call)
{
    const uintptr_t first = pointer_at(call_result(call)->pieces);

    EACH_ARGUMENT(argument, call)
    {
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

    for (size_t i = 0; i < execution->batches; i++) {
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

    EACH_OPERAND(operand, call)
    {
        if (operand->kind != SPLIT_REDUCE)
            continue;
        reduce_merge(operand, execution->batches);
        if (operand != result)
            memcpy((void *)operand->memory.start, operand->pieces, operand->memory.width);
    }
    if (result->kind == SPLIT_USER)
        result->type->merge(result->value, result->parameters, result->pieces, execution->batches);
    else if (result->kind == SPLIT_ARRAY && !returned_its_piece(call))
        join_arrays(execution, result);
    else if (result->kind == SPLIT_REDUCE || result->kind == SPLIT_VALUE)
        memcpy(result->value, result->pieces, result->declared->size);
    deliver(result);
}

static void merge(void *data)
{
    const struct execution *execution = data;

    for (size_t i = 0; i < execution->call_count; i++)
        merge_call(execution, execution->stage->calls[i]);
}

static bool make_room(const struct execution *execution)
{
    for (size_t i = 0; i < execution->call_count; i++) {
        struct call *call = execution->stage->calls[i];

        EACH_OPERAND(operand, call)
        {
            const size_t size = execution->batches * piece_stride(operand);
            if (operand == call_result(call) ? operand->kind == SPLIT_VOID
                                             : operand->kind != SPLIT_REDUCE)
                continue;
            operand->pieces = aligned_alloc(CACHE_LINE, roundup(size + 1, CACHE_LINE));
            if (!operand->pieces)
                return false;
        }
    }
    return true;
}

void execute_release(const struct execution *execution)
{
    for (size_t i = 0; i < execution->call_count; i++)
        EACH_OPERAND(operand, execution->stage->calls[i])
        {
            free(operand->pieces);
            operand->pieces = NULL;
        }
}

static bool has_first_calls(const struct execution *execution)
{
    for (size_t i = 0; i < execution->call_count; i++)
        if (!__atomic_load_n(&execution->stage->calls[i]->site->has_run, __ATOMIC_ACQUIRE))
            return true;
    return false;
}

bool execute_in_pieces(struct execution *execution)
{
    const struct stage *stage = execution->stage;
    struct run run = {.execution = execution,
                      .site = stage->calls[0]->site,
                      .split_tag = profile_task_tag(stage, "(split)"),
                      .merge_tag = profile_task_tag(stage, "(merge)")};

    if (!make_room(execution)) {
        execute_release(execution);
        return false;
    }
    /* Libraries set themselves up in their first call, and VOLK for one does so without a lock.  */
    if (has_first_calls(execution)) {
        run_next_batch(&run);
        for (size_t i = 0; i < execution->call_count; i++)
            __atomic_store_n(&stage->calls[i]->site->has_run, true, __ATOMIC_RELEASE);
    }
    pool_run(take_part, &run, MIN(execution->threads, execution->batches) - 1);
    run.site->with_tag(run.merge_tag, merge, execution);
    return true;
}
