#include "lib/report/diff/diff.h"

#include "lib/report/diff/pairs.h"
#include "lib/report/text/text.h"

enum {
    USUAL_ROWS = 20
};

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
                             : memory_format("%+.2f%%", 100 * pair_growth(pair) / (double)before));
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
    if (pair_is_beyond_noise(pair))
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

        if ((!pair_growth(pair) && !pair_is_beyond_noise(pair)) || rows++ >= limit)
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
