/* The timelines of `record --waits` and `--heap`.  */

#include "lib/output/figure.h"
#include "lib/profile/waits.h"
#include "lib/report/text/text.h"

#include <string.h>
#include <stdlib.h>

static const char shades[] = " .:-=+*#%@";
static const char state_marks[STATE_COUNT] = {'#', '+', 'L', 'F', 'N', 'P',
                                              'S', 'C', 'M', 'O', '.', '?'};

size_t timeline_columns(void)
{
    const size_t others = 36; /* For a number and a name.  */
    const size_t width = fitted_width(TIMELINE_COLUMNS + others);

    return width > 3 * others / 2 ? width - others : others / 2;
}

void add_time_axis(struct grid *grid, struct time_span span)
{
    const struct figure start = figure_of_time((double)span.start);

    grid_add_text(grid, STYLE_HEADING, "%s%*s", start.text,
                  (int)timeline_columns() + 2 - (int)strlen(start.text),
                  figure_of_time((double)span.start + span.length).text);
}

void add_strip(struct grid *grid, const double *amounts, double most)
{
    const size_t darkest = strlen(shades) - 1;
    char text[TIMELINE_COLUMNS + 1] = "";

    for (size_t i = 0; i < timeline_columns(); i++)
        text[i] = shades[(size_t)ceil(fmax(amounts[i], 0) / most * (double)darkest)];
    grid_add_text(grid, STYLE_PLAIN, "|%s|", text);
}

struct thread_strip {
    double times[TIMELINE_COLUMNS][STATE_COUNT];
};

/* Returns the states that it has marks for, as bits.  */
static unsigned add_states(struct grid *grid, const struct thread_strip *strip)
{
    char text[TIMELINE_COLUMNS + 1] = "";
    unsigned marked = 0;

    for (size_t i = 0; i < timeline_columns(); i++) {
        enum thread_activity most = 0;

        for (enum thread_activity state = 1; state < STATE_COUNT; state++)
            most = strip->times[i][state] > strip->times[i][most] ? state : most;
        text[i] = (char)(strip->times[i][most] > 0 ? state_marks[most] : ' ');
        marked |= (unsigned)(text[i] != ' ') << most;
    }
    grid_add_text(grid, STYLE_PLAIN, "|%s|", text);
    return marked;
}

/* Fills the STRIPS that there are, which are by the threads' labels.  */
static void fill_states(const struct report *report, struct time_span run, struct table *strips)
{
    struct profile *profile = report->profile;
    struct selector selector = {profile, .conditions = &report->conditions};
    const struct key key = key_of_kind(KEY_THREAD);

    ARRAY_EACH (span, &profile->spans) {
        const struct place *place = profile_place_at(profile, span->place);
        const char *label = profile_text(profile, key_value(profile, &selector.cache, &key, place));
        struct thread_strip *strip = table_look_up(strips, (const void *)&label, sizeof label);
        const enum thread_activity state = activity_at(profile, place, span->metric);

        if (!strip || state == STATE_COUNT || !selector_accepts_share(&selector, *place))
            continue;
        for (size_t i = time_span_part(run, span->start, timeline_columns());
             i < timeline_columns() && span_amount_in_part(span, run, i, timeline_columns()) > 0;
             i++)
            strip->times[i][state] += span_amount_in_part(span, run, i, timeline_columns());
    }
    selector_free(&selector);
}

void print_thread_states(const struct report *report, size_t limit)
{
    const struct time_span run = time_span_of(report->profile);
    struct key thread = key_of_kind(KEY_THREAD);
    struct time_splits splits;
    struct table strips = {0};
    struct grid grid = {0};
    text_buffer legend = {0};
    unsigned marked = 0;

    profile_split_time(report->profile, &(key_array){&thread, 1, 1}, &report->conditions, false,
                       &splits);
    for (size_t i = 0; i < splits.rows.count && i < limit; i++)
        if (splits.rows.items[i].row->values[0])
            TABLE_GET(&strips, splits.rows.items[i].row->values[0], struct thread_strip);
    fill_states(report, run, &strips);

    GRID_ADD_HEADINGS(&grid, "CPU");
    add_time_axis(&grid, run);
    grid_add_text(&grid, STYLE_HEADING, "thread");
    grid_end_row(&grid);
    for (size_t i = 0; i < splits.rows.count && i < limit; i++) {
        const struct time_split *split = &splits.rows.items[i];

        if (!split->row->values[0])
            continue;
        grid_add_share(&grid, split->states[STATE_RUNNING],
                       split->wall + split->states[STATE_IDLE]);
        marked |= add_states(&grid, TABLE_GET(&strips, split->row->values[0], struct thread_strip));
        add_value(&grid, report, &splits.answer, split->row, 0, 0);
        grid_end_row(&grid);
    }
    finish_table(&grid, report, splits.rows.count > limit ? splits.rows.count - limit : 0);
    for (enum thread_activity state = 0; state < STATE_COUNT; state++)
        if (marked >> state & 1)
            buffer_add(&legend, ", ", "'%c' %s", state_marks[state], activity_names[state]);
    if (marked)
        SAY(report, STYLE_FAINT, "  What each thread mostly did: %s.", legend.items);
    array_free(&legend);
    table_free(&strips);
    time_splits_free(&splits);
}

/* The most that were live in each column.  */
struct live_strip {
    double most[TIMELINE_COLUMNS];
    size_t filled;
    double live;
    double highest;
};

static void fill_up_to(struct live_strip *strip, size_t column)
{
    for (; strip->filled <= column && strip->filled < timeline_columns(); strip->filled++)
        strip->highest = fmax(strip->highest, strip->most[strip->filled] = strip->live);
}

static void fill_live_bytes(const struct report *report, const key_array *keys,
                            struct time_span run, struct table *strips)
{
    struct profile *profile = report->profile;
    struct selector selector = {profile, .conditions = &report->conditions};
    string_array values = {0};

    array_extend(&values, keys->count);
    array_sort(&profile->heap_changes, array_compare_keys);
    ARRAY_EACH (change, &profile->heap_changes) {
        if (!selector_accepts_share(&selector, change->place))
            continue;
        for (size_t i = 0; i < keys->count; i++)
            values.items[i] = profile_text(
                profile, key_value(profile, &selector.cache, &keys->items[i], &change->place));

        struct live_strip *strip = table_get(strips, (const void *)values.items,
                                             keys->count * sizeof *values.items, sizeof *strip);
        const bool is_earlier = change->time < run.start;
        const size_t column =
            is_earlier ? 0 : time_span_part(run, change->time, timeline_columns());

        if (!is_earlier)
            fill_up_to(strip, column);
        strip->live += (double)change->bytes;
        if (!is_earlier && column < timeline_columns())
            strip->highest =
                fmax(strip->highest, strip->most[column] = fmax(strip->most[column], strip->live));
    }
    array_free(&values);
    selector_free(&selector);
}

static int highest_first(const void *left, const void *right, void *strips)
{
    const struct live_strip *a = table_value(strips, *(const uint32_t *)left);
    const struct live_strip *b = table_value(strips, *(const uint32_t *)right);

    return COMPARE(b->highest, a->highest);
}

void print_live_bytes(const struct report *report, const key_array *keys, size_t limit)
{
    const struct time_span run = time_span_of(report->profile);
    struct table strips = {0};
    index_array order = {0};
    struct grid grid = {0};

    fill_live_bytes(report, keys, run, &strips);
    for (uint32_t i = 0; i < table_count(&strips); i++) {
        fill_up_to(table_value(&strips, i), timeline_columns());
        if (((const struct live_strip *)table_value(&strips, i))->highest > 0)
            array_push(&order, i);
    }
    if (order.count) {
        qsort_r(order.items, order.count, sizeof *order.items, highest_first, &strips);

        const double most =
            ((const struct live_strip *)table_value(&strips, order.items[0]))->highest;

        GRID_ADD_HEADINGS(&grid, "most live");
        add_time_axis(&grid, run);
        add_key_headings(&grid, &(struct answer){.keys = *keys});
        for (size_t i = 0; i < order.count && i < limit; i++) {
            const struct live_strip *strip = table_value(&strips, order.items[i]);
            const char *const *values = table_key(&strips, order.items[i]);

            grid_add_number(&grid, STYLE_PLAIN, "%s", figure_of_size(strip->highest).text);
            add_strip(&grid, strip->most, most);
            for (size_t key = 0; key < keys->count; key++)
                grid_add_text(&grid, values[key] ? STYLE_PLAIN : STYLE_FAINT,
                              values[key] ? "%s" : "(no %s)",
                              values[key] ? values[key] : keys->items[key].name);
            grid_end_row(&grid);
        }
        finish_table(&grid, report, order.count > limit ? order.count - limit : 0);
        SAY(report, STYLE_FAINT, "  The heap's live bytes, as read now and then; '@' is %s.",
            figure_of_size(most).text);
    }
    array_free(&order);
    table_free(&strips);
}
