/* The table of timed entries.  */
#include "lib/report/text/text.h"

static void add_time(struct grid *grid, double nanoseconds)
{
    grid_add_number(grid, STYLE_PLAIN, memory_format("%s", figure_of_time(nanoseconds).text));
}

void print_latency(const struct report *report, const struct answer *answer, size_t limit)
{
    struct grid grid = {0};
    size_t rows = 0;

    ADD_HEADINGS(&grid, "of wall", "wall", "CPU", "entries", "p50", "p99", "max");
    add_key_headings(&grid, answer);
    ARRAY_EACH (each, &answer->rows) {
        const struct row *row = *each;
        const double wall = (double)answer_amount(answer, row, ROLE_WALL).self;

        if (!row->latency || rows++ >= limit)
            continue;
        grid_add_share(&grid, wall, (double)answer_amount(answer, &answer->whole, ROLE_WALL).self);
        add_time(&grid, wall);
        add_time(&grid, (double)answer_amount(answer, row, ROLE_CPU).self);
        add_count(&grid, report->profile, true, row->count);
        add_time(&grid, (double)row->latency->median);
        add_time(&grid, (double)row->latency->percentile_99);
        add_time(&grid, (double)row->latency->longest);
        add_values(&grid, report, answer, row);
    }
    finish_table(&grid, report, rows > limit ? rows - limit : 0);
}
