/* The most frequent values at each statement, for people and as JSON.  */
#include "lib/report/text/values.h"

#include "lib/profile/values.h"
#include "lib/report/text/text.h"

enum {
    VALUES_IN_ROW = 4
};

static void add_count(struct grid *grid, const struct report *report, uint64_t count)
{
    grid_add_number(grid, STYLE_PLAIN,
                    memory_format("%s%s", report->profile->counts == COUNTS_APPROXIMATE ? "~" : "",
                                  figure_of_count(count).text));
}

static void add_site(struct grid *grid, const struct report *report, const struct value_site *site)
{
    const size_t most = report->limit ? report->limit : VALUES_IN_ROW;
    uint64_t shown = 0;

    add_count(grid, report, site->executions);
    grid_add_number(grid, STYLE_PLAIN, memory_format("%s", ""));
    grid_add_number(grid, site->error ? STYLE_PLAIN : STYLE_FAINT,
                    site->error ? memory_format("+%s", figure_of_count(site->error).text)
                                : memory_format("0"));
    grid_add_text(grid, STYLE_PLAIN,
                  memory_format("%s at %s, in %s", site->kind,
                                site->line ? site->line : "an unknown line", site->function));
    grid_end_row(grid);
    for (size_t i = 0; i <= site->values.count && i <= most && shown < site->executions; i++) {
        const bool is_rest = i == most || i == site->values.count;
        const uint64_t count = is_rest ? site->executions - shown : site->values.items[i].count;

        add_count(grid, report, count);
        grid_add_share(grid, count, site->executions);
        grid_add_number(grid, STYLE_PLAIN, memory_format("%s", ""));
        grid_add_text(grid, is_rest ? STYLE_FAINT : STYLE_PLAIN,
                      memory_format("  %s", is_rest ? "(the rest)" : site->values.items[i].text));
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
    grid_add_number(&grid, STYLE_HEADING, memory_format("times"));
    grid_add_number(&grid, STYLE_HEADING, memory_format("share"));
    grid_add_number(&grid, STYLE_HEADING, memory_format("error"));
    grid_add_text(&grid, STYLE_HEADING, memory_format("values"));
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

static json_t *json_site(const struct value_site *site)
{
    json_t *values = json_array();

    ARRAY_EACH (value, &site->values)
        json_array_append_new(values, json_pack("{soso}", "value", json_text(value->text), "count",
                                                json_count(value->count)));
    return json_pack("{sssososososo}", "kind", site->kind, "line", json_text(site->line),
                     "function", json_text(site->function), "count", json_count(site->executions),
                     "error", json_count(site->error), "values", values);
}

json_t *json_values(const struct report *report)
{
    value_site_array sites = value_sites_of(report->profile, &report->conditions);
    json_t *list = json_array();

    ARRAY_EACH (site, &sites)
        json_array_append_new(list, json_site(site));
    value_sites_free(&sites);
    return list;
}
