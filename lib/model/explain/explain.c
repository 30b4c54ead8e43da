#include "lib/model/explain/routine.h"
#include "lib/profile/waits.h"

#include <math.h>
#include <string.h>

enum {
    MOST_INSTRUCTIONS = 400000, /* No further function is decoded after so many.  */
};

const char *const cause_names[] = {"instructions", "mispredictions", "memory",
                                   "kernel",       "unexplained",    "counters"};
const char *const walk_names[] = {"fixed", "sequential", "strided", "random", "cursors", "chase"};

struct explainer {
    struct explanation *explanation;
    struct selector selector;
    routine_array routines;
    struct table numbers; /* Of the routines.  */
    struct table choices; /* By compiled function.  */
    timed_sample_array samples;
    size_t instructions;
    double pointer_calls;
};

enum cause breakdown_bottleneck(const struct breakdown *breakdown)
{
    enum cause largest = 0;

    if (3 * breakdown->causes[CAUSE_KERNEL] > breakdown->ns)
        return CAUSE_KERNEL;
    for (enum cause cause = 1; cause < CAUSE_UNEXPLAINED; cause++)
        largest = breakdown->causes[cause] > breakdown->causes[largest] ? cause : largest;
    return 3 * breakdown->causes[largest] > breakdown->causes[CAUSE_UNEXPLAINED]
               ? largest
               : CAUSE_UNEXPLAINED;
}

const char *explanation_lack(const struct profile *profile)
{
    if (!profile->modules.count && (profile_samples(profile) || !profile->run.timed_count))
        return "the profile has no machine code to explain; use 'tagprof record'";
    if (!profile_samples(profile) &&
        !(profile_has_waits(profile) && profile->roles[ROLE_SAMPLES].count))
        return "the recording has no samples, and so no time to explain; record a longer run, "
               "without --no-samples";
    return profile_sample_time(profile) > 0 ? NULL
                                            : "the recording's first event is not time; record "
                                              "with '-e cpu-clock' or '-e cycles' first";
}

static bool is_in_kernel(const struct profile *profile, uint32_t code)
{
    const char *module = profile_text(profile, profile_code_at(profile, code)->module);

    return module && strcmp(module, "[kernel]") == 0;
}

/* The program's own code that was running for a sample at CODE.  */
static uint32_t user_code(const struct profile *profile, uint32_t code)
{
    const uint32_t caller = profile_code_at(profile, code)->caller;

    return caller != NO_INDEX && is_in_kernel(profile, code) ? caller : code;
}

/* Where a function without a symbol starts, or 0.  */
static uint64_t piece_of(const struct profile *profile, const struct code *code)
{
    ARRAY_EACH (module, &profile->modules) {
        const struct code_piece *piece = array_floor(&(*module)->pieces, code->address);

        if ((*module)->name == code->module && piece &&
            code->address - piece->address < piece->bytes.count)
            return piece->address;
    }
    return 0;
}

static uint32_t routine_of(struct explainer *explainer, uint32_t sampled)
{
    const struct profile *profile = explainer->explanation->profile;
    const struct code *code = profile_code_at(profile, sampled);
    const uint64_t piece = code->copy == NO_INDEX ? piece_of(profile, code) : 0;
    const uint64_t key[] = {code->module, code->symbol, code->copy, piece};
    const uint32_t number = table_intern(&explainer->numbers, key, sizeof key);

    if (number == explainer->routines.count)
        array_push(&explainer->routines, {.hot = {compiled_function_of(code), .address = piece}});
    return number;
}

struct choice {
    condition_array conditions;
    struct selector selector;
};

/* Counts must be weighed against all the time that they are of, so only the conditions that choose
   a function's runs choose its samples.  The others choose what is shown.  */
static bool is_of_chosen_run(struct explainer *explainer, const struct place *place)
{
    struct profile *profile = explainer->explanation->profile;
    const struct compiled_function function =
        compiled_function_of(profile_code_at(profile, user_code(profile, place->code)));
    struct choice *choice = TABLE_GET(&explainer->choices, function, struct choice);

    if (!choice->selector.profile) {
        choice->conditions =
            conditions_on_runs(profile, explainer->explanation->conditions, function);
        choice->selector = (struct selector){profile, .conditions = &choice->conditions};
    }
    return selector_accepts(&choice->selector, place);
}

static void add_fact(void *state, const struct fact *fact)
{
    struct explainer *explainer = state;

    if (!is_of_chosen_run(explainer, &fact->place))
        return;

    const struct profile *profile = explainer->explanation->profile;
    const uint32_t number = routine_of(explainer, user_code(profile, fact->place.code));
    struct routine *routine = &explainer->routines.items[number];
    struct samples samples = {fact->place, .count = (double)fact->amount.self,
                              .is_in_kernel = is_in_kernel(profile, fact->place.code)};

    while (profile->roles[ROLE_SAMPLES].items[samples.event] != fact->metric)
        samples.event++;
    samples.ns = samples.event == 0 ? samples.count * profile_sample_time(profile) : 0;
    array_push(&routine->sampled, samples);
    if (samples.event == 0 && !samples.is_in_kernel)
        routine->samples += samples.count;
}

static void add_facts(struct explainer *explainer)
{
    struct selector all = {explainer->explanation->profile, .conditions = &(condition_array){0}};

    select_details(&all, add_fact, explainer);
    selector_free(&all);
    for (uint32_t i = 0; i < table_count(&explainer->choices); i++) {
        struct choice *choice = table_value(&explainer->choices, i);

        selector_free(&choice->selector);
        array_free(&choice->conditions);
    }
    table_free(&explainer->choices);
}

/* Adds MOMENT to its routine, and returns the number of that; or NO_INDEX if it is not selected.
   PREVIOUS is the sample before it in its thread.  */
static uint32_t add_moment(struct explainer *explainer, const struct moment *moment,
                           uint32_t previous)
{
    const struct profile *profile = explainer->explanation->profile;
    struct place place;

    if (!select_moment(&explainer->selector, moment, &place))
        return NO_INDEX;

    const uint32_t number = routine_of(explainer, place.code);
    struct routine *routine = &explainer->routines.items[number];
    if (moment->access >= ACCESS_DECODED)
        array_push(&routine->addresses, {profile_code_at(profile, place.code)->address,
                                         moment->address, moment->access});
    if (previous != NO_INDEX && explainer->samples.items[previous].routine == number)
        routine->stays++;
    else if (previous != NO_INDEX)
        routine->turns++;
    return number;
}

static void add_moments(struct explainer *explainer)
{
    const struct profile *profile = explainer->explanation->profile;
    struct table threads = {0}; /* The number of each one's latest sample, plus one.  */

    ARRAY_EACH (moment, &profile->moments) {
        if (moment->metric != profile_metric_in(profile, ROLE_SAMPLES))
            continue;

        const uint32_t thread = profile_place_at(profile, moment->place)->thread;
        uint32_t *latest = TABLE_GET(&threads, thread, uint32_t);
        const uint32_t routine = add_moment(explainer, moment, *latest - 1);
        array_push(&explainer->samples, {moment->place, routine, *latest - 1});
        *latest = (uint32_t)explainer->samples.count;
    }
    table_free(&threads);
}

static struct stretch *new_stretch(struct explanation *explanation, const struct routine *routine,
                                   uint32_t loop, uint32_t code)
{
    struct stretch *stretch = arena_new(&explanation->arena, sizeof *stretch);

    *stretch = (struct stretch){code, loop != 0, table_count(&routine->places) > 0,
                                .breakdown.events = new_events(explanation),
                                .call_length = routine->call_length};
    if (stretch->has_code) {
        const uint32_t line = find_loop_line(routine, explanation->profile, loop);

        /* In a library, only the addresses that were sampled have names.  */
        if (line != NO_INDEX && (profile_code_at(explanation->profile, line)->symbol != NO_INDEX ||
                                 profile_code_at(explanation->profile, code)->symbol == NO_INDEX))
            stretch->code = line;
        stretch->rounds = routine->blocks[routine->loops.items[loop].header].runs;
        stretch->entries = routine_entries(routine, loop);
        stretch->is_counted = stretch->rounds > 0;
    }
    stretch->breakdown.lacks_misses = !stretch->is_counted;
    array_push(&explanation->stretches, stretch);
    return stretch;
}

/* A sample in tagprof's instructions counts for the next of the program's own.  */
static uint32_t own_step(const struct routine *routine, uint32_t step)
{
    const index_array *steps =
        &routine->blocks[routine->listing.instructions.items[step].block].steps;

    ARRAY_EACH (own, steps)
        if (*own >= step || own == array_last(steps))
            return *own;
    return step;
}

static void place_samples(struct explanation *explanation, struct routine *routine,
                          struct samples *at)
{
    const uint32_t code = user_code(explanation->profile, at->place.code);
    const uint64_t address = profile_code_at(explanation->profile, code)->address;
    const uint32_t number = routine_loop_at(routine, address);
    struct loop *loop = &routine->loops.items[number];
    const uint32_t step = routine_step_at(routine, address);

    loop->stretch = loop->stretch ? loop->stretch : new_stretch(explanation, routine, number, code);
    at->stretch = loop->stretch;
    at->step = step == NO_INDEX || at->is_in_kernel ? NO_INDEX : own_step(routine, step);
    if (!at->is_in_kernel)
        add_samples(&at->stretch->breakdown, at);
    if (at->step == NO_INDEX)
        return;

    const struct listed_instruction *listed = &routine->listing.instructions.items[step];
    routine->blocks[listed->block].ns += at->ns;
    routine->steps[at->step].ns += at->ns;
    at->stretch->counting += step && listed[-1].is_added ? at->ns : 0;
}

static void note_refills(struct routine *routine)
{
    ARRAY_EACH (at, &routine->sampled) {
        at->shows_refills = at->step != NO_INDEX && routine->steps[at->step].shows_refills;
        if (at->shows_refills && at->event == 0)
            at->stretch->refills += at->count / at->stretch->breakdown.events[0];
    }
}

static void explain_routine(struct explainer *explainer, struct routine *routine)
{
    struct explanation *explanation = explainer->explanation;

    if (explainer->instructions > MOST_INSTRUCTIONS)
        routine->hot = (struct hot_function){.function = {NO_INDEX, NO_INDEX, NO_INDEX}};
    routine_open(routine, explanation->profile, explainer->explanation->conditions);
    explainer->instructions += routine->listing.instructions.count;
    explainer->pointer_calls += find_pointer_jumps(routine);
    ARRAY_EACH (at, &routine->sampled)
        place_samples(explanation, routine, at);
    for (uint32_t i = 0; i < routine->loops.count; i++)
        if (routine->loops.items[i].stretch && routine->loops.items[i].stretch->has_code) {
            trace_loop(routine, i, explanation->machine->levels->line);
            find_footprints(routine, i);
        }
    apply_stated_patterns(routine, explanation);
    for (uint32_t i = (uint32_t)routine->loops.count; i--;)
        if (routine->loops.items[i].stretch)
            split_time(routine, i, explanation->machine);
    find_arrivals(routine, explanation->machine);
    note_refills(routine);
    routine_close(routine);
}

static int hottest_routine_first(const void *left, const void *right)
{
    const struct routine *a = *(const struct routine *const *)left;
    const struct routine *b = *(const struct routine *const *)right;

    return a->samples != b->samples ? COMPARE(b->samples, a->samples) : COMPARE(a, b);
}

static void explain_routines(struct explainer *explainer)
{
    ARRAY(struct routine *) order = {0};

    ARRAY_EACH (routine, &explainer->routines)
        array_push(&order, routine);
    array_sort(&order, hottest_routine_first);
    ARRAY_EACH (routine, &order)
        explain_routine(explainer, *routine);
    array_free(&order);
    ARRAY_EACH (stretch, &explainer->explanation->stretches)
        blame_pointer_calls(*stretch, explainer->explanation->machine, explainer->pointer_calls);
}

void explain(struct explanation *explanation, struct profile *profile,
             const condition_array *conditions, const tagprof_machine *machine)
{
    struct explainer explainer = {explanation, .selector = {profile, conditions}};

    *explanation = (struct explanation){profile, conditions, .machine = machine};
    explanation->whole.events = new_events(explanation);
    add_facts(&explainer);
    add_moments(&explainer);
    find_call_lengths(&explainer.routines, explanation);
    explain_routines(&explainer);

    sum_up(explanation, &explainer.routines);
    find_chains(explanation, &explainer.routines, &explainer.samples);
    find_waiting_tags(explanation);

    ARRAY_EACH (routine, &explainer.routines) {
        array_free(&routine->sampled);
        array_free(&routine->addresses);
    }
    array_free(&explainer.routines);
    array_free(&explainer.samples);
    table_free(&explainer.numbers);
    selector_free(&explainer.selector);
}

void explanation_free(struct explanation *explanation)
{
    ARRAY_EACH (stretch, &explanation->stretches) {
        array_free(&(*stretch)->uses);
        array_free(&(*stretch)->branches);
    }
    ARRAY_EACH (chain, &explanation->chains)
        array_free(&chain->calls);
    ARRAY_EACH (mistake, &explanation->mistakes)
        free(*mistake);
    array_free(&explanation->stretches);
    array_free(&explanation->tags);
    array_free(&explanation->chains);
    array_free(&explanation->waiting);
    array_free(&explanation->mistakes);
    arena_free(&explanation->arena);
}
