/* From misses to time.  Each miss costs what the calibration found for its kind, and overlap.c
   joins the times of the patterns that run together.  */
#include "lib/model/cache/predictor.h"

#include <math.h>
#include <stdlib.h>

enum {
    UNFORESEEN_LINES = 8
};

static enum access_cost cost_of(const struct predictor *predictor,
                                const struct tagprof_basic *basic)
{
    const bool skips = basic->w - basic->u >= predictor->machine->levels->line;

    if (basic->is_dependent)
        return COST_DEPENDENT;
    return cost_for(!basic_is_in_order(basic) || (skips && !predictor->is_numerical),
                    basic->writes);
}

/* As a simulator has it.  Beyond a page, physical addresses spread the lines over the sets.  */
static struct cache_shape plain_cache(const tagprof_machine *machine, double capacity, double line)
{
    return (struct cache_shape){capacity, line, .sets = machine->levels[TAGPROF_TLB].line / line};
}

/* As the clock shows it, with what the prefetcher brings in and with the third cache's hash.  */
static struct cache_shape cache_of(const tagprof_machine *machine, double capacity, double line)
{
    struct cache_shape cache = plain_cache(machine, capacity, line);

    if (capacity > machine->levels[TAGPROF_L1].capacity)
        cache.skipping_room = machine->overlap.skipping_room;
    if (machine->overlap.is_hashed && machine_last_cache(machine) == TAGPROF_L3 &&
        capacity > 2 * machine->levels[TAGPROF_L2].capacity)
        cache.sets = 1;
    return cache;
}

static struct cache_shape tlb_of(const tagprof_machine *machine, double reach)
{
    return (struct cache_shape){reach, machine->page, .sets = 1};
}

/* The part of a random pattern's lines that are not foreseen.  The prefetcher soon follows a
   long item.  */
static double unforeseen_part(const tagprof_machine *machine, const struct tagprof_basic *basic)
{
    return fmin(1, UNFORESEEN_LINES * machine->levels->line / basic->u);
}

/* Charges each stream for its misses of a CACHE, which may be the TLB.  */
static void charge(struct predictor *predictor, struct cache_shape cache, const double *costs,
                   bool is_tlb)
{
    const struct machine_level *levels = predictor->machine->levels;
    const bool is_distant = cache.capacity > levels[TAGPROF_L2].capacity / 2;

    schedule_misses(&predictor->schedule, cache, predictor->misses);
    for (size_t i = 0; i < predictor->schedule.count; i++) {
        const struct stream *stream = &predictor->schedule.streams[i];
        const struct tagprof_basic *basic = &stream->leaf->basic;
        const enum access_cost cost = cost_of(predictor, basic);
        struct times *times = &predictor->times[i];
        double misses = predictor->misses[i];

        if (misses == 0)
            continue;
        if (basic->kind == TAGPROF_NEST && !is_tlb) /* See add_memory.  */
            misses = fmax(0, misses - stream->layout.lines);
        if (basic_is_in_order(basic)) {
            times->streaming += misses * costs[is_tlb ? COST_SEQUENTIAL : cost];
            continue;
        }

        const double foreseen = is_tlb || basic->kind == TAGPROF_NEST
                                    ? 0
                                    : 1 - unforeseen_part(predictor->machine, basic);
        times->streaming += misses * foreseen * costs[cost_for(false, basic->writes)];
        if (basic->is_dependent) {
            /* An item's other lines are fetched beside its first.  */
            times->waiting += misses / stream->layout.per_item * costs[cost];
            times->scattered +=
                misses * (1 - foreseen - 1 / stream->layout.per_item) * costs[COST_RANDOM];
        } else {
            times->scattered += misses * (1 - foreseen) * costs[cost];
            times->distant += is_distant ? misses * (1 - foreseen) * costs[cost] : 0;
        }
    }
}

/* A real cache has no sharp edge, so the numerical model takes the mean of the misses at the sizes
   around that of a LEVEL, the second or the last, by how much slower a sweep gets at each.  */
static void count_real_misses(struct predictor *predictor, enum tagprof_level level)
{
    const tagprof_machine *machine = predictor->machine;
    const struct machine_level *cache = &machine->levels[level];
    const struct ladder *ladder = &machine->cache_ladder;
    const double most =
        level == machine_last_cache(machine) ? INFINITY : beyond_second_cache(machine);
    double weights = 0;

    for (size_t rung = 0; rung <= ladder->count; rung++) {
        const bool is_edge = rung == ladder->count;
        const double capacity = is_edge ? cache->capacity : ladder->capacities[rung];
        const bool is_near =
            predictor->is_numerical && capacity >= cache->capacity / 2 && capacity <= most;
        const double weight = is_edge   ? weights == 0
                              : is_near ? ladder->costs[rung][COST_SEQUENTIAL]
                                        : 0;

        if (weight <= 0)
            continue;
        weights += weight;
        schedule_misses(&predictor->schedule, cache_of(machine, capacity, cache->line),
                        predictor->misses);
        for (size_t i = 0; i < predictor->schedule.count; i++) {
            struct times *times = &predictor->times[i];
            double *mean = isinf(most) ? &times->last_misses : &times->second_misses;

            *mean += (predictor->misses[i] - *mean) * weight / weights;
        }
    }
}

/* Without points, by the equation.  */
static double time_at(const struct predictor *predictor, enum curve_kind kind, double x)
{
    const struct curve *curve = &predictor->machine->curves[kind];

    return predictor->is_numerical && curve->count ? curve_at(curve, x)
                                                   : machine_equation(predictor->machine, kind, x);
}

/* Of each line that a NEST begins in memory.  What the cursors add to fetching it, they add for
   each item, and the probes' items were words.  Only writes are slowed by a random order.  */
static double cursors_time(const struct predictor *predictor, const struct tagprof_basic *nest)
{
    const tagprof_machine *machine = predictor->machine;
    const bool is_random = nest->order == TAGPROF_AT_RANDOM && nest->m >= 2;
    const enum curve_kind kind = !nest->writes ? CURVE_READ_TURNS
                                 : is_random   ? CURVE_CURSORS
                                               : CURVE_WRITE_TURNS;
    const double hits = machine->hits[COST_SEQUENTIAL] * machine->levels->line / sizeof(double);
    const double stride = mean_stride(machine, nest);
    const double fetching = stride > machine->levels->line
                                ? time_at(predictor, CURVE_STRIDE, stride)
                                : machine_transfer_time(machine);
    const double moving = beyond_overlap(time_at(predictor, kind, nest->m), hypot(fetching, hits));

    return hypot(fetching, moving * sizeof(double) / nest->w);
}

/* Of a STREAM's MISSES, how many would fill the core's queues for as long.  A lone miss holds up
   the words behind it as a crowd does, and its first touches come in a crowd.  */
static double crowded_misses(const tagprof_machine *machine, const struct stream *stream,
                             double misses)
{
    const double *costs = machine->levels[machine_last_cache(machine)].costs;
    const double crowd = fmax(1, costs[COST_DEPENDENT] / fmax(costs[COST_RANDOM], 1));
    const double first = fmin(misses, stream->layout.lines);
    const double touches = basic_steps(&stream->leaf->basic) * stream->layout.per_item - first;
    const double rate = touches > 0 ? (misses - first) / touches : 0;

    return first + (misses - first) * crowd / (1 + (crowd - 1) * rate);
}

/* Charges a stream for the further words of its random items, which wait for its MISSES of a LEVEL.
   The probe's missed every level, and each has its share by its latency.  */
static void add_words(struct predictor *predictor, size_t number, enum tagprof_level level,
                      double misses)
{
    const tagprof_machine *machine = predictor->machine;
    const struct stream *stream = &predictor->schedule.streams[number];
    const struct tagprof_basic *basic = &stream->leaf->basic;
    const double words = fmin(basic->u, machine->levels->line) / sizeof(double) - 1;
    double latency = 0;

    if (!basic_is_scattered(basic) || words <= 0)
        return;
    for (size_t i = 0; i < TAGPROF_LEVEL_COUNT; i++)
        latency += machine->levels[i].costs[COST_DEPENDENT];
    if (latency == 0)
        return;

    const double ns = crowded_misses(machine, stream, misses) * unforeseen_part(machine, basic) *
                      words * machine->overlap.further_word[basic->writes != 0] *
                      machine->levels[level].costs[COST_DEPENDENT] / latency;

    predictor->times[number].scattered += ns;
    predictor->times[number].distant += ns;
}

/* What misses every cache costs more or less than in the probes of each size: by how many cursors
   there are to follow, or by how many words wait for each line.  */
static void add_memory(struct predictor *predictor)
{
    const enum tagprof_level last = machine_last_cache(predictor->machine);

    count_real_misses(predictor, last);
    for (size_t i = 0; i < predictor->schedule.count; i++) {
        const struct stream *stream = &predictor->schedule.streams[i];
        struct times *times = &predictor->times[i];

        if (stream->leaf->basic.kind == TAGPROF_NEST)
            times->cursors = fmin(times->last_misses, stream->layout.lines) *
                             cursors_time(predictor, &stream->leaf->basic);
        add_words(predictor, i, last, times->last_misses);
    }
}

static void add_equations(struct predictor *predictor)
{
    const tagprof_machine *machine = predictor->machine;
    const struct machine_level *tlb = &machine->levels[TAGPROF_TLB];

    for (const struct machine_level *level = machine->levels; level < tlb; level++)
        if (level->capacity > 0)
            charge(predictor, cache_of(machine, level->capacity, level->line), level->costs, false);
    charge(predictor, tlb_of(machine, machine_reach(machine, tlb->capacity)), tlb->costs, true);
}

static double lines_swept(const tagprof_machine *machine, const struct tagprof_basic *basic)
{
    const struct machine_level *last = &machine->levels[machine_last_cache(machine)];

    return basic->r * layout_of(basic, cache_of(machine, last->capacity, last->line)).lines;
}

static void add_strides(struct predictor *predictor)
{
    const tagprof_machine *machine = predictor->machine;
    const double reach = machine_reach(machine, machine->levels[TAGPROF_TLB].capacity);
    bool has_strides = false;

    for (size_t i = 0; i < predictor->schedule.count; i++)
        has_strides |= is_strided(machine, &predictor->schedule.streams[i].leaf->basic);
    if (has_strides && machine_last_cache(machine) == TAGPROF_L3)
        count_real_misses(predictor, TAGPROF_L2);
    schedule_misses(&predictor->schedule, tlb_of(machine, reach), predictor->misses);
    for (size_t i = 0; i < predictor->schedule.count; i++) {
        const struct tagprof_basic *basic = &predictor->schedule.streams[i].leaf->basic;

        if (basic_is_in_order(basic))
            stride_price(machine, basic, lines_swept(machine, basic), predictor->misses[i],
                         &predictor->times[i]);
    }
}

static void add_ladders(struct predictor *predictor)
{
    const tagprof_machine *machine = predictor->machine;
    const struct ladder *caches = &machine->cache_ladder;
    const struct ladder *pages = &machine->page_ladder;

    for (size_t i = 0; i < caches->count; i++)
        charge(predictor, cache_of(machine, caches->capacities[i], machine->levels->line),
               caches->costs[i], false);
    for (size_t i = 0; i < pages->count; i++)
        charge(predictor, tlb_of(machine, pages->capacities[i]), pages->costs[i], true);
    add_strides(predictor);
}

/* How far the points for a random branch lie above the counter's curve, at a probability P.  */
static double branch_residue(const tagprof_machine *machine, double p)
{
    const struct curve *curve = &machine->curves[CURVE_BRANCH];
    size_t above = 1;

    while (above + 1 < curve->count && curve->x[above] < p)
        above++;

    const double *x = &curve->x[above - 1];
    const double *ns = &curve->ns[above - 1];
    const double part = (p - x[0]) / (x[1] - x[0]);
    return (ns[0] - machine_equation(machine, CURVE_BRANCH, x[0])) * (1 - part) +
           (ns[1] - machine_equation(machine, CURVE_BRANCH, x[1])) * part;
}

/* Of a round of the probe's loop.  Where the points lean to one side, that comes of how its code is
   laid out, so they count from both.  */
static double branch_time(const struct predictor *predictor, double p)
{
    const tagprof_machine *machine = predictor->machine;

    return machine_equation(machine, CURVE_BRANCH, p) +
           (predictor->is_numerical ? branch_residue(machine, p) + branch_residue(machine, 1 - p)
                                    : 0) /
               2;
}

static void add_core(struct predictor *predictor, size_t stream, struct tagprof_cost *cost)
{
    const tagprof_machine *machine = predictor->machine;
    const struct tagprof_basic *basic = &predictor->schedule.streams[stream].leaf->basic;
    const double *hits = predictor->is_numerical ? machine->cache_ladder.hits : machine->hits;
    const double steps = basic_steps(basic);
    struct times *times = &predictor->times[stream];

    if (basic->kind == TAGPROF_WORK) {
        times->work = steps * machine->instruction;
    } else if (basic->kind == TAGPROF_BRANCH) {
        /* The probe's branch is taken to skip what it guards.  */
        const double round =
            branch_time(predictor, 0) * basic->p + branch_time(predictor, 1) * (1 - basic->p);

        times->hits = steps * round;
        times->waiting = steps * (branch_time(predictor, 1 - basic->p) - round);
        cost->mispredictions += steps * tagprof_branch_miss_rate(basic->p, machine->states);
    } else if (basic->is_dependent) {
        times->waiting += steps * hits[COST_DEPENDENT];
    } else {
        times->hits += steps * fmax(1, basic->u / machine->levels->line) *
                       hit_time(machine, hits, cost_of(predictor, basic), basic->w);
    }
}

/* What a machine lacks holds nothing, so all that reaches it misses.  */
static void count_misses(struct predictor *predictor, struct tagprof_cost *cost)
{
    const tagprof_machine *machine = predictor->machine;

    for (enum tagprof_level index = 0; index < TAGPROF_LEVEL_COUNT; index++) {
        const struct machine_level *level = &machine->levels[index];

        if (level->capacity > 0)
            schedule_misses(&predictor->schedule,
                            index == TAGPROF_TLB
                                ? tlb_of(machine, machine_reach(machine, level->capacity))
                                : plain_cache(machine, level->capacity, level->line),
                            predictor->misses);
        for (size_t i = 0; i < predictor->schedule.count; i++) {
            cost->misses[index] += predictor->misses[i];
            predictor->times[i].first_misses += index == TAGPROF_L1 ? predictor->misses[i] : 0;
            if (index != machine_last_cache(machine))
                add_words(predictor, i, index, predictor->misses[i]);
        }
        overlap_add_stalls(predictor, level->costs[COST_DEPENDENT]);
    }
}

bool tagprof_predict(const tagprof_machine *machine, const tagprof_pattern *pattern,
                     enum tagprof_method method, struct tagprof_cost *cost)
{
    *cost = (struct tagprof_cost){0};
    if (!machine || !pattern)
        return false;

    struct predictor predictor = {machine, method == TAGPROF_NUMERICAL && machine->has_ladders,
                                  .times = calloc(pattern->count, sizeof *predictor.times),
                                  .stalls = calloc(2 * pattern->count, sizeof *predictor.stalls),
                                  .misses = calloc(pattern->count, sizeof *predictor.misses)};
    const bool has_room = schedule_init(&predictor.schedule, pattern) && predictor.times &&
                          predictor.stalls && predictor.misses;

    if (has_room) {
        count_misses(&predictor, cost);
        add_memory(&predictor);
        (predictor.is_numerical ? add_ladders : add_equations)(&predictor);
        for (size_t i = 0; i < pattern->count; i++)
            add_core(&predictor, i, cost);
        for (size_t phase = 0; phase < predictor.schedule.phase_count; phase++)
            cost->ns += overlap_time(&predictor, phase);
    }
    schedule_free(&predictor.schedule);
    free(predictor.times);
    free(predictor.stalls);
    free(predictor.misses);
    return has_room;
}
