/* The parts of the report for people that show metrics, counters and the balance of ranks or
 * threads.  */
#include "lib/profile/balance.h"
#include "lib/profile/statistics.h"
#include "lib/report/text/text.h"

#include <string.h>

/* Beside the main metric, and those that the user derived.  */
enum {
    MOST_OTHER_METRICS = 3
};

index_array choose_measures(const struct answer *answer)
{
    const struct profile *profile = answer->profile;
    index_array shown = {0};
    size_t others = 0;

    if (answer->metric != NO_INDEX && profile->metrics.items[answer->metric].role != ROLE_SAMPLES &&
        profile->metrics.items[answer->metric].role != ROLE_INSTRUCTIONS)
        array_push(&shown, answer->metric);
    ARRAY_EACH (number, &profile->roles[ROLE_MEASURE]) {
        const struct metric *metric = &profile->metrics.items[*number];

        if (*number != answer->metric &&
            (metric->formula ||
             (metric->combination == COMBINE_SUM && answer->whole.amounts[*number].self != 0 &&
              others++ < MOST_OTHER_METRICS)))
            array_push(&shown, *number);
    }
    return shown;
}

bool has_row_spreads(const struct answer *answer)
{
    ARRAY_EACH (row, &answer->rows)
        if ((*row)->spreads)
            return true;
    return false;
}

void add_spread_cells(struct grid *grid, const struct spread *spread)
{
    const bool is_known = spread && spread->mean > 0;

    grid_add_number(grid, is_known ? STYLE_PLAIN : STYLE_FAINT,
                    is_known ? memory_format("%.0f%%", 100 * fabs(spread_imbalance(spread)))
                             : memory_format("-"));
    grid_add_number(grid, is_known ? STYLE_PLAIN : STYLE_FAINT,
                    memory_format("%s", is_known ? spread->busiest : "-"));
}

void explain_spreads(const struct report *report, const struct answer *answer)
{
    SAY(report, STYLE_FAINT,
        "  Imbalance is how far the busiest %s is above the mean of the %zu, in %s.",
        key_of_kind(answer->spread_key).name, answer->spread_count, answer_spread_name(answer, 0));
}

void describe_spreads(const struct report *report)
{
    struct answer answer;

    report_query(report, &(key_array){0}, &answer);
    for (size_t i = 0; answer.whole.spreads && i < answer.spread_metrics.count; i++) {
        const struct spread *spread = &answer.whole.spreads[i];
        const char *unit = report->profile->metrics.items[answer.spread_metrics.items[i]].unit;

        if (spread->having)
            SAY(report, STYLE_PLAIN,
                "%-8s %s on each of %zu: %s to %s (%s %s), mean %s; imbalance %.0f%%",
                i                               ? ""
                : answer.spread_key == KEY_RANK ? "Ranks"
                                                : "Threads",
                answer_spread_name(&answer, i), answer.spread_count,
                figure_in_unit(spread->least, unit).text, figure_in_unit(spread->most, unit).text,
                key_of_kind(answer.spread_key).name, spread->busiest,
                figure_in_unit(spread->mean, unit).text, 100 * fabs(spread_imbalance(spread)));
    }
    answer_free(&answer);
}

void describe_metrics(const struct report *report)
{
    const struct profile *profile = report->profile;
    const uint32_t number = profile_main_metric(profile);
    const size_t longest = 200;
    struct answer answer;

    if (number == NO_INDEX ||
        (profile->chosen_metric == NO_INDEX && profile->metrics.items[number].role != ROLE_MEASURE))
        return;
    profile_query(report->profile, &(key_array){0}, &report->conditions, &answer);

    const struct metric *main_metric = &profile->metrics.items[number];
    const double whole = (double)answer.whole.amounts[number].self;
    SAY(report, STYLE_PLAIN, "Metric   %s%s%s%s", main_metric->name, isnan(whole) ? "" : ": ",
        isnan(whole) ? "" : figure_in_unit(whole, main_metric->unit).text,
        isnan(whole) ? "" : " in all");
    answer_free(&answer);

    char *others = memory_format("%s", "");
    ARRAY_EACH (metric, &profile->metrics) {
        if (metric == main_metric || !metric_is_cost(metric) ||
            strlen(others) > longest + strlen(", ..."))
            continue;

        char *longer = memory_format("%s%s%s%s", others, *others ? ", " : "", metric->name,
                                     strlen(others) > longest ? ", ..." : "");
        free(others);
        others = longer;
    }
    if (*others)
        SAY(report, STYLE_PLAIN, "         --metric chooses another: %s", others);
    free(others);
}

static int most_reported_first(const void *left, const void *right)
{
    const struct counter *a = left;
    const struct counter *b = right;

    return a->count != b->count ? COMPARE(b->count, a->count) : memcmp(a, b, 2 * sizeof(uint32_t));
}

void print_counters(const struct report *report, size_t limit)
{
    counter_array counters = select_counters(report->profile, &report->conditions, false);
    struct grid grid = {0};

    if (!counters.count)
        return;
    array_sort(&counters, most_reported_first);
    ADD_HEADINGS(&grid, "count", "least", "mean", "most");
    grid_add_text(&grid, STYLE_HEADING, memory_format("counter"));
    grid_end_row(&grid);
    for (size_t i = 0; i < counters.count && i < limit; i++) {
        const struct counter *counter = &counters.items[i];

        grid_add_number(&grid, STYLE_PLAIN,
                        memory_format("%s", figure_of_count(counter->count).text));
        add_amount(&grid, report->profile, NO_INDEX, counter->minimum);
        add_amount(&grid, report->profile, NO_INDEX, counter->mean);
        add_amount(&grid, report->profile, NO_INDEX, counter->maximum);
        grid_add_text(&grid, STYLE_PLAIN, counter_full_name(report->profile, counter));
        grid_end_row(&grid);
    }
    finish_table(&grid, report, counters.count > limit ? counters.count - limit : 0);
    array_free(&counters);
}
