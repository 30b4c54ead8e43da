/* The table of timed entries.  */
#include "lib/report/text/text.h"

static void add_time(struct grid *grid, uint64_t nanoseconds)
{
    grid_add_number(grid, STYLE_PLAIN,
                    memory_format("%s", figure_of_time((double)nanoseconds).text));
}

void print_latency(const struct report *report, const struct answer *answer, size_t limit)
{
    static const char *const headings[] = {"of wall", "wall", "CPU", "entries",
                                           "p50",     "p99",  "max"};
    const char *doubt = report->profile->counts == COUNTS_APPROXIMATE ? "~" : "";
    struct grid grid = {0};
    size_t rows = 0;

    for (size_t i = 0; i < COUNT_OF(headings); i++)
        grid_add_number(&grid, STYLE_HEADING, memory_format("%s", headings[i]));
    add_key_headings(&grid, answer);
    ARRAY_EACH (row, &answer->rows) {
        const struct row_timing *timing = (*row)->timing;
        if (!timing || rows++ >= limit)
            continue;
        grid_add_share(&grid, timing->wall, answer->timing.wall);
        add_time(&grid, timing->wall);
        add_time(&grid, timing->cpu);
        grid_add_number(&grid, STYLE_PLAIN,
                        memory_format("%s%s", doubt, figure_of_count((*row)->count).text));
        add_time(&grid, timing->median);
        add_time(&grid, timing->percentile_99);
        add_time(&grid, timing->longest);
        add_values(&grid, report, answer, *row);
    }
    finish_table(&grid, report, rows > limit ? rows - limit : 0);
}
