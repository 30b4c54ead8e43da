/* What to try, and what would sharpen the estimates.  */
#include "lib/report/explain/explanation.h"

#include "lib/format/recording.h"
#include "lib/model/cache/default-machine.h"
#include "lib/output/figure.h"
#include "lib/profile/waits.h"

#include <math.h>
#include <string.h>

enum {
    FEW_SAMPLES = 100,
    LONG_CALL = 100, /* In instructions, beside which the call itself is little.  */
};

static const char *advise_on_branches(struct profile *profile, const struct stretch *stretch)
{
    const struct branch_use *worst = stretch->branches.items;

    if (worst->is_call)
        return "Calls through a pointer reach it unpredictably: group the objects by "
               "type, so that each function runs many times in a row.";
    if (branch_lacks_ways(worst))
        return "Its computed gotos go many ways at random: group the work by case, "
               "or merge cases that often follow each other.";
    return phrase(profile,
                  worst->has_many_ways
                      ? "The jump at %s goes many ways at random: group the work by case, "
                        "or look the result up in a table."
                  : worst->leaves_loop
                      ? "The loop ends at %s after an unpredictable number of rounds: make "
                        "its lengths alike, or pad them to a fixed one."
                      : "The branch at %s is unpredictable: make it branch-free, with "
                        "arithmetic or a conditional move, or group the cases that go one way.",
                  describe_place(profile, worst->code));
}

static const char *advise_on_use(struct profile *profile, const struct data_use *use,
                                 const tagprof_machine *machine)
{
    const char *place = describe_place(profile, use->code);
    const struct figure cache =
        figure_of_size(fmax(machine->levels[TAGPROF_L2].capacity, machine->levels->capacity));

    if (use->is_atomic)
        return phrase(profile,
                      "The atomic operation at %s is slow, the more so if threads share its "
                      "data: do it less often, or keep a copy for each thread.",
                      place);
    switch (use->walk) {
    case WALK_CHASE:
        if (use->stride > 0)
            return phrase(profile,
                          "The nodes at %s lie in order, but each load waits for the one "
                          "before: drop the links for an array of just what it uses.",
                          place);
        return phrase(profile,
                      "Each load at %s waits for the one before: keep the nodes together in "
                      "an array, or follow several chains at once.",
                      place);
    case WALK_CURSORS:
        return phrase(profile,
                      "The writes at %s go to too many places at once: use fewer parts in a "
                      "pass, or collect a cache line for each before writing it.",
                      place);
    case WALK_RANDOM:
        return phrase(profile,
                      "The random accesses at %s miss the cache: shrink or partition their "
                      "data to fit in %s, or prefetch a few rounds ahead.",
                      place, cache.text);
    case WALK_STRIDED:
        return phrase(profile,
                      "The accesses at %s skip through memory and use little of each cache "
                      "line: swap the loops, work in tiles, or store what they use side by side.",
                      place);
    default:
        return phrase(profile,
                      "The sweep at %s is limited by memory bandwidth: use smaller items, "
                      "or do several passes' work on each piece of %s while it is cached.",
                      place, cache.text);
    }
}

static const char *advise_on_memory(const struct explanation *explanation,
                                    const struct stretch *stretch)
{
    const struct data_use *worst = stretch->uses.items;

    if (!stretch->uses.count)
        return "It waits for memory: make its data smaller, or work "
               "on one piece of them at a time.";

    /* A store is slow for a while after it has left the core, and holds up whatever store comes
       next.  */
    ARRAY_EACH (use, &stretch->uses)
        worst = use->writes && worst->writes && use->walk > worst->walk ? use : worst;

    return advise_on_use(explanation->profile, worst, explanation->machine);
}

static const char *advise_on_instructions(struct profile *profile, const struct stretch *stretch,
                                          const tagprof_machine *machine)
{
    const double length =
        stretch->is_counted ? stretch->instructions / stretch->rounds : stretch->round_length;

    if (stretch->divisions > 0.04 * stretch->instructions)
        return "Divisions or square roots take most of it: multiply by a reciprocal, "
               "or move them out of the loop.";
    if (stretch->recurrence > 2 &&
        stretch->recurrence * machine->cycle > 1.25 * length * machine->instruction)
        return phrase(profile,
                      "Each round waits about %.0f cycles for a result of the one before: "
                      "keep several independent sums or states, so that rounds overlap.",
                      stretch->recurrence);
    if (!stretch->is_loop && length > LONG_CALL)
        return phrase(profile,
                      "It is busy computing, with %.0f instructions a call: call it less "
                      "often, or do less in it.",
                      length);
    return phrase(profile,
                  stretch->is_loop
                      ? "It is busy computing, with %.0f instructions a round: do fewer "
                        "rounds or less in each, or have the loop vectorised."
                      : "It is busy computing, with %.0f instructions a call: call it less "
                        "often, or have it inlined.",
                  length);
}

/* A program's own code hardly ever makes a system call but through a library.  */
static const char *advise_on_kernel(const struct explanation *explanation,
                                    const struct stretch *stretch)
{
    if (!stretch->is_counted && explanation->waiting.count)
        return "The kernel handles its system calls, and the switches that waiting brings: make "
               "fewer and larger calls, and wait less often.";
    return stretch->is_counted
               ? "The kernel handles its page faults, mostly first touches of fresh memory: keep "
                 "buffers and use them again, stop malloc from giving them back "
                 "(M_MMAP_THRESHOLD, M_TRIM_THRESHOLD), or use huge pages."
               : "The kernel handles its system calls or page faults: make fewer and larger calls, "
                 "and use buffers again. 'tagprof record -e cpu-clock -e page-faults' counts the "
                 "faults.";
}

static const char *advise_on(const struct explanation *explanation, const struct stretch *stretch,
                             enum cause cause)
{
    if (cause == CAUSE_MISPREDICTIONS && stretch->branches.count)
        return advise_on_branches(explanation->profile, stretch);
    if (cause == CAUSE_MEMORY)
        return advise_on_memory(explanation, stretch);
    if (cause == CAUSE_INSTRUCTIONS)
        return advise_on_instructions(explanation->profile, stretch, explanation->machine);
    if (cause == CAUSE_KERNEL)
        return advise_on_kernel(explanation, stretch);
    if (!stretch->has_code)
        return "Its machine code is not in the recording: 'tagprof report --callers' shows what "
               "calls it.";
    if (explanation->profile->loading.until)
        return "It has no counts to explain it by: leave out --time, or select by phase instead.";
    if (!stretch->is_counted)
        return "It has no counts to explain it by: call it less, or build it with "
               "-fplugin=tagprof.so and record with counters.";
    return "It waits for data longer than their size explains: look for data that other code "
           "evicts or other threads write, or state its pattern with '#pragma tagprof pattern'.";
}

const char *advise_on_stretch(const struct explanation *explanation, const struct stretch *stretch)
{
    return advise_on(explanation, stretch, breakdown_bottleneck(&stretch->shown));
}

const char *advise_on_waiting(struct profile *profile, const struct waiting_tag *waiting)
{
    static const char *const cures[STATE_COUNT] = {
        [STATE_LOCK] =
            "hold it for less time, above all not across other waits, or divide what it guards",
        [STATE_FILE] = "read ahead, write or sync in batches, or leave that to another thread",
        [STATE_NETWORK] =
            "make fewer round trips, send several requests at once, or profile the other end",
        [STATE_PIPE] = "profile what is at the other end, or pass more at a time",
        [STATE_SLEEP] = "wait for the event itself, rather than for a fixed time",
        [STATE_CHILD] = "the time is that one's, so make it faster or do other work meanwhile",
        [STATE_PAGE_FAULT] =
            "it comes from a file or swap, so read ahead with madvise, or use less memory",
    };
    const char *cure = cures[waiting->places->state];

    return phrase(profile, "It %s: %s.", describe_wait(profile, waiting->places),
                  cure ? cure : "'tagprof report --tree --metric blocked_ns' shows the calls");
}

const char *advise_on_tag(const struct explanation *explanation, const struct explained_tag *tag)
{
    const struct waiting_tag *waiting = waiting_tag_of(explanation, tag->tag);

    if (waiting)
        return advise_on_waiting(explanation->profile, waiting);

    const char *what = advise_on(explanation, tag->worst, breakdown_bottleneck(&tag->breakdown));

    return phrase(
        explanation->profile, "In %s%s: %c%s", describe_stretch(explanation->profile, tag->worst),
        tag->is_averaged ? " (which other code runs too, so that this tag's split is rough)" : "",
        what[0] | 0x20, what + 1);
}

const char *advise_on_chain(struct profile *profile, const struct call_chain *chain)
{
    const char *caller = describe_caller(profile, chain);

    return phrase(profile,
                  "These %zu library calls%s%s follow each other, and each streams whole "
                  "arrays through memory: put them between '#pragma tagprof pipeline begin' and "
                  "'end', to run them on one cached piece at a time.",
                  chain->calls.count, caller ? " from " : "", caller ? caller : "");
}

static bool has_addresses(const struct profile *profile)
{
    ARRAY_EACH (moment, &profile->moments)
        if (moment->access != ACCESS_UNSOUGHT)
            return true;
    return false;
}

string_array explanation_hints(const struct explanation *explanation)
{
    const struct profile *profile = explanation->profile;
    const tagprof_machine *machine = explanation->machine;
    const char *cpu = profile_metadata_value(profile, "cpu");
    const double enough = 0.1 * explanation->whole.ns;
    const bool is_narrowed = profile->loading.until != 0;
    string_array found = {0};
    double unsized = 0;
    double unseen = 0;
    double uncounted = 0;

    ARRAY_EACH (each, &explanation->stretches) {
        const struct stretch *stretch = *each;
        double memory = stretch->shown.lacks_misses ? stretch->shown.causes[CAUSE_MEMORY] : 0;

        ARRAY_EACH (use, &stretch->uses) {
            memory -= use->is_atomic ? fmin(use->stalled, memory) : 0;
            unseen += use->footprint == 0 ? fmin(use->stalled, memory) : 0;
        }
        unsized += memory;
        if (!stretch->is_counted && stretch->has_code)
            uncounted += stretch->shown.ns - stretch->shown.causes[CAUSE_KERNEL];
    }

    const struct {
        bool applies;
        const char *text;
    } hints[] = {
        {machine_doubt(machine) != NULL, machine_doubt(machine)},
        {cpu && *machine->cpu && strcmp(cpu, machine->cpu) != 0,
         "the machine file is of another processor than the recording; calibrate where it was "
         "made, and use --machine"},
        {unsized > enough && !has_addresses(profile),
         "the sizes of the data are unknown, so memory has only the time measured at its accesses; "
         "'tagprof record --memory' finds them"},
        {fmin(unsized, unseen) > enough && has_addresses(profile),
         "some accesses gave too few addresses to size their data, as a chase of pointers does; "
         "'#pragma tagprof pattern' states them"},
        {is_narrowed, "counts are of the whole run, so --time leaves them out, and with them the "
                      "estimates of instructions and mispredictions"},
        {uncounted > enough && profile->run.counts == QUALITY_UNKNOWN && !is_narrowed,
         "without counts, instructions and mispredictions cannot be estimated; build with "
         "-fplugin=tagprof.so, and record with counters"},
        {uncounted > enough && profile->lacks_stacks && !is_narrowed,
         "much of the time is in code without counts; a recording without --no-stacks shows its "
         "callers, and "
         "how long each call takes"},
        {explanation->whole.causes[CAUSE_COUNTERS] > 2 * enough,
         "in loops as short as these, tagprof's own counters take much of the time, and can hide a "
         "branch's cost"},
        {!profile_event_at(profile, 0)->with_kernel &&
             10 * profile->run.times.system > profile->run.times.user,
         "much of the time was the kernel's, which was not sampled and is left out; 'tagprof "
         "report' says what that needs"},
        {!profile_has_waits(profile) &&
             profile->run.times.blocked > profile->run.times.user + profile->run.times.system,
         "threads were blocked for longer than they ran, and only their running is explained; "
         "'tagprof record --waits' shows the rest"},
        {profile->run.counts == QUALITY_ESTIMATED,
         "the counts are approximate; 'tagprof report' says why"},
        {explanation->whole.events[0] < FEW_SAMPLES,
         "there are few samples; record a longer run, or with a higher -F"},
    };
    for (size_t i = 0; i < COUNT_OF(hints); i++)
        if (hints[i].applies)
            array_push(&found, hints[i].text);
    ARRAY_EACH (mistake, &explanation->mistakes)
        array_push(&found, *mistake);
    return found;
}
