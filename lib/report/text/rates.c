/* A short stretch of a run, as rates.  */
#include "lib/output/grid.h"
#include "lib/report/report.h"

enum {
    USUAL_ROWS = 20,
    LINES_IN_HEAD = 3,
    LINES_AROUND_TABLE = 2
};

static void add_rate(struct grid *grid, const struct profile *profile, bool is_known,
                     uint64_t count)
{
    const double rate = 1e9 * (double)count / (double)profile->times.wall;

    grid_add_number(grid, is_known ? STYLE_PLAIN : STYLE_FAINT,
                    is_known
                        ? memory_format("%s%s", profile->counts == COUNTS_APPROXIMATE ? "~" : "",
                                        figure_of_count((uint64_t)(rate + 0.5)).text)
                        : memory_format("-"));
}

static void add_row(struct grid *grid, const struct profile *profile, const struct answer *answer,
                    const struct row *row)
{
    const double time = (double)row->self[SUM_FIRST_EVENT] * profile_sample_time(profile);

    grid_add_share(grid, row->self[SUM_FIRST_EVENT], answer->sums[SUM_FIRST_EVENT]);
    grid_add_number(
        grid, STYLE_PLAIN,
        memory_format("%s", figure_of_time(1e9 * time / (double)profile->times.wall).text));
    add_rate(grid, profile, row->has_count, row->count);
    add_rate(grid, profile, row->self[SUM_INSTRUCTIONS], row->self[SUM_INSTRUCTIONS]);
    for (size_t i = 0; i < row->value_count; i++)
        grid_add_text(grid, row->values[i] ? STYLE_PLAIN : STYLE_FAINT,
                      memory_format("%s", row->values[i] ? row->values[i] : "-"));
    grid_end_row(grid);
}

/* Returns how many lines it took.  */
static size_t print_rates(const struct report *report, const key_array *keys, size_t limit)
{
    static const char *const headings[] = {"share", "time/s", "calls/s", "instructions/s"};
    struct grid grid = {0};
    struct answer answer;
    size_t rows = 0;

    query(report->profile, keys, &report->conditions, &answer);
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        grid_add_number(&grid, STYLE_HEADING, memory_format("%s", headings[i]));
    ARRAY_EACH (key, keys)
        grid_add_text(&grid, STYLE_HEADING, memory_format("%s", key->name));
    grid_end_row(&grid);
    ARRAY_EACH (row, &answer.rows)
        if (((*row)->self[SUM_FIRST_EVENT] || (*row)->self[SUM_INSTRUCTIONS]) && rows < limit) {
            add_row(&grid, report->profile, &answer, *row);
            rows++;
        }
    putc('\n', report->out);
    grid_print(&grid, report->out, report->with_colour);
    answer_free(&answer);
    return rows + LINES_AROUND_TABLE;
}

static size_t rows_in(const struct report *report, size_t lines, size_t room)
{
    if (report->limit || !lines)
        return report->limit ? report->limit : USUAL_ROWS;
    return room > LINES_AROUND_TABLE && room <= lines ? room - LINES_AROUND_TABLE : 1;
}

void report_rates(const struct report *report, size_t lines)
{
    struct profile *profile = report->profile;
    const char *command = profile_metadata_value(profile, "command");
    struct key symbol = key_of_kind(KEY_SYMBOL);
    key_array levels = key_levels(profile);
    size_t room = lines - LINES_IN_HEAD - profile->notices.count;

    print_line(report->out, report->with_colour, STYLE_HEADING, "%s", command ? command : "");
    print_line(report->out, report->with_colour, STYLE_PLAIN,
               "CPU %.0f%% user, %.0f%% system; counts %s",
               100 * (double)profile->times.user / (double)profile->times.wall,
               100 * (double)profile->times.system / (double)profile->times.wall,
               exactness_name(profile->counts));
    ARRAY_EACH (notice, &profile->notices)
        print_line(report->out, report->with_colour, STYLE_WARM, "Note: %s", *notice);
    if (!report->keys.count && levels.count)
        room -= print_rates(report, &levels, rows_in(report, lines, room / 2));
    print_rates(report, report->keys.count ? &report->keys : &(key_array){&symbol, 1, 1},
                rows_in(report, lines, room));
    array_free(&levels);
}
