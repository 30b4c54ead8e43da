/* From misses to time.

   Each miss costs what the calibration found for its kind.  The times of patterns that run together
   do not simply add up, though.  The core computes while independent loads are on their way, and
   the prefetcher runs ahead even of a core that is waiting; yet neither hides the other wholly when
   they take about as long.  So such times are joined as the root of the sum of their squares, and
   those that compete for the way to memory are added.  */
#include "lib/model/machine.h"
#include "lib/model/misses.h"

#include <math.h>
#include <stdlib.h>

/* The times of a stream, or of a phase.  */
struct times {
    double hits;
    double work;
    double waiting;   /* Overlaps with no instructions: dependent loads and mispredictions.  */
    double streaming; /* What the misses of a sweep add, were it to read just one word of a line. */
    double striding;  /* What its own stride adds to that, or takes from it.  */
    double cursors;   /* For the lines that nest begins, during which other misses are served.  */
    double scattered; /* What independent random misses add.  */
    double distant;   /* Of that, for those that leave the core's own caches.  */
    double cached;    /* The part of its lines that a sweep finds in some cache.  */
};

struct predictor {
    const tagprof_machine *machine;
    bool is_numerical;
    struct schedule schedule;
    struct times *times;
    double *misses;
};

static enum access_cost cost_of(const struct predictor *predictor,
                                const struct tagprof_basic *basic)
{
    const bool skips = basic->w - basic->u >= predictor->machine->levels->line;

    if (basic->is_dependent)
        return COST_DEPENDENT;
    if (basic_is_in_order(basic) && (predictor->is_numerical || !skips))
        return basic->writes ? COST_SEQUENTIAL_WRITE : COST_SEQUENTIAL;
    return basic->writes ? COST_RANDOM_WRITE : COST_RANDOM;
}

/* Beyond a page, physical addresses spread the lines over the sets.  */
static struct cache_shape cache_of(const tagprof_machine *machine, double capacity, double line,
                                   bool is_for_time)
{
    return (struct cache_shape){capacity, line, machine->levels[TAGPROF_TLB].line / line,
                                is_for_time && capacity > machine->levels->capacity};
}

static struct cache_shape tlb_of(const tagprof_machine *machine, double reach)
{
    return (struct cache_shape){reach, machine->page, 1, false};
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
        if (basic->kind == TAGPROF_NEST && !is_tlb) /* See add_prefetching.  */
            misses = fmax(0, misses - stream->layout.lines);
        if (basic_is_in_order(basic)) {
            times->streaming += misses * costs[is_tlb ? COST_SEQUENTIAL : cost];
        } else if (basic->is_dependent) {
            /* An item's other lines are fetched beside its first.  */
            times->waiting += misses / stream->layout.per_item * costs[cost];
            times->scattered += misses * (1 - 1 / stream->layout.per_item) * costs[COST_RANDOM];
        } else {
            times->scattered += misses * costs[cost];
            times->distant += is_distant ? misses * costs[cost] : 0;
        }
    }
}

/* Lines tend to be fetched in pairs, of which a stride of an even number wastes half.  */
static bool skips_pairs(const tagprof_machine *machine, double stride)
{
    return fmod(stride, 2 * machine->levels->line) == 0;
}

/* What a line from memory adds to the hits of a sweep with this STRIDE.  */
static double line_time(const tagprof_machine *machine, double stride)
{
    const struct curve *all = &machine->curves[CURVE_STRIDE];
    const double least = fmax(stride, sizeof(double));
    struct curve alike = {0};

    for (size_t i = 0; i < all->count; i++)
        if (skips_pairs(machine, all->x[i]) == skips_pairs(machine, stride)) {
            alike.x[alike.count] = all->x[i];
            alike.ns[alike.count++] = (all->ns[i] - machine->curves[COST_SEQUENTIAL].ns[0]) *
                                      fmax(1, machine->levels->line / all->x[i]);
        }
    return curve_at(alike.count ? &alike : all, least);
}

/* How well the prefetcher serves what misses every cache depends on its stride, and on how many
   cursors there are to follow.  */
static void add_prefetching(struct predictor *predictor)
{
    const tagprof_machine *machine = predictor->machine;
    const struct machine_level *last = &machine->levels[machine_last_cache(machine)];

    schedule_misses(&predictor->schedule, cache_of(machine, last->capacity, last->line, true),
                    predictor->misses);
    for (size_t i = 0; i < predictor->schedule.count; i++) {
        const struct stream *stream = &predictor->schedule.streams[i];
        const struct tagprof_basic *basic = &stream->leaf->basic;
        const double misses = predictor->misses[i];
        const double stride = basic->u > last->line ? sizeof(double) : basic->w;
        struct times *times = &predictor->times[i];

        times->cached = misses > 0 ? 1 - misses / (stream->layout.lines * basic->r) : 1;
        if (basic_is_in_order(basic) && predictor->is_numerical)
            times->striding =
                misses * (line_time(machine, stride) - line_time(machine, last->line));
        if (basic->kind == TAGPROF_NEST)
            times->cursors =
                fmin(misses, stream->layout.lines) *
                (predictor->is_numerical ? curve_at(&machine->curves[CURVE_CURSORS], basic->m)
                                         : machine_equation(machine, CURVE_CURSORS, basic->m));
    }
}

static void add_equations(struct predictor *predictor)
{
    const tagprof_machine *machine = predictor->machine;
    const struct machine_level *tlb = &machine->levels[TAGPROF_TLB];

    for (const struct machine_level *level = machine->levels; level < tlb; level++)
        if (level->capacity > 0)
            charge(predictor, cache_of(machine, level->capacity, level->line, true), level->costs,
                   false);
    charge(predictor, tlb_of(machine, machine_reach(machine, tlb->capacity)), tlb->costs, true);
}

static void add_ladders(struct predictor *predictor)
{
    const tagprof_machine *machine = predictor->machine;
    const struct machine_level *tlb = &machine->levels[TAGPROF_TLB];
    const struct ladder *caches = &machine->cache_ladder;
    const struct ladder *pages = &machine->page_ladder;

    for (size_t i = 0; i < caches->count; i++)
        charge(predictor, cache_of(machine, caches->capacities[i], machine->levels->line, true),
               caches->costs[i], false);
    for (size_t i = 0; i < pages->count; i++)
        charge(predictor, tlb_of(machine, pages->capacities[i]), pages->costs[i], true);

    /* The points for strides include the TLB's part, but they are only of lines in memory.  */
    schedule_misses(&predictor->schedule, tlb_of(machine, machine_reach(machine, tlb->capacity)),
                    predictor->misses);
    for (size_t i = 0; i < predictor->schedule.count; i++)
        if (basic_is_in_order(&predictor->schedule.streams[i].leaf->basic))
            predictor->times[i].striding +=
                predictor->misses[i] * predictor->times[i].cached * tlb->costs[COST_RANDOM];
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

static void add_core(struct predictor *predictor, size_t stream, struct tagprof_cost *cost)
{
    const tagprof_machine *machine = predictor->machine;
    const struct tagprof_basic *basic = &predictor->schedule.streams[stream].leaf->basic;
    const enum access_cost kind = cost_of(predictor, basic);
    const double hit = predictor->is_numerical ? machine->curves[kind].ns[0] : machine->hits[kind];
    const double steps = basic_steps(basic);
    struct times *times = &predictor->times[stream];

    if (basic->kind == TAGPROF_WORK) {
        times->work = steps * machine->instruction;
    } else if (basic->kind == TAGPROF_BRANCH) {
        /* A core follows one taken branch in a cycle, and the loop has one of its own.  */
        times->hits = steps * (1 + basic->p) * machine->cycle;
        times->waiting =
            steps * (tagprof_branch_cost(machine, basic->p) +
                     (predictor->is_numerical ? branch_residue(machine, basic->p) +
                                                    branch_residue(machine, 1 - basic->p)
                                              : 0) /
                         2);
        cost->mispredictions += steps * tagprof_branch_miss_rate(basic->p, machine->states);
    } else {
        *(basic->is_dependent ? &times->waiting : &times->hits) += steps * hit;
    }
}

/* What must be joined with HITS to take as long as they did in the calibration, with MISSES
 * added.
 */
static double without_overlap(double hits, double misses)
{
    return misses > 0 ? sqrt(misses * (misses + 2 * hits)) : 0;
}

static double phase_time(const struct predictor *predictor, size_t phase)
{
    struct times sum = {0};
    double sweeps = 0;
    double scattered = 0;

    for (size_t i = 0; i < predictor->schedule.count; i++) {
        const struct times *times = &predictor->times[i];
        const double part = schedule_part(&predictor->schedule, i, phase);
        /* The narrowest sweep that was measured read words.  */
        const double words = fmin(1, predictor->schedule.streams[i].leaf->basic.w / sizeof(double));
        const double sweep =
            without_overlap(words * times->hits, times->streaming + times->striding);

        sum.hits = fmax(sum.hits, part * times->hits);
        sum.work += part * times->work;
        sum.waiting += part * fmax(0, times->waiting);
        sum.streaming += part * fmin(sweep, times->streaming + fmax(0, times->striding));
        sum.cursors += part * times->cursors;
        sum.scattered += part * times->scattered;
        sum.distant += part * times->distant;
        sweeps = hypot(sweeps, part * sweep);
        scattered += part * without_overlap(times->hits, times->scattered);
    }
    /* Sweeps overlap until together they use all the bandwidth.  */
    sweeps = fmax(sweeps, sum.streaming);

    const double rivalry = sum.scattered > 0 ? fmin(1, fmax(0, sum.distant / sum.scattered)) : 0;
    const double memory =
        sqrt(sweeps * sweeps + scattered * scattered + 2 * rivalry * sweeps * scattered);
    /* Further instructions between distant accesses leave room for fewer of those at once.  */
    const double crowding = rivalry * fmin(scattered, fmax(0, sum.work - sum.hits));

    return hypot(fmax(sum.hits, sum.work) + sum.waiting, fmax(sum.cursors, memory + crowding));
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
                                : cache_of(machine, level->capacity, level->line, false),
                            predictor->misses);
        for (size_t i = 0; i < predictor->schedule.count; i++)
            cost->misses[index] += predictor->misses[i];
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
                                  .misses = calloc(pattern->count, sizeof *predictor.misses)};
    const bool has_room =
        schedule_init(&predictor.schedule, pattern) && predictor.times && predictor.misses;

    if (has_room) {
        count_misses(&predictor, cost);
        add_prefetching(&predictor);
        (predictor.is_numerical ? add_ladders : add_equations)(&predictor);
        for (size_t i = 0; i < pattern->count; i++)
            add_core(&predictor, i, cost);
        for (size_t phase = 0; phase < predictor.schedule.phase_count; phase++)
            cost->ns += phase_time(&predictor, phase);
    }
    schedule_free(&predictor.schedule);
    free(predictor.times);
    free(predictor.misses);
    return has_room;
}
