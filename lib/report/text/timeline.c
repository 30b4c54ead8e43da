/* Activity over time, in characters: a strip for each value of the keys.  */
#include "lib/report/text/text.h"

#include <string.h>

enum {
    COLUMNS = 64,
    USUAL_STRIPS = 12
};

static const char shades[] = " .:-=+*#%@";

struct strip {
    uint64_t samples[COLUMNS];
};

static struct strip *strip_of(struct table *strips, const char *const *values, size_t count)
{
    return table_get(strips, values, count * sizeof *values, sizeof(struct strip));
}

/* Returns the most samples in a column.  */
static uint64_t fill_strips(const struct report *report, const key_array *keys,
                            struct time_span span, struct table *strips)
{
    struct selector selector = {.profile = report->profile, .conditions = &report->conditions};
    const char **values = MEMORY_NEW(const char *, keys->count);
    uint64_t most = 1;
    struct fact fact;

    ARRAY_EACH (moment, &report->profile->moments) {
        if (!select_moment(&selector, moment, &fact) ||
            time_span_part(span, moment->time, COLUMNS) == COLUMNS)
            continue;
        for (size_t i = 0; i < keys->count; i++)
            values[i] = profile_text(report->profile, key_value(report->profile, &selector.cache,
                                                                &keys->items[i], &fact));

        const uint64_t samples = ++strip_of(strips, values, keys->count)
                                       ->samples[time_span_part(span, moment->time, COLUMNS)];
        most = samples > most ? samples : most;
    }
    selector_free(&selector);
    free(values);
    return most;
}

static char *shaded(const struct strip *strip, uint64_t most)
{
    const size_t darkest = strlen(shades) - 1;
    char *text = memory_format("|%*s|", COLUMNS, "");

    for (size_t i = 0; i < COLUMNS; i++)
        text[1 + i] = shades[(strip->samples[i] * darkest + most - 1) / most];
    return text;
}

static void add_phase_ends(struct grid *grid, const struct profile *profile, struct time_span span,
                           size_t limit)
{
    ARRAY_EACH (end, &profile->phase_ends) {
        if (end->name == NO_INDEX || time_span_part(span, end->time, COLUMNS) == COLUMNS ||
            !limit--)
            break;
        grid_add_number(grid, STYLE_FAINT,
                        memory_format("%s", figure_of_time((double)end->time).text));
        grid_add_text(grid, STYLE_FAINT,
                      memory_format("%*s^", (int)time_span_part(span, end->time, COLUMNS) + 1, ""));
        grid_add_text(grid, STYLE_FAINT,
                      memory_format("end of %s", profile_text(profile, end->name)));
        grid_end_row(grid);
    }
}

static void print_strips(const struct report *report, const key_array *keys)
{
    const size_t limit = report->limit ? report->limit : USUAL_STRIPS;
    const struct time_span span = time_span_of(report->profile);
    const struct figure start = figure_of_time((double)span.start);
    struct table strips = {0};
    const uint64_t most = fill_strips(report, keys, span, &strips);
    struct grid grid = {0};
    struct answer answer;
    size_t rows = 0;

    query(report->profile, keys, &report->conditions, &answer);
    answer_sort_by_samples(&answer);
    grid_add_number(&grid, STYLE_HEADING, memory_format("share"));
    grid_add_text(&grid, STYLE_HEADING,
                  memory_format("%s%*s", start.text, COLUMNS + 2 - (int)strlen(start.text),
                                figure_of_time((double)span.start + span.length).text));
    add_key_headings(&grid, &answer);
    ARRAY_EACH (row, &answer.rows) {
        if (!(*row)->self[SUM_FIRST_EVENT] || rows++ >= limit)
            continue;
        grid_add_share(&grid, (*row)->self[SUM_FIRST_EVENT], answer.sums[SUM_FIRST_EVENT]);
        grid_add_text(&grid, STYLE_PLAIN,
                      shaded(strip_of(&strips, (*row)->values, keys->count), most));
        add_values(&grid, report, &answer, *row);
    }
    add_phase_ends(&grid, report->profile, span, limit);
    finish_table(&grid, report, rows > limit ? rows - limit : 0);
    SAY(report, STYLE_FAINT, "  Each column is %s, and '@' is %s samples.",
        figure_of_time(span.length / COLUMNS).text, figure_of_count(most).text);
    answer_free(&answer);
    table_free(&strips);
}

void report_as_timeline(const struct report *report)
{
    key_array levels = key_levels(report->profile);
    struct key outermost = levels.count ? levels.items[0] : key_of_kind(KEY_SYMBOL);
    struct key thread = key_of_kind(KEY_THREAD);

    describe_run(report);
    if (!report->profile->moments.count)
        SAY(report, STYLE_WARM, "Note     there are no samples, and only those have times");
    else
        print_strips(report, report->keys.count ? &report->keys : &(key_array){&outermost, 1, 1});
    if (report->profile->moments.count && !report->keys.count && report->profile->threads.count > 1)
        print_strips(report, &(key_array){&thread, 1, 1});
    array_free(&levels);
}
