/* A thread takes half its L2 cache's worth of elements at a turn, and no batch of a chain is
   larger.  Plain arrays that outgrow the cache do better in far smaller batches, with the next one
   on its way; doc/pipelines.md has the measurement.  */
#include "runtime/split/cut.h"

#include "runtime/split/settings.h"

enum {
    /* Less than any L2 cache, so that small calls never wait to learn its size.  */
    ALWAYS_SMALL = 32 << 10,

    STREAMED_BATCHES_IN_CACHE = 48,
    LEAST_STREAMED_BATCH = 16 << 10,
    LEAST_REUSE = 2,

    /* Of one array, for a call to be worth making; and of each row, in a piece of some columns.  */
    SHORTEST_PIECE = 1 << 10,
    SHORTEST_ROW = 4 << 10,

    /* A batch has this many times the bytes of the partial results that it adds to the merge.  */
    BYTES_PER_PARTIAL = 32,

    /* So that uneven work can be shared out.  The second is for each thread.  */
    WANTED_BATCHES = 32,
    LEAST_TURNS = 16,

    /* A lone call with a result that has fewer bytes than so many L2 caches may take so little
       time that merging adds a twentieth.  */
    LONE_RESULT_CACHES = 4,

    CHECKED_BATCHES = 16,
};

struct load {
    size_t element_size; /* In bytes, of all the stage's arrays.  */
    size_t arrays;
    size_t passes; /* The bytes of an element, summed over every call that takes it.  */
    size_t partial_size;
    size_t least; /* Elements in a batch.  */
    size_t most;
    bool has_only_arrays;
    bool is_lone; /* One call, which leaves nothing in the cache for another.  */
};

static const struct cut uncut = {.batches = 1, .batches_per_turn = 1, .threads = 1};

static size_t turn_size(void)
{
    return settings_cache_size() / 2;
}

/* The batch that was asked for, or 0.  A check cuts up even what fits in the cache.  */
static size_t fixed_batch(size_t elements)
{
    if (settings_batch() || !settings()->is_checking)
        return settings_batch();
    return MAX(elements / CHECKED_BATCHES, GRAIN);
}

bool call_is_small(struct call *call)
{
    size_t bytes = 0;

    if (fixed_batch(call->elements))
        return call->elements < 2 * GRAIN;
    EACH_OPERAND (operand, call)
        bytes += operand->elements * operand->element_size;
    return bytes <= ALWAYS_SMALL || bytes <= turn_size();
}

static void add_call(struct load *load, struct call *call)
{
    const struct operand *result = call_result(call);

    load->element_size += result->element_size;
    load->partial_size += result->declared->size;
    load->has_only_arrays &= !operand_is_split(result);
    if (call->most_elements)
        load->most = MIN(load->most, call->most_elements);
    EACH_ARGUMENT (argument, call) {
        load->partial_size += argument->kind == SPLIT_REDUCE ? argument->memory.width : 0;
        load->passes += argument->element_size;
    }
}

static struct load weigh(const struct stage *stage)
{
    struct load load = {.least = GRAIN,
                        .most = SIZE_MAX,
                        .has_only_arrays = true,
                        .is_lone = stage->call_count == 1};

    EACH_ACCESS (access, stage) {
        if (access->reach != REACH_PIECE)
            continue;
        load.element_size += access->operand->element_size;
        load.arrays++;
        load.has_only_arrays &= !access->operand->type && access->memory.layers == 1;
        if (access->memory.layers > 1)
            load.least = MAX(load.least, SHORTEST_ROW / access->memory.step);
    }
    for (size_t i = 0; i < stage->call_count; i++)
        add_call(&load, stage->calls[i]);
    load.element_size = MAX(load.element_size, 1);
    load.least = MAX(load.least, load.partial_size * BYTES_PER_PARTIAL / load.element_size);
    return load;
}

/* Few passes over plain arrays keep memory busy by themselves, and gain only from threads.  */
static bool has_few_passes(const struct load *load)
{
    return load->has_only_arrays && load->passes < LEAST_REUSE * load->element_size;
}

static size_t batch_size(const struct load *load, size_t elements, bool is_streamed)
{
    const size_t bytes = elements * load->element_size;

    if (is_streamed)
        return MAX(settings_cache_size() / STREAMED_BATCHES_IN_CACHE,
                   MAX(LEAST_STREAMED_BATCH, load->arrays * SHORTEST_PIECE));
    if (!load->partial_size || !has_few_passes(load))
        return MAX(turn_size() / 4, MIN(turn_size(), bytes / WANTED_BATCHES));

    /* These batches are made even on one thread, where each is only a cost.  */
    if (!load->is_lone)
        return turn_size();
    return bytes > LONE_RESULT_CACHES * settings_cache_size() ? settings_cache_size() : bytes;
}

static size_t choose_batch(const struct load *load, size_t elements, bool is_streamed)
{
    const size_t fitting = batch_size(load, elements, is_streamed) / load->element_size;

    return MAX(load->least, MIN(load->most, fitting));
}

struct cut cut_stage(const struct stage *stage)
{
    const size_t elements = stage->calls[0]->elements;
    const size_t threads = settings_threads();
    const size_t fixed = fixed_batch(elements);
    const struct load load = weigh(stage);
    const bool gains_from_cache =
        elements * load.element_size > 3 * turn_size() && !load.is_lone && !has_few_passes(&load);
    const bool is_streamed = gains_from_cache && load.has_only_arrays;

    if (stage->is_whole || !(gains_from_cache || threads > 1 || load.partial_size || fixed))
        return uncut;

    const size_t batch =
        MAX((fixed ? fixed : choose_batch(&load, elements, is_streamed)) / GRAIN, 1) * GRAIN;
    const size_t batches = MAX(howmany(elements / GRAIN * GRAIN, batch), 1);
    const size_t fitting = turn_size() / load.element_size / batch;
    const size_t per_turn = MAX(MIN(fitting, batches / (LEAST_TURNS * threads)), 1);

    return (struct cut){batches, per_turn, MIN(threads, batches), is_streamed && fitting > 2,
                        load.partial_size > 0};
}

struct cut cut_simply(struct cut cut)
{
    cut.threads = 1;
    return cut.is_needed ? cut : uncut;
}

bool cut_has_rival(struct cut cut)
{
    return (cut.is_needed ? cut.threads : cut.batches) > 1 && !settings_batch() &&
           !settings()->is_checking;
}
