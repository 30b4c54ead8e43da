/* Activity over time, in characters: a strip for each value of the keys.  */
#include "lib/report/text/text.h"

#include <string.h>

enum {
    COLUMNS = 64,
    USUAL_STRIPS = 12
};

static const char shades[] = " .:-=+*#%@";

struct strip {
    double amounts[COLUMNS];
};

static struct strip *strip_of(struct table *strips, const char *const *values, size_t count)
{
    return table_get(strips, values, count * sizeof *values, sizeof(struct strip));
}

/* Returns the greatest amount of METRIC in a column.  */
static double fill_strips(const struct report *report, const key_array *keys, uint32_t metric,
                          struct time_span span, struct table *strips)
{
    struct profile *profile = report->profile;
    struct selector selector = {profile, .conditions = &report->conditions};
    const char **values = MEMORY_NEW(const char *, keys->count);
    double most = 1;
    struct place place;

    ARRAY_EACH (moment, &profile->moments) {
        const size_t column = time_span_part(span, moment->time, COLUMNS);

        if (!select_moment(&selector, moment, &place) || column == COLUMNS)
            continue;
        for (size_t i = 0; i < keys->count; i++)
            values[i] =
                profile_text(profile, key_value(profile, &selector.cache, &keys->items[i], &place));

        double *amount = &strip_of(strips, values, keys->count)->amounts[column];
        *amount += moment_amount(profile, moment, metric);
        most = fmax(most, *amount);
    }
    selector_free(&selector);
    free(values);
    return most;
}

static void add_strip(struct grid *grid, const struct strip *strip, double most)
{
    const size_t darkest = strlen(shades) - 1;
    char text[COLUMNS + 1] = "";

    for (size_t i = 0; i < COLUMNS; i++)
        text[i] = shades[(size_t)ceil(strip->amounts[i] / most * (double)darkest)];
    grid_add_text(grid, STYLE_PLAIN, "|%s|", text);
}

static void add_phase_ends(struct grid *grid, const struct profile *profile, struct time_span span,
                           size_t limit)
{
    ARRAY_EACH (end, &profile->run.phase_ends) {
        if (end->name == NO_INDEX || time_span_part(span, end->time, COLUMNS) == COLUMNS ||
            !limit--)
            break;
        grid_add_number(grid, STYLE_FAINT, "%s", figure_of_time((double)end->time).text);
        grid_add_text(grid, STYLE_FAINT, "%*s^", (int)time_span_part(span, end->time, COLUMNS) + 1,
                      "");
        grid_add_text(grid, STYLE_FAINT, "end of %s", profile_text(profile, end->name));
        grid_end_row(grid);
    }
}

static void print_strips(const struct report *report, const key_array *keys)
{
    const size_t limit = report_limit(report, USUAL_STRIPS);
    const struct time_span span = time_span_of(report->profile);
    const struct figure start = figure_of_time((double)span.start);
    struct table strips = {0};
    const uint32_t metric = profile_timeline_metric(report->profile);
    const struct metric *shown = &report->profile->metrics.items[metric];
    const double most = fill_strips(report, keys, metric, span, &strips);
    struct grid grid = {0};
    struct answer answer;
    size_t rows = 0;

    profile_query(report->profile, keys, &report->conditions, &answer);
    answer.metric = metric;
    answer_sort(&answer, report->order == ORDER_USUAL ? ORDER_SELF : report->order);
    grid_add_number(&grid, STYLE_HEADING, "share");
    grid_add_text(&grid, STYLE_HEADING, "%s%*s", start.text, COLUMNS + 2 - (int)strlen(start.text),
                  figure_of_time((double)span.start + span.length).text);
    add_key_headings(&grid, &answer);
    ARRAY_EACH (row, &answer.rows) {
        if (!((*row)->amounts[metric].self > 0) || rows++ >= limit)
            continue;
        grid_add_share(&grid, (double)(*row)->amounts[metric].self,
                       (double)answer.whole.amounts[metric].self);
        add_strip(&grid, strip_of(&strips, (*row)->values, keys->count), most);
        add_values(&grid, report, &answer, *row);
    }
    add_phase_ends(&grid, report->profile, span, limit);
    finish_table(&grid, report, rows > limit ? rows - limit : 0);
    SAY(report, STYLE_FAINT, "  Each column is %s, and '@' is %s %s.",
        figure_of_time(span.length / COLUMNS).text, figure_in_unit(most, shown->unit).text,
        shown->role == ROLE_SAMPLES ? "samples" : shown->name);
    answer_free(&answer);
    table_free(&strips);
}

void report_as_timeline(const struct report *report)
{
    key_array levels = key_levels(report->profile);
    struct key outermost = levels.count ? levels.items[0] : key_of_kind(KEY_SYMBOL);
    struct key thread = key_of_kind(KEY_THREAD);

    if (report->profile->moments.count &&
        profile_timeline_metric(report->profile) != profile_main_metric(report->profile))
        profile_add_notice(report->profile, "only samples have times, so the timeline shows those");
    describe_run(report);
    if (!report->profile->moments.count)
        SAY(report, STYLE_WARM, "Note     there are no samples, and only those have times");
    else
        print_strips(report, report->keys.count ? &report->keys : &(key_array){&outermost, 1, 1});
    if (report->profile->moments.count && !report->keys.count && report->profile->threads.count > 1)
        print_strips(report, &(key_array){&thread, 1, 1});
    array_free(&levels);
}
