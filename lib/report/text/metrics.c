/* The parts of the report for people that show metrics, counters and the balance of ranks.  */
#include "lib/profile/balance.h"
#include "lib/report/text/text.h"

#include <string.h>

/* Beside the main metric, and those that the user derived.  */
enum {
    MOST_OTHER_METRICS = 3
};

static void add_heading(struct grid *grid, const char *name)
{
    grid_add_number(grid, STYLE_HEADING, memory_format("%s", name));
}

static void add_amount(struct grid *grid, double amount, const char *unit)
{
    grid_add_number(grid, isnan(amount) ? STYLE_FAINT : STYLE_PLAIN,
                    memory_format("%s", figure_in_unit(amount, unit).text));
}

index_array choose_metrics(const struct profile *profile, const struct answer *answer)
{
    const struct measured *measured = &profile->measured;
    index_array shown = {0};
    size_t others = 0;

    if (profile_main_metric(profile))
        array_push(&shown, measured->main_metric);
    for (uint32_t i = 0; i < measured->metrics.count; i++) {
        const struct profile_metric *metric = &measured->metrics.items[i];

        if (i != measured->main_metric && (metric->formula || (metric->combination == COMBINE_SUM &&
                                                               answer->amounts[i].exclusive != 0 &&
                                                               others++ < MOST_OTHER_METRICS)))
            array_push(&shown, i);
    }
    return shown;
}

void add_metric_headings(struct grid *grid, const struct profile *profile, const index_array *shown,
                         bool with_total)
{
    ARRAY_EACH (number, shown) {
        add_heading(grid, profile->measured.metrics.items[*number].name);
        if (*number == profile->measured.main_metric && with_total)
            add_heading(grid, "with callees");
    }
}

void add_metric_cells(struct grid *grid, const struct profile *profile, const index_array *shown,
                      bool with_total, const struct row *row)
{
    ARRAY_EACH (number, shown) {
        const char *unit = profile->measured.metrics.items[*number].unit;

        add_amount(grid, row->amounts[*number].exclusive, unit);
        if (*number == profile->measured.main_metric && with_total)
            add_amount(grid, row->amounts[*number].inclusive, unit);
    }
}

bool has_row_spreads(const struct answer *answer)
{
    ARRAY_EACH (row, &answer->rows)
        if ((*row)->spreads)
            return true;
    return false;
}

void add_spread_headings(struct grid *grid)
{
    add_heading(grid, "imbalance");
    add_heading(grid, "busiest rank");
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
        "  Imbalance is how far the busiest rank is above the mean of the %zu, in %s.",
        answer->rank_count, answer->spread_names.items[0]);
}

void describe_ranks(const struct report *report)
{
    struct profile *profile = report->profile;
    struct answer answer;

    query(profile, &(key_array){0}, &report->conditions, &answer);
    answer_add_spreads(profile, &report->conditions, &answer);
    for (size_t i = 0; answer.spreads && i < answer.spread_names.count; i++) {
        const struct spread *spread = &answer.spreads[i];
        const uint32_t metric = profile_find_metric(profile, answer.spread_names.items[i]);
        const char *unit =
            metric == NO_INDEX ? "count" : profile->measured.metrics.items[metric].unit;

        if (spread->ranks)
            SAY(report, STYLE_PLAIN,
                "%-8s %s on each of %zu: %s to %s (rank %s), mean %s; imbalance %.0f%%",
                i ? "" : "Ranks", answer.spread_names.items[i], answer.rank_count,
                figure_in_unit(spread->least, unit).text, figure_in_unit(spread->most, unit).text,
                spread->busiest, figure_in_unit(spread->mean, unit).text,
                100 * fabs(spread_imbalance(spread)));
    }
    answer_free(&answer);
}

void describe_metrics(const struct report *report)
{
    const struct profile *profile = report->profile;
    const struct profile_metric *main_metric = profile_main_metric(profile);
    const size_t longest = 200;
    struct answer answer;

    if (!main_metric)
        return;
    query(report->profile, &(key_array){0}, &report->conditions, &answer);

    const double whole = answer.amounts[profile->measured.main_metric].exclusive;
    SAY(report, STYLE_PLAIN, "Metric   %s%s%s%s", main_metric->name, isnan(whole) ? "" : ": ",
        isnan(whole) ? "" : figure_in_unit(whole, main_metric->unit).text,
        isnan(whole) ? "" : " in all");
    answer_free(&answer);

    char *others = memory_format("%s", "");
    ARRAY_EACH (metric, &profile->measured.metrics) {
        if (metric == main_metric || strlen(others) > longest + strlen(", ..."))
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
    static const char *const headings[] = {"count", "least", "mean", "most"};
    counter_array counters = report_counters(report, false);
    struct grid grid = {0};

    if (!counters.count)
        return;
    array_sort(&counters, most_reported_first);
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        add_heading(&grid, headings[i]);
    grid_add_text(&grid, STYLE_HEADING, memory_format("counter"));
    grid_end_row(&grid);
    for (size_t i = 0; i < counters.count && i < limit; i++) {
        const struct counter *counter = &counters.items[i];

        grid_add_number(&grid, STYLE_PLAIN,
                        memory_format("%s", figure_of_count(counter->count).text));
        add_amount(&grid, counter->minimum, "");
        add_amount(&grid, counter->mean, "");
        add_amount(&grid, counter->maximum, "");
        grid_add_text(&grid, STYLE_PLAIN, counter_full_name(report->profile, counter));
        grid_end_row(&grid);
    }
    finish_table(&grid, report, counters.count > limit ? counters.count - limit : 0);
    array_free(&counters);
}
