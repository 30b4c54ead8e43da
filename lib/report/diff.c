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
    double cost[SIDES]; /* Samples in the unit of their event, or the main metric.  */
    double noise;
};

struct pairing {
    const struct report *reports[SIDES];
    struct answer answers[SIDES];
    double weights[SIDES];
    bool has_instructions;
    bool has_samples; /* Of like events, or like metrics.  */
    bool is_time;
    const struct profile_metric *metrics[SIDES]; /* They stand in for samples, unless null.  */
    struct table by_name;
    ARRAY(struct pair *) pairs; /* Those that differ most come first.  */
    struct pair total;
    struct row wholes[SIDES]; /* Its rows.  */
};

static double growth(const struct pair *pair)
{
    return (double)pair->instructions[AFTER] - (double)pair->instructions[BEFORE];
}

static bool is_beyond_noise(const struct pair *pair)
{
    const double rounding = 1e-12;

    return fabs(pair->cost[AFTER] - pair->cost[BEFORE]) >
           pair->noise + rounding * fabs(pair->cost[AFTER]);
}

/* Some files have only inclusive amounts.  */
static double amount_of(const struct profile *profile, const struct row *row, uint32_t metric)
{
    const struct amount amount =
        row && metric < profile->measured.metrics.count ? row->amounts[metric] : NO_AMOUNT;

    return amount_is_absent(amount) && row && !row->values ? NAN
           : amount_is_absent(amount)                      ? 0
           : isnan(amount.exclusive)                       ? amount.inclusive
                                                           : amount.exclusive;
}

/* Samples are taken to be Poisson's.  Nothing tells a metric's noise.  */
static void fill_side(const struct pairing *pairing, struct pair *pair, enum side side,
                      const struct row *row)
{
    const struct profile *profile = pairing->reports[side]->profile;
    const bool has_samples = pairing->has_samples && !pairing->metrics[side];
    const double weight = pairing->weights[side];

    pair->rows[side] = row;
    pair->instructions[side] = pairing->has_instructions ? row->self[SUM_INSTRUCTIONS] : 0;
    pair->samples[side] = has_samples ? row->self[SUM_FIRST_EVENT] : 0;
    pair->cost[side] =
        weight * (pairing->metrics[side] ? amount_of(profile, row, profile->measured.main_metric)
                                         : (double)pair->samples[side]);
    pair->noise =
        NOISE_DEVIATIONS *
        sqrt((double)pair->samples[BEFORE] * pairing->weights[BEFORE] * pairing->weights[BEFORE] +
             (double)pair->samples[AFTER] * pairing->weights[AFTER] * pairing->weights[AFTER]);
}

static void add_row(struct pairing *pairing, enum side side, const struct row *row)
{
    byte_array name = {0};

    for (size_t i = 0; i < row->value_count; i++)
        put_string(&name, row->values[i] ? row->values[i] : "");

    struct pair *pair = table_get(&pairing->by_name, name.items, name.count, sizeof *pair);
    if (!pair->rows[BEFORE])
        array_push(&pairing->pairs, pair);
    fill_side(pairing, pair, side, row);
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

/* Times can be compared whatever measured them, and other costs if they have one name.  */
static void weigh_costs(struct pairing *pairing)
{
    const char *names[SIDES];
    double times[SIDES];

    for (enum side side = BEFORE; side < SIDES; side++) {
        const struct profile *profile = pairing->reports[side]->profile;
        const struct profile_metric *metric = profile_main_metric(profile);

        /* Samples have a noise, so they are preferred to a metric that just weighs them.  */
        if (metric && profile->events.count &&
            strcmp(metric->name, profile->events.items->name) == 0)
            metric = NULL;
        pairing->metrics[side] = metric;
        names[side] = metric                  ? metric->name
                      : profile->events.count ? profile->events.items->name
                                              : NULL;
        times[side] = metric ? unit_nanoseconds(metric->unit) : profile_sample_time(profile);
        pairing->weights[side] = metric || !names[side] ? 1 : (double)profile->events.items->period;
    }
    pairing->is_time = times[BEFORE] && times[AFTER];
    pairing->has_samples = pairing->is_time || (names[BEFORE] && names[AFTER] &&
                                                strcmp(names[BEFORE], names[AFTER]) == 0);
    for (enum side side = BEFORE; side < SIDES; side++)
        pairing->weights[side] = pairing->is_time       ? times[side]
                                 : pairing->has_samples ? pairing->weights[side]
                                                        : 0;
}

static void pairing_make(struct pairing *pairing, const struct comparison *comparison)
{
    *pairing = (struct pairing){.reports = {comparison->before, comparison->after}};
    for (enum side side = BEFORE; side < SIDES; side++)
        report_query(pairing->reports[side], &pairing->answers[side]);
    pairing->has_instructions =
        pairing->answers[BEFORE].has_instructions && pairing->answers[AFTER].has_instructions;
    weigh_costs(pairing);
    for (enum side side = BEFORE; side < SIDES; side++) {
        ARRAY_EACH (row, &pairing->answers[side].rows)
            add_row(pairing, side, *row);
        pairing->wholes[side] = (struct row){.self = pairing->answers[side].sums,
                                             .amounts = pairing->answers[side].amounts};
        fill_side(pairing, &pairing->total, side, &pairing->wholes[side]);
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
    const enum exactness before = profile_exactness(comparison->before->profile);
    const enum exactness after = profile_exactness(comparison->after->profile);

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

bool diff_metric_sums(const struct comparison *comparison, double *before, double *after)
{
    struct pairing pairing;

    pairing_make(&pairing, comparison);
    *before = pairing.total.cost[BEFORE];
    *after = pairing.total.cost[AFTER];
    pairing_free(&pairing);
    return pairing.has_samples && pairing.metrics[BEFORE] && pairing.metrics[AFTER] &&
           !isnan(*before + *after);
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
            command                                          ? command
            : profile->import_count && profile->inputs.count ? profile->inputs.items->path
                                                             : "");
        if (profile_is_imported(profile))
            SAY(out, STYLE_PLAIN, "         %s; %s in the format %s", date ? date : "no date",
                profile_main_metric(profile) ? profile_main_metric(profile)->name : "samples",
                profile_metadata_value(profile, "format"));
        else
            SAY(out, STYLE_PLAIN, "         %s; %s wall, %s samples; counts %s",
                date ? date : "no date", figure_of_time((double)profile->times.wall).text,
                figure_of_count(profile_samples(profile)).text, exactness_name(profile->counts));
        ARRAY_EACH (notice, &profile->notices)
            SAY(out, STYLE_WARM, "Note     %s", *notice);
    }
    if (!reports[BEFORE]->profile->events.count && !reports[AFTER]->profile->events.count &&
        out->profile->import_count)
        SAY(out, STYLE_FAINT,
            "         These files do not tell their noise, so every change is shown.");
    else
        SAY(out, STYLE_FAINT,
            "         A change in time within %d deviations of the sampling is noise. The machine "
            "adds "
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
    return figure_in_unit(cost, pairing->is_time ? "ns" : "");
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
        grid_add_number(grid, STYLE_FAINT,
                        memory_format(isnan(change)                             ? "-"
                                      : pair->noise || !pairing->metrics[AFTER] ? "noise"
                                                                                : "same"));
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

    const char *const headings[] = {"instructions",
                                    "change",
                                    "",
                                    pairing.is_time          ? "time before"
                                    : pairing.metrics[AFTER] ? "before"
                                                             : "events before",
                                    "after",
                                    "change"};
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

static json_t *change_object(double before, double after)
{
    return json_pack("{so so so}", "before", json_figure(before), "after", json_figure(after),
                     "change", json_figure(after - before));
}

/* Each metric that both have, in the unit that it has after.  */
static json_t *metrics_object(const struct pairing *pairing, const struct pair *pair)
{
    const struct profile *before = pairing->reports[BEFORE]->profile;
    const struct profile *after = pairing->reports[AFTER]->profile;
    json_t *object = json_object();

    for (uint32_t i = 0; i < after->measured.metrics.count; i++) {
        const struct profile_metric *metric = &after->measured.metrics.items[i];
        const uint32_t old = profile_find_metric(before, metric->name);
        const char *unit = old == NO_INDEX ? "" : before->measured.metrics.items[old].unit;
        const double scale = strcmp(unit, metric->unit) == 0 ? 1
                             : unit_nanoseconds(metric->unit)
                                 ? unit_nanoseconds(unit) / unit_nanoseconds(metric->unit)
                                 : 0;

        if (old != NO_INDEX && scale)
            json_set_member(object, metric->name,
                            change_object(scale * amount_of(before, pair->rows[BEFORE], old),
                                          amount_of(after, pair->rows[AFTER], i)));
    }
    return object;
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
    if (pairing->reports[AFTER]->profile->measured.metrics.count)
        json_set_member(object, "metrics", metrics_object(pairing, pair));
    if (pairing->is_time && (pairing->metrics[BEFORE] || pairing->metrics[AFTER]))
        json_set_member(object, "time_ns", change_object(pair->cost[BEFORE], pair->cost[AFTER]));
    if (pairing->has_samples && !pairing->metrics[BEFORE] && !pairing->metrics[AFTER])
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
