/* Every point is measured once in each of several rounds, so that a disturbance of a second or two
   spoils few of its runs.  It gets their lower quartile, and their spread tells how noisy the
   machine was.

   Costs are measured on the pages that programs usually get.  Capacities are measured on huge pages
   where the kernel grants them: there the TLB adds no steps of its own, and a cache that is indexed
   by physical address fills evenly.  */
#include "lib/model/calibration.h"

#include "lib/model/probes.h"

#include <math.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
    MOST_ROUNDS = 13,
    LEAST_ROUNDS = 3,
    SECONDS = 21, /* No round is begun that would end later.  */
    SMALLEST = 8 << 10,
    HUGE_PAGE = 2 << 20,
    LEAST_PAGES = 16,
    MOST_PAGES = 1 << 14,
    FARTHEST_HOP = 512,
    BRANCH_POINTS = 10,
    /* Curves that the machine does not keep.  */
    SERIES_LATENCY = CURVE_COUNT,
    SERIES_CORE,
    SERIES_COUNT,
};

#define MEBIBYTE 1048576.0
#define NOISY_SPREAD 0.15
#define WIDE_SPREAD 0.35
#define NOISY_PART 0.2

struct series {
    struct curve *curve;
    double runs[MOST_POINTS][MOST_ROUNDS];
};

struct calibrator {
    struct calibration *result;
    struct workspace usual;
    struct workspace huge;
    struct workspace small;
    struct curve latency;
    struct curve core;
    struct series series[SERIES_COUNT];
};

static double seconds_of(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static bool map_workspace(struct workspace *space, double size, int advice, struct failure *failure)
{
    space->size = (size_t)size / HUGE_PAGE * HUGE_PAGE;

    char *memory = mmap(NULL, space->size + HUGE_PAGE, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return FAIL(failure, "cannot get %.0f MiB of memory to measure: %m", size / MEBIBYTE);

    const size_t skipped = -(uintptr_t)memory % HUGE_PAGE;
    munmap(memory, skipped);
    space->data = space->memory = memory + skipped;
    munmap(space->memory + space->size, HUGE_PAGE - skipped);
    madvise(space->memory, space->size, advice);
    memset(space->memory, 1, space->size);
    return true;
}

static void unmap_workspace(struct workspace *space)
{
    if (space->memory)
        munmap(space->memory, space->size);
    array_free(&space->order);
}

static bool map_workspaces(struct calibrator *calibrator, struct failure *failure)
{
    const struct machine_level *levels = calibrator->result->machine.levels;
    const double page = levels[TAGPROF_TLB].reported_line;
    const double spare = (double)sysconf(_SC_PHYS_PAGES) * page / 8;
    double cached = 32 * MEBIBYTE;

    for (size_t i = 0; i < CACHE_COUNT; i++)
        cached = fmax(cached, fmin(levels[i].reported_capacity, 192 * MEBIBYTE));
    calibrator->usual =
        (struct workspace){.line = levels->reported_line >= 16 ? (size_t)levels->reported_line : 64,
                           .cached = (size_t)cached};
    calibrator->huge = calibrator->small = calibrator->usual;
    return map_workspace(&calibrator->usual, fmin(512 * MEBIBYTE, spare), MADV_NORMAL, failure) &&
           map_workspace(&calibrator->huge, fmin(2 * cached, spare), MADV_HUGEPAGE, failure) &&
           map_workspace(&calibrator->small, fmin(MOST_PAGES * page, spare / 2), MADV_NOHUGEPAGE,
                         failure);
}

/* With so many STEPS of equal size from each power of two to the next.  */
static void add_points(struct curve *curve, double first, double last, int steps)
{
    for (int i = 0; curve->count < MOST_POINTS; i++) {
        const double x = ldexp(first * (steps + i % steps) / steps, i / steps);
        if (x > last)
            break;
        curve->x[curve->count++] = x;
    }
}

static void choose_points(struct calibrator *calibrator)
{
    static const double strides[] = {8,   16,  32,  64,   112,  128,  192,  256,  320,
                                     448, 512, 704, 1024, 1472, 2048, 3008, 4096, 6080};
    tagprof_machine *machine = &calibrator->result->machine;
    struct curve *curves = machine->curves;
    const double page = machine->levels[TAGPROF_TLB].reported_line;
    const double largest = (double)calibrator->usual.size;

    for (size_t cost = 0; cost < COST_COUNT; cost++) {
        add_points(&curves[cost], SMALLEST, fmin(largest, 31 * MEBIBYTE), 2);
        add_points(&curves[cost], 32 * MEBIBYTE, largest, 1);
    }
    for (size_t i = 0; i < COUNT_OF(strides); i++)
        add_points(&curves[CURVE_STRIDE], strides[i], strides[i], 1);
    add_points(&curves[CURVE_RANDOM_PAGES], LEAST_PAGES * page, (double)calibrator->small.size, 2);
    curves[CURVE_DEPENDENT_PAGES] = curves[CURVE_RANDOM_PAGES];
    add_points(&curves[CURVE_CURSORS], 4, fmin(MOST_CURSORS, largest / LEAST_PART), 2);
    for (int i = 0; i <= BRANCH_POINTS; i++)
        curves[CURVE_BRANCH].x[curves[CURVE_BRANCH].count++] = (double)i / BRANCH_POINTS;
    add_points(&calibrator->latency, SMALLEST, (double)calibrator->huge.size, 4);
    add_points(&calibrator->core, 1, 2, 1);
    for (size_t i = 0; i < SERIES_COUNT; i++)
        calibrator->series[i].curve = i < CURVE_COUNT       ? &curves[i]
                                      : i == SERIES_LATENCY ? &calibrator->latency
                                                            : &calibrator->core;
}

/* One line in each of many pages, less as many lines that are close together.  */
static double probe_pages(struct workspace *space, size_t count, size_t spacing, bool is_dependent)
{
    const struct chain spread = {count, spacing, .is_staggered = true};
    const struct chain packed = {count, .spacing = space->line};

    return fmax(0, is_dependent
                       ? probe_chain(space, spread) - probe_chain(space, packed)
                       : probe_picks(space, spread, false) - probe_picks(space, packed, false));
}

static double measure(struct calibrator *calibrator, size_t series, double x)
{
    struct workspace *space = &calibrator->usual;
    const size_t page = (size_t)calibrator->result->machine.levels[TAGPROF_TLB].reported_line;
    const struct chain lines = {(size_t)x / space->line, .spacing = space->line};

    /* Some stretches of memory are slower than others, since their pages lie scattered.  */
    const size_t spare = series < COST_COUNT ? space->size - (size_t)x : 0;
    space->data = space->memory + spare / MOST_ROUNDS / HUGE_PAGE * HUGE_PAGE *
                                      (calibrator->result->rounds * 5 % MOST_ROUNDS);

    switch (series) {
    case COST_SEQUENTIAL:
    case COST_SEQUENTIAL_WRITE:
        return probe_laps(space, (size_t)x, series == COST_SEQUENTIAL_WRITE);
    case COST_RANDOM:
    case COST_RANDOM_WRITE:
        return probe_picks(space, lines, series == COST_RANDOM_WRITE);
    case COST_DEPENDENT:
    case SERIES_LATENCY:
        return probe_chain(series == COST_DEPENDENT ? space : &calibrator->huge, lines);
    case CURVE_STRIDE:
        return probe_stride(space, (size_t)x);
    case CURVE_RANDOM_PAGES:
    case CURVE_DEPENDENT_PAGES:
        return probe_pages(&calibrator->small, (size_t)x / page, page,
                           series == CURVE_DEPENDENT_PAGES);
    case CURVE_CURSORS:
        return probe_cursors(space, (size_t)x);
    case CURVE_BRANCH:
        return probe_branch(space, x);
    default:
        return x == 1 ? probe_cycle() : probe_instruction();
    }
}

static void run_rounds(struct calibrator *calibrator, progress_function *show_progress,
                       double start)
{
    static const char *const tasks[SERIES_COUNT] = {
        "sequential reads", "random reads", "dependent reads", "sequential writes",
        "random writes",    "strides",      "the TLB",         "the TLB",
        "the prefetcher",   "branches",     "capacities",      "the core"};
    unsigned *rounds = &calibrator->result->rounds;

    for (double last = 0; *rounds < MOST_ROUNDS; ++*rounds) {
        const double begun = seconds_of(CLOCK_MONOTONIC) - start;

        if (*rounds && begun + last > SECONDS)
            break;
        for (size_t i = 0; i < SERIES_COUNT; i++) {
            struct series *series = &calibrator->series[i];

            show_progress(tasks[i], fmax((*rounds + (double)i / SERIES_COUNT) / MOST_ROUNDS,
                                         (seconds_of(CLOCK_MONOTONIC) - start) / (SECONDS + 2)));
            for (size_t point = 0; point < series->curve->count; point++)
                series->runs[point][*rounds] = measure(calibrator, i, series->curve->x[point]);
        }
        last = seconds_of(CLOCK_MONOTONIC) - start - begun;
    }
}

static void sum_up(struct calibrator *calibrator)
{
    struct calibration *result = calibrator->result;
    ARRAY(double) spreads = {0};

    for (size_t i = 0; i < SERIES_COUNT; i++) {
        struct series *series = &calibrator->series[i];

        for (size_t point = 0; point < series->curve->count; point++) {
            double *runs = series->runs[point];
            const double spread =
                quantile_of(runs, result->rounds, 0.75) - quantile_of(runs, result->rounds, 0.25);

            /* A neighbour that shares a cache can only make it look smaller.  */
            series->curve->ns[point] =
                quantile_of(runs, result->rounds, i == SERIES_LATENCY ? 0.08 : 0.25);
            if (i != CURVE_RANDOM_PAGES && i != CURVE_DEPENDENT_PAGES)
                array_push(&spreads, spread / quantile_of(runs, result->rounds, 0.5));
        }
    }
    result->machine.cycle = calibrator->core.ns[0];
    result->machine.instruction = calibrator->core.ns[1];
    result->machine.noise = quantile_of(spreads.items, spreads.count, 0.5);
    ARRAY_EACH (spread, &spreads)
        result->unsteady += (*spread > WIDE_SPREAD) / (double)spreads.count;
    array_free(&spreads);
}

/* A second load close to one that missed is a hit, while both are in one line.  */
static double find_line(struct workspace *space, double capacity)
{
    const size_t spacing = 2 * FARTHEST_HOP;
    const size_t count = (size_t)fmin(4 * capacity, (double)space->size) / spacing;
    struct curve times = {0};

    add_points(&times, sizeof(void *), FARTHEST_HOP, 1);
    for (int round = 0; round < MOST_ROUNDS; round++)
        for (size_t i = 0; i < times.count; i++) {
            const double ns =
                probe_chain(space, (struct chain){count, spacing, (size_t)times.x[i], false});
            times.ns[i] = round ? fmin(times.ns[i], ns) : ns;
        }

    size_t first = 1;
    while (first + 1 < times.count &&
           times.ns[first] < times.ns[0] + 0.4 * (times.ns[times.count - 1] - times.ns[0]))
        first++;
    return times.x[first];
}

/* Half again as many blocks as the TLB has entries overflow it only if each has a page of its own.
 */
static double find_page(struct workspace *space, const struct machine_level *tlb)
{
    const size_t count = (size_t)(1.75 * tlb->capacity / tlb->reported_line);
    size_t spacing = 1024;

    for (; spacing * count <= space->size; spacing *= 2) {
        double runs[MOST_ROUNDS];

        for (size_t round = 0; round < MOST_ROUNDS; round++)
            runs[round] = probe_pages(space, count, spacing, true);
        if (quantile_of(runs, MOST_ROUNDS, 0.25) > 0.6 * tlb->costs[COST_DEPENDENT])
            return (double)spacing;
    }
    return 0;
}

/* A prefetcher makes an outer cache's lines look longer than they are, so the models use the first
   cache's for all; and the kernel knows the size of a page.  */
static void fit(struct calibrator *calibrator)
{
    struct calibration *result = calibrator->result;
    tagprof_machine *machine = &result->machine;
    struct machine_level *tlb = &machine->levels[TAGPROF_TLB];
    const size_t caches = machine->levels[TAGPROF_L2].reported_capacity &&
                                  !machine->levels[TAGPROF_L3].reported_capacity
                              ? 2
                              : CACHE_COUNT;

    fit_capacities(machine, &calibrator->latency, caches);
    for (size_t i = 0; i < caches; i++) {
        result->measured_lines[i] = find_line(&calibrator->huge, machine->levels[i].capacity);
        machine->levels[i].line = result->measured_lines[0];
    }
    tlb->line = tlb->reported_line;
    fit_costs(machine);
    result->measured_lines[TAGPROF_TLB] = find_page(&calibrator->small, tlb);
    machine_build_ladders(machine);
}

static void stay_on_this_processor(void)
{
    cpu_set_t set;

    CPU_ZERO(&set);
    CPU_SET(sched_getcpu(), &set);
    sched_setaffinity(0, sizeof set, &set);
}

bool calibrate(struct calibration *result, progress_function *show_progress,
               struct failure *failure)
{
    const double start = seconds_of(CLOCK_MONOTONIC);
    const double used = seconds_of(CLOCK_THREAD_CPUTIME_ID);
    struct calibrator *calibrator = MEMORY_NEW(struct calibrator, 1);

    *(calibrator->result = result) = (struct calibration){0};
    stay_on_this_processor();
    describe_machine(&result->machine);
    show_progress("memory", 0);

    const bool has_memory = map_workspaces(calibrator, failure);
    if (has_memory) {
        choose_points(calibrator);
        run_rounds(calibrator, show_progress, start);
        sum_up(calibrator);
        show_progress("lines and pages", 0.97);
        fit(calibrator);
        result->seconds = seconds_of(CLOCK_MONOTONIC) - start;
        result->waiting =
            fmax(0, 1 - (seconds_of(CLOCK_THREAD_CPUTIME_ID) - used) / result->seconds);
        result->machine.is_noisy = result->machine.noise > NOISY_SPREAD ||
                                   result->unsteady > NOISY_PART || result->waiting > NOISY_PART ||
                                   result->rounds < LEAST_ROUNDS;
    }
    unmap_workspace(&calibrator->usual);
    unmap_workspace(&calibrator->huge);
    unmap_workspace(&calibrator->small);
    free(calibrator);
    return has_memory;
}
