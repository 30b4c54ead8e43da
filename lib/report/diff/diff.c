#include "lib/report/diff/diff.h"

#include "lib/report/diff/pairs.h"
#include "lib/report/text/text.h"

enum {
    USUAL_ROWS = 20
};

/* The instructions are judged, unless another metric was chosen or a profile has only measures.  */
static bool judges_measure(const struct profile *profile)
{
    const uint32_t metric = profile_main_metric(profile);

    return metric != profile_metric_in(profile, ROLE_INSTRUCTIONS) && metric != NO_INDEX &&
           (profile->chosen_metric != NO_INDEX ||
            (profile->metrics.items[metric].role == ROLE_MEASURE &&
             !profile->roles[ROLE_INSTRUCTIONS].count));
}

static bool selects_tags(const struct report *report)
{
    ARRAY_EACH (condition, &report->conditions)
        if (condition->key.kind == KEY_LEVEL)
            return true;
    return false;
}

/* Times are never exact, but allocations can be, and are judged only then.  */
static bool is_rough_heap(const struct pairing *pairing, enum side side)
{
    const struct answer *answer = &pairing->answers[side];
    const uint32_t number = pairing->metrics[side];
    bool selects_paths = false;

    if (number == NO_INDEX ||
        answer->profile->metrics.items[number].resource < RESOURCE_ALLOCATIONS)
        return false;
    ARRAY_EACH (condition, &pairing->reports[side]->conditions)
        selects_paths |= key_range(KEY_MODULE, KEY_THREAD_NAME) >> condition->key.kind & 1;
    return (selects_paths ? answer_quality(answer, number)
                          : profile_quality(answer->profile, number)) != QUALITY_EXACT;
}

bool diff_find_gated(const struct comparison *comparison, struct gated *gated,
                     struct failure *failure)
{
    const struct profile *before = comparison->before->profile;
    const struct profile *after = comparison->after->profile;
    const bool is_measure = judges_measure(before) || judges_measure(after);
    struct pairing pairing;

    pairing_make(&pairing, comparison);

    const struct pair total = pairing.total;
    const bool is_rough = is_rough_heap(&pairing, BEFORE) || is_rough_heap(&pairing, AFTER);
    pairing_free(&pairing);
    if (is_measure) {
        if (!pairing.has_costs || pairing.sampled[BEFORE] != NO_INDEX ||
            pairing.sampled[AFTER] != NO_INDEX ||
            !(fabs(total.cost[BEFORE]) + fabs(total.cost[AFTER]) > 0))
            return FAIL(failure, "has nothing to judge: that takes exact counts, or sums of a like "
                                 "metric that is not sampled, in both");
        if (is_rough)
            return FAIL(failure, "needs exact sums, and the heap's are estimates here; they are "
                                 "exact for tags, not for code or threads");
        *gated = (struct gated){after->metrics.items[pairing.metrics[AFTER]].name,
                                total.cost[BEFORE], total.cost[AFTER]};
        return true;
    }
    if (before->run.counts != QUALITY_EXACT || after->run.counts != QUALITY_EXACT)
        return FAIL(
            failure, "needs exact counts, and those %s are %s",
            before->run.counts != QUALITY_EXACT ? "before" : "after",
            count_verdicts[(before->run.counts != QUALITY_EXACT ? before : after)->run.counts]);
    if (!pairing.has_instructions)
        return FAIL(failure,
                    "has nothing to judge: the instructions of what is selected are unknown");
    if (profile_follows_tags(before) != profile_follows_tags(after) &&
        selects_tags(comparison->after) && before->levels.count && after->levels.count)
        return FAIL(failure,
                    "cannot judge a tag: its instructions include its callees' only %s; build and "
                    "record both in the same way",
                    profile_follows_tags(before) ? "before" : "after");
    *gated = (struct gated){NULL, total.instructions[BEFORE], total.instructions[AFTER]};
    return gated->before + gated->after > 0 ||
           FAIL(failure, "has nothing to judge: no instructions were counted in what is selected");
}

void diff_describe(const struct comparison *comparison)
{
    const struct report *reports[] = {comparison->before, comparison->after};
    const struct report *out = comparison->after;

    for (enum side side = BEFORE; side < SIDES; side++) {
        const struct profile *profile = reports[side]->profile;
        const char *command = profile_metadata_value(profile, "command");
        const char *date = profile_metadata_value(profile, "date");
        const uint32_t metric = profile_main_metric(profile);

        SAY(out, STYLE_HEADING, "%-8s %s", side == BEFORE ? "Before" : "After",
            command                     ? command
            : profile->run.inputs.count ? profile->run.inputs.items->path
                                        : "");
        if (!profile->run.timed_count)
            SAY(out, STYLE_PLAIN, "         %s; %s in the format %s", date ? date : "no date",
                metric == NO_INDEX || metric == profile_metric_in(profile, ROLE_SAMPLES)
                    ? "samples"
                    : profile->metrics.items[metric].name,
                profile->run.inputs.count ? profile->run.inputs.items->format : "unknown");
        else
            SAY(out, STYLE_PLAIN, "         %s; %s wall, %s samples; counts %s",
                date ? date : "no date", figure_of_time((double)profile->run.times.wall).text,
                figure_of_count(profile_samples(profile)).text,
                count_verdicts[profile->run.counts]);
        ARRAY_EACH (notice, &profile->run.notices)
            SAY(out, STYLE_WARM, "Note     %s", *notice);
    }
    if (!reports[BEFORE]->profile->roles[ROLE_SAMPLES].count &&
        !reports[AFTER]->profile->roles[ROLE_SAMPLES].count &&
        out->profile->roles[ROLE_MEASURE].count)
        SAY(out, STYLE_FAINT,
            "         These files do not tell their noise, so every change is shown.");
    else
        SAY(out, STYLE_FAINT,
            "         A change in time within %d deviations of the sampling is noise. The machine "
            "adds its own.",
            NOISE_DEVIATIONS);
}

static void add_instructions(struct grid *grid, const struct pair *pair, const char *doubt)
{
    const uint64_t before = pair->instructions[BEFORE];
    const uint64_t after = pair->instructions[AFTER];
    const enum style style = after > before   ? STYLE_HOT
                             : after < before ? STYLE_PLAIN
                                              : STYLE_FAINT;

    if (pair->lacks_instructions)
        grid_add_number(grid, STYLE_FAINT, "-");
    else
        grid_add_number(grid, STYLE_PLAIN, "%s%s", doubt, figure_of_count(after).text);
    if (after == before) {
        grid_add_number(grid, style, pair->lacks_instructions ? "-" : "same");
        grid_add_number(grid, style, "%s", "");
        return;
    }
    grid_add_number(grid, style, "%s%c%s", doubt, after > before ? '+' : '-',
                    figure_of_count(after > before ? after - before : before - after).text);
    if (before && after)
        grid_add_number(grid, style, "%+.2f%%", 100 * pair_growth(pair) / (double)before);
    else
        grid_add_number(grid, style, after ? "new" : "gone");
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
    if (!pairing->has_costs)
        return;
    for (enum side side = BEFORE; side < SIDES; side++)
        grid_add_number(grid, STYLE_PLAIN, "%s", figure_of_cost(pairing, pair->cost[side]).text);
    if (pair_is_beyond_noise(pair))
        grid_add_number(grid, change > 0 ? STYLE_HOT : STYLE_PLAIN, "%c%s", change > 0 ? '+' : '-',
                        figure_of_cost(pairing, fabs(change)).text);
    else
        grid_add_number(grid, STYLE_FAINT,
                        isnan(change)                                        ? "-"
                        : pair->noise || pairing->sampled[AFTER] != NO_INDEX ? "noise"
                                                                             : "same");
}

void diff_as_text(const struct comparison *comparison)
{
    const struct report *report = comparison->after;
    const size_t limit = report_limit(report, USUAL_ROWS);
    const bool is_exact = joint_exactness(comparison) == QUALITY_EXACT;
    struct pairing pairing;
    struct grid grid = {0};
    size_t rows = 0;

    pairing_make(&pairing, comparison);

    const char *before = pairing.is_time                      ? "time before"
                         : pairing.sampled[AFTER] == NO_INDEX ? "before"
                                                              : "events before";
    if (pairing.has_instructions)
        GRID_ADD_HEADINGS(&grid, "instructions", "change", "");
    if (pairing.has_costs)
        GRID_ADD_HEADINGS(&grid, before, "after", "change");
    add_key_headings(&grid, &pairing.answers[AFTER]);
    add_numbers(&grid, &pairing, &pairing.total, is_exact);
    grid_add_text(&grid, STYLE_HEADING, "(in all)");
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
    if (!pairing.has_instructions && !pairing.has_costs)
        SAY(report, STYLE_WARM,
            "  There is nothing to compare: that takes counts in both, or samples of like events.");
    pairing_free(&pairing);
}
