/* The report for people: what ran, how far to trust the numbers, and where the time went.  */
#include "lib/report/grid.h"
#include "lib/report/report.h"

#include <string.h>

enum {
    ROWS_IN_OVERVIEW = 10,
    ROWS_IN_TABLE = 50
};

/* The tree leaves out branches with a smaller share.  */
static const double least_share = 0.005;

#define SAY(report, ...) print_line((report)->out, (report)->with_colour, __VA_ARGS__)

/* The numbers of one table.  */
struct columns {
    const struct report *report;
    const struct answer *answer;
    struct grid grid;
    const char *count_name; /* Null if rows have no counts.  */
    bool shows_total;
    double sample_time; /* What a sample of the first event stands for, or 0.  */
};

static void describe_samples(const struct report *report)
{
    const struct profile *profile = report->profile;

    if (profile->events.count == 0)
        SAY(report, STYLE_PLAIN, "Samples  none");
    ARRAY_EACH (event, &profile->events) {
        bool is_first = event == profile->events.items;
        bool is_time = strcmp(event->unit, "ns") == 0;
        SAY(report, STYLE_PLAIN, "%s %s, every %s%s", is_first ? "Samples " : "        ",
            event->name,
            (is_time ? figure_of_time((double)event->period) : figure_of_count(event->period)).text,
            event->with_kernel ? "" : " in user mode");
        if (is_first)
            SAY(report, STYLE_PLAIN, "         %s taken, %s unattributed, %s lost%s",
                figure_of_count(profile_samples(profile)).text,
                figure_of_count(event->unattributed).text,
                figure_of_count(profile->lost_samples).text,
                profile->throttled ? "; the kernel throttled sampling, so lower -F" : "");
    }
}

static void describe_run(const struct report *report)
{
    const struct profile *profile = report->profile;
    const struct run_times *times = &profile->times;
    const char *command = profile_metadata_value(profile, "command");
    const char *date = profile_metadata_value(profile, "date");
    const char *host = profile_metadata_value(profile, "host");

    if (command)
        SAY(report, STYLE_HEADING, "Command  %s", command);
    if (profile->input_count > 1)
        SAY(report, STYLE_PLAIN, "Runs     %u, summed", profile->input_count);
    else if (date && host)
        SAY(report, STYLE_PLAIN, "Run      %s on %s", date, host);
    SAY(report, STYLE_PLAIN, "Time     %s wall, %s user, %s system, %s blocked",
        figure_of_time((double)times->wall).text, figure_of_time((double)times->user).text,
        figure_of_time((double)times->system).text, figure_of_time((double)times->blocked).text);
    describe_samples(report);
    SAY(report, profile->counts == COUNTS_APPROXIMATE ? STYLE_WARM : STYLE_PLAIN, "Counts   %s%s",
        exactness_name(profile->counts), profile->counts == COUNTS_APPROXIMATE ? ", marked ~" : "");
    ARRAY_EACH (condition, &report->conditions)
        SAY(report, STYLE_PLAIN, "Where    %s=%s", condition->key.name,
            condition->value ? condition->value : "");
    ARRAY_EACH (notice, &profile->notices)
        SAY(report, STYLE_WARM, "Note     %s", *notice);
    if (!profile->has_instrumented_code)
        SAY(report, STYLE_WARM,
            "Note     no code was built with the plugin; for counts and tags, compile and link "
            "with -fplugin=tagprof.so");
}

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

static struct columns start_columns(const struct report *report, const struct answer *answer)
{
    const struct profile *profile = report->profile;
    struct columns columns = {report, answer, .sample_time = profile_sample_time(profile)};

    if (answer->has_instructions && (uses_key(answer, KEY_LINE) || uses_key(answer, KEY_BLOCK)))
        columns.count_name = "run";
    else if (answer->has_instructions &&
             (uses_key(answer, KEY_SYMBOL) || uses_key(answer, KEY_FUNCTION)))
        columns.count_name = "call";
    ARRAY_EACH (key, &answer->keys)
        columns.shows_total |=
            key_is_code(key->kind) && profile->events.count && !profile->lacks_stacks;

    add_heading(&columns, cost_of(answer) == SUM_FIRST_EVENT || !answer->has_instructions
                              ? "share"
                              : "of instructions");
    if (columns.shows_total)
        add_heading(&columns, "with callees");
    ARRAY_EACH (event, &profile->events)
        add_heading(&columns, profile->events.count > 1 ? event->name : "samples");
    if (columns.sample_time)
        add_heading(&columns, "time");
    if (columns.count_name)
        grid_add_number(&columns.grid, STYLE_HEADING, memory_format("%ss", columns.count_name));
    if (answer->has_instructions)
        add_heading(&columns, "instructions");
    if (columns.count_name && columns.sample_time)
        grid_add_number(&columns.grid, STYLE_HEADING, memory_format("time/%s", columns.count_name));
    return columns;
}

static void add_figure(struct columns *columns, bool is_known, bool is_counted,
                       struct figure figure)
{
    bool is_approximate = is_counted && columns->report->profile->counts == COUNTS_APPROXIMATE;

    grid_add_number(&columns->grid, is_known ? STYLE_PLAIN : STYLE_FAINT,
                    is_known ? memory_format("%s%s", is_approximate ? "~" : "", figure.text)
                             : memory_format("-"));
}

static void add_numbers(struct columns *columns, const struct row *row)
{
    const struct profile *profile = columns->report->profile;
    const size_t cost = cost_of(columns->answer);
    const double time = (double)row->self[SUM_FIRST_EVENT] * columns->sample_time;

    grid_add_share(&columns->grid, row->self[cost], columns->answer->sums[cost]);
    if (columns->shows_total)
        grid_add_share(&columns->grid, row->total[cost], columns->answer->sums[cost]);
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
}

static bool has_cost(const struct profile *profile, const struct row *row)
{
    for (size_t i = 0; i < SUM_FIRST_EVENT + profile->events.count; i++)
        if (row->self[i] || row->total[i])
            return true;
    return false;
}

/* Threads and processes are known by number, and people know them by name.  */
static const char *task_name(const struct profile *profile, const char *number)
{
    uint32_t tid = (uint32_t)strtoul(number, NULL, 10);

    ARRAY_EACH (thread, &profile->threads)
        if (thread->tid == tid)
            return profile_text(profile, thread->name);
    return NULL;
}

static void add_value(struct columns *columns, const struct key *key, const char *value, int indent)
{
    bool is_task = value && (key->kind == KEY_THREAD || key->kind == KEY_PROCESS);
    const char *name = is_task ? task_name(columns->report->profile, value) : NULL;

    if (value)
        grid_add_text(
            &columns->grid, STYLE_PLAIN,
            memory_format("%*s%s%s%s", indent, "", value, name ? " " : "", name ? name : ""));
    else
        grid_add_text(&columns->grid, STYLE_FAINT,
                      memory_format("%*s(no %s)", indent, "", key->name));
}

static void finish_columns(struct columns *columns, size_t left_out)
{
    const struct report *report = columns->report;

    putc('\n', report->out);
    grid_print(&columns->grid, report->out, report->with_colour);
    if (left_out)
        SAY(report, STYLE_FAINT, "  ... and %s more; --limit shows them",
            figure_of_count(left_out).text);
}

static void print_table(const struct report *report, const key_array *keys, size_t usual_limit)
{
    const size_t limit = report->limit ? report->limit : usual_limit;
    struct answer answer;
    size_t rows = 0;

    query(report->profile, keys, &report->conditions, &answer);

    struct columns columns = start_columns(report, &answer);
    ARRAY_EACH (key, keys)
        grid_add_text(&columns.grid, STYLE_HEADING, memory_format("%s", key->name));
    grid_end_row(&columns.grid);
    ARRAY_EACH (row, &answer.rows) {
        if (!has_cost(report->profile, *row) || rows++ >= limit)
            continue;
        add_numbers(&columns, *row);
        for (size_t i = 0; i < keys->count; i++)
            add_value(&columns, &keys->items[i], (*row)->values[i], 0);
        grid_end_row(&columns.grid);
    }
    finish_columns(&columns, report->keys.count && rows > limit ? rows - limit : 0);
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
            add_value(&tree->columns, &tree->answers[depth].keys.items[depth], row->values[depth],
                      indent);
            grid_end_row(&tree->columns.grid);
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

    for (size_t i = 0; i < levels.count; i++) {
        const char *name = profile_text(report->profile, levels.items[i]);
        char *longer = memory_format("%s%s%s", i ? heading : "", i ? " > " : "", name);
        free(heading);
        heading = longer;
        array_push(&keys, {name, KEY_LEVEL, levels.items[i]});
        query(report->profile, &keys, &report->conditions, &tree.answers[i]);
    }

    tree.columns = start_columns(report, tree.answers);
    grid_add_text(&tree.columns.grid, STYLE_HEADING, heading);
    grid_end_row(&tree.columns.grid);
    add_branches(&tree, 0, NULL, 0);
    finish_columns(&tree.columns, tree.left_out);

    for (size_t i = 0; i < levels.count; i++)
        answer_free(&tree.answers[i]);
    free(tree.answers);
    array_free(&keys);
    array_free(&levels);
}

static void explain_tags(const struct report *report)
{
    if (report->profile->counts == COUNTS_NONE)
        return;
    SAY(report, STYLE_FAINT,
        "  A tag's samples include its callees'. Its instructions are those written or inlined");
    SAY(report, STYLE_FAINT, "  in its region: instructions in shared code belong to no tag.");
}

void report_as_text(const struct report *report)
{
    struct key symbol = key_of_kind(KEY_SYMBOL);
    struct key line[] = {key_of_kind(KEY_LINE), key_of_kind(KEY_FUNCTION)};
    bool by_level = false;

    describe_run(report);
    if (report->keys.count) {
        print_table(report, &report->keys, ROWS_IN_TABLE);
        ARRAY_EACH (key, &report->keys)
            by_level |= key->kind == KEY_LEVEL;
        if (by_level)
            explain_tags(report);
        return;
    }
    if (report->profile->levels.count) {
        print_levels(report);
        explain_tags(report);
    }
    print_table(report, &(key_array){&symbol, 1, 1}, ROWS_IN_OVERVIEW);
    print_table(report, &(key_array){line, 2, 2}, ROWS_IN_OVERVIEW);
}
