/* Activity over time, in characters: a strip for each value of the keys.  */
#include "lib/report/text/text.h"

#include <string.h>

enum {
    USUAL_STRIPS = 12
};

struct strip {
    double amounts[TIMELINE_COLUMNS];
};

static struct strip *strip_of(struct table *strips, const char *const *values, size_t count)
{
    return table_get(strips, values, count * sizeof *values, sizeof(struct strip));
}

/* VALUES has room for those of the KEYS.  */
static struct strip *strip_at(struct table *strips, struct selector *selector,
                              const key_array *keys, const struct place *place, const char **values)
{
    for (size_t i = 0; i < keys->count; i++)
        values[i] = profile_text(selector->profile, key_value(selector->profile, &selector->cache,
                                                              &keys->items[i], place));
    return strip_of(strips, values, keys->count);
}

/* The main one if it has times, or else the first event's samples.  */
static uint32_t timed_metric(const struct profile *profile)
{
    const uint32_t metric = profile_main_metric(profile);

    return profile->spans.count && metric_is_of_waits(&profile->metrics.items[metric]) ? metric
           : profile->moments.count ? profile_timeline_metric(profile)
                                    : NO_INDEX;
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

    ARRAY_EACH (each, &profile->spans) {
        place = *profile_place_at(profile, each->place);
        if (each->metric != metric || !selector_accepts_share(&selector, place))
            continue;

        struct strip *strip = strip_at(strips, &selector, keys, &place, values);
        for (size_t i = time_span_part(span, each->start, timeline_columns());
             i < timeline_columns() && span_amount_in_part(each, span, i, timeline_columns()) > 0;
             i++)
            most = fmax(most, strip->amounts[i] +=
                              span_amount_in_part(each, span, i, timeline_columns()));
    }
    ARRAY_EACH (moment, &profile->moments) {
        const size_t column = time_span_part(span, moment->time, timeline_columns());

        if (!select_moment(&selector, moment, &place) || column == timeline_columns())
            continue;

        double *amount = &strip_at(strips, &selector, keys, &place, values)->amounts[column];
        *amount += moment_amount(profile, moment, metric);
        most = fmax(most, *amount);
    }
    selector_free(&selector);
    free(values);
    return most;
}

static void add_phase_ends(struct grid *grid, const struct profile *profile, struct time_span span,
                           size_t limit)
{
    ARRAY_EACH (end, &profile->run.phase_ends) {
        if (end->name == NO_INDEX ||
            time_span_part(span, end->time, timeline_columns()) == timeline_columns() || !limit--)
            break;
        grid_add_number(grid, STYLE_FAINT, "%s", figure_of_time((double)end->time).text);
        grid_add_text(grid, STYLE_FAINT, "%*s^",
                      (int)time_span_part(span, end->time, timeline_columns()) + 1, "");
        grid_add_text(grid, STYLE_FAINT, "end of %s", profile_text(profile, end->name));
        grid_end_row(grid);
    }
}

static void print_strips(const struct report *report, const key_array *keys)
{
    const size_t limit = report_limit(report, USUAL_STRIPS);
    const struct time_span span = time_span_of(report->profile);

    struct table strips = {0};
    const uint32_t metric = timed_metric(report->profile);
    const struct metric *shown = &report->profile->metrics.items[metric];
    const double most = fill_strips(report, keys, metric, span, &strips);
    struct grid grid = {0};
    struct answer answer;
    size_t rows = 0;

    profile_query(report->profile, keys, &report->conditions, &answer);
    answer.metric = metric;
    answer_sort(&answer, report->order == ORDER_USUAL ? ORDER_SELF : report->order);
    grid_add_number(&grid, STYLE_HEADING, "share");
    add_time_axis(&grid, span);
    add_key_headings(&grid, &answer);
    ARRAY_EACH (row, &answer.rows) {
        if (!((*row)->amounts[metric].self > 0) || rows++ >= limit)
            continue;
        grid_add_share(&grid, (double)(*row)->amounts[metric].self,
                       (double)answer.whole.amounts[metric].self);
        add_strip(&grid, strip_of(&strips, (*row)->values, keys->count)->amounts, most);
        add_values(&grid, report, &answer, *row);
    }
    add_phase_ends(&grid, report->profile, span, limit);
    finish_table(&grid, report, rows > limit ? rows - limit : 0);
    SAY(report, STYLE_FAINT, "  Each column is %s, and '@' is %s %s.",
        figure_of_time(span.length / (double)timeline_columns()).text,
        figure_in_unit(most, shown->unit).text,
        shown->role == ROLE_SAMPLES ? "samples" : shown->name);
    answer_free(&answer);
    table_free(&strips);
}

void report_as_timeline(const struct report *report)
{
    struct profile *profile = report->profile;
    key_array levels = key_levels(profile);
    struct key outermost = levels.count ? levels.items[0] : key_of_kind(KEY_SYMBOL);
    struct key thread = key_of_kind(KEY_THREAD);
    struct key process = key_of_kind(KEY_PROCESS);
    const key_array *keys = report->keys.count ? &report->keys : &(key_array){&outermost, 1, 1};
    const uint32_t metric = timed_metric(profile);
    bool is_by_code = false;

    if (metric != NO_INDEX && metric != profile_main_metric(profile) &&
        !profile->heap_changes.count)
        profile_add_notice(profile, "only samples have times, so the timeline shows those");
    describe_run(report);
    if (metric != NO_INDEX)
        print_strips(report, keys);
    else if (!profile->spans.count && !profile->heap_changes.count)
        SAY(report, STYLE_WARM, "Note     there are no samples, and only those have times");

    if (profile->spans.count)
        print_thread_states(report, report_limit(report, USUAL_STRIPS));
    else if (metric != NO_INDEX && !report->keys.count && profile->threads.count > 1)
        print_strips(report, &(key_array){&thread, 1, 1});

    /* Live bytes are known only by tags and process.  */
    ARRAY_EACH (key, keys)
        is_by_code |= key->kind != KEY_LEVEL && key->kind != KEY_PROCESS;
    print_live_bytes(report, is_by_code ? &(key_array){&process, 1, 1} : keys,
                     report_limit(report, USUAL_STRIPS));
    array_free(&levels);
}
