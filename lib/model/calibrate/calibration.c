/* What to measure, and in which memory.

   Costs are measured on the pages that programs usually get.  Capacities are measured on huge pages
   where the kernel grants them: there the TLB adds no steps of its own, and a cache that is indexed
   by physical address fills evenly.  */
#include "lib/model/calibrate/calibration.h"

#include "lib/model/calibrate/microbenchmarks.h"

#include <math.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
    LEAST_ROUNDS = 5,
    SECONDS = 24, /* After which only lines and pages are left to find.  */
    SMALLEST = 8 << 10,
    HUGE_PAGE = 2 << 20,
    LEAST_PAGES = 16,
    MOST_PAGES = 1 << 14,
    FARTHEST_HOP = 512,
    SECOND_CACHE = 192 << 10, /* Too much for a first cache, and not for a second.  */
    /* Curves that the machine does not keep.  */
    SERIES_LATENCY = CURVE_COUNT,
    SERIES_TRIALS,
    SERIES_COUNT,
};

#define MEBIBYTE 1048576.0
#define ROUSING_SECONDS 0.014
#define NOISY_SPREAD 0.15
#define NOISY_PART 0.2
/* A sibling thread that is this busy also comes and goes between the looks for it.  */
#define NOISY_SHARING 0.5

struct calibrator {
    struct calibration *result;
    progress_function *show_progress;
    struct workspace usual;
    struct workspace huge;
    struct workspace small;
    struct curve latency;
    struct curve trials;
};

static double processor_seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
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
    array_free(&space->percents);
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

static void list_points(struct curve *curve, const double *points, size_t count)
{
    memcpy(curve->x, points, count * sizeof *points);
    curve->count = count;
}

static void choose_points(struct calibrator *calibrator)
{
    static const double strides[] = {8,   16,  32,   64,   112,  128,  192,  256,  320,  448, 512,
                                     640, 704, 1024, 1408, 1472, 2048, 2944, 3008, 4096, 6080};
    /* None is a multiple of eight lines, which could overfill the sets that it reaches.  */
    static const double cached_strides[] = {64,  112,  128,  192,  256,  320,  448,  640,
                                            768, 1280, 1408, 1472, 2816, 2944, 3008, 6080};
    static const double chances[] = {0,   0.01, 0.03, 0.07, 0.1,  0.2,  0.3,  0.4, 0.5,
                                     0.6, 0.7,  0.8,  0.9,  0.93, 0.97, 0.99, 1};
    tagprof_machine *machine = &calibrator->result->machine;
    struct curve *curves = machine->curves;
    const double page = machine->levels[TAGPROF_TLB].reported_line;
    const double largest = (double)calibrator->usual.size;

    for (size_t cost = 0; cost < COST_COUNT; cost++) {
        add_points(&curves[cost], SMALLEST, fmin(largest, 31 * MEBIBYTE), 2);
        add_points(&curves[cost], 32 * MEBIBYTE, largest, 1);
    }
    list_points(&curves[CURVE_STRIDE], strides, COUNT_OF(strides));
    curves[CURVE_WRITE_STRIDE] = curves[CURVE_STRIDE];
    list_points(&curves[CURVE_CACHED_STRIDE], cached_strides, COUNT_OF(cached_strides));
    add_points(&curves[CURVE_RANDOM_PAGES], LEAST_PAGES * page, (double)calibrator->small.size, 2);
    curves[CURVE_DEPENDENT_PAGES] = curves[CURVE_RANDOM_PAGES];
    add_points(&curves[CURVE_CURSORS], 4, fmin(MOST_CURSORS, largest / LEAST_PART), 2);
    curves[CURVE_READ_TURNS] = curves[CURVE_WRITE_TURNS] = curves[CURVE_CURSORS];
    list_points(&curves[CURVE_BRANCH], chances, COUNT_OF(chances));
    add_points(&calibrator->latency, SMALLEST, (double)calibrator->huge.size, 4);
    for (struct curve *trials = &calibrator->trials; trials->count < TRIAL_COUNT; trials->count++)
        trials->x[trials->count] = (double)trials->count;
}

/* One line in each of many pages, less as many lines that are close together.  */
static double probe_pages(struct workspace *space, size_t count, size_t spacing, bool is_dependent)
{
    const struct chain spread = {count, spacing, .is_staggered = true};
    const struct chain packed = {count, .spacing = space->line};

    return fmax(0, is_dependent ? probe_chain(space, spread) - probe_chain(space, packed)
                                : probe_picks(space, spread, PICK_READ) -
                                      probe_picks(space, packed, PICK_READ));
}

/* Beyond twice what can be cached, only more pages make a difference.  Linking takes long.  */
static struct chain thinned(const struct workspace *space, struct chain chain)
{
    while (chain.count * space->line >= 4 * space->cached)
        chain = (struct chain){chain.count / 2, 2 * chain.spacing, .is_staggered = true};
    return chain;
}

static size_t trial_size(const struct workspace *space)
{
    return 4 * space->cached < space->size ? 4 * space->cached : space->size;
}

/* Over more lines than the second cache holds, and far fewer than the third.  */
static double probe_cached_stride(struct workspace *space, const tagprof_machine *machine,
                                  size_t stride)
{
    const struct machine_level *levels = machine->levels;
    const double size = fmax(3 * fmax(levels[TAGPROF_L2].reported_capacity, MEBIBYTE / 2),
                             fmin(levels[TAGPROF_L3].reported_capacity / 4, 3 * MEBIBYTE));
    const double lines = size / (double)space->line;
    const size_t count = (size_t)fmin(lines, (double)space->size / (double)stride);

    return probe_laps(space, (struct chain){count, .spacing = stride}, false);
}

static double measure_trial(struct workspace *space, enum trial trial, size_t page)
{
    const struct chain memory = {trial_size(space) / space->line, .spacing = space->line};
    const struct chain cached = {SECOND_CACHE / space->line, .spacing = space->line};
    const struct chain aligned = {trial_size(space) / page, .spacing = page};

    switch (trial) {
    case TRIAL_CYCLE:
        return probe_cycle();
    case TRIAL_INSTRUCTION:
        return probe_instruction();
    case TRIAL_DISTRACTED:
    case TRIAL_UNDISTRACTED:
        return probe_picks(space, cached, (enum pick)trial);
    case TRIAL_NEIGHBOURS:
        return probe_gaps(space, 1);
    case TRIAL_GAPS:
        return probe_gaps(space, SKIPPING_LINES / 2);
    case TRIAL_ALIGNED:
        probe_laps(space, aligned, false); /* So that a slow cache has admitted them.  */
        return probe_chain(space, aligned);
    default:
        return probe_picks(space, memory, (enum pick)trial);
    }
}

/* Whether a point is the first of some that keep the core busy, after others that left it waiting.
 */
static bool starts_busy_points(const tagprof_machine *machine, const struct survey_point *point)
{
    switch (point->series) {
    case COST_SEQUENTIAL:
    case COST_RANDOM:
    case COST_SEQUENTIAL_WRITE:
    case COST_RANDOM_WRITE:
    case CURVE_STRIDE:
    case CURVE_WRITE_STRIDE:
    case CURVE_CACHED_STRIDE:
        return point->x == machine->curves[point->series].x[0];
    case CURVE_BRANCH:
        return point->x == 0 || point->x == 0.9;
    default:
        return point->series == SERIES_TRIALS && point->x == TRIAL_DISTRACTED;
    }
}

/* A core that has mostly waited may hold its loads back until it has been busy for a while: a Zen 3
   makes half as many for some 10 ms.  A hot loop is long past that.  */
static void rouse(struct workspace *space, const tagprof_machine *machine)
{
    for (const double end = seconds_now() + ROUSING_SECONDS; seconds_now() < end;)
        probe_cached_stride(space, machine, space->line);
}

static double measure(void *context, const struct survey_point *point, double part)
{
    static const char *const tasks[SERIES_COUNT] = {
        "sequential reads", "random reads", "dependent reads", "sequential writes",
        "random writes",    "strides",      "strides",         "strides",
        "the TLB",          "the TLB",      "cursors",         "cursors",
        "cursors",          "branches",     "capacities",      "the core"};
    struct calibrator *calibrator = context;
    struct workspace *space = &calibrator->usual;
    const size_t series = point->series;
    const size_t x = (size_t)point->x;
    const size_t page = (size_t)calibrator->result->machine.levels[TAGPROF_TLB].reported_line;
    const struct chain lines = {x / space->line, .spacing = space->line};

    calibrator->show_progress(tasks[series], 0.95 * fmin(1, part));
    /* Some stretches of memory are slower than others, since their pages lie scattered.  */
    const size_t spare = series < COST_COUNT ? space->size - x : 0;
    space->data = space->memory + spare / SURVEY_ROUNDS / HUGE_PAGE * HUGE_PAGE *
                                      (point->runs.count * 5 % SURVEY_ROUNDS);
    if (starts_busy_points(&calibrator->result->machine, point))
        rouse(space, &calibrator->result->machine);

    switch (series) {
    case COST_SEQUENTIAL:
    case COST_SEQUENTIAL_WRITE:
        return probe_laps(space, lines, series == COST_SEQUENTIAL_WRITE);
    case COST_RANDOM:
    case COST_RANDOM_WRITE:
        return probe_picks(space, lines, series == COST_RANDOM ? PICK_READ : PICK_WRITE);
    case COST_DEPENDENT:
        return probe_chain(space, thinned(space, lines));
    case SERIES_LATENCY:
        return probe_chain(&calibrator->huge, lines);
    case CURVE_STRIDE:
    case CURVE_WRITE_STRIDE:
        return probe_stride(space, x, series == CURVE_WRITE_STRIDE);
    case CURVE_CACHED_STRIDE:
        return probe_cached_stride(space, &calibrator->result->machine, x);
    case CURVE_RANDOM_PAGES:
    case CURVE_DEPENDENT_PAGES:
        return probe_pages(&calibrator->small, x / page, page, series == CURVE_DEPENDENT_PAGES);
    case CURVE_CURSORS:
        return probe_cursors(space, x);
    case CURVE_READ_TURNS:
    case CURVE_WRITE_TURNS:
        return probe_turns(space, x, series == CURVE_WRITE_TURNS);
    case CURVE_BRANCH:
        return probe_branch(space, point->x);
    default:
        return measure_trial(space, (enum trial)x, page);
    }
}

static struct survey_quality measure_all(struct calibrator *calibrator, double deadline)
{
    struct curve *unkept[] = {&calibrator->latency, &calibrator->trials};
    struct survey survey = {.measure = measure, .context = calibrator};

    for (size_t i = 0; i < SERIES_COUNT; i++) {
        struct curve *curve =
            i < CURVE_COUNT ? &calibrator->result->machine.curves[i] : unkept[i - CURVE_COUNT];

        /* A neighbour that shares a cache can only make it look smaller.  */
        const double quantile = i == SERIES_LATENCY ? 0.08 : 0.25;

        for (size_t point = 0; point < curve->count; point++)
            array_push(&survey.points, {i, curve->x[point], quantile,
                                        i == CURVE_RANDOM_PAGES || i == CURVE_DEPENDENT_PAGES,
                                        .ns = &curve->ns[point]});
    }
    return survey_run(&survey, deadline);
}

/* A second load close to one that missed is a hit, while both are in one line.  */
static double find_line(struct workspace *space, double capacity)
{
    const size_t spacing = 2 * FARTHEST_HOP;
    const size_t count = (size_t)fmin(4 * capacity, (double)space->size) / spacing;
    struct curve times = {0};

    add_points(&times, sizeof(void *), FARTHEST_HOP, 1);
    for (int round = 0; round < SURVEY_ROUNDS; round++)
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
        double runs[SURVEY_ROUNDS];

        for (size_t round = 0; round < SURVEY_ROUNDS; round++)
            runs[round] = probe_pages(space, count, spacing, true);
        if (quantile_of(runs, SURVEY_ROUNDS, 0.25) > 0.6 * tlb->costs[COST_DEPENDENT])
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
    fit_trials(machine, calibrator->trials.ns, (double)trial_size(&calibrator->usual));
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

bool calibration_is_noisy(const struct calibration *calibration)
{
    const struct survey_quality *quality = &calibration->quality;

    return quality->spread > NOISY_SPREAD || quality->unsteady > NOISY_PART ||
           quality->shared > NOISY_SHARING || quality->rounds < LEAST_ROUNDS ||
           calibration->waiting > NOISY_PART;
}

bool calibrate(struct calibration *result, progress_function *show_progress,
               struct failure *failure)
{
    const double start = seconds_now();
    const double used = processor_seconds();
    struct calibrator *calibrator = MEMORY_NEW(struct calibrator, 1);

    calibrator->show_progress = show_progress;
    *(calibrator->result = result) = (struct calibration){0};
    stay_on_this_processor();
    describe_machine(&result->machine);
    show_progress("memory", 0);

    const bool has_memory = map_workspaces(calibrator, failure);
    if (has_memory) {
        choose_points(calibrator);
        result->quality = measure_all(calibrator, start + SECONDS);
        show_progress("lines and pages", 0.97);
        fit(calibrator);
        result->seconds = seconds_now() - start;
        result->waiting = fmax(0, 1 - (processor_seconds() - used) / result->seconds);
        result->machine.noise = result->quality.spread;
        result->machine.is_noisy = calibration_is_noisy(result);
    }
    unmap_workspace(&calibrator->usual);
    unmap_workspace(&calibrator->huge);
    unmap_workspace(&calibrator->small);
    free(calibrator);
    return has_memory;
}
