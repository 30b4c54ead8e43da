/* The parts of the report for people that show metrics, counters and the balance of ranks or
 * threads.  */
#include "lib/profile/balance.h"
#include "lib/profile/statistics.h"
#include "lib/report/text/text.h"

#include <string.h>

void describe_spreads(const struct report *report)
{
    struct answer answer;

    report_query(report, &(key_array){0}, &answer);
    for (size_t i = 0; answer.whole.spreads && i < answer.spread_metrics.count; i++) {
        const struct spread *spread = &answer.whole.spreads[i];
        const char *unit = report->profile->metrics.items[answer.spread_metrics.items[i]].unit;

        if (spread->mean != 0 && (i || !is_spread_by_chance(&answer)))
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

    text_buffer others = {0};
    ARRAY_EACH (metric, &profile->metrics)
        if (metric != main_metric && metric_is_cost(metric) &&
            others.count <= longest + strlen(", ..."))
            buffer_add(&others, ", ", "%s%s", metric->name, others.count > longest ? ", ..." : "");
    if (others.count)
        SAY(report, STYLE_PLAIN, "         --metric chooses another: %s", others.items);
    array_free(&others);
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
    GRID_ADD_HEADINGS(&grid, "count", "least", "mean", "most");
    grid_add_text(&grid, STYLE_HEADING, "counter");
    grid_end_row(&grid);
    for (size_t i = 0; i < counters.count && i < limit; i++) {
        const struct counter *counter = &counters.items[i];
        char *name = counter_full_name(report->profile, counter);

        grid_add_number(&grid, STYLE_PLAIN, "%s", figure_of_count(counter->count).text);
        grid_add_amount(&grid, counter->minimum, "");
        grid_add_amount(&grid, counter->mean, "");
        grid_add_amount(&grid, counter->maximum, "");
        grid_add_text(&grid, STYLE_PLAIN, "%s", name);
        grid_end_row(&grid);
        free(name);
    }
    finish_table(&grid, report, counters.count > limit ? counters.count - limit : 0);
    array_free(&counters);
}
