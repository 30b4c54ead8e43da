/* A piece may take a library less than 100 ns, so all that can be is worked out beforehand.  Each
   thread has its own copy of every call's frame, and a batch only patches those.  */
#include "runtime/split/execute.h"

#include "runtime/split/merge.h"
#include "runtime/split/pool.h"
#include "runtime/split/prefetch.h"
#include "runtime/split/profile.h"
#include "runtime/split/settings.h"
#include "runtime/split/turns.h"

#include <errno.h>
#include <stdlib.h>

/* Sets a word of a thread's frames to BASE + start * PER_START + count * PER_COUNT.  */
struct patch {
    size_t offset;
    uintptr_t base;
    size_t per_start;
    size_t per_count;
};

struct step {
    struct call *call;
    void (*invoke)(void *frame);
    uint64_t tags;
    size_t frame_offset;
    bool has_other_pieces; /* Than arrays and sizes, among its arguments.  */
    char *results;         /* One for each batch, or null.  */
    size_t result_stride;
    size_t result_offset;
    size_t result_size;
};

struct run {
    struct execution *execution;
    struct step *steps;
    struct patch *patches;
    size_t patch_count;
    char *frames; /* For each thread: the pieces of users' types, and then the frames.  */
    size_t frames_size;
    uint64_t split_tags;
    uint64_t merge_tags;
    struct range *ranges;
    size_t range_count;
};

/* One thread's part in a run.  */
struct worker {
    struct run *run;
    char *frames;
    struct turns turns;
    size_t batch;
    size_t start;
    size_t end;
    struct prefetcher prefetcher;
};

static void stop_unwinding(struct call *const *call)
{
    if (!*call)
        return;
    say("%s:%zu: %s threw an exception or ended its thread, which an annotated function may not",
        (*call)->site->file, (*call)->site->line, (*call)->site->callee);
    abort();
}

/* NOLINTBEGIN(clang-analyzer-deadcode.DeadStores): the cleanup reads RUNNING.  */
static void invoke(const struct step *step, void *frame)
{
    struct call *running __attribute__((cleanup(stop_unwinding))) = step->call;
    const uint64_t tags = profile_tags();

    profile_set_tags(step->tags);
    step->invoke(frame);
    profile_set_tags(tags);
    running = NULL;
}
/* NOLINTEND(clang-analyzer-deadcode.DeadStores) */

static void keep_errno(struct execution *execution)
{
    if (errno)
        atomic_store_explicit(&execution->error, errno, memory_order_relaxed);
}

static struct step step_for(struct call *call)
{
    return (struct step){
        .call = call, .invoke = call->site->invoke, .tags = profile_call_tags(call->site)};
}

void execute_whole(struct execution *execution, struct call *call)
{
    const struct operand *result = call_result(call);
    const struct step step = step_for(call);
    _Alignas(SPLIT_FRAME_ALIGNMENT) char frame[call->site->frame_size];

    memcpy(frame, call->frame, call->site->frame_size);
    EACH_ARGUMENT (argument, call)
        if (argument->source)
            memcpy(frame + argument->declared->offset, argument->source->value,
                   argument->declared->size);
    errno = 0;
    invoke(&step, frame);
    keep_errno(execution);
    memcpy(result->value, frame + result->declared->offset, result->declared->size);
    deliver(result);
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

static void pass_other_pieces(const struct worker *worker, struct call *call, char *frame)
{
    EACH_ARGUMENT (argument, call) {
        char *piece = frame + argument->declared->offset;

        if (argument->source) {
            memcpy(piece, piece_of(argument->source, worker->batch), argument->declared->size);
        } else if (argument->kind == SPLIT_USER) {
            memcpy(piece, worker->frames + argument->piece_offset, argument->declared->size);
        } else if (argument->kind == SPLIT_REDUCE) {
            const char *partial = start_partial(argument, worker->batch);
            memcpy(piece, (const void *)&partial, sizeof partial);
        }
    }
}

static void run_step(const struct worker *worker, const struct step *step)
{
    char *frame = worker->frames + step->frame_offset;

    if (step->has_other_pieces)
        pass_other_pieces(worker, step->call, frame);
    invoke(step, frame);
    if (step->results)
        memcpy(step->results + worker->batch * step->result_stride, frame + step->result_offset,
               step->result_size);
}

static void split_users_types(const struct worker *worker, const struct stage *stage)
{
    for (size_t i = 0; i < stage->access_count; i++) {
        const struct operand *operand = stage->accesses[i].operand;
        if (stage->accesses[i].reach == REACH_PIECE && operand->type)
            operand->type->split(operand->value, operand->parameters, worker->start, worker->end,
                                 worker->frames + operand->piece_offset);
    }
}

static void finish_users_types(const struct worker *worker, const struct stage *stage)
{
    profile_set_tags(worker->run->merge_tags);
    for (size_t i = 0; i < stage->access_count; i++) {
        const struct operand *operand = stage->accesses[i].operand;
        if (stage->accesses[i].reach == REACH_PIECE && operand->type && operand->type->finish)
            operand->type->finish(operand->value, operand->parameters, worker->start, worker->end,
                                  worker->frames + operand->piece_offset,
                                  stage->accesses[i].is_written);
    }
    profile_set_tags(worker->run->split_tags);
}

static void run_batch(struct worker *worker)
{
    const struct run *run = worker->run;
    const struct stage *stage = run->execution->stage;

    for (const struct patch *patch = run->patches; patch < run->patches + run->patch_count;
         patch++) {
        const uintptr_t word = patch->base + worker->start * patch->per_start +
                               (worker->end - worker->start) * patch->per_count;
        memcpy(worker->frames + patch->offset, &word, sizeof word);
    }
    if (stage->pieces_size)
        split_users_types(worker, stage);
    for (size_t i = 0; i < run->execution->call_count; i++) {
        run_step(worker, &run->steps[i]);
        prefetch_step(&worker->prefetcher);
    }
    if (stage->pieces_size)
        finish_users_types(worker, stage);
}

static void run_batches(struct worker *worker, size_t first, size_t limit)
{
    const struct execution *execution = worker->run->execution;
    size_t end = batch_start(execution, first + 1);

    worker->end = batch_start(execution, first);
    for (worker->batch = first; worker->batch < limit; worker->batch++) {
        worker->start = worker->end;
        worker->end = end;
        end = batch_start(execution, MIN(worker->batch + 2, limit));
        prefetch_aim(&worker->prefetcher, worker->end, end, execution->call_count);
        run_batch(worker);
    }
}

/* Returns whether there was anything left.  */
static bool take_turn(struct worker *worker, size_t most)
{
    if (!turns_take(&worker->turns, most))
        return false;

    const struct execution *execution = worker->run->execution;
    const size_t batches = execution->cut.batches;
    const size_t first = worker->turns.first;
    const size_t shuffled = first < batches / 2 ? 2 * first + 1 : 2 * (first - batches / 2);

    if (execution->is_shuffled)
        run_batches(worker, shuffled, shuffled + 1);
    else
        run_batches(worker, first, worker->turns.limit);
    return true;
}

static void start_worker(struct worker *worker, struct run *run, size_t thread)
{
    worker->run = run;
    worker->frames = run->frames + thread * run->frames_size;
    worker->turns = (struct turns){.ranges = run->ranges, .count = run->range_count, .own = thread};
    for (size_t i = 0; i < run->execution->call_count; i++)
        memcpy(worker->frames + run->steps[i].frame_offset, run->steps[i].call->frame,
               run->steps[i].call->site->frame_size);
    prefetch_prepare(&worker->prefetcher,
                     run->execution->cut.prefetches ? run->execution->stage : NULL);
    errno = 0;
}

static void take_part(void *data, size_t seat)
{
    struct run *run = data;
    const struct execution *execution = run->execution;
    const struct cut *cut = &execution->cut;
    const size_t most = cut->threads > 1 ? cut->batches_per_turn : cut->batches;
    struct worker worker;

    start_worker(&worker, run, seat);
    while (take_turn(&worker, execution->is_shuffled ? 1 : most))
        continue;
    keep_errno(run->execution);
}

/* Libraries set themselves up in their first call, and VOLK for one does so without a lock.  */
static void make_first_calls(struct run *run)
{
    const size_t count = run->execution->call_count;
    bool have_run = true;
    struct worker worker;

    for (size_t i = 0; i < count; i++)
        have_run &= __atomic_load_n(&run->steps[i].call->site->has_run, __ATOMIC_ACQUIRE) != 0;
    if (have_run)
        return;
    start_worker(&worker, run, 0);
    take_turn(&worker, 1);
    keep_errno(run->execution);
    for (size_t i = 0; i < count; i++)
        __atomic_store_n(&run->steps[i].call->site->has_run, true, __ATOMIC_RELEASE);
}

static size_t first_frame_offset(const struct stage *stage)
{
    return roundup(stage->pieces_size, SPLIT_FRAME_ALIGNMENT);
}

static size_t frame_room(const struct call *call)
{
    return roundup(call->site->frame_size, SPLIT_FRAME_ALIGNMENT);
}

/* The word whose first SIZE bytes are a 1 of that size.  */
static size_t word_of_one(size_t size)
{
    return (size_t)1 << (BYTE_ORDER == BIG_ENDIAN ? 8 * (sizeof(size_t) - size) : 0);
}

static void add_step(struct run *run, struct step *step, struct call *call, size_t frame_offset)
{
    const struct operand *result = call_result(call);

    *step = step_for(call);
    step->frame_offset = frame_offset;
    step->results = result->pieces;
    step->result_stride = piece_stride(result);
    step->result_offset = result->declared->offset;
    step->result_size = result->declared->size;
    EACH_ARGUMENT (argument, call) {
        const size_t offset = step->frame_offset + argument->declared->offset;

        if (argument->source || argument->kind == SPLIT_USER || argument->kind == SPLIT_REDUCE)
            step->has_other_pieces = true;
        else if (argument->kind == SPLIT_SIZE)
            run->patches[run->patch_count++] =
                (struct patch){offset, 0, 0, word_of_one(argument->declared->size)};
        else if (argument->kind == SPLIT_ARRAY)
            run->patches[run->patch_count++] =
                (struct patch){offset, argument->memory.start, argument->memory.step, 0};
    }
}

/* All of a run's arrays are in one block, which it returns, or null.  */
static char *allocate(struct run *run)
{
    const struct execution *execution = run->execution;
    const size_t alignment = _Alignof(struct range);
    size_t operand_count = 0;

    /* Neighbouring lines are fetched together, so threads keep further apart than one.  */
    run->frames_size = first_frame_offset(execution->stage) + 4 * CACHE_LINE;
    for (size_t i = 0; i < execution->call_count; i++) {
        operand_count += execution->stage->calls[i]->site->operand_count;
        run->frames_size += frame_room(execution->stage->calls[i]);
    }
    run->range_count = execution->is_shuffled ? 1 : execution->cut.threads;

    char *block =
        malloc(alignment + run->range_count * sizeof *run->ranges +
               execution->cut.threads * run->frames_size +
               execution->call_count * sizeof *run->steps + operand_count * sizeof *run->patches);
    if (block) {
        run->ranges = (struct range *)(block + -(uintptr_t)block % alignment);
        run->frames = (char *)(run->ranges + run->range_count);
        run->steps = (struct step *)(run->frames + execution->cut.threads * run->frames_size);
        run->patches = (struct patch *)(run->steps + execution->call_count);
    }
    return block;
}

static void prepare(struct run *run)
{
    const struct execution *execution = run->execution;
    size_t offset = first_frame_offset(execution->stage);

    turns_divide(run->ranges, run->range_count, execution->cut.batches);
    for (size_t i = 0; i < execution->call_count; i++) {
        add_step(run, &run->steps[i], execution->stage->calls[i], offset);
        offset += frame_room(execution->stage->calls[i]);
    }
}

bool execute_in_pieces(struct execution *execution)
{
    const uint64_t tags = profile_tags();
    struct run run = {.execution = execution,
                      .split_tags = profile_task_tags(execution->stage, TASK_SPLIT),
                      .merge_tags = profile_task_tags(execution->stage, TASK_MERGE)};

    profile_set_tags(run.split_tags);

    char *block = allocate(&run);
    const bool is_ready = block && merge_prepare(execution);
    if (is_ready) {
        prepare(&run);
        make_first_calls(&run);
        pool_run(take_part, &run, execution->cut.threads - 1);
        profile_set_tags(run.merge_tags);
        merge_results(execution);
    } else {
        merge_release(execution);
    }
    free(block);
    profile_set_tags(tags);
    return is_ready;
}
