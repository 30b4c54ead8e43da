/* The table of timed entries.  */
#include "lib/report/text/text.h"

void print_latency(const struct report *report, const struct answer *answer, size_t limit)
{
    struct grid grid = {0};
    size_t rows = 0;

    GRID_ADD_HEADINGS(&grid, "of wall", "wall", "CPU", "entries", "p50", "p99", "max");
    add_key_headings(&grid, answer);
    ARRAY_EACH (each, &answer->rows) {
        const struct row *row = *each;
        const double wall = (double)answer_amount(answer, row, ROLE_WALL).self;

        if (!row->latency || rows++ >= limit)
            continue;
        grid_add_share(&grid, wall, (double)answer_amount(answer, &answer->whole, ROLE_WALL).self);
        grid_add_amount(&grid, wall, "ns");
        grid_add_amount(&grid, (double)answer_amount(answer, row, ROLE_CPU).self, "ns");
        add_count(&grid, report->profile, true, row->count);
        grid_add_amount(&grid, (double)row->latency->median, "ns");
        grid_add_amount(&grid, (double)row->latency->percentile_99, "ns");
        grid_add_amount(&grid, (double)row->latency->longest, "ns");
        add_values(&grid, report, answer, row);
    }
    finish_table(&grid, report, rows > limit ? rows - limit : 0);
}
