/* The report for people: where the time went.  */
#include "lib/report/text/text.h"

#include "lib/report/text/values.h"
#include "lib/profile/balance.h"

#include <string.h>

enum {
    ROWS_IN_OVERVIEW = 10,
    ROWS_IN_TABLE = 50
};

/* The tree leaves out branches with a smaller share.  */
static const double least_share = 0.005;

/* The numbers of one table.  */
struct columns {
    const struct report *report;
    const struct answer *answer;
    struct grid grid;
    const char *count_name; /* Null if rows have no counts.  */
    bool shows_total;
    double sample_time; /* What a sample of the first event stands for, or 0.  */
    index_array metrics;
    bool shows_total_amount;
    bool shows_spread;
    bool is_approximate;
};

static bool uses_key(const struct answer *answer, enum key_kind kind)
{
    ARRAY_EACH (key, &answer->keys)
        if (key->kind == kind)
            return true;
    return false;
}

static void add_heading(struct columns *columns, const char *name)
{
    grid_add_number(&columns->grid, STYLE_HEADING, memory_format("%s", name));
}

/* The sum that shares are of.  A run may be too short for any sample.  */
static size_t cost_of(const struct answer *answer)
{
    return answer->sums[SUM_FIRST_EVENT] ? SUM_FIRST_EVENT : SUM_INSTRUCTIONS;
}

static bool has_counts(const struct answer *answer)
{
    ARRAY_EACH (row, &answer->rows)
        if ((*row)->has_count)
            return true;
    return false;
}

static struct columns start_columns(const struct report *report, const struct answer *answer,
                                    bool has_entries)
{
    const struct profile *profile = report->profile;
    struct columns columns = {report,
                              answer,
                              .sample_time = profile_sample_time(profile),
                              .metrics = choose_metrics(profile, answer),
                              .shows_spread = has_row_spreads(answer),
                              .is_approximate = profile_exactness(profile) == COUNTS_APPROXIMATE};
    const bool has_metric = profile_main_metric(profile);

    if (answer->has_instructions &&
        (uses_key(answer, KEY_LINE) || uses_key(answer, KEY_PHYSICAL_LINE) ||
         uses_key(answer, KEY_BLOCK)))
        columns.count_name = "run";
    else if ((answer->has_instructions &&
              (uses_key(answer, KEY_SYMBOL) || uses_key(answer, KEY_FUNCTION))) ||
             (has_metric && !has_entries && has_counts(answer)))
        columns.count_name = "call";
    else if (has_entries)
        columns.count_name = "entry";
    ARRAY_EACH (key, &answer->keys)
        columns.shows_total_amount |= key_is_code(key->kind) && !profile->lacks_stacks;
    columns.shows_total = columns.shows_total_amount && profile->events.count && !has_metric;

    add_heading(&columns, cost_of(answer) == SUM_FIRST_EVENT || !answer->has_instructions
                              ? "share"
                              : "of instructions");
    if (columns.shows_total)
        add_heading(&columns, "with callees");
    add_metric_headings(&columns.grid, profile, &columns.metrics, columns.shows_total_amount);
    ARRAY_EACH (event, &profile->events)
        grid_add_number(&columns.grid, STYLE_HEADING,
                        profile->events.count == 1
                            ? memory_format("samples")
                            : memory_format(profile_find_metric(profile, event->name) == NO_INDEX
                                                ? "%s"
                                                : "samples of %s",
                                            event->name));
    if (columns.sample_time)
        add_heading(&columns, "time");
    if (columns.count_name)
        grid_add_number(&columns.grid, STYLE_HEADING,
                        has_entries ? memory_format("entries")
                                    : memory_format("%ss", columns.count_name));
    if (answer->has_instructions)
        add_heading(&columns, "instructions");
    if (columns.count_name && columns.sample_time)
        grid_add_number(&columns.grid, STYLE_HEADING, memory_format("time/%s", columns.count_name));
    if (columns.shows_spread)
        add_spread_headings(&columns.grid);
    return columns;
}

static void add_figure(struct columns *columns, bool is_known, bool is_counted,
                       struct figure figure)
{
    bool is_approximate = is_counted && columns->is_approximate;

    grid_add_number(&columns->grid, is_known ? STYLE_PLAIN : STYLE_FAINT,
                    is_known ? memory_format("%s%s", is_approximate ? "~" : "", figure.text)
                             : memory_format("-"));
}

static void add_numbers(struct columns *columns, const struct row *row)
{
    const struct profile *profile = columns->report->profile;
    const size_t cost = cost_of(columns->answer);
    const double time = (double)row->self[SUM_FIRST_EVENT] * columns->sample_time;
    const struct profile_metric *metric = profile_main_metric(profile);
    const uint32_t number = profile->measured.main_metric;

    if (metric)
        grid_add_share(&columns->grid,
                       metric->combination == COMBINE_SUM ? row->amounts[number].exclusive : NAN,
                       columns->answer->amounts[number].exclusive);
    else
        grid_add_share(&columns->grid, row->self[cost], columns->answer->sums[cost]);
    if (columns->shows_total)
        grid_add_share(&columns->grid, row->total[cost], columns->answer->sums[cost]);
    add_metric_cells(&columns->grid, profile, &columns->metrics, columns->shows_total_amount, row);
    for (size_t i = 0; i < profile->events.count; i++)
        add_figure(columns, true, false, figure_of_count(row->self[SUM_FIRST_EVENT + i]));
    if (columns->sample_time)
        add_figure(columns, true, false, figure_of_time(time));
    if (columns->count_name)
        add_figure(columns, row->has_count, true, figure_of_count(row->count));
    if (columns->answer->has_instructions)
        add_figure(columns, row->self[SUM_INSTRUCTIONS], true,
                   figure_of_count(row->self[SUM_INSTRUCTIONS]));
    if (columns->count_name && columns->sample_time)
        add_figure(columns, row->count && time, false,
                   figure_of_time(row->count ? time / (double)row->count : 0));
    if (columns->shows_spread)
        add_spread_cells(&columns->grid, row->spreads);
}

static bool has_cost(const struct profile *profile, const struct row *row)
{
    for (size_t i = 0; i < SUM_FIRST_EVENT + profile->events.count; i++)
        if (row->self[i] || row->total[i])
            return true;
    return row->cost || row->total_cost || (profile->import_count && row->count);
}

static void explain_tags(const struct report *report, const struct answer *answer)
{
    if (answer->has_shares)
        SAY(report, STYLE_FAINT,
            "  Code that is linked to several parents is divided equally among them.");
    if (report->profile->counts == COUNTS_NONE)
        return;
    SAY(report, STYLE_FAINT,
        "  A tag's samples include its callees'. Its instructions are those written or inlined");
    SAY(report, STYLE_FAINT, "  in its region: instructions in shared code belong to no tag.");
}

static bool has_overlaps(const struct answer *answer)
{
    ARRAY_EACH (row, &answer->rows)
        if ((*row)->overlaps)
            return true;
    return false;
}

static void print_table(const struct report *report, const key_array *keys, size_t usual_limit)
{
    const size_t limit = report->limit ? report->limit : usual_limit;
    struct answer answer;
    size_t rows = 0;

    query(report->profile, keys, &report->conditions, &answer);
    answer_add_spreads(report->profile, &report->conditions, &answer);

    if (answer.has_timings)
        print_latency(report, &answer, limit);
    answer_sort_by_samples(&answer);

    struct columns columns = start_columns(report, &answer, answer.has_entries);
    add_key_headings(&columns.grid, &answer);
    ARRAY_EACH (row, &answer.rows) {
        if (!(has_cost(report->profile, *row) || (*row)->count) || rows++ >= limit)
            continue;
        add_numbers(&columns, *row);
        add_values(&columns.grid, report, &answer, *row);
    }
    finish_table(&columns.grid, report,
                 (report->keys.count || profile_is_imported(report->profile)) && rows > limit
                     ? rows - limit
                     : 0);
    if (uses_key(&answer, KEY_LEVEL))
        explain_tags(report, &answer);
    if (columns.shows_spread)
        explain_spreads(report, &answer);
    if (has_overlaps(&answer))
        SAY(report, STYLE_FAINT,
            "  Some timers measure again what others do, so the shares add up to more than the "
            "whole.");
    array_free(&columns.metrics);
    answer_free(&answer);
}

/* Answer D has the rows of the first D + 1 levels.  */
struct level_tree {
    struct columns columns;
    struct answer *answers;
    size_t depth;
    size_t left_out;
};

static bool is_child(const struct row *row, const struct row *parent)
{
    return !parent ||
           memcmp(row->values, parent->values, parent->value_count * sizeof(char *)) == 0;
}

/* The outermost tags are always worth a line, and in a short run so is everything that ran.  */
static bool is_minor(const struct level_tree *tree, size_t depth, const struct row *row)
{
    const struct answer *answer = &tree->answers[depth];
    const double samples = (double)answer->sums[SUM_FIRST_EVENT];

    return depth > 0 && !tree->columns.report->limit && least_share * samples >= 1 &&
           (double)row->self[SUM_FIRST_EVENT] < least_share * samples;
}

static void add_branches(struct level_tree *tree, size_t depth, const struct row *parent,
                         int indent)
{
    const struct report *report = tree->columns.report;
    const size_t limit = report->limit ? report->limit : ROWS_IN_OVERVIEW;
    ARRAY(const struct row *) children = {0};

    if (depth == tree->depth)
        return;
    ARRAY_EACH (row, &tree->answers[depth].rows)
        if (is_child(*row, parent) && has_cost(report->profile, *row))
            array_push(&children, *row);

    for (size_t i = 0; i < children.count; i++) {
        const struct row *row = children.items[i];
        /* An only child without a tag would just repeat its parent.  */
        bool is_shown = row->values[depth] || children.count > 1 || !parent;
        if (i >= limit || is_minor(tree, depth, row)) {
            tree->left_out += is_shown;
            continue;
        }
        if (is_shown) {
            add_numbers(&tree->columns, row);
            add_value(&tree->columns.grid, report, &tree->answers[depth], row, depth, indent);
            add_source(&tree->columns.grid, report, &tree->answers[depth], row);
        }
        add_branches(tree, depth + 1, row, indent + 2 * is_shown);
    }
    array_free(&children);
}

static void print_levels(const struct report *report)
{
    index_array levels = profile_ordered_levels(report->profile);
    struct level_tree tree = {.answers = MEMORY_NEW(struct answer, levels.count),
                              .depth = levels.count};
    key_array keys = {0};
    char *heading = NULL;
    bool has_entries = false;

    for (size_t i = 0; i < levels.count; i++) {
        const char *name = profile_text(report->profile, levels.items[i]);
        char *longer = memory_format("%s%s%s", i ? heading : "", i ? " > " : "", name);
        free(heading);
        heading = longer;
        array_push(&keys, {name, KEY_LEVEL, levels.items[i]});
        query(report->profile, &keys, &report->conditions, &tree.answers[i]);
        answer_add_spreads(report->profile, &report->conditions, &tree.answers[i]);
        answer_sort_by_samples(&tree.answers[i]);
        has_entries |= tree.answers[i].has_entries;
    }

    tree.columns = start_columns(report, tree.answers, has_entries);
    grid_add_text(&tree.columns.grid, STYLE_HEADING, heading);
    grid_end_row(&tree.columns.grid);
    add_branches(&tree, 0, NULL, 0);
    finish_table(&tree.columns.grid, report, tree.left_out);
    explain_tags(report, &tree.answers[levels.count - 1]);

    for (size_t i = 0; i < levels.count; i++)
        answer_free(&tree.answers[i]);
    free(tree.answers);
    array_free(&tree.columns.metrics);
    array_free(&keys);
    array_free(&levels);
}

static void print_timed_level(const struct report *report, uint32_t level)
{
    struct key key = {profile_text(report->profile, level), KEY_LEVEL, level};
    struct answer answer;

    query(report->profile, &(key_array){&key, 1, 1}, &report->conditions, &answer);
    if (answer.has_timings)
        print_latency(report, &answer, report->limit ? report->limit : ROWS_IN_OVERVIEW);
    answer_free(&answer);
}

static void print_overview(const struct report *report)
{
    struct key symbol = key_of_kind(KEY_SYMBOL);
    struct key line[] = {key_of_kind(KEY_LINE), key_of_kind(KEY_FUNCTION)};

    ARRAY_EACH (level, &report->profile->timed_levels)
        print_timed_level(report, *level);
    if (report->profile->levels.count)
        print_levels(report);
    if (profile_is_imported(report->profile)) {
        print_table(report, &(key_array){&line[1], 1, 1}, 2 * ROWS_IN_OVERVIEW);
    } else {
        print_table(report, &(key_array){&symbol, 1, 1}, ROWS_IN_OVERVIEW);
        print_table(report, &(key_array){line, 2, 2}, ROWS_IN_OVERVIEW);
    }
    print_values(report, report->limit ? report->limit : ROWS_IN_OVERVIEW);
    print_counters(report, report->limit ? report->limit : ROWS_IN_OVERVIEW);
}

void report_as_text(const struct report *report)
{
    describe_run(report);
    if (report->keys.count)
        print_table(report, &report->keys, ROWS_IN_TABLE);
    else
        print_overview(report);
    if (report->sources && report->sources->changed)
        SAY(report, STYLE_FAINT, "  %s has changed since the recording, so its text is not shown.",
            report->sources->changed);
}
