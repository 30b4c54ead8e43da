/* A short stretch of a run, as rates.  */
#include "lib/report/text/text.h"

enum {
    USUAL_ROWS = 20,
    LINES_IN_HEAD = 3,
    LINES_AROUND_TABLE = 2
};

static void add_row(struct grid *grid, const struct answer *answer, const struct row *row)
{
    const struct profile *profile = answer->profile;
    const double seconds = (double)profile->run.times.wall / 1e9;
    const double samples = (double)answer_amount(answer, row, ROLE_SAMPLES).self;
    const quantity instructions = answer_amount(answer, row, ROLE_INSTRUCTIONS).self;

    grid_add_share(grid, samples, (double)answer_amount(answer, &answer->whole, ROLE_SAMPLES).self);
    grid_add_number(grid, STYLE_PLAIN, "%s",
                    figure_of_time(samples * profile_sample_time(profile) / seconds).text);
    add_count(grid, profile, row->has_count, (double)row->count / seconds + 0.5);
    add_count(grid, profile, instructions > 0, instructions / seconds + 0.5);
    for (size_t i = 0; i < answer->keys.count; i++)
        grid_add_text(grid, row->values[i] ? STYLE_PLAIN : STYLE_FAINT, "%s",
                      row->values[i] ? row->values[i] : "-");
    grid_end_row(grid);
}

/* Returns how many lines it took.  */
static size_t print_rates(const struct report *report, const key_array *keys, size_t limit)
{
    struct grid grid = {0};
    struct answer answer;
    size_t rows = 0;

    profile_query(report->profile, keys, &report->conditions, &answer);
    GRID_ADD_HEADINGS(&grid, "share", "time/s", answer.has_entries ? "entries/s" : "calls/s",
                      "instructions/s");
    add_key_headings(&grid, &answer);
    ARRAY_EACH (row, &answer.rows)
        if ((answer_amount(&answer, *row, ROLE_SAMPLES).self > 0 ||
             answer_amount(&answer, *row, ROLE_INSTRUCTIONS).self > 0) &&
            rows < limit) {
            add_row(&grid, &answer, *row);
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
        return report_limit(report, USUAL_ROWS);
    return room > LINES_AROUND_TABLE && room <= lines ? room - LINES_AROUND_TABLE : 1;
}

void report_rates(const struct report *report, size_t lines)
{
    struct profile *profile = report->profile;
    const char *command = profile_metadata_value(profile, "command");
    struct key symbol = key_of_kind(KEY_SYMBOL);
    key_array levels = key_levels(profile);
    size_t room = lines - LINES_IN_HEAD - profile->run.notices.count;

    SAY(report, STYLE_HEADING, "%s", command ? command : "");
    SAY(report, STYLE_PLAIN, "CPU %.0f%% user, %.0f%% system; counts %s",
        100 * (double)profile->run.times.user / (double)profile->run.times.wall,
        100 * (double)profile->run.times.system / (double)profile->run.times.wall,
        count_verdicts[profile->run.counts]);
    ARRAY_EACH (notice, &profile->run.notices)
        SAY(report, STYLE_WARM, "Note: %s", *notice);
    if (!report->keys.count && levels.count)
        room -= print_rates(report, &levels, rows_in(report, lines, room / 2));
    print_rates(report, report->keys.count ? &report->keys : &(key_array){&symbol, 1, 1},
                rows_in(report, lines, room));
    array_free(&levels);
}
