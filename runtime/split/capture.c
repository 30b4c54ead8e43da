/* The entries that the plugin's code calls; see lib/abi/split-site.h.  A graph holds one stage:
   when a call does not fit, those before it have nothing more to gain by waiting.  */
#include "runtime/split/check.h"
#include "runtime/split/clock.h"
#include "runtime/split/merge.h"
#include "runtime/split/openblas.h"
#include "runtime/split/profile.h"
#include "runtime/split/race.h"
#include "runtime/split/settings.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#define ENTRY(name) __asm__(SPLIT_ENTRY(name)) __attribute__((visibility("default")))

struct graph {
    struct stage stage;
    struct flow_history history;
};

struct graph *capture(struct graph *graph, struct split_site *site, const void *frame)
    ENTRY("capture");
struct graph *evaluate(struct graph *graph) ENTRY("evaluate");
struct graph *load(struct graph *graph, uintptr_t start, size_t size) ENTRY("load");
struct graph *store(struct graph *graph, uintptr_t start, size_t size) ENTRY("store");
struct graph *interrupt(struct graph *graph, const char *why) ENTRY("interrupt");

static void trace_call(const struct split_site *site, const char *fate, const char *reason)
{
    if (settings()->is_tracing)
        say("%s:%zu: %s %s: %s", site->file, site->line, site->callee, fate, reason);
}

static void trace_stage(const struct execution *execution, bool goes_simply)
{
    const struct stage *stage = execution->stage;
    char name[NAME_SIZE];

    if (stage->is_whole)
        trace_call(stage->calls[0]->site, "is not split", call_obstacle(stage->calls[0]));
    say("stage %s: calls=%zu elements=%zu batches=%zu threads=%zu%s",
        spell_stage(name_of_stage(stage), name), stage->call_count, stage->calls[0]->elements,
        execution->cut.batches, execution->cut.threads, goes_simply ? ", by timing" : "");
}

static void execute(void *data)
{
    struct execution *execution = data;

    if (execution->cut.batches > 1 && settings()->is_checking)
        check_stage(execution);
    else if (execution->cut.batches > 1 && execute_in_pieces(execution))
        merge_release(execution);
    else
        for (size_t i = 0; i < execution->call_count; i++)
            execute_whole(execution, execution->stage->calls[i]);
}

/* Runs that differ in their sizes by less than half or so share a race.  */
static struct race *race_for(const struct stage *stage, struct cut cut)
{
    const struct stage_name name = name_of_stage(stage);
    const size_t elements = stage->calls[0]->elements;
    const unsigned shift = 62 - __builtin_clzll(elements | 2);
    const uint64_t words[] = {(uintptr_t)name.first, (uintptr_t)name.last, stage->call_count,
                              elements >> shift << shift, cut.threads};

    return race_claim(hash_of_words(words, sizeof words / sizeof *words), cut.threads);
}

/* ERROR is the program's errno, which only the calls may change.  */
static void run_stage(struct graph *graph, int *error)
{
    struct stage *stage = &graph->stage;
    struct execution execution = {
        .stage = stage, .call_count = stage->call_count, .cut = cut_stage(stage)};
    struct race *race = cut_has_rival(execution.cut) ? race_for(stage, execution.cut) : NULL;
    /* Whichever way the stage goes, since OpenBLAS's rounding depends on its threads.  */
    const bool holds_openblas = execution.cut.batches > 1 && openblas_hold(stage);
    const bool goes_simply = race && race_goes_simply(race);

    if (goes_simply)
        execution.cut = cut_simply(execution.cut);
    if (settings()->is_tracing)
        trace_stage(&execution, goes_simply);
    profile_flows(&graph->history, stage);

    const uint64_t tag = profile_stage_tag(stage);
    const int64_t start = race ? now() : 0;
    stage->calls[0]->site->with_tag(tag, execute, &execution);
    if (race) {
        race_record(race, now() - start, stage->calls[0]->elements);
        race_release(race);
    }
    if (holds_openblas)
        openblas_release();
    stage_clear(stage);
    if (execution.error)
        *error = execution.error;
}

/* The library's waits and reads must not be where a thread is cancelled, nor show in errno.  */
struct caller_state {
    int error;
    int cancellation;
};

static struct caller_state enter(void)
{
    struct caller_state state = {.error = errno};

    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state.cancellation);
    return state;
}

static void leave(struct caller_state state)
{
    pthread_setcancelstate(state.cancellation, NULL);
    errno = state.error;
}

/* Adds CALL to GRAPH's stage.  Otherwise that has run, and is empty.  */
static bool join(struct graph *graph, struct call *call, const void *frame, int *error)
{
    const char *refusal = call_describe(call, frame, &graph->stage);

    refusal = refusal ? refusal : stage_refusal(&graph->stage, call);
    if (!refusal) {
        stage_add(&graph->stage, call);
        return true;
    }
    run_stage(graph, error);
    trace_call(call->site, "ends the stage", refusal);
    return false;
}

/* Starts a stage with CALL, in GRAPH or a new one.  Otherwise frees both.  */
static struct graph *start(struct graph *graph, struct call *call, const void *frame)
{
    const char *refusal = call_describe(call, frame, NULL);

    if (!refusal && call_is_small(call))
        refusal = "its input is small";
    if (!refusal && !graph && (graph = malloc(sizeof *graph))) {
        graph->stage.call_count = graph->history.count = 0;
        stage_clear(&graph->stage);
    }
    if (!refusal && graph) {
        stage_add(&graph->stage, call);
        return graph;
    }
    trace_call(call->site, "is called directly", refusal ? refusal : "there is no memory");
    free(call);
    free(graph);
    return NULL;
}

struct graph *capture(struct graph *graph, struct split_site *site, const void *frame)
{
    struct caller_state state = enter();
    struct call *call = call_new(site);

    if (call && !(graph && join(graph, call, frame, &state.error)))
        graph = start(graph, call, frame);
    leave(state);
    return call ? graph : evaluate(graph);
}

struct graph *evaluate(struct graph *graph)
{
    if (graph) {
        struct caller_state state = enter();
        run_stage(graph, &state.error);
        free(graph);
        leave(state);
    }
    return NULL;
}

struct graph *interrupt(struct graph *graph, const char *why)
{
    if (!graph)
        return NULL;
    evaluate(graph);

    const struct caller_state state = enter();
    if (settings()->is_tracing)
        say("%s", why);
    leave(state);
    return NULL;
}

struct graph *load(struct graph *graph, uintptr_t start, size_t size)
{
    return graph && stage_writes(&graph->stage, start, size)
               ? interrupt(graph, "a load ends the stage: it reads what the stage writes")
               : graph;
}

struct graph *store(struct graph *graph, uintptr_t start, size_t size)
{
    return graph && stage_touches(&graph->stage, start, size)
               ? interrupt(graph, "a store ends the stage: it writes what the stage may use")
               : graph;
}
