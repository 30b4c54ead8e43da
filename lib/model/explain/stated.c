/* The patterns that `#pragma tagprof pattern` states.  Each is of one run of its statement.  */
#include "lib/model/explain/routine.h"

#include <math.h>
#include <string.h>

struct statement {
    uint32_t path;
    const char *file; /* As the compiler was given it.  */
    unsigned long first_line;
    unsigned long last_line;
    const char *pattern;
};

/* Or was inlined there.  */
static bool is_within(const struct profile *profile, uint32_t code,
                      const struct statement *statement)
{
    for (; code != NO_INDEX; code = profile_code_at(profile, code)->caller) {
        const struct code *place = profile_code_at(profile, code);

        if (place->file == statement->path && place->line >= statement->first_line &&
            place->line <= statement->last_line)
            return true;
    }
    return false;
}

/* Whether most of a LOOP's own instructions are the statement's.  */
static bool has_loop(const struct routine *routine, const struct profile *profile,
                     const struct loop *loop, const struct statement *statement)
{
    double balance = 0;

    ARRAY_EACH (block, &loop->blocks)
        ARRAY_EACH (step, &routine->blocks[*block].steps) {
            const struct listed_instruction *listed = &routine->listing.instructions.items[*step];
            balance += fmax(0, (double)listed->count) *
                       (is_within(profile, listed->code, statement) ? 1 : -1);
        }
    return balance > 0;
}

/* Each run after the first finds what the one before left in the caches.  This fails for TRIPS that
   make no sense in TEXT, which the compiler could not check.  */
static bool predict_runs(const tagprof_machine *machine, const char *text, double trips,
                         double runs, struct tagprof_cost *cost, struct tagprof_model_error *error)
{
    struct pattern_variable variable = {TRIPS_VARIABLE, trips, false, false};
    tagprof_pattern *copies[] = {pattern_parse(text, &variable, error),
                                 pattern_parse(text, &variable, NULL)};
    struct tagprof_cost twice;

    for (size_t copy = 0; copy < COUNT_OF(copies); copy++)
        for (size_t i = 0; copies[copy] && i < copies[copy]->count; i++) {
            struct pattern_leaf *leaf = &copies[copy]->leaves[i];

            leaf->basic.region = leaf->basic.region ? leaf->basic.region : ~(unsigned)i;
            leaf->is_parsed = false;
        }
    tagprof_predict(machine, copies[0], TAGPROF_NUMERICAL, cost);

    tagprof_pattern *both = tagprof_pattern_then(copies[0], copies[1]);
    const bool is_predicted = tagprof_predict(machine, both, TAGPROF_NUMERICAL, &twice);
    cost->ns += (runs - 1) * (twice.ns - cost->ns);
    for (size_t i = 0; i < TAGPROF_LEVEL_COUNT; i++)
        cost->misses[i] += (runs - 1) * fmax(0, twice.misses[i] - cost->misses[i]);
    tagprof_pattern_free(both);
    return is_predicted;
}

static void share_out(struct stretch *stretch, const char *pattern, const struct tagprof_cost *cost,
                      double share)
{
    stretch->stated = pattern;
    stretch->stated_ns = cost->ns * share;
    for (size_t i = 0; i < TAGPROF_LEVEL_COUNT; i++)
        stretch->breakdown.misses[i] = cost->misses[i] * share;
}

/* The statement ran as often as its outermost loop was entered.  */
static void apply(struct routine *routine, struct explanation *explanation,
                  struct statement statement)
{
    bool *has = MEMORY_NEW(bool, routine->loops.count);
    struct tagprof_model_error error = {.message = "out of memory"};
    struct tagprof_cost cost;
    double rounds = 0;
    double runs = 0;
    double ns = 0;

    for (uint32_t i = 0; i < routine->loops.count; i++) {
        const struct loop *loop = &routine->loops.items[i];

        has[i] = has_loop(routine, explanation->profile, loop, &statement);
        ns += has[i] && loop->stretch ? loop->stretch->breakdown.ns : 0;
    }
    /* A function that is little more than the statement is no loop of it.  */
    const bool has_loops = memchr(has + 1, true, routine->loops.count - 1);
    for (uint32_t i = 0; i < routine->loops.count; i++) {
        const struct loop *loop = &routine->loops.items[i];

        if (has[i] && (i ? !loop->parent || !has[loop->parent] : !has_loops)) {
            runs = fmax(runs, routine_entries(routine, i));
            rounds = fmax(rounds, routine->blocks[loop->header].runs);
        }
    }

    const bool has_run = ns > 0 && runs > 0;
    const bool is_sound = has_run && predict_runs(explanation->machine, statement.pattern,
                                                  rounds / runs, runs, &cost, &error);
    if (has_run && !is_sound)
        array_push(&explanation->mistakes,
                   memory_format("the pattern at %s:%lu is ignored, since with %s = %.6g, %s",
                                 statement.file, statement.first_line, TRIPS_VARIABLE,
                                 rounds / runs, error.message));
    for (uint32_t i = 0; is_sound && i < routine->loops.count; i++) {
        struct stretch *stretch = routine->loops.items[i].stretch;

        if (has[i] && stretch)
            share_out(stretch, statement.pattern, &cost, stretch->breakdown.ns / ns);
    }
    free(has);
}

static struct statement statement_of(struct profile_module *module, struct profile *profile,
                                     const struct dictionary_unit *unit, const uint32_t *note)
{
    const char *const *strings = unit->strings.items;

    return (struct statement){module_file(module, profile, unit, note[0]), strings[note[0]],
                              strtoul(strings[note[1]], NULL, 10),
                              strtoul(strings[note[2]], NULL, 10), strings[note[3]]};
}

void apply_stated_patterns(struct routine *routine, struct explanation *explanation)
{
    ARRAY_EACH (module, &explanation->profile->modules) {
        if ((*module)->name != routine->hot.function.module)
            continue;
        ARRAY_EACH (unit, &(*module)->dictionary.units)
            ARRAY_EACH (note, &unit->notes)
                if (note->kind == NOTE_PATTERN)
                    apply(routine, explanation,
                          statement_of(*module, explanation->profile, unit, note->strings));
    }
}
