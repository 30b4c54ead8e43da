/* Chains of library calls that each stream whole arrays through memory.

   A library has no counts, so what shows that its arrays are large is how long a call takes.  With
   stacks, that is its time over the runs of the instruction that calls it.  Without them, it shows
   in how long the samples stay in one function.  */
#include "lib/model/explain/routine.h"

#include "lib/profile/tags.h"

#include <math.h>

enum {
    FEWEST_TURNS = 3, /* Into a function, for their lengths to tell anything.  */
    FEWEST_SAMPLES = 10,
};

static bool is_library(const struct routine *routine)
{
    return routine->hot.function.copy == NO_INDEX;
}

/* The instrumented code that a library was called from, or NO_INDEX.  */
static uint32_t call_site_of(const struct profile *profile, uint32_t code)
{
    while (code != NO_INDEX && profile_code_at(profile, code)->copy == NO_INDEX)
        code = profile_code_at(profile, code)->caller;
    return code;
}

static double runs_at(const struct explanation *explanation, uint32_t site)
{
    const struct code code = *profile_code_at(explanation->profile, site);
    struct listing listing;

    listing_make(&listing, explanation->profile, explanation->conditions,
                 &(struct hot_function){.function = compiled_function_of(&code)});

    const double runs =
        code.block < listing.blocks.count ? (double)listing.blocks.items[code.block].count : 0;
    listing_free(&listing);
    return runs;
}

/* Of the calls from the site that has the most of its time; or 0.  */
static double length_by_stacks(const struct routine *routine, const struct explanation *explanation)
{
    struct table sites = {0};
    uint32_t busiest = NO_INDEX;
    double most = 0;

    ARRAY_EACH (at, &routine->sampled) {
        const uint32_t site = call_site_of(explanation->profile, at->place.code);
        double *samples = TABLE_GET(&sites, site, double);

        if (at->event == 0 && !at->is_in_kernel)
            *samples += at->count;
        busiest = *samples > most ? site : busiest;
        most = fmax(most, *samples);
    }
    table_free(&sites);

    const double runs = busiest == NO_INDEX ? 0 : runs_at(explanation, busiest);
    return runs > 0 ? most * profile_sample_time(explanation->profile) / runs : 0;
}

/* Calls shorter than the period come up at random, so a function follows itself about as often as
   it follows any other of those that it takes turns with.  Staying well beyond that shows long
   calls; but one that never takes turns may just be called in a loop.  */
static double length_by_turns(const struct routine *routine, double samples, double period)
{
    const double own = routine->samples;
    const double turns = routine->turns;
    const double chance = own / fmax(samples, own + turns);

    if (turns < FEWEST_TURNS || own < FEWEST_SAMPLES ||
        routine->stays / own - chance < 3 * sqrt(chance * (1 - chance) / own))
        return 0;
    return period * own / turns;
}

void find_call_lengths(routine_array *routines, const struct explanation *explanation)
{
    double samples = 0;

    ARRAY_EACH (routine, routines)
        samples += is_library(routine) ? routine->samples : 0;
    ARRAY_EACH (routine, routines) {
        if (!is_library(routine) || routine->samples < FEWEST_SAMPLES)
            continue;
        routine->call_length = length_by_stacks(routine, explanation);
        if (routine->call_length == 0)
            routine->call_length =
                length_by_turns(routine, samples, profile_sample_time(explanation->profile));
    }
}

/* The part of a routine's time that it waits for arrays that it streams.  */
static double streaming_share(const struct routine *routine)
{
    double waiting = 0;
    double all = 0;

    ARRAY_EACH (at, &routine->sampled) {
        const struct stretch *stretch = at->stretch;
        bool streams = stretch->uses.count && at->event == 0;

        if (at->is_in_kernel)
            continue;
        ARRAY_EACH (use, &stretch->uses)
            streams &= use->walk == WALK_SEQUENTIAL;
        waiting += streams
                       ? at->count * stretch->breakdown.causes[CAUSE_MEMORY] / stretch->breakdown.ns
                       : 0;
        all += at->event == 0 ? at->count : 0;
    }
    return all > 0 ? waiting / all : 0;
}

static struct library_call identify_call(const struct profile *profile,
                                         const struct routine *routine, uint32_t leaf)
{
    const uint32_t site = call_site_of(profile, leaf);
    uint32_t name = profile_code_at(profile, leaf)->function;

    for (uint32_t code = leaf; site != NO_INDEX && code != site;
         code = profile_code_at(profile, code)->caller)
        if (profile_code_at(profile, code)->function != NO_INDEX)
            name = profile_code_at(profile, code)->function;
    return (struct library_call){
        name, site == NO_INDEX ? routine->sampled.items->stretch->code : site, site != NO_INDEX};
}

/* A routine, as called from one site, or without stacks from any.  */
struct call {
    uint32_t site;
    struct library_call shown;
    double ns;
    double memory;
    uint32_t earlier; /* A call of its chain, or itself if it is the first.  */
};

struct finder {
    struct profile *profile;
    const routine_array *routines;
    uint32_t stage; /* The level that pipelines give their samples.  */
    struct table calls;
    struct table turns; /* For each pair of calls, how often the second followed the first.  */
};

static struct call *call_numbered(const struct finder *finder, uint32_t number)
{
    return table_value(&finder->calls, number);
}

/* Adds SAMPLE to its call, and returns the number of that; or NO_INDEX.  */
static uint32_t add_to_call(struct finder *finder, const struct timed_sample *sample)
{
    struct profile *profile = finder->profile;
    const struct place *place = profile_place_at(profile, sample->place);
    const struct routine *routine =
        sample->routine == NO_INDEX ? NULL : &finder->routines->items[sample->routine];

    if (!routine || routine->streaming_share < 0.5 ||
        profile_tag_at(profile, place->tags, finder->stage) != NO_INDEX)
        return NO_INDEX;

    const uint32_t key[] = {sample->routine, call_site_of(profile, place->code)};
    struct call *call = TABLE_GET(&finder->calls, key, struct call);
    const uint32_t number = table_find(&finder->calls, key, sizeof key);
    if (call->ns == 0)
        *call = (struct call){key[1], identify_call(profile, routine, place->code), 0, 0, number};
    call->ns += profile_sample_time(profile);
    call->memory += profile_sample_time(profile) * routine->streaming_share;
    return number;
}

static uint32_t first_of(const struct finder *finder, uint32_t number)
{
    while (call_numbered(finder, number)->earlier != number)
        number = call_numbered(finder, number)->earlier;
    return number;
}

static uint32_t caller_of(const struct finder *finder, uint32_t number)
{
    const uint32_t site = call_numbered(finder, number)->site;

    return site == NO_INDEX ? NO_INDEX : profile_code_at(finder->profile, site)->function;
}

/* A tail call hides its caller, so calls that keep following each other need not have the same.  */
static void add_turn(struct finder *finder, uint32_t from, uint32_t to)
{
    const uint32_t pair[] = {from, to};
    const uint32_t firsts[] = {first_of(finder, from), first_of(finder, to)};
    const bool is_later = firsts[1] > firsts[0];

    if (++*TABLE_GET(&finder->turns, pair, unsigned) >= FEWEST_TURNS ||
        caller_of(finder, from) == caller_of(finder, to))
        call_numbered(finder, firsts[is_later])->earlier = firsts[!is_later];
}

static void add_chain(struct explanation *explanation, const struct finder *finder, uint32_t first)
{
    struct call_chain chain = {.caller = NO_INDEX};

    for (uint32_t i = first; i < table_count(&finder->calls); i++) {
        const struct call *call = call_numbered(finder, i);

        if (first_of(finder, i) != first)
            continue;
        chain.caller = chain.caller == NO_INDEX ? call->site : chain.caller;
        chain.ns += call->ns;
        chain.memory += call->memory;
        array_push(&chain.calls, call->shown);
    }
    if (chain.calls.count > 1 && chain.ns >= 0.05 * explanation->whole.ns)
        array_push(&explanation->chains, chain);
    else
        array_free(&chain.calls);
}

void find_chains(struct explanation *explanation, routine_array *routines,
                 const timed_sample_array *samples)
{
    struct profile *profile = explanation->profile;
    struct finder finder = {profile, routines, .stage = profile_string(profile, "stage")};
    uint32_t *calls = MEMORY_NEW(uint32_t, samples->count);

    ARRAY_EACH (routine, routines)
        routine->streaming_share = is_library(routine) ? streaming_share(routine) : 0;
    for (size_t i = 0; i < samples->count; i++) {
        const uint32_t previous = samples->items[i].previous;
        const uint32_t earlier = previous == NO_INDEX ? NO_INDEX : calls[previous];

        calls[i] = add_to_call(&finder, &samples->items[i]);
        if (calls[i] != NO_INDEX && earlier != NO_INDEX && calls[i] != earlier)
            add_turn(&finder, earlier, calls[i]);
    }
    for (uint32_t i = 0; i < table_count(&finder.calls); i++)
        if (first_of(&finder, i) == i)
            add_chain(explanation, &finder, i);
    table_free(&finder.calls);
    table_free(&finder.turns);
    free(calls);
}
