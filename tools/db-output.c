/* Numbers of the database as text and as JSON.  */
#include "tools/db.h"

const char *const statistic_names[STATISTIC_COUNT] = {"total", "mean", "deviation", "minimum",
                                                      "maximum"};

static double member_of(const struct tagprof_db_spread *spread, enum statistic statistic)
{
    return (const double[]){spread->total, spread->mean, spread->deviation, spread->minimum,
                            spread->maximum}[statistic];
}

double statistic_of(const struct tagprof_db_summary *summary, bool is_inclusive,
                    enum statistic statistic)
{
    return summary->metric->period *
           member_of(is_inclusive ? &summary->inclusive : &summary->exclusive, statistic);
}

const char *plain_name(const char *name)
{
    const size_t length = strlen("level:");

    return strncmp(name, "level:", length) == 0 || strncmp(name, "event:", length) == 0
               ? name + length
               : name;
}

void add_figure(struct grid *grid, double amount, const char *unit)
{
    grid_add_number(grid, STYLE_PLAIN, "%s", figure_in_unit(amount, unit).text);
}

void add_text(struct grid *grid, const char *text)
{
    grid_add_text(grid, text ? STYLE_PLAIN : STYLE_FAINT, "%s", text ? text : "-");
}

void add_heading(struct grid *grid, const char *text, bool is_number)
{
    (is_number ? grid_add_number : grid_add_text)(grid, STYLE_HEADING, "%s", text);
}

void add_statistics_headings(struct grid *grid)
{
    for (enum statistic statistic = 0; statistic < STATISTIC_COUNT; statistic++)
        add_heading(grid, statistic_names[statistic], true);
    add_heading(grid, "threads", true);
}

void add_statistics(struct grid *grid, const struct tagprof_db_summary *summary, bool is_inclusive)
{
    for (enum statistic statistic = 0; statistic < STATISTIC_COUNT; statistic++) {
        if (!summary)
            grid_add_number(grid, STYLE_FAINT, "-");
        else if (statistic == STATISTIC_TOTAL && !is_inclusive && summary->is_whole &&
                 strcmp(summary->metric->unit, "count") == 0 && !summary->metric->is_sampled)
            grid_add_number(grid, STYLE_PLAIN, "%s%s", summary->metric->is_approximate ? "~" : "",
                            figure_of_count(summary->whole).text);
        else
            add_figure(grid, statistic_of(summary, is_inclusive, statistic), summary->metric->unit);
    }
    add_figure(grid, summary ? (double)summary->threads : NAN, "");
}

void add_change(struct grid *grid, enum style style, double value, double usual)
{
    const double percent = 100 * (value - usual) / fabs(usual);

    if (value == usual)
        grid_add_number(grid, style, "0.0%%");
    else if (isfinite(percent))
        grid_add_number(grid, style, "%+.1f%%", percent);
    else
        grid_add_number(grid, style, isnan(percent) ? "-" : "new");
}

json_t *json_metric(const struct tagprof_db_metric *metric)
{
    return json_pack("{so so so sb so sb sb}", "name", json_text(metric->name), "unit",
                     json_text(metric->unit), "period", json_figure(metric->period), "derived",
                     metric->is_derived, "formula", json_text(metric->formula), "main",
                     metric->is_main, "approximate", metric->is_approximate);
}

static json_t *json_spread(const struct tagprof_db_spread *spread)
{
    json_t *object = json_object();

    for (enum statistic statistic = 0; statistic < STATISTIC_COUNT; statistic++)
        json_object_set_new(object, statistic_names[statistic],
                            json_figure(member_of(spread, statistic)));
    json_object_set_new(object, "mean_of_all", json_figure(spread->mean_of_all));
    json_object_set_new(object, "deviation_of_all", json_figure(spread->deviation_of_all));
    return object;
}

json_t *json_summary(const struct tagprof_db_summary *summary)
{
    json_t *exclusive = json_spread(&summary->exclusive);

    if (summary->is_whole && summary->whole <= INT64_MAX)
        json_object_set_new(exclusive, "total", json_count(summary->whole));
    return json_pack("{so so so so so sb sI so so}", "key",
                     json_text(summary->key ? plain_name(summary->key) : NULL), "name",
                     json_text(summary->name), "metric", json_text(summary->metric->name), "unit",
                     json_text(summary->metric->unit), "period",
                     json_figure(summary->metric->period), "approximate",
                     summary->metric->is_approximate, "threads", (json_int_t)summary->threads,
                     "exclusive", exclusive, "inclusive", json_spread(&summary->inclusive));
}

void print_json_item(size_t position, json_t *item)
{
    if (item)
        json_write(stdout, position ? ",\n " : "[", item, 0);
    else
        fputs(position ? "]" : "[]", stdout);
}
