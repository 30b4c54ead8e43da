/* A trial runs the stage's first calls in pieces, puts their memory back, and runs them whole.  If
   the trial of them all fails, the shortest that fails shows the call to blame.  */
#include "runtime/split/check.h"

#include "runtime/split/merge.h"
#include "runtime/split/settings.h"

#include <stdio.h>
#include <stdlib.h>

enum transfer {
    SAVE,
    RESTORE,
    COMPARE
};

/* Each of a stage's accesses has a copy here.  */
struct snapshot {
    char *copies[STAGE_ACCESSES];
};

struct trial {
    struct execution *execution;
    struct snapshot before;
    struct snapshot piecewise;
    struct snapshot inputs; /* Before the latest whole call.  */
    char *results[STAGE_CALLS];
    long double magnitudes[STAGE_ACCESSES + STAGE_CALLS];

    struct call *culprit;
    char finding[256];
    bool is_certain; /* No earlier call can be to blame.  */
};

/* Touches only the shape's own bytes, and writes only those that differ: the gaps may be another
   thread's, and inputs may be read-only.  Returns whether memory was equal to COPY.  */
static bool transfer(const struct shape *shape, char *copy, enum transfer how)
{
    const bool is_dense = shape->step == shape->width;
    const size_t runs = is_dense ? 1 : shape->count;
    const size_t size = is_dense ? shape->count * shape->width : shape->width;
    bool was_equal = true;

    for (size_t layer = 0; size && layer < shape->layers; layer++) {
        for (size_t run = 0; run < runs; run++, copy += size) {
            char *memory = (char *)shape->start + layer * shape->layer_step + run * shape->step;
            if (how == SAVE) {
                memcpy(copy, memory, size);
            } else if (memcmp(memory, copy, size) != 0) {
                was_equal = false;
                if (how == RESTORE)
                    memcpy(memory, copy, size);
            }
        }
    }
    return was_equal;
}

static void transfer_all(const struct stage *stage, struct snapshot *snapshot, enum transfer how)
{
    for (size_t i = 0; i < stage->access_count; i++)
        transfer(&stage->accesses[i].memory, snapshot->copies[i], how);
}

static void blame(struct trial *trial, struct call *call, const char *finding, const char *name)
{
    if (trial->culprit)
        return;
    trial->culprit = call;
    snprintf(trial->finding, sizeof trial->finding, "%s%s%s%s", finding, name ? " `" : "",
             name ? name : "", name ? "`" : "");
}

/* An argument of CALL that has some of ACCESS's memory, one that is `mut` if it can be; or null. */
static const struct operand *argument_at(struct call *call, const struct access *access)
{
    const struct operand *found = NULL;

    EACH_ARGUMENT (argument, call)
        if (shapes_overlap(&argument->memory, &access->memory) &&
            (!found || operand_has(argument, SPLIT_MUT)))
            found = argument;
    return found;
}

static bool is_input(struct call *call, const struct access *access)
{
    const struct operand *argument = argument_at(call, access);

    return argument && !operand_has(argument, SPLIT_MUT) && access->reach != REACH_RESULT;
}

static void run_whole(struct trial *trial, struct call *call)
{
    const struct stage *stage = trial->execution->stage;

    for (size_t i = 0; i < stage->access_count; i++)
        if (is_input(call, &stage->accesses[i]))
            transfer(&stage->accesses[i].memory, trial->inputs.copies[i], SAVE);
    execute_whole(trial->execution, call);
    for (size_t i = 0; i < stage->access_count; i++) {
        const struct access *access = &stage->accesses[i];
        if (is_input(call, access) &&
            !transfer(&access->memory, trial->inputs.copies[i], COMPARE)) {
            trial->is_certain = true;
            blame(trial, call, "`mut` is missing, for it writes",
                  argument_at(call, access)->declared->name);
        }
    }
}

static bool have_same_elements(const struct operand *result, const void *piecewise)
{
    struct tagprof_split_size one = {0};
    struct tagprof_split_size other = {0};

    /* A type that only merges is a reduction, whose rounding there is no telling.  */
    if (!result->type->size)
        return true;
    result->type->size(result->value, result->parameters, &one);
    result->type->size(piecewise, result->parameters, &other);
    return one.elements == other.elements &&
           (one.bytes != other.bytes || one.bytes != one.elements * one.element_size ||
            !one.bytes || memcmp(one.memory, other.memory, one.bytes) == 0);
}

static bool result_agrees(const struct trial *trial, size_t number)
{
    struct call *call = trial->execution->stage->calls[number];
    const struct operand *result = call_result(call);
    const char *piecewise = trial->results[number];

    if (result->kind == SPLIT_USER)
        return have_same_elements(result, piecewise);
    if (result->kind == SPLIT_REDUCE)
        return reduce_agrees(result, result->value, piecewise, call->elements,
                             trial->magnitudes[STAGE_ACCESSES + number]);
    if (result->kind == SPLIT_ARRAY && pointer_at(piecewise) && pointer_at(result->value))
        return memcmp((void *)pointer_at(piecewise), (void *)pointer_at(result->value),
                      result->elements * result->element_size) == 0;
    return memcmp(piecewise, result->value, result->declared->size) == 0;
}

static bool access_agrees(const struct trial *trial, size_t number)
{
    const struct access *access = &trial->execution->stage->accesses[number];
    char *piecewise = trial->piecewise.copies[number];

    if (access->reach == REACH_RESULT)
        return true;
    if (access->operand->kind == SPLIT_REDUCE)
        return reduce_agrees(access->operand, (void *)access->memory.start, piecewise,
                             trial->execution->stage->calls[0]->elements,
                             trial->magnitudes[number]);
    return transfer(&access->memory, piecewise, COMPARE);
}

/* Its number, or SIZE_MAX.  */
static size_t last_writer(const struct execution *execution, const struct access *access)
{
    for (size_t i = execution->call_count; i--;) {
        const struct operand *argument = argument_at(execution->stage->calls[i], access);
        if (argument && operand_has(argument, SPLIT_MUT))
            return i;
    }
    return SIZE_MAX;
}

/* A call's output also goes wrong if it reads on into what a later call writes, so the earliest
   whose output differs is to blame.  */
static void compare(struct trial *trial)
{
    const struct stage *stage = trial->execution->stage;
    const size_t call_count = trial->execution->call_count;
    bool differs[STAGE_ACCESSES];

    for (size_t i = 0; i < stage->access_count; i++)
        differs[i] = !access_agrees(trial, i);
    for (size_t number = 0; number < call_count; number++) {
        struct call *call = stage->calls[number];

        for (size_t i = 0; i < stage->access_count; i++)
            if (differs[i] && last_writer(trial->execution, &stage->accesses[i]) == number)
                blame(trial, call, "in pieces it gives another",
                      argument_at(call, &stage->accesses[i])->declared->name);
        if (!result_agrees(trial, number))
            blame(trial, call, "in pieces it gives another result", NULL);
    }
    if (memchr(differs, true, stage->access_count))
        blame(trial, stage->calls[call_count - 1], "in pieces it changes other memory", NULL);
}

static void keep_piecewise(struct trial *trial)
{
    const struct execution *execution = trial->execution;
    const struct stage *stage = execution->stage;

    transfer_all(stage, &trial->piecewise, SAVE);
    for (size_t i = 0; i < stage->access_count; i++) {
        const struct operand *operand = stage->accesses[i].operand;
        if (operand->kind == SPLIT_REDUCE && operand->pieces)
            trial->magnitudes[i] = reduce_magnitude(operand, execution->cut.batches);
    }
    for (size_t i = 0; i < execution->call_count; i++) {
        const struct operand *result = call_result(stage->calls[i]);
        /* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): every call has one.  */
        memcpy(trial->results[i], result->value, result->declared->size);
        if (result->kind == SPLIT_REDUCE)
            trial->magnitudes[STAGE_ACCESSES + i] =
                reduce_magnitude(result, execution->cut.batches);
    }
}

/* Leaves what the whole calls give.  False if there is no memory.  */
static bool try_calls(struct trial *trial, size_t call_count)
{
    struct execution *execution = trial->execution;
    const struct stage *stage = execution->stage;

    trial->culprit = NULL;
    execution->call_count = call_count;
    transfer_all(stage, &trial->before, RESTORE);
    if (!execute_in_pieces(execution))
        return false;
    keep_piecewise(trial);
    merge_release(execution);
    transfer_all(stage, &trial->before, RESTORE);
    for (size_t i = 0; i < call_count; i++)
        run_whole(trial, stage->calls[i]);
    compare(trial);
    return true;
}

static void report(const struct trial *trial)
{
    struct split_site *site = trial->culprit->site;

    if (!__atomic_exchange_n(&site->is_reported, true, __ATOMIC_RELAXED))
        say("%s:%zu: the annotation of %s is untrue: %s", site->file, site->line, site->callee,
            trial->finding);
    if (settings()->aborts)
        abort();
}

/* Returns whether it has left what all the whole calls give.  */
static bool run_trials(struct trial *trial)
{
    const struct stage *stage = trial->execution->stage;
    bool has_run = try_calls(trial, stage->call_count);
    size_t count = 0;

    if (has_run && trial->culprit && !trial->is_certain) {
        do
            has_run = try_calls(trial, ++count);
        while (has_run && !trial->culprit && count < stage->call_count);
        has_run &= count == stage->call_count;
    }
    if (trial->culprit)
        report(trial);
    if (!has_run)
        transfer_all(stage, &trial->before, RESTORE);
    return has_run;
}

static char *take(uintptr_t memory, size_t *used, size_t size)
{
    *used += roundup(size, CACHE_LINE);
    return (char *)(memory + *used - roundup(size, CACHE_LINE));
}

/* Shares out MEMORY, which may be 0, and returns how much is needed.  */
static size_t lay_out(struct trial *trial, uintptr_t memory)
{
    const struct stage *stage = trial->execution->stage;
    size_t used = 0;

    for (size_t i = 0; i < stage->access_count; i++) {
        const struct shape *shape = &stage->accesses[i].memory;
        const size_t size = shape->layers * shape->count * shape->width;
        trial->before.copies[i] = take(memory, &used, size);
        trial->piecewise.copies[i] = take(memory, &used, size);
        trial->inputs.copies[i] = take(memory, &used, size);
    }
    for (size_t i = 0; i < stage->call_count; i++)
        trial->results[i] = take(memory, &used, call_result(stage->calls[i])->declared->size);
    return used;
}

void check_stage(struct execution *execution)
{
    const struct stage *stage = execution->stage;
    struct trial *trial = calloc(1, sizeof *trial);
    char *memory = NULL;
    bool has_run = false;

    execution->cut.threads = 1;
    execution->is_shuffled = true;
    if (trial) {
        trial->execution = execution;
        memory = malloc(lay_out(trial, 0) + 1);
    }
    if (memory) {
        lay_out(trial, (uintptr_t)memory);
        transfer_all(stage, &trial->before, SAVE);
        has_run = run_trials(trial);
    } else {
        say("%s:%zu: there is no memory to check this stage", stage->calls[0]->site->file,
            stage->calls[0]->site->line);
    }
    for (size_t i = 0; !has_run && i < stage->call_count; i++)
        execute_whole(execution, stage->calls[i]);
    free(memory);
    free(trial);
}
