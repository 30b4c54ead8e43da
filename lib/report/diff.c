#include "lib/report/diff.h"

#include "lib/format/codec.h"
#include "lib/report/json.h"
#include "lib/report/text.h"

#include <math.h>
#include <string.h>

enum {
    JSON_DIFF_VERSION = 1,
    USUAL_ROWS = 20,
    NOISE_DEVIATIONS = 3,
};

enum side {
    BEFORE,
    AFTER,
    SIDES
};

struct pair {
    const struct row *rows[SIDES]; /* One may be null.  */
    uint64_t instructions[SIDES];
    uint64_t samples[SIDES];
    double cost[SIDES]; /* Samples, in the unit of their event.  */
    double noise;
};

struct pairing {
    const struct report *reports[SIDES];
    struct answer answers[SIDES];
    double weights[SIDES];
    bool has_instructions;
    bool has_samples; /* Of like events.  */
    bool is_time;
    struct table by_name;
    ARRAY(struct pair *) pairs; /* Those that differ most come first.  */
    struct pair total;
};

static double growth(const struct pair *pair)
{
    return (double)pair->instructions[AFTER] - (double)pair->instructions[BEFORE];
}

static bool is_beyond_noise(const struct pair *pair)
{
    return fabs(pair->cost[AFTER] - pair->cost[BEFORE]) > pair->noise;
}

/* Samples are taken to be Poisson's.  */
static void fill_side(const struct pairing *pairing, struct pair *pair, enum side side,
                      const uint64_t *sums)
{
    pair->instructions[side] = pairing->has_instructions ? sums[SUM_INSTRUCTIONS] : 0;
    pair->samples[side] = pairing->has_samples ? sums[SUM_FIRST_EVENT] : 0;
    pair->cost[side] = (double)pair->samples[side] * pairing->weights[side];
    pair->noise = NOISE_DEVIATIONS * sqrt(pair->cost[BEFORE] * pairing->weights[BEFORE] +
                                          pair->cost[AFTER] * pairing->weights[AFTER]);
}

static void add_row(struct pairing *pairing, enum side side, const struct row *row)
{
    byte_array name = {0};

    for (size_t i = 0; i < row->value_count; i++)
        put_string(&name, row->values[i] ? row->values[i] : "");

    struct pair *pair = table_get(&pairing->by_name, name.items, name.count, sizeof *pair);
    if (!pair->rows[BEFORE])
        array_push(&pairing->pairs, pair);
    pair->rows[side] = row;
    fill_side(pairing, pair, side, row->self);
    array_free(&name);
}

static int most_changed_first(const void *left, const void *right)
{
    const struct pair *a = *(struct pair *const *)left;
    const struct pair *b = *(struct pair *const *)right;
    int order = COMPARE(is_beyond_noise(b) * fabs(b->cost[AFTER] - b->cost[BEFORE]),
                        is_beyond_noise(a) * fabs(a->cost[AFTER] - a->cost[BEFORE]));

    if (!order)
        order = COMPARE(fabs(growth(b)), fabs(growth(a)));
    return order ? order : COMPARE(b->cost[AFTER], a->cost[AFTER]);
}

static void weigh_samples(struct pairing *pairing)
{
    const struct profile *before = pairing->reports[BEFORE]->profile;
    const struct profile *after = pairing->reports[AFTER]->profile;

    pairing->is_time = profile_sample_time(before) && profile_sample_time(after);
    pairing->has_samples = pairing->is_time ||
                           (before->events.count && after->events.count &&
                            strcmp(before->events.items[0].name, after->events.items[0].name) == 0);
    for (enum side side = BEFORE; side < SIDES && pairing->has_samples; side++) {
        const struct profile *profile = pairing->reports[side]->profile;
        pairing->weights[side] = pairing->is_time ? profile_sample_time(profile)
                                                  : (double)profile->events.items[0].period;
    }
}

static void pairing_make(struct pairing *pairing, const struct comparison *comparison)
{
    *pairing = (struct pairing){.reports = {comparison->before, comparison->after}};
    for (enum side side = BEFORE; side < SIDES; side++)
        report_query(pairing->reports[side], &pairing->answers[side]);
    pairing->has_instructions =
        pairing->answers[BEFORE].has_instructions && pairing->answers[AFTER].has_instructions;
    weigh_samples(pairing);
    for (enum side side = BEFORE; side < SIDES; side++) {
        ARRAY_EACH (row, &pairing->answers[side].rows)
            add_row(pairing, side, *row);
        fill_side(pairing, &pairing->total, side, pairing->answers[side].sums);
    }
    array_sort(&pairing->pairs, most_changed_first);
}

static void pairing_free(struct pairing *pairing)
{
    for (enum side side = BEFORE; side < SIDES; side++)
        answer_free(&pairing->answers[side]);
    table_free(&pairing->by_name);
    array_free(&pairing->pairs);
}

static enum exactness joint_exactness(const struct comparison *comparison)
{
    const enum exactness before = comparison->before->profile->counts;
    const enum exactness after = comparison->after->profile->counts;

    return before == COUNTS_NONE || after == COUNTS_NONE ? COUNTS_NONE
           : before == after                             ? before
                                                         : COUNTS_APPROXIMATE;
}

uint64_t diff_instructions(const struct report *report)
{
    struct answer answer;

    query(report->profile, &(key_array){0}, &report->conditions, &answer);

    const uint64_t instructions = answer.sums[SUM_INSTRUCTIONS];
    answer_free(&answer);
    return instructions;
}

void diff_describe(const struct comparison *comparison)
{
    const struct report *reports[] = {comparison->before, comparison->after};
    const struct report *out = comparison->after;

    for (enum side side = BEFORE; side < SIDES; side++) {
        const struct profile *profile = reports[side]->profile;
        const char *command = profile_metadata_value(profile, "command");
        const char *date = profile_metadata_value(profile, "date");

        SAY(out, STYLE_HEADING, "%-8s %s", side == BEFORE ? "Before" : "After",
            command ? command : "");
        SAY(out, STYLE_PLAIN, "         %s; %s wall, %s samples; counts %s",
            date ? date : "no date", figure_of_time((double)profile->times.wall).text,
            figure_of_count(profile_samples(profile)).text, exactness_name(profile->counts));
        ARRAY_EACH (notice, &profile->notices)
            SAY(out, STYLE_WARM, "Note     %s", *notice);
    }
    SAY(out, STYLE_FAINT,
        "         A change in time within %d deviations of the sampling is noise. The machine adds "
        "its own.",
        NOISE_DEVIATIONS);
}

static void add_instructions(struct grid *grid, const struct pair *pair, const char *doubt)
{
    const uint64_t before = pair->instructions[BEFORE];
    const uint64_t after = pair->instructions[AFTER];
    const enum style style = after > before   ? STYLE_HOT
                             : after < before ? STYLE_PLAIN
                                              : STYLE_FAINT;

    grid_add_number(grid, STYLE_PLAIN, memory_format("%s%s", doubt, figure_of_count(after).text));
    grid_add_number(
        grid, style,
        after == before
            ? memory_format("same")
            : memory_format(
                  "%s%c%s", doubt, after > before ? '+' : '-',
                  figure_of_count(after > before ? after - before : before - after).text));
    grid_add_number(grid, style,
                    after == before ? memory_format("%s", "")
                    : !before       ? memory_format("new")
                    : !after        ? memory_format("gone")
                             : memory_format("%+.2f%%", 100 * growth(pair) / (double)before));
}

static struct figure figure_of_cost(const struct pairing *pairing, double cost)
{
    return pairing->is_time ? figure_of_time(cost)
                            : figure_of_count(cost < 0x1p63 ? (uint64_t)cost : 0);
}

static void add_numbers(struct grid *grid, const struct pairing *pairing, const struct pair *pair,
                        bool is_exact)
{
    const double change = pair->cost[AFTER] - pair->cost[BEFORE];

    if (pairing->has_instructions)
        add_instructions(grid, pair, is_exact ? "" : "~");
    if (!pairing->has_samples)
        return;
    for (enum side side = BEFORE; side < SIDES; side++)
        grid_add_number(grid, STYLE_PLAIN,
                        memory_format("%s", figure_of_cost(pairing, pair->cost[side]).text));
    if (is_beyond_noise(pair))
        grid_add_number(grid, change > 0 ? STYLE_HOT : STYLE_PLAIN,
                        memory_format("%c%s", change > 0 ? '+' : '-',
                                      figure_of_cost(pairing, fabs(change)).text));
    else
        grid_add_number(grid, STYLE_FAINT, memory_format("noise"));
}

void diff_as_text(const struct comparison *comparison)
{
    const struct report *report = comparison->after;
    const size_t limit = report->limit ? report->limit : USUAL_ROWS;
    const bool is_exact = joint_exactness(comparison) == COUNTS_EXACT;
    struct pairing pairing;
    struct grid grid = {0};
    size_t rows = 0;

    pairing_make(&pairing, comparison);

    const char *const headings[] = {
        "instructions", "change", "", pairing.is_time ? "time before" : "events before",
        "after",        "change"};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        if (i < 3 ? pairing.has_instructions : pairing.has_samples)
            grid_add_number(&grid, STYLE_HEADING, memory_format("%s", headings[i]));
    add_key_headings(&grid, &pairing.answers[AFTER]);
    add_numbers(&grid, &pairing, &pairing.total, is_exact);
    grid_add_text(&grid, STYLE_HEADING, memory_format("(in all)"));
    grid_end_row(&grid);
    ARRAY_EACH (each, &pairing.pairs) {
        const struct pair *pair = *each;
        const enum side side = pair->rows[AFTER] ? AFTER : BEFORE;

        if ((!growth(pair) && !is_beyond_noise(pair)) || rows++ >= limit)
            continue;
        add_numbers(&grid, &pairing, pair, is_exact);
        add_values(&grid, pairing.reports[side], &pairing.answers[side], pair->rows[side]);
    }
    finish_table(&grid, report, rows > limit ? rows - limit : 0);
    if (!pairing.has_instructions && !pairing.has_samples)
        SAY(report, STYLE_WARM,
            "  There is nothing to compare: that takes counts in both, or samples of like events.");
    pairing_free(&pairing);
}

static json_t *pair_object(const struct pairing *pairing, const struct pair *pair)
{
    json_t *object = json_object();

    if (pairing->has_instructions)
        json_object_set_new(
            object, "instructions",
            json_pack("{so so so}", "before", json_count(pair->instructions[BEFORE]), "after",
                      json_count(pair->instructions[AFTER]), "change",
                      json_count(pair->instructions[AFTER] - pair->instructions[BEFORE])));
    if (pairing->has_samples)
        json_object_set_new(object, "samples",
                            json_pack("{so so sb}", "before", json_count(pair->samples[BEFORE]),
                                      "after", json_count(pair->samples[AFTER]), "beyond_noise",
                                      is_beyond_noise(pair)));
    return object;
}

void diff_as_json(const struct comparison *comparison)
{
    FILE *out = comparison->after->out;
    struct pairing pairing;

    pairing_make(&pairing, comparison);
    json_write(out, "{",
               json_pack("{si ss so}", "version", JSON_DIFF_VERSION, "counts",
                         exactness_name(joint_exactness(comparison)), "totals",
                         pair_object(&pairing, &pairing.total)),
               JSON_EMBED);
    fputs(",\n \"rows\": [", out);
    ARRAY_EACH (each, &pairing.pairs) {
        const enum side side = (*each)->rows[AFTER] ? AFTER : BEFORE;
        json_t *row =
            json_report_row(pairing.reports[side], &pairing.answers[side], (*each)->rows[side]);
        json_t *object = json_pack("{sO}", "key", json_object_get(row, "key"));

        json_object_update_new(object, pair_object(&pairing, *each));
        json_write(out, each == pairing.pairs.items ? "\n  " : ",\n  ", object, 0);
        json_decref(row);
    }
    fputs("]}\n", out);
    pairing_free(&pairing);
}
