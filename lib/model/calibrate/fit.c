/* Fitting the characteristic equations to the points.  Errors count relative to each point, since
   the times span two orders of magnitude.  */
#include "lib/model/calibrate/calibration.h"

#include "lib/base/array.h"

#include <math.h>
#include <stddef.h>
#include <string.h>

enum {
    MOST_TERMS = CACHE_COUNT + 1,
    DESCENTS = 2000,
    MOST_FITTED_STATES = 16,
    MOST_IN_FLIGHT = 256, /* Misses.  */
};

static int ascending(const void *left, const void *right)
{
    return COMPARE(*(const double *)left, *(const double *)right);
}

double quantile_of(double *values, size_t count, double part)
{
    const double place = part * (double)(count - 1);

    qsort(values, count, sizeof *values, ascending);
    return values[(size_t)place] +
           (place - floor(place)) * (values[(size_t)ceil(place)] - values[(size_t)place]);
}

static double median_between(const double *values, size_t start, size_t end)
{
    double copy[MOST_POINTS];

    memcpy(copy, values + start, (end - start) * sizeof *copy);
    return quantile_of(copy, end - start, 0.5);
}

/* How far the values from START to END are from being level.  */
static double unevenness(const double *values, size_t start, size_t end)
{
    const double level = median_between(values, start, end);
    double sum = 0;

    for (size_t i = start; i < end; i++)
        sum += fabs(values[i] - level);
    return sum;
}

/* Cuts the VALUES from START on into plateaus with so many STEPS between them, and returns their
   unevenness.  Each of CUTS is where a plateau starts.  */
static double find_steps(const double *values, size_t start, size_t count, size_t steps,
                         size_t *cuts)
{
    double least = INFINITY;

    if (steps == 0)
        return unevenness(values, start, count);
    for (size_t cut = start + 1; cut + steps <= count; cut++) {
        size_t later[CACHE_COUNT];
        const double sum =
            unevenness(values, start, cut) + find_steps(values, cut, count, steps - 1, later);

        if (sum < least) {
            least = sum;
            cuts[0] = cut;
            memcpy(cuts + 1, later, (steps - 1) * sizeof *cuts);
        }
    }
    return least;
}

/* A real cache has no sharp edge: data of just its size, on pages that lie anywhere, overfill about
   half of its sets.  So its capacity is the last point that is little more than halfway up from one
   plateau, at START, to the next.  */
static double edge_of(const struct curve *curve, size_t start, size_t cut, size_t end)
{
    const double halfway =
        0.4 * median_between(curve->ns, start, cut) + 0.6 * median_between(curve->ns, cut, end);
    size_t last = cut - 1;

    while (last > start && curve->ns[last] > halfway)
        last--;
    while (last + 2 < end && curve->ns[last + 1] < halfway)
        last++;
    return curve->x[last];
}

void fit_capacities(tagprof_machine *machine, const struct curve *latency, size_t caches)
{
    const struct curve *pages = &machine->curves[CURVE_DEPENDENT_PAGES];
    double values[MOST_POINTS] = {0};
    size_t cuts[CACHE_COUNT + 2] = {0, 1, 2, 3};

    for (size_t i = 0; i < latency->count; i++)
        values[i] = log(latency->ns[i]);
    find_steps(values, 0, latency->count, caches, cuts + 1);
    cuts[caches + 1] = latency->count;
    for (size_t i = 0; i < caches; i++)
        machine->levels[i].capacity = edge_of(latency, cuts[i], cuts[i + 1], cuts[i + 2]);

    /* Of a TLB's two levels, the second has the step that matters.  */
    find_steps(pages->ns, 0, pages->count, 1, cuts + 1);
    machine->levels[TAGPROF_TLB].capacity = edge_of(pages, 0, cuts[1], pages->count);
}

/* For each point, the sum of its TERMS times the FACTORS should be what is WANTED.  */
struct system {
    size_t count;
    double terms[MOST_POINTS][MOST_TERMS];
    double wanted[MOST_POINTS];
    double factors[MOST_TERMS];
};

static void add_equation(struct system *system, const double *terms, double wanted, double scale)
{
    for (size_t term = 0; term < MOST_TERMS; term++)
        system->terms[system->count][term] = terms[term] / scale;
    system->wanted[system->count++] = wanted / scale;
}

/* Least squares with no factor below zero, by descent along one at a time.  Returns their sum.  */
static double solve(struct system *system)
{
    double *residues = system->wanted;
    double squares = 0;

    for (size_t step = 0; step < DESCENTS * MOST_TERMS; step++) {
        const size_t term = step % MOST_TERMS;
        double along = 0;
        double length = 0;

        for (size_t i = 0; i < system->count; i++) {
            along += system->terms[i][term] * residues[i];
            length += system->terms[i][term] * system->terms[i][term];
        }

        const double change = length > 0 ? fmax(along / length, -system->factors[term]) : 0;
        system->factors[term] += change;
        for (size_t i = 0; i < system->count; i++)
            residues[i] -= change * system->terms[i][term];
    }
    for (size_t i = 0; i < system->count; i++)
        squares += residues[i] * residues[i];
    return squares;
}

static double fit_page_cost(const tagprof_machine *machine, enum curve_kind kind)
{
    const struct curve *curve = &machine->curves[kind];
    struct system system = {0};

    for (size_t i = 0; i < curve->count; i++)
        add_equation(&system,
                     (double[MOST_TERMS]){probe_miss_rate(kind == CURVE_RANDOM_PAGES,
                                                          machine->levels[TAGPROF_TLB].capacity,
                                                          curve->x[i])},
                     curve->ns[i], 1);
    solve(&system);
    return system.factors[0];
}

/* The caches' costs must still be zero, so that the equation gives the TLB's part alone.  */
static void fit_size_curve(tagprof_machine *machine, enum access_cost cost)
{
    const struct curve *curve = &machine->curves[cost];
    const size_t caches = machine_last_cache(machine) + 1;
    struct system system = {0};

    for (size_t i = 0; i < curve->count; i++) {
        double terms[MOST_TERMS] = {1};

        for (size_t level = 0; level < caches; level++)
            terms[level + 1] =
                probe_miss_rate(cost_is_random(cost), machine->levels[level].capacity, curve->x[i]);
        add_equation(&system, terms,
                     curve->ns[i] - machine_equation(machine, (enum curve_kind)cost, curve->x[i]),
                     curve->ns[i]);
    }
    solve(&system);
    machine->hits[cost] = system.factors[0];
    for (size_t level = 0; level < caches; level++)
        machine->levels[level].costs[cost] = system.factors[level + 1];
}

/* A branch that has stopped going both ways can leave a core in a slower state.  So an END of the
   curve that is above the point beside it, for all that one's mispredictions, is put in line with
   the next two, which lie a STEP on each.  */
static void mend_end(struct curve *curve, size_t end, ptrdiff_t step)
{
    const double *x = &curve->x[end];
    double *ns = &curve->ns[end];
    const double slope = (ns[2 * step] - ns[step]) / fabs(x[2 * step] - x[step]);

    if (ns[0] > ns[step] && slope > 0)
        ns[0] = fmax(ns[step] / 2, ns[step] - slope * fabs(x[step] - x[0]));
}

static void fit_branch(tagprof_machine *machine)
{
    struct curve *curve = &machine->curves[CURVE_BRANCH];
    double least = INFINITY;

    mend_end(curve, 0, 1);
    mend_end(curve, curve->count - 1, -1);
    for (unsigned states = 2; states <= MOST_FITTED_STATES; states += 2) {
        struct system system = {0};

        for (size_t i = 0; i < curve->count; i++) {
            const double p = curve->x[i];
            add_equation(&system,
                         (double[MOST_TERMS]){1 - p, p, tagprof_branch_miss_rate(p, states)},
                         curve->ns[i], curve->ns[i]);
        }

        const double squares = solve(&system);
        if (squares < least) {
            least = squares;
            machine->states = states;
            machine->branch_rounds[0] = system.factors[0];
            machine->branch_rounds[1] = system.factors[1];
            machine->penalty = system.factors[2];
        }
    }
}

/* Some cores get more from memory with several sweeps than with one.  */
static double best_bandwidth(const tagprof_machine *machine)
{
    const double line = machine->levels->line;
    const struct curve *strides = &machine->curves[CURVE_STRIDE];
    double best = 0;

    for (size_t i = 0; i < strides->count && strides->x[i] <= line; i++)
        best = fmax(best, strides->x[i] / strides->ns[i]);
    for (enum curve_kind kind = CURVE_READ_TURNS; kind <= CURVE_WRITE_TURNS; kind++)
        for (size_t i = 0; i < machine->curves[kind].count; i++)
            best = fmax(best, line / machine->curves[kind].ns[i]);
    return best;
}

void fit_costs(tagprof_machine *machine)
{
    const struct curve *strides = &machine->curves[CURVE_STRIDE];
    const struct curve *cursors = &machine->curves[CURVE_CURSORS];
    struct machine_level *tlb = &machine->levels[TAGPROF_TLB];
    size_t cut = 1;

    tlb->costs[COST_DEPENDENT] = fit_page_cost(machine, CURVE_DEPENDENT_PAGES);
    tlb->costs[COST_RANDOM] = fit_page_cost(machine, CURVE_RANDOM_PAGES);
    /* Only reads probe the TLB.  Writes hide as much of its misses as of any others.  */
    tlb->costs[COST_RANDOM_WRITE] =
        tlb->costs[COST_RANDOM] * fmin(1, curve_at(&machine->curves[COST_RANDOM_WRITE], INFINITY) /
                                              curve_at(&machine->curves[COST_RANDOM], INFINITY));
    tlb->costs[COST_SEQUENTIAL] = tlb->costs[COST_SEQUENTIAL_WRITE] =
        fmax(0, curve_at(strides, tlb->line) - curve_at(strides, tlb->line / 8));
    for (enum access_cost cost = 0; cost < COST_COUNT; cost++)
        fit_size_curve(machine, cost);
    find_steps(cursors->ns, 0, cursors->count, 1, &cut);
    machine->streams = cursors->x[cut - 1];
    machine->followed = median_between(cursors->ns, 0, cut);
    machine->unfollowed = median_between(cursors->ns, cut, cursors->count);
    machine->bandwidth = best_bandwidth(machine);
    fit_branch(machine);
}

/* How many instructions are in flight, if a miss of that LATENCY makes padded picks take NS.  Only
   whole picks go on past a miss, so the window ends somewhere in the next: on average, halfway.  */
static double window_of(double latency, double ns, double padding)
{
    const double stalled = fmax(beyond_overlap(ns, padding), latency / MOST_IN_FLIGHT);

    return PADDED_INSTRUCTIONS * fmax(0, latency / stalled - 0.5);
}

/* The part of the lines just beside those of a sweep with gaps that it has brought in too.  If even
   the far ones took much less than the LATENCY of memory, it has brought them all.  */
static double fetched_neighbours(const double *ns, double latency)
{
    return ns[TRIAL_GAPS] < latency / 2 ? 1 : fmax(0, 1 - ns[TRIAL_NEIGHBOURS] / ns[TRIAL_GAPS]);
}

void fit_trials(tagprof_machine *machine, const double *ns, double size)
{
    const double latency =
        curve_at(&machine->curves[COST_DEPENDENT], size) - machine->hits[COST_DEPENDENT];
    const double picks = machine->levels->line / SWEPT_BYTES; /* For each line of the sweep.  */

    machine->cycle = ns[TRIAL_CYCLE];
    machine->instruction = ns[TRIAL_INSTRUCTION];
    for (int writes = 0; writes < 2; writes++) {
        machine->overlap.window[writes] = window_of(latency, ns[PICK_PADDED_READ + writes],
                                                    PADDED_INSTRUCTIONS * machine->instruction);
        machine->overlap.further_word[writes] =
            fmax(0, ns[PICK_WIDE_READ + writes] - ns[PICK_READ + writes]) / (WIDE_WORDS - 1);
    }
    machine->overlap.distraction =
        picks * beyond_overlap(ns[TRIAL_DISTRACTED], ns[TRIAL_UNDISTRACTED]);
    machine->overlap.skipping_room = fmin(2, 1 + 2 * fetched_neighbours(ns, latency));
    /* Those lines are few, but overfill the sets that their low bits would choose.  */
    machine->overlap.is_hashed = ns[TRIAL_ALIGNED] < 0.7 * latency;
}

double fit_error(const tagprof_machine *machine, enum curve_kind kind)
{
    const struct curve *curve = &machine->curves[kind];
    double errors[MOST_POINTS];

    for (size_t i = 0; i < curve->count; i++)
        errors[i] = fabs(machine_equation(machine, kind, curve->x[i]) - curve->ns[i]) /
                    fmax(curve->ns[i], machine->hits[COST_SEQUENTIAL]);
    return curve->count ? quantile_of(errors, curve->count, 0.5) : 0;
}
