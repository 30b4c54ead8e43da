/* The most frequent values at each statement.  */
#include "lib/profile/values.h"
#include "lib/report/text/text.h"

enum {
    VALUES_IN_ROW = 4
};

static void add_site(struct grid *grid, const struct report *report, const struct value_site *site)
{
    const size_t most = report_limit(report, VALUES_IN_ROW);
    uint64_t shown = 0;

    add_count(grid, report->profile, true, site->executions);
    grid_add_blanks(grid, 1);
    grid_add_number(grid, site->error ? STYLE_PLAIN : STYLE_FAINT, "%s%s", site->error ? "+" : "",
                    figure_of_count(site->error).text);
    grid_add_text(grid, STYLE_PLAIN, "%s at %s, in %s", site->kind,
                  site->line ? site->line : "an unknown line", site->function);
    grid_end_row(grid);
    for (size_t i = 0; i <= site->values.count && i <= most && shown < site->executions; i++) {
        const bool is_rest = i == most || i == site->values.count;
        const uint64_t count = is_rest ? site->executions - shown : site->values.items[i].count;

        add_count(grid, report->profile, true, count);
        grid_add_share(grid, count, site->executions);
        grid_add_blanks(grid, 1);
        grid_add_text(grid, is_rest ? STYLE_FAINT : STYLE_PLAIN, "  %s",
                      is_rest ? "(the rest)" : site->values.items[i].text);
        grid_end_row(grid);
        shown += count;
    }
}

void print_values(const struct report *report, size_t limit)
{
    value_site_array sites = value_sites_of(report->profile, &report->conditions);
    struct grid grid = {0};
    bool has_error = false;

    if (!sites.count)
        return;
    GRID_ADD_HEADINGS(&grid, "times", "share", "error");
    grid_add_text(&grid, STYLE_HEADING, "values");
    grid_end_row(&grid);
    for (size_t i = 0; i < sites.count && i < limit; i++) {
        add_site(&grid, report, &sites.items[i]);
        has_error |= sites.items[i].error != 0;
    }
    finish_table(&grid, report, sites.count > limit ? sites.count - limit : 0);
    if (has_error)
        SAY(report, STYLE_FAINT,
            "  A value occurred at least as often as shown, and at most its statement's error "
            "more.");
    value_sites_free(&sites);
}
