/* Dividing a stretch's measured time among its causes.

   The models say what each cause could cost, and the samples what it did cost at most.  A sample
   lands just after the instruction that the core was waiting for: after a load that missed, and at
   the start of the way that a mispredicted branch should have gone.  */
#include "lib/model/explain/routine.h"

#include <math.h>

enum {
    REFILL_STEPS = 4,        /* Of a block, in which the wait for a misprediction shows.  */
    DIVIDER_CYCLES = 5,      /* Between two divisions that do not depend on each other.  */
    LONGEST_TIGHT_LOOP = 24, /* In instructions.  */
    SLOWEST_HIT = 20,        /* In cycles, of an access that stays in one place.  */
    COUNTER_CYCLES = 6,      /* Between two increments of one counter.  */
    NOTIONAL_ROUNDS = 1 << 30,
};

/* Of a random branch's cost, at least this part is measured where it leads.  */
#define LEAST_SEEN 0.3

/* Of the model's penalty for a misprediction, what the quickest core may take.  */
#define LEAST_PENALTY 0.6

/* Of the usual way's count, above which the other way is not much rarer.  */
#define NEARLY_EVEN 0.65

/* Of COUNTER_CYCLES, what a counter may take on another core, or beside a busy sibling thread.  */
#define SLOW_COUNTER 1.4

/* Of the model's time for misses, what they may take with busy neighbours or nested page tables. */
#define SLOWEST_MISSES 2

/* Of a stretch's time, below which a branch is not worth a mention.  */
#define SLIGHT 0.01

struct splitter {
    struct routine *routine;
    uint32_t loop;
    const tagprof_machine *machine;
    struct stretch *stretch;

    double counting; /* What its counters can take at most.  */
    double hitting;  /* What its accesses to moving data would take at most, if all hit.  */
    double locking;  /* The time just after its atomic operations.  */
    double waiting;  /* That just after accesses to one place that are too slow to be hits.  */
    bool calls;      /* Or jumps through a pointer.  */
    bool branches;   /* Other than to go round or to leave.  */
};

/* The time at the start of the blocks that follow BLOCK, as far as they were reached from there. */
static double time_after(const struct routine *routine, const struct block *block,
                         double (*time_in)(const struct routine *, const struct block *))
{
    double ns = 0;

    ARRAY_EACH (edge, &block->edges)
        if (edge->count != 0)
            ns += time_in(routine, &routine->blocks[edge->to]);
    return ns;
}

static double first_time(const struct routine *routine, const struct block *block)
{
    return block->steps.count ? routine->steps[block->steps.items[0]].ns : 0;
}

/* A store that finds no room waits itself.  A comparison is fused with the branch after it.  */
static double stall_at(const struct routine *routine, const struct block *block, size_t index)
{
    const uint32_t *steps = block->steps.items;
    const struct effect *effect = &routine->steps[steps[index]].effect;
    const bool follows_use = index && routine->steps[steps[index - 1]].use != NO_INDEX;
    const bool is_fused =
        index + 2 == block->steps.count && effect->written == 1ULL << FLAGS_REGISTER;
    double ns = (effect->written >> MEMORY_REGISTER & 1) && !follows_use
                    ? routine->steps[steps[index]].ns
                    : 0;

    if (index + 1 < block->steps.count)
        ns += routine->steps[steps[index + 1]].ns;
    return ns + (index + 1 == block->steps.count || is_fused
                     ? time_after(routine, block, first_time)
                     : 0);
}

static unsigned ways_within(const struct splitter *splitter, const struct block *block)
{
    unsigned ways = 0;

    ARRAY_EACH (edge, &block->edges)
        ways += routine_loop_has(splitter->routine, splitter->loop, edge->to);
    return ways;
}

static void count_block(struct splitter *splitter, uint32_t number)
{
    const struct routine *routine = splitter->routine;
    const struct block *block = &routine->blocks[number];
    const double runs = block->runs;
    struct stretch *stretch = splitter->stretch;

    splitter->counting += block->has_counter ? runs * COUNTER_CYCLES * splitter->machine->cycle : 0;
    splitter->branches |= ways_within(splitter, block) > 1;
    stretch->instructions += runs * (double)block->steps.count;
    for (size_t i = 0; i < block->steps.count; i++) {
        const struct step *step = &routine->steps[block->steps.items[i]];

        stretch->divisions += step->effect.divides ? runs : 0;
        splitter->calls |= step->effect.operation == OPERATION_CALL || step->effect.is_computed;
        if (step->use != NO_INDEX) {
            const double ns = stall_at(routine, block, i);

            stretch->uses.items[step->use].stalled += ns;
            stretch->stalled += ns;
            splitter->locking += step->effect.is_atomic ? ns : 0;
            splitter->hitting += runs * splitter->machine->hits[COST_DEPENDENT];
        } else if (step->effect.place.is_present && step->effect.place.base != STACK_REGISTER) {
            const double ns = stall_at(routine, block, i);

            splitter->waiting += ns > runs * SLOWEST_HIT * splitter->machine->cycle ? ns : 0;
        }
    }
}

/* The range ends at a load, which may be what stalled.  */
double refill_time(const struct routine *routine, const struct block *block)
{
    const struct stretch *stretch = routine->loops.items[block->loop].stretch;
    double ns = 0;

    for (size_t i = 0; i < block->steps.count && i < REFILL_STEPS; i++) {
        const struct step *step = &routine->steps[block->steps.items[i]];
        const struct data_use *use =
            stretch && step->use < stretch->uses.count ? &stretch->uses.items[step->use] : NULL;

        ns += step->ns;
        if (use && (step->effect.read >> MEMORY_REGISTER & 1) &&
            (use->walk != WALK_SEQUENTIAL || use->stride > 2 * sizeof(double)) &&
            !(use->is_sampled && use->footprint < 1 << 20))
            break;
    }
    return ns;
}

static bool describe_ways(const struct splitter *splitter, uint32_t number,
                          struct branch_use *branch)
{
    const struct routine *routine = splitter->routine;
    const struct block *block = &routine->blocks[number];
    double likeliest = 0;

    if (block->edges.count < 2 || !block->steps.count)
        return false;
    *branch =
        (struct branch_use){routine->listing.instructions.items[*array_last(&block->steps)].code,
                            .taken = routine->listing.blocks.items[number].taken};
    ARRAY_EACH (edge, &block->edges) {
        if (edge->count < 0)
            return false;
        branch->runs += (double)edge->count;
        branch->leaves_loop |= edge->count && !routine_loop_has(routine, splitter->loop, edge->to);
        likeliest = fmax(likeliest, (double)edge->count);
    }
    branch->has_many_ways = branch->taken < 0;
    branch->taken = branch->has_many_ways && branch->runs > 0 ? likeliest / branch->runs
                                                              : fmin(1, branch->taken);
    return likeliest < branch->runs;
}

/* The time at the start of the way that EDGE leads, beyond what its instructions take.  */
static double wait_beyond(const struct splitter *splitter, const struct listed_edge *edge,
                          double if_random)
{
    const struct routine *routine = splitter->routine;
    const struct stretch *stretch = splitter->stretch;
    const struct block *way = &routine->blocks[edge->to];
    const double pace =
        (stretch->breakdown.ns - stretch->stalled - if_random) / fmax(1, stretch->instructions);
    const double usual =
        fmax(splitter->machine->cycle, pace * fmin(REFILL_STEPS, (double)way->steps.count));

    const uint32_t first = way->steps.count ? way->steps.items[0] : 0;
    const bool follows_counter = first && routine->listing.instructions.items[first - 1].is_added;
    const double counted = way->runs - (double)edge->count;
    const double counting = SLOW_COUNTER * splitter->counting;
    /* A loop waits for a counter where its ways join.  Allowing for one that runs far more often
       than this way would hide any misprediction, so then the loop must go at its pace.  */
    const bool waits_for_counter =
        follows_counter && counted > 0 &&
        (counted < 2 * (double)edge->count || stretch->breakdown.ns < counting);
    const double plain =
        fmax(way->runs * usual, waits_for_counter ? fmin(counting, stretch->counting) : 0);

    return refill_time(routine, way) - plain;
}

/* A prediction is mostly wrong when the branch goes its rarer way; but if the ways are nearly even,
   half of the waiting is on each.  Returns the wait for each time that it went the rarer way.  */
static double wait_on_rare_way(const struct splitter *splitter, const struct block *block,
                               double if_random)
{
    /* They are in order of their counts.  */
    const struct listed_edge *usual = block->edges.items;
    const struct listed_edge *rare = usual + 1;
    double ns = wait_beyond(splitter, rare, if_random);

    if ((double)rare->count > NEARLY_EVEN * (double)usual->count)
        ns += fmax(0, wait_beyond(splitter, usual, if_random));
    return ns / fmax(1, (double)rare->count);
}

/* The wait after a loop's last round shows outside the loop, and so goes to the stretch there.  */
static void pass_on(const struct splitter *splitter, const struct block *block,
                    struct branch_use *branch)
{
    const struct routine *routine = splitter->routine;

    ARRAY_EACH (edge, &block->edges) {
        const struct block *way = &routine->blocks[edge->to];
        struct stretch *outer = routine->loops.items[way->loop].stretch;
        struct branch_use part = *branch;

        if (branch->ns <= 0 || way->loop >= splitter->loop || !outer)
            continue;
        part.ns =
            fmin(branch->ns, refill_time(routine, way) * (double)edge->count / fmax(1, way->runs));
        branch->ns -= part.ns;
        if (part.ns >= SLIGHT * outer->breakdown.ns)
            array_push(&outer->branches, part);
    }
}

/* Marks the steps that only this branch leads to, and returns how often they ran.  */
static double mark_own_ways(const struct splitter *splitter, const struct block *block)
{
    const struct routine *routine = splitter->routine;
    double runs = 0;

    ARRAY_EACH (edge, &block->edges) {
        const struct block *way = &routine->blocks[edge->to];

        if (way->loop != splitter->loop || way->runs != (double)edge->count)
            continue;
        for (size_t step = 0; step < way->steps.count && step < REFILL_STEPS; step++) {
            routine->steps[way->steps.items[step]].shows_refills = true;
            runs += (double)edge->count;
        }
    }
    return runs;
}

/* A loop cannot end at random if it takes less time than those mispredictions alone would.  SEEN is
   the time just after BLOCK, which ends it.  Where the rounds divide evenly among the exits, as
   they do if the length is fixed, the counter on the way out is a likelier cause of that wait.  */
static bool is_too_quick(const struct splitter *splitter, const struct block *block,
                         const struct branch_use *branch, double seen, double if_random)
{
    const double exits = (double)array_last(&block->edges)->count;
    const bool may_be_fixed = exits > 0 && fmod(branch->runs, exits) == 0;
    const double counting =
        may_be_fixed ? exits * COUNTER_CYCLES * SLOW_COUNTER * splitter->machine->cycle : 0;

    return branch->leaves_loop &&
           splitter->stretch->breakdown.ns + fmax(0, seen - counting) < LEAST_PENALTY * if_random;
}

/* ROOM is the time that the instructions leave.  */
static void weigh_branch(struct splitter *splitter, uint32_t number, double room)
{
    const struct routine *routine = splitter->routine;
    const struct block *block = &routine->blocks[number];
    const tagprof_machine *machine = splitter->machine;
    struct branch_use branch;

    if (!describe_ways(splitter, number, &branch))
        return;

    const double seen = time_after(routine, block, refill_time);
    const double if_random =
        machine->penalty * branch.runs *
        (branch.has_many_ways ? 1 - branch.taken
                              : tagprof_branch_miss_rate(branch.taken, machine->states));
    /* The wait for a loop's last round shows outside the loop.  */
    const double most = fmin(seen / LEAST_SEEN, room + (branch.leaves_loop ? seen : 0));

    if (if_random < SLIGHT * splitter->stretch->breakdown.ns)
        return;

    branch.is_regular =
        is_too_quick(splitter, block, &branch, seen, if_random) || most < LEAST_SEEN * if_random ||
        wait_on_rare_way(splitter, block, if_random) < LEAST_SEEN / 2 * machine->penalty;
    /* So small a cost could have gone unseen.  */
    if (branch.is_regular && if_random < 10 * SLIGHT * splitter->stretch->breakdown.ns)
        return;
    branch.ns = branch.is_regular ? 0 : fmin(if_random, most);
    if (!branch.is_regular && room < 0.75 * if_random)
        splitter->stretch->usual_refills +=
            mark_own_ways(splitter, block) / fmax(1, splitter->stretch->instructions);
    pass_on(splitter, block, &branch);
    array_push(&splitter->stretch->branches, branch);
}

static double instruction_time(const struct stretch *stretch, const tagprof_machine *machine)
{
    return fmax(stretch->instructions * machine->instruction,
                machine->cycle * fmax(stretch->rounds * stretch->recurrence,
                                      stretch->divisions * DIVIDER_CYCLES));
}

/* ROOM is the time that the INSTRUCTIONS leave, of which BRANCHES may take some.  */
static double weigh_memory(const struct splitter *splitter, double instructions, double room,
                           double branches)
{
    struct stretch *stretch = splitter->stretch;

    if (stretch->stated)
        return fmin(room, fmax(0, stretch->stated_ns - instructions));

    const double modelled = memory_time(stretch, splitter->machine, instructions);
    const double stalled = suspect_time(stretch, splitter->machine);
    const double measured = fmax(0, fmin(stalled, room - branches));
    const double serial = serial_time(stretch, splitter->machine);
    /* Only in a tight loop do hits overlap, so that waiting at all shows misses.  */
    const bool is_tight =
        stretch->is_loop && !splitter->calls && stretch->round_length <= LONGEST_TIGHT_LOOP;

    if (stretch->breakdown.lacks_misses)
        return fmin(fmin(fmax(modelled, SLOWEST_MISSES * serial), measured),
                    fmax(0, stalled - (is_tight ? 0 : splitter->hitting)));
    /* Once the model finds misses to wait for, the samples know better how long they took.  */
    return fmax(fmin(modelled, fmin(stalled, room)),
                fmax(serial, 4 * (modelled + eviction_time(stretch, splitter->machine))) > measured
                    ? measured
                    : 0);
}

static void split_counted(struct splitter *splitter)
{
    struct stretch *stretch = splitter->stretch;
    struct breakdown *breakdown = &stretch->breakdown;
    const double instructions = fmin(breakdown->ns, instruction_time(stretch, splitter->machine));
    const double room = breakdown->ns - instructions;
    double branches = 0;

    ARRAY_EACH (block, &splitter->routine->loops.items[splitter->loop].blocks)
        weigh_branch(splitter, *block, room);
    ARRAY_EACH (branch, &stretch->branches)
        branches += branch->ns;

    const double memory =
        fmax(weigh_memory(splitter, instructions, room, branches), fmin(room, splitter->locking));
    const double scale = branches + memory > room ? room / (branches + memory) : 1;
    ARRAY_EACH (branch, &stretch->branches) {
        branch->ns *= scale;
        branch->mispredictions = branch->ns > 0 ? branch->ns / splitter->machine->penalty : 0;
        breakdown->mispredictions += branch->mispredictions;
    }
    breakdown->causes[CAUSE_MISPREDICTIONS] = branches * scale;
    breakdown->causes[CAUSE_MEMORY] = memory * scale;

    /* Time at other instructions is theirs, however fast they should have been.  So is the time of
       hits, where there are few misses.  */
    const double hits = 2 * memory < instructions ? fmin(stretch->stalled, splitter->hitting) : 0;
    const double waiting =
        stretch->is_loop && !splitter->calls && stretch->divisions == 0 ? splitter->waiting : 0;
    const double elsewhere = breakdown->ns - stretch->stalled - waiting - branches * scale + hits;
    const double left = breakdown->ns - (branches + memory) * scale;
    const double counters =
        fmax(0, fmin(left - instructions, fmin(splitter->counting, stretch->counting)));
    breakdown->causes[CAUSE_COUNTERS] = counters;
    breakdown->causes[CAUSE_INSTRUCTIONS] =
        fmin(fmax(instructions, elsewhere - counters), left - counters);
}

/* Whether a loop that only streams is known to do so beyond the core's own caches.  A call that
   took long would, at the speed of its instructions, have gone through more data than those hold.
 */
static bool streams_far(const struct stretch *stretch, const tagprof_machine *machine, double round)
{
    const double capacity = fmax(machine->levels[TAGPROF_L2].capacity, machine->levels->capacity);
    double footprint = 0;
    double strides = 0;

    ARRAY_EACH (use, &stretch->uses) {
        if (use->walk != WALK_SEQUENTIAL)
            return false;
        footprint += use->footprint;
        strides += use->stride;
    }
    return (footprint > 0 ? footprint : stretch->call_length / round * strides) > 2 * capacity;
}

/* Without counts, nothing is known of branches, and of instructions only what one round takes.  So
   only a loop that always goes the same way can be split by the model.  */
static void split_uncounted(struct splitter *splitter)
{
    struct stretch *stretch = splitter->stretch;
    struct breakdown *breakdown = &stretch->breakdown;
    const tagprof_machine *machine = splitter->machine;
    const double round =
        fmax(stretch->round_length * machine->instruction, stretch->recurrence * machine->cycle);
    double irregular = 0;

    ARRAY_EACH (use, &stretch->uses)
        irregular +=
            (use->walk > WALK_SEQUENTIAL && stretch->is_loop) || use->is_atomic ? use->stalled : 0;
    breakdown->causes[CAUSE_MEMORY] = fmin(irregular, breakdown->ns);
    if (!stretch->is_loop || splitter->branches || round <= 0 ||
        !streams_far(stretch, machine, round))
        return;
    stretch->rounds = NOTIONAL_ROUNDS;

    const double memory = memory_time(stretch, machine, round * NOTIONAL_ROUNDS) / NOTIONAL_ROUNDS;
    breakdown->causes[CAUSE_INSTRUCTIONS] = breakdown->ns * round / (round + memory);
    breakdown->causes[CAUSE_MEMORY] =
        fmin(breakdown->ns * memory / (round + memory), 2 * stretch->stalled);
    stretch->rounds = 0;
}

static int most_stalled_first(const void *left, const void *right)
{
    return COMPARE(((const struct data_use *)right)->stalled,
                   ((const struct data_use *)left)->stalled);
}

static int costliest_first(const void *left, const void *right)
{
    return COMPARE(((const struct branch_use *)right)->ns, ((const struct branch_use *)left)->ns);
}

void rank_details(struct stretch *stretch)
{
    array_sort(&stretch->uses, most_stalled_first);
    array_sort(&stretch->branches, costliest_first);
    /* Outside a loop, all that comes from a function's arguments looks random.  */
    if (!stretch->is_loop && stretch->breakdown.causes[CAUSE_MEMORY] < 0.1 * stretch->breakdown.ns)
        stretch->uses.count = 0;
}

void split_time(struct routine *routine, uint32_t loop, const tagprof_machine *machine)
{
    struct splitter splitter = {routine, loop, machine,
                                .stretch = routine->loops.items[loop].stretch};
    double *causes = splitter.stretch->breakdown.causes;

    ARRAY_EACH (block, &routine->loops.items[loop].blocks)
        count_block(&splitter, *block);
    (splitter.stretch->is_counted ? split_counted : split_uncounted)(&splitter);
    causes[CAUSE_UNEXPLAINED] =
        fmax(0, splitter.stretch->breakdown.ns - causes[CAUSE_INSTRUCTIONS] -
                    causes[CAUSE_MISPREDICTIONS] - causes[CAUSE_MEMORY] - causes[CAUSE_COUNTERS]);
}
