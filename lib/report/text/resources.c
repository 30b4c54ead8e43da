/* The tables of waits and of the heap.  */

#include "lib/output/figure.h"
#include "lib/profile/waits.h"
#include "lib/report/text/text.h"

static void add_split_keys(struct grid *grid, const struct report *report,
                           const struct time_splits *splits, const struct row *row)
{
    struct answer without_kind = splits->answer;

    without_kind.keys.count--;
    if (row)
        add_values(grid, report, &without_kind, row);
    else
        add_key_headings(grid, &without_kind);
}

/* A kind of wait has a column if it is a hundredth of some row's time.  */
static unsigned kinds_to_show(const struct time_splits *splits, size_t rows)
{
    unsigned kinds = 0;

    for (size_t i = 0; i < rows; i++) {
        const struct time_split *split = &splits->rows.items[i];

        for (enum thread_activity state = STATE_LOCK; state < STATE_COUNT; state++)
            kinds |= (unsigned)(state != STATE_IDLE && 100 * split->states[state] > split->wall &&
                                1000 * split->wall > splits->whole.wall)
                     << state;
    }
    return kinds;
}

static void add_time(struct grid *grid, double nanoseconds)
{
    grid_add_amount(grid, nanoseconds > 0 ? nanoseconds : NAN, "ns");
}

static size_t count_rows(const struct time_splits *splits, bool are_blocked)
{
    size_t rows = 0;

    while (rows < splits->rows.count &&
           (are_blocked ? splits->rows.items[rows].blocked : splits->rows.items[rows].wall) > 0)
        rows++;
    return rows;
}

void print_time_split(const struct report *report, const key_array *keys, size_t limit)
{
    struct time_splits splits;
    struct grid grid = {0};

    profile_split_time(report->profile, keys, &report->conditions, false, &splits);

    const size_t rows = count_rows(&splits, false);
    const size_t shown = rows < limit ? rows : limit;
    const unsigned kinds = kinds_to_show(&splits, shown);

    GRID_ADD_HEADINGS(&grid, "of wall", "wall", "CPU", "runnable", "blocked");
    for (enum thread_activity state = STATE_LOCK; state < STATE_COUNT; state++)
        if (kinds >> state & 1) {
            GRID_ADD_HEADINGS(&grid, activity_names[state]);
            grid_mark_optional(&grid, 1);
        }
    add_split_keys(&grid, report, &splits, NULL);
    for (size_t i = 0; i < shown; i++) {
        const struct time_split *split = &splits.rows.items[i];

        grid_add_share(&grid, split->wall, splits.whole.wall);
        add_time(&grid, split->wall);
        add_time(&grid, split->states[STATE_RUNNING]);
        add_time(&grid, split->states[STATE_RUNNABLE]);
        add_time(&grid, split->blocked);
        for (enum thread_activity state = STATE_LOCK; state < STATE_COUNT; state++)
            if (kinds >> state & 1)
                add_time(&grid, split->states[state]);
        add_split_keys(&grid, report, &splits, split->row);
    }
    finish_table(&grid, report, rows - shown);
    if (splits.whole.states[STATE_IDLE] > 0)
        SAY(report, STYLE_FAINT,
            "  Threads were also idle for %s, waiting for work; '--where wait=idle --metric "
            "blocked_ns' shows where.",
            figure_of_time(splits.whole.states[STATE_IDLE]).text);
    time_splits_free(&splits);
}

void print_wait_places(const struct report *report, const key_array *keys, size_t limit)
{
    struct time_splits splits;
    struct grid grid = {0};

    profile_split_time(report->profile, keys, &report->conditions, true, &splits);

    const size_t rows = count_rows(&splits, true);

    GRID_ADD_HEADINGS(&grid, "of blocked", "blocked", "mostly");
    add_split_keys(&grid, report, &splits, NULL);
    for (size_t i = 0; i < rows && i < limit; i++) {
        const struct time_split *split = &splits.rows.items[i];

        grid_add_share(&grid, split->blocked, splits.whole.blocked);
        add_time(&grid, split->blocked);
        grid_add_number(&grid, STYLE_PLAIN, "%s", activity_names[longest_wait(split)]);
        add_split_keys(&grid, report, &splits, split->row);
    }
    if (rows)
        finish_table(&grid, report, 0);
    else
        grid_free(&grid);
    time_splits_free(&splits);
}

static void add_heap_amount(struct grid *grid, const struct answer *answer, const struct row *row,
                            enum resource resource)
{
    const uint32_t metric = profile_resource(answer->profile, resource);
    const double amount = (double)row_amount(row, metric).self;

    if (amount > 0)
        grid_add_number(grid, STYLE_PLAIN, "%s%s",
                        answer_quality(answer, metric) == QUALITY_EXACT && !row->is_divided ? ""
                                                                                            : "~",
                        (resource == RESOURCE_ALLOCATIONS ? figure_of_count((uint64_t)amount)
                                                          : figure_of_size(amount))
                            .text);
    else
        grid_add_number(grid, STYLE_FAINT, "-");
}

void print_heap(const struct report *report, const key_array *keys, size_t limit)
{
    const struct profile *profile = report->profile;
    const uint32_t chosen = profile->chosen_metric;
    struct grid grid = {0};
    struct answer answer;
    size_t rows = 0;

    profile_query(report->profile, keys, &report->conditions, &answer);
    answer.metric =
        chosen != NO_INDEX && profile->metrics.items[chosen].resource >= RESOURCE_ALLOCATIONS
            ? chosen
            : profile_resource(profile, RESOURCE_ALLOCATED);
    answer_sort(&answer, ORDER_SELF);
    GRID_ADD_HEADINGS(&grid, "share", "allocations", "allocated", "at the peak", "never freed");
    add_key_headings(&grid, &answer);
    ARRAY_EACH (row, &answer.rows) {
        if (!((*row)->amounts[answer.metric].self > 0) || rows++ >= limit)
            continue;
        grid_add_share(&grid, (double)(*row)->amounts[answer.metric].self,
                       (double)answer.whole.amounts[answer.metric].self);
        for (enum resource each = RESOURCE_ALLOCATIONS; each <= RESOURCE_LEAKED; each++)
            add_heap_amount(&grid, &answer, *row, each);
        add_values(&grid, report, &answer, *row);
    }
    finish_table(&grid, report, rows > limit ? rows - limit : 0);
    answer_free(&answer);
}
