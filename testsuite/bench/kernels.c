/* The kernels that the models are judged on.  None of them, and none of their sizes, has a part in
   the calibration.

       kernels list             each case's kind, size and bottleneck, its steps, and its pattern
       kernels time             the lower quartile of each case's nanoseconds
       kernels run NUMBER RUNS  one case, for a simulator or a profiler  */
#include "lib/model/calibrate/sibling-thread.h"

#include <malloc.h>
#include <math.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KERNEL __attribute__((noipa, aligned(64))) static
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define WARMING 0.03 /* In seconds.  */

enum {
    STEPS = 3000000,
    VALUES = 12000000, /* Of the selection, which the model takes to be in no cache.  */
    NODE_WORDS = 8,
    RANGE = 1000000,
    FLUSHED = 96 << 20,
    RUNS = 9,
    MOST_RUNS = 64,
    PATIENCE = 420, /* In seconds.  */
};

struct tuple {
    uint64_t key;
    uint64_t payload;
};

/* A case's data.  */
static struct {
    size_t size;
    size_t other;
    size_t steps;
    void *input;
    void *table;
    void *output;
    char pattern[256];
} job;

static volatile uint64_t sink;

static uint64_t random_below(uint64_t limit)
{
    static uint64_t state;
    uint64_t mixed = state += 0x9e3779b97f4a7c15;

    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return (mixed >> 32) * limit >> 32;
}

static void *touched(size_t size)
{
    void *memory = aligned_alloc(4096, (size + 4095) / 4096 * 4096);

    if (!memory)
        abort();
    return memset(memory, 1, size);
}

static uint32_t *random_numbers(size_t count, size_t limit)
{
    uint32_t *numbers = touched(count * sizeof *numbers);

    for (size_t i = 0; i < count; i++)
        numbers[i] = (uint32_t)random_below(limit);
    return numbers;
}

static uint32_t *permute(uint32_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const size_t other = random_below(i + 1);

        numbers[i] = numbers[other];
        numbers[other] = (uint32_t)i;
    }
    return numbers;
}

#define DESCRIBE(...) snprintf(job.pattern, sizeof job.pattern, __VA_ARGS__)

KERNEL uint64_t kernel_scan(const uint64_t *data, size_t words, size_t stride, size_t sweeps)
{
    uint64_t sum = 0;

    for (size_t sweep = 0; sweep < sweeps; sweep++)
        for (size_t i = 0; i < words; i += stride)
            sum += data[i];
    return sum;
}

static void prepare_scan(void)
{
    const size_t items = job.size / job.other;
    const size_t sweeps = (STEPS + items - 1) / items;

    job.table = touched(job.size);
    job.steps = items * sweeps;
    DESCRIBE("rs_trav(T,n=%zu,w=%zu,u=8,r=%zu)", items, job.other, sweeps);
}

static void run_scan(void)
{
    const size_t items = job.size / job.other;

    sink = kernel_scan(job.table, items * job.other / 8, job.other / 8, job.steps / items);
}

KERNEL uint64_t kernel_gather(const uint64_t *table, const uint32_t *indices, size_t count)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < count; i++)
        sum += table[indices[i]];
    return sum;
}

static void prepare_gather(void)
{
    job.table = touched(job.size);
    job.input = random_numbers(job.steps = STEPS, job.size / 8);
    DESCRIBE("s_trav(n=%d,w=4) & rr_acc(T,n=%zu,w=8,r=%d) & work(n=5*%d)", STEPS, job.size / 8,
             STEPS, STEPS);
}

static void run_gather(void)
{
    sink = kernel_gather(job.table, job.input, STEPS);
}

KERNEL uint64_t kernel_chase(void **node, size_t steps)
{
    while (steps--)
        node = *node;
    return (uintptr_t)node;
}

static void prepare_chase(void)
{
    const size_t count = job.size / sizeof(void *[NODE_WORDS]);
    void **nodes = job.table = touched(job.size);
    const uint32_t *order = job.input = permute(touched(count * sizeof *order), count);

    for (size_t i = 0; i < count; i++)
        nodes[(size_t)order[i] * NODE_WORDS] = &nodes[(size_t)order[(i + 1) % count] * NODE_WORDS];
    job.steps = job.other;
    DESCRIBE("chase(T,n=%zu,w=64,u=8,r=%zu/%zu)", count, job.steps, count);
}

static void run_chase(void)
{
    sink = kernel_chase(job.table, job.steps);
}

KERNEL void kernel_partition(const uint32_t *keys, size_t count, uint64_t **cursors)
{
    for (size_t i = 0; i < count; i++)
        *cursors[keys[i]]++ = i;
}

/* The table has each part's cursor, and after those its size.  */
static size_t *part_sizes(void)
{
    return (size_t *)job.table + job.other;
}

static void prepare_partition(void)
{
    const uint32_t *keys = job.input = random_numbers(job.steps = STEPS, job.other);

    job.table = touched(2 * job.other * sizeof(size_t));
    job.output = touched(STEPS * sizeof(uint64_t));
    memset(part_sizes(), 0, job.other * sizeof(size_t));
    for (size_t i = 0; i < STEPS; i++)
        part_sizes()[keys[i]]++;
    DESCRIBE("s_trav(n=%d,w=4) & rr_acc(T,n=%zu,w=8,r=%d,write=1) & nest(n=%d,w=8,m=%zu,write=1) & "
             "work(n=9*%d)",
             STEPS, job.other, STEPS, STEPS, job.other, STEPS);
}

static void run_partition(void)
{
    uint64_t **cursors = job.table;
    uint64_t *next = job.output;

    for (size_t part = 0; part < job.other; next += part_sizes()[part++])
        cursors[part] = next;
    kernel_partition(job.input, STEPS, cursors);
}

/* A join on dense primary keys, for which the key is a perfect hash.  */
KERNEL void kernel_build(const uint32_t *keys, size_t count, struct tuple *table)
{
    for (size_t i = 0; i < count; i++)
        table[keys[i]] = (struct tuple){keys[i], i};
}

static void prepare_build(void)
{
    const size_t count = job.size / sizeof(struct tuple);
    const size_t builds = (STEPS + count - 1) / count;
    uint32_t *keys = job.input = touched((job.steps = count * builds) * sizeof *keys);

    for (size_t build = 0; build < builds; build++)
        permute(keys + build * count, count);
    job.table = touched(job.size);
    DESCRIBE("s_trav(n=%zu,w=4) & rr_trav(T,n=%zu,w=16,r=%zu,write=1) & work(n=9*%zu)", job.steps,
             count, builds, job.steps);
}

static void run_build(void)
{
    kernel_build(job.input, job.steps, job.table);
}

KERNEL size_t kernel_probe(const uint32_t *keys, size_t count, const struct tuple *table,
                           uint64_t *matches)
{
    size_t found = 0;

    for (size_t i = 0; i < count; i++)
        if (table[keys[i]].key == keys[i])
            matches[found++] = table[keys[i]].payload;
    return found;
}

static void prepare_probe(void)
{
    const size_t count = job.size / sizeof(struct tuple);
    struct tuple *table = job.table = touched(job.size);

    for (size_t key = 0; key < count; key++)
        table[key].key = key;
    job.input = random_numbers(job.steps = STEPS, count);
    job.output = touched(STEPS * sizeof(uint64_t));
    DESCRIBE(
        "s_trav(n=%d,w=4) & rr_acc(T,n=%zu,w=16,r=%d) & s_trav(n=%d,w=8,write=1) & work(n=12*%d)",
        STEPS, count, STEPS, STEPS, STEPS);
}

static void run_probe(void)
{
    sink = kernel_probe(job.input, STEPS, job.table, job.output);
}

KERNEL size_t kernel_select(const uint32_t *values, size_t count, uint32_t limit, uint32_t *chosen)
{
    size_t found = 0;

    for (size_t i = 0; i < count; i++)
        if (values[i] < limit)
            chosen[found++] = values[i];
    return found;
}

static void prepare_select(void)
{
    job.input = random_numbers(job.steps = VALUES, RANGE);
    job.output = touched(VALUES * sizeof(uint32_t));
    DESCRIBE("s_trav(n=%d,w=4) & branch(n=%d,p=1-%zu/100) & s_trav(n=%zu,w=4,write=1) & "
             "work(n=%d*(6+2*%zu/100))",
             VALUES, VALUES, job.other, VALUES / 100 * job.other, VALUES, job.other);
}

static void prepare_sorted(void)
{
    prepare_select();
    for (size_t i = 0; i < VALUES; i++)
        ((uint32_t *)job.input)[i] = (uint32_t)(i * RANGE / VALUES);
    DESCRIBE("-");
}

static void run_select(void)
{
    sink = kernel_select(job.input, VALUES, (uint32_t)(RANGE / 100 * job.other), job.output);
}

#define KIND(name) #name, prepare_##name, run_##name

/* The bottleneck is given where the design of the case leaves no doubt of it.  */
static const struct {
    const char *kind;
    void (*prepare)(void);
    void (*run)(void);
    size_t kilobytes;
    size_t other; /* The stride, the steps, the parts or the percentage selected.  */
    const char *bottleneck;
} cases[] = {
    {KIND(scan), 700, 96, "-"},
    {KIND(scan), 3500, 160, "-"},
    {KIND(scan), 150000, 24, "memory"},
    {KIND(scan), 150000, 96, "memory"},
    {KIND(scan), 150000, 384, "memory"},
    {KIND(scan), 300000, 1600, "memory"},
    {KIND(gather), 20, 0, "-"},
    {KIND(gather), 600, 0, "-"},
    {KIND(gather), 3500, 0, "-"},
    {KIND(gather), 40000, 0, "memory"},
    {KIND(gather), 180000, 0, "memory"},
    {KIND(chase), 20, 3000000, "-"},
    {KIND(chase), 300, 3000000, "memory"},
    {KIND(chase), 2600, 4000000, "memory"},
    {KIND(chase), 40000, 700000, "memory"},
    {KIND(chase), 180000, 500000, "memory"},
    {KIND(partition), 0, 14, "-"},
    {KIND(partition), 0, 100, "-"},
    {KIND(partition), 0, 1500, "memory"},
    {KIND(partition), 0, 40000, "memory"},
    {KIND(build), 3500, 0, "-"},
    {KIND(build), 40000, 0, "memory"},
    {KIND(build), 100000, 0, "memory"},
    {KIND(probe), 600, 0, "-"},
    {KIND(probe), 3500, 0, "-"},
    {KIND(probe), 40000, 0, "memory"},
    {KIND(probe), 180000, 0, "memory"},
    {KIND(select), 0, 0, "-"},
    {KIND(select), 0, 2, "-"},
    {KIND(select), 0, 5, "-"},
    {KIND(select), 0, 15, "mispredictions"},
    {KIND(select), 0, 25, "mispredictions"},
    {KIND(select), 0, 35, "mispredictions"},
    {KIND(select), 0, 45, "mispredictions"},
    {KIND(select), 0, 55, "mispredictions"},
    {KIND(select), 0, 65, "mispredictions"},
    {KIND(select), 0, 75, "mispredictions"},
    {KIND(select), 0, 85, "mispredictions"},
    {KIND(select), 0, 95, "-"},
    {KIND(select), 0, 98, "-"},
    {KIND(select), 0, 100, "-"},
    {"sorted", prepare_sorted, run_select, 0, 45, "!mispredictions"},
};

static void prepare(size_t number)
{
    free(job.input);
    free(job.table);
    free(job.output);
    memset(&job, 0, sizeof job);
    job.size = cases[number].kilobytes << 10;
    job.other = cases[number].other;
    cases[number].prepare();
}

static void flush_caches(void)
{
    static const volatile char *junk;

    junk = junk ? junk : touched(FLUSHED);
    for (size_t i = 0; i < FLUSHED; i += 64)
        (void)junk[i];
}

static int ascending(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

struct timing {
    size_t count;
    double ns[MOST_RUNS];
    double sibling[MOST_RUNS];
};

static struct sibling sibling;

/* Returns how many runs had the core to themselves, and puts their times in NS.  */
static size_t runs_alone(const struct timing *timing, double *ns)
{
    size_t count = 0;

    for (size_t i = 0; i < timing->count; i++)
        if (sibling_was_idle(&sibling, timing->sibling[i]))
            ns[count++] = timing->ns[i];
    return count;
}

static void *copy_of(void *data)
{
    const size_t size = malloc_usable_size(data);

    return data ? memcpy(touched(size), data, size) : NULL;
}

/* Runs that are not timed come first: a last cache may admit the table only after many misses, and
   a core may take a while to reach its pace.  The timed run has an input and an output of its own,
   which start in no cache.  */
static void time_case(size_t number, struct timing *timing, double deadline)
{
    prepare(number);

    void *const first[] = {job.input, job.output};
    void *const second[] = {copy_of(job.input), copy_of(job.output)};
    while (!sibling_was_idle(&sibling, sibling_look(&sibling)) && seconds_now() < deadline)
        continue;
    flush_caches();
    for (const double end = seconds_now() + WARMING; seconds_now() < end;)
        cases[number].run();
    job.input = second[0];
    job.output = second[1];

    const double before = sibling_look(&sibling);
    const double start = seconds_now();
    cases[number].run();
    timing->ns[timing->count] = 1e9 * (seconds_now() - start);
    timing->sibling[timing->count++] = fmax(before, sibling_look(&sibling));
    free(first[0]);
    free(first[1]);
}

/* Each pass runs every case that needs it, so that a disturbance of some seconds spoils few runs of
   each.  As in the calibration, only runs that had the core to themselves count, if there are any.
 */
static void print_times(void)
{
    static struct timing timings[COUNT_OF(cases)];
    const double deadline = seconds_now() + PATIENCE;
    double ns[MOST_RUNS];
    cpu_set_t processor;

    CPU_ZERO(&processor);
    CPU_SET(sched_getcpu(), &processor);
    sched_setaffinity(0, sizeof processor, &processor);
    for (size_t pass = 0; pass < MOST_RUNS && (pass < RUNS || seconds_now() < deadline); pass++)
        for (size_t i = 0; i < COUNT_OF(cases); i++)
            if (runs_alone(&timings[i], ns) < RUNS)
                time_case(i, &timings[i], deadline);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const size_t alone = runs_alone(&timings[i], ns);
        const size_t count = alone ? alone : timings[i].count;
        double *times = alone ? ns : timings[i].ns;

        qsort(times, count, sizeof *times, ascending);
        printf("%.0f %zu\n", times[count / 4], alone);
    }
}

static void print_cases(void)
{
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        prepare(i);
        printf("%s\t%zu\t%zu\t%s\t%zu\t%s\n", cases[i].kind, cases[i].kilobytes, job.other,
               cases[i].bottleneck, job.steps, job.pattern);
    }
}

int main(int count, char **arguments)
{
    if (count == 4 && strcmp(arguments[1], "run") == 0) {
        const size_t number = strtoul(arguments[2], NULL, 10) % COUNT_OF(cases);

        prepare(number);
        flush_caches();
        for (long runs = strtol(arguments[3], NULL, 10); runs > 0; runs--)
            cases[number].run();
    } else if (count == 2) {
        (strcmp(arguments[1], "time") == 0 ? print_times : print_cases)();
    }
    return count != 2 && count != 4;
}
