/* The report for people: where the time went.  */
#include "lib/report/text/text.h"

#include "lib/profile/balance.h"
#include "lib/profile/waits.h"
#include "lib/profile/names.h"
#include "lib/profile/ratios.h"

#include <string.h>

enum {
    ROWS_IN_OVERVIEW = 10,
    ROWS_IN_TABLE = 50,
    MOST_OTHER_METRICS = 3 /* Beside the main metric, and those that the user derived.  */
};

/* The tree leaves out branches with a smaller share.  */
static const double least_share = 0.005;

/* The numbers of one table.  */
struct columns {
    const struct report *report;
    const struct answer *answer;
    struct grid grid;
    const char *count_name; /* Null if rows have no counts.  */
    bool shows_total;       /* The main metric's, with callees.  */
    double sample_time;     /* What a sample of the first event stands for, or 0.  */
    index_array measures;
    bool shows_call_costs; /* The instructions of each row's calls.  */
    bool shows_spread;
    bool has_overlaps;
};

/* The kinds of ANSWER's keys, as bits.  */
static unsigned kinds_of(const struct answer *answer)
{
    unsigned kinds = 0;

    ARRAY_EACH (key, &answer->keys)
        kinds |= 1u << key->kind;
    return kinds;
}

/* The measures that a table has room for.  */
static index_array choose_measures(const struct answer *answer)
{
    const struct profile *profile = answer->profile;
    index_array shown = {0};
    size_t others = 0;

    if (answer->metric != NO_INDEX && profile->metrics.items[answer->metric].role != ROLE_SAMPLES &&
        profile->metrics.items[answer->metric].role != ROLE_INSTRUCTIONS)
        array_push(&shown, answer->metric);
    ARRAY_EACH (number, &profile->roles[ROLE_MEASURE]) {
        const struct metric *metric = &profile->metrics.items[*number];

        if (*number != answer->metric && !metric->resource &&
            (metric->formula ||
             (metric->combination == COMBINE_SUM && answer->whole.amounts[*number].self != 0 &&
              others++ < MOST_OTHER_METRICS)))
            array_push(&shown, *number);
    }
    return shown;
}

/* Whether the main metric has a column among the measures, and so shows its total as an amount.  */
static bool shows_main_amounts(const struct columns *columns)
{
    return columns->measures.count && columns->measures.items[0] == columns->answer->metric;
}

static bool is_of_instructions(const struct answer *answer)
{
    return answer->metric != NO_INDEX &&
           answer->metric == profile_metric_in(answer->profile, ROLE_INSTRUCTIONS);
}

/* Counters do not tell what a function itself cost each caller.  */
static bool shows_own_share(const struct columns *columns)
{
    return !columns->shows_call_costs || !is_of_instructions(columns->answer);
}

/* Other profilers' files may add samples without calls, or calls without samples.  */
static bool shows_time_for_each(const struct columns *columns)
{
    const struct run *run = &columns->report->profile->run;

    return columns->count_name && columns->sample_time && run->timed_count == run->count;
}

/* What the ratio of METRIC's samples is for each of; or null.  */
static const char *divisor_of(const struct columns *columns, uint32_t metric)
{
    const enum ratio_kind kind = ratio_kind_of(columns->answer, metric);

    return kind == RATIO_PER_INSTRUCTION ? "instruction"
           : kind == RATIO_PER_COUNT     ? columns->count_name
                                         : NULL;
}

/* What the rows' counts are of, or null.  */
static const char *count_name_of(const struct answer *answer, bool has_counts, bool has_entries)
{
    const unsigned counted = answer_has_instructions(answer) ? kinds_of(answer) : 0;

    if (counted & key_range(KEY_LINE, KEY_BLOCK))
        return "run";
    if ((counted & key_range(KEY_SYMBOL, KEY_FUNCTION)) ||
        (has_counts && !has_entries && !answer->has_timings))
        return "call";
    return has_entries ? "entry" : NULL;
}

bool is_spread_by_chance(const struct answer *answer)
{
    const double fewest_samples = 10;

    return answer->spread_key == KEY_THREAD &&
           answer->profile->metrics.items[answer->spread_metrics.items[0]].role == ROLE_SAMPLES &&
           answer->whole.spreads->mean < fewest_samples;
}

static struct columns choose_columns(const struct report *report, const struct answer *answer,
                                     bool has_entries)
{
    const struct profile *profile = report->profile;
    const uint32_t event = profile_metric_in(profile, ROLE_SAMPLES);
    const bool is_of_code = kinds_of(answer) & key_range(KEY_MODULE, KEY_PATH);
    struct columns columns = {report, answer, .measures = choose_measures(answer)};
    bool has_counts = false;

    ARRAY_EACH (row, &answer->rows) {
        has_counts |= (*row)->has_count;
        columns.shows_total |=
            (is_of_code || (*row)->encloses) && !isnan(row_amount(*row, answer->metric).total);
        columns.shows_spread |= (*row)->spreads && !is_spread_by_chance(answer);
        columns.shows_call_costs |=
            answer->is_by_caller && !isnan(answer_amount(answer, *row, ROLE_INSTRUCTIONS).total);
        columns.has_overlaps |= (*row)->overlaps;
    }
    columns.count_name = count_name_of(answer, has_counts, has_entries);
    if (event != NO_INDEX && profile->metrics.items[event].twin == NO_INDEX)
        columns.sample_time = profile_sample_time(profile);
    return columns;
}

/* Chooses the columns of numbers, and adds their headings.  */
static struct columns start_columns(const struct report *report, const struct answer *answer,
                                    bool has_entries)
{
    const struct profile *profile = report->profile;
    const index_array *events = &profile->roles[ROLE_SAMPLES];
    struct columns columns = choose_columns(report, answer, has_entries);
    struct grid *grid = &columns.grid;

    if (shows_own_share(&columns))
        GRID_ADD_HEADINGS(grid, is_of_instructions(answer) ? "of instructions" : "share");
    if (columns.shows_total && !shows_main_amounts(&columns))
        GRID_ADD_HEADINGS(grid, kinds_of(answer) & key_range(KEY_MODULE, KEY_PATH) ? "with callees"
                                                                                   : "with nested");
    ARRAY_EACH (number, &columns.measures)
        GRID_ADD_HEADINGS(grid, profile->metrics.items[*number].name,
                          *number == answer->metric && columns.shows_total ? "with callees" : NULL);
    ARRAY_EACH (number, events) {
        const struct metric *metric = &profile->metrics.items[*number];

        if (events->count == 1)
            GRID_ADD_HEADINGS(grid, "samples");
        else
            grid_add_number(grid, STYLE_HEADING, "%s%s",
                            metric->twin == NO_INDEX ? "" : "samples of ", metric->event.name);
    }
    if (columns.sample_time) {
        GRID_ADD_HEADINGS(grid, "time");
        grid_mark_optional(grid, 1);
    }
    if (columns.count_name)
        grid_add_number(grid, STYLE_HEADING, has_entries ? "entries" : "%ss", columns.count_name);
    if (answer_has_instructions(answer))
        GRID_ADD_HEADINGS(grid, "instructions");
    if (columns.shows_call_costs)
        GRID_ADD_HEADINGS(grid, "instructions in them");
    if (shows_time_for_each(&columns)) {
        grid_add_number(grid, STYLE_HEADING, "time/%s", columns.count_name);
        grid_mark_optional(grid, 1);
    }
    ARRAY_EACH (number, events) {
        if (divisor_of(&columns, *number)) {
            grid_add_number(grid, STYLE_HEADING, "%s/%s",
                            profile->metrics.items[*number].event.name,
                            divisor_of(&columns, *number));
            grid_mark_optional(grid, 1);
        }
    }
    if (columns.shows_spread) {
        GRID_ADD_HEADINGS(grid, "imbalance",
                          answer->spread_key == KEY_RANK ? "busiest rank" : "busiest thread");
        grid_mark_optional(grid, 2);
    }
    return columns;
}

static void add_spread(struct grid *grid, const struct spread *spread)
{
    if (spread && spread->mean > 0) {
        grid_add_number(grid, STYLE_PLAIN, "%.0f%%", 100 * fabs(spread_imbalance(spread)));
        grid_add_number(grid, STYLE_PLAIN, "%s", spread->busiest);
    } else {
        grid_add_number(grid, STYLE_FAINT, "-");
        grid_add_number(grid, STYLE_FAINT, "-");
    }
}

static void add_ratio(struct grid *grid, struct ratio ratio)
{
    if (isnan(ratio.value))
        grid_add_number(grid, STYLE_FAINT, "-");
    else
        grid_add_number(grid, STYLE_PLAIN,
                        ratio.value < 1000 ? "%.3g \u00b1%.0f%%" : "%.0f \u00b1%.0f%%", ratio.value,
                        ceil(100 * ratio.error / ratio.value));
}

static void add_measure(struct grid *grid, const struct profile *profile, uint32_t metric,
                        quantity amount, bool is_estimate)
{
    add_amount(grid, profile, metric, amount);
    if (is_estimate && amount > 0)
        grid_mark_estimate(grid);
}

static void add_numbers(struct columns *columns, const struct row *row)
{
    const struct profile *profile = columns->report->profile;
    const struct answer *answer = columns->answer;
    const struct amount amount = row_amount(row, answer->metric);
    const bool has_shares = answer->metric != NO_INDEX &&
                            profile->metrics.items[answer->metric].combination == COMBINE_SUM;
    const double whole = has_shares ? (double)answer->whole.amounts[answer->metric].self : NAN;
    const double time =
        (double)answer_amount(answer, row, ROLE_SAMPLES).self * columns->sample_time;
    const struct amount instructions = answer_amount(answer, row, ROLE_INSTRUCTIONS);
    struct grid *grid = &columns->grid;
    const double inclusive =
        has_shares ? (double)answer_inclusive_whole(answer, answer->metric) : NAN;

    if (shows_own_share(columns))
        grid_add_share(grid, (double)amount.self, answer->is_by_caller ? inclusive : whole);
    if (columns->shows_total && !shows_main_amounts(columns))
        grid_add_share(grid, (double)amount.total, inclusive);
    if (columns->shows_total && row->has_estimated_total && !isnan(amount.total) &&
        is_of_instructions(answer))
        grid_mark_estimate(grid);
    ARRAY_EACH (number, &columns->measures) {
        const bool is_marked = profile->metrics.items[*number].resource >= RESOURCE_ALLOCATIONS &&
                               answer_quality(answer, *number) != QUALITY_EXACT;

        add_measure(grid, profile, *number, row->amounts[*number].self, is_marked);
        if (*number == answer->metric && columns->shows_total)
            add_measure(grid, profile, *number, amount.total, is_marked);
    }
    ARRAY_EACH (number, &profile->roles[ROLE_SAMPLES])
        add_amount(grid, profile, *number, row->amounts[*number].self);
    if (columns->sample_time)
        grid_add_amount(grid, time, "ns");
    if (columns->count_name)
        add_count(grid, profile, row->has_count, row->count);
    if (answer_has_instructions(answer))
        add_count(grid, profile, instructions.self > 0, instructions.self);
    if (columns->shows_call_costs)
        add_count(grid, profile, instructions.total > 0, instructions.total);
    if (columns->shows_call_costs && instructions.total > 0 && row->has_estimated_total &&
        profile_count_quality(profile) == QUALITY_EXACT)
        grid_mark_estimate(grid);
    if (shows_time_for_each(columns))
        grid_add_amount(grid, row->count && time > 0 ? time / (double)row->count : NAN, "ns");
    ARRAY_EACH (number, &profile->roles[ROLE_SAMPLES])
        if (divisor_of(columns, *number))
            add_ratio(grid, row_ratio(answer, row, *number));
    if (columns->shows_spread)
        add_spread(grid, row->spreads);
}

static void explain_tags(const struct report *report, const struct answer *answer)
{
    if (answer->whole.is_divided)
        SAY(report, STYLE_FAINT,
            "  Code that is linked to several parents is divided equally among them.");
    if (report->profile->run.counts != QUALITY_UNKNOWN && !profile_follows_tags(report->profile) &&
        answer_has_instructions(answer))
        SAY(report, STYLE_FAINT,
            "  A tag's samples include its callees', and its instructions do not.");
}

/* Waits and allocations have tables of their own.  With one of those as the metric, only it counts.
 */
static bool has_shown_cost(const struct answer *answer, const struct row *row)
{
    const struct profile *profile = answer->profile;
    const bool is_resource =
        answer->metric != NO_INDEX && profile->metrics.items[answer->metric].resource;

    for (uint32_t i = 0; i < profile->metrics.count; i++)
        if ((is_resource ? i == answer->metric : !profile->metrics.items[i].resource) &&
            row_has_cost(profile, row, i))
            return true;
    return false;
}

/* Timed entries have a table of their own, so this one's order is not theirs.  */
static void sort_untimed(const struct report *report, struct answer *answer)
{
    if (answer->has_timings && report->order == ORDER_USUAL)
        answer_sort(answer, ORDER_SELF);
}

static void print_table(const struct report *report, const key_array *keys, size_t usual_limit)
{
    const size_t limit = report_limit(report, usual_limit);
    struct answer answer;
    size_t rows = 0;

    report_query(report, keys, &answer);
    if (answer.has_timings)
        print_latency(report, &answer, limit);
    sort_untimed(report, &answer);

    struct columns columns = start_columns(report, &answer, answer.has_entries);
    add_key_headings(&columns.grid, &answer);
    ARRAY_EACH (row, &answer.rows) {
        if (!(has_shown_cost(&answer, *row) || (*row)->count) || rows++ >= limit)
            continue;
        add_numbers(&columns, *row);
        add_values(&columns.grid, report, &answer, *row);
    }
    finish_table(&columns.grid, report,
                 usual_limit > ROWS_IN_OVERVIEW && rows > limit ? rows - limit : 0);
    if (kinds_of(&answer) & 1u << KEY_LEVEL)
        explain_tags(report, &answer);
    if (columns.shows_spread && !(usual_limit == ROWS_IN_OVERVIEW &&
                                  kinds_of(&answer) & key_range(KEY_LINE, KEY_USER_LINE)))
        SAY(report, STYLE_FAINT,
            "  Imbalance is how far the busiest %s is above the mean of the %zu, in %s.",
            key_of_kind(answer.spread_key).name, answer.spread_count,
            answer_spread_name(&answer, 0));
    if (columns.has_overlaps)
        SAY(report, STYLE_FAINT,
            "  Some timers measure again what others do, so the shares add up to more than the "
            "whole.");
    array_free(&columns.measures);
    answer_free(&answer);
}

/* Answer D has the rows of the first D + 1 levels.  */
struct level_tree {
    struct columns columns;
    struct answer *answers;
    size_t depth;
    size_t left_out;
};

static bool is_child(const struct row *row, const struct row *parent, size_t depth)
{
    return !parent || memcmp(row->values, parent->values, depth * sizeof(char *)) == 0;
}

/* The outermost tags are always worth a line, and in a short run so is everything that ran.  */
static bool is_minor(const struct level_tree *tree, size_t depth, const struct row *row)
{
    const struct answer *answer = &tree->answers[depth];
    const quantity least = least_share * row_amount(&answer->whole, answer->metric).self;

    return depth > 0 && !tree->columns.report->limit && least >= 1 &&
           answer->metric != profile_metric_in(answer->profile, ROLE_INSTRUCTIONS) &&
           row_amount(row, answer->metric).self < least;
}

static void add_branches(struct level_tree *tree, size_t depth, const struct row *parent,
                         int indent)
{
    const struct report *report = tree->columns.report;
    const size_t limit = report_limit(report, ROWS_IN_OVERVIEW);
    ARRAY(const struct row *) children = {0};

    if (depth == tree->depth)
        return;
    ARRAY_EACH (row, &tree->answers[depth].rows)
        if (is_child(*row, parent, depth) && has_shown_cost(&tree->answers[depth], *row))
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
    key_array levels = key_levels(report->profile);
    struct level_tree tree = {.answers = MEMORY_NEW(struct answer, levels.count),
                              .depth = levels.count};
    text_buffer heading = {0};
    bool has_entries = false;

    for (size_t i = 0; i < levels.count; i++) {
        buffer_add(&heading, " > ", "%s", levels.items[i].name);
        report_query(report, &(key_array){levels.items, i + 1, i + 1}, &tree.answers[i]);
        sort_untimed(report, &tree.answers[i]);
        has_entries |= tree.answers[i].has_entries;
    }

    tree.columns = start_columns(report, tree.answers, has_entries);
    grid_add_text(&tree.columns.grid, STYLE_HEADING, "%s", heading.items);
    grid_end_row(&tree.columns.grid);
    add_branches(&tree, 0, NULL, 0);
    finish_table(&tree.columns.grid, report, tree.left_out);
    explain_tags(report, &tree.answers[levels.count - 1]);

    for (size_t i = 0; i < levels.count; i++)
        answer_free(&tree.answers[i]);
    free(tree.answers);
    array_free(&tree.columns.measures);
    array_free(&heading);
    array_free(&levels);
}

static void print_timed_level(const struct report *report, uint32_t level)
{
    struct key key = {profile_text(report->profile, level), KEY_LEVEL, level};
    struct answer answer;

    report_query(report, &(key_array){&key, 1, 1}, &answer);
    if (answer.has_timings)
        print_latency(report, &answer, report_limit(report, ROWS_IN_OVERVIEW));
    answer_free(&answer);
}

static bool has_lines(const struct profile *profile)
{
    for (uint32_t i = 0; i < table_count(&profile->codes); i++)
        if (profile_code_at(profile, i)->line)
            return true;
    return false;
}

/* Whether the user's own lines say more than the innermost ones: a tenth of the main metric is
   inlined from the system's headers, or most of it is in libraries that instrumented code calls. */
static bool is_much_in_system(const struct profile *profile)
{
    const uint32_t metric = profile_main_metric(profile);
    quantity whole = 0;
    quantity inlined = 0;
    quantity called = 0;

    FACT_EACH (at, profile) {
        const uint32_t code = at.fact.place.code;

        if (at.fact.metric != metric || at.fact.place.extent != EXTENT_STACK || code == NO_INDEX)
            continue;

        const uint32_t own = profile_user_code(profile, code);
        whole += at.fact.amount.self;
        if (own == code || profile_code_at(profile, own)->copy == NO_INDEX)
            continue;
        if (profile_code_at(profile, code)->copy != NO_INDEX)
            inlined += at.fact.amount.self;
        else
            called += at.fact.amount.self;
    }
    return 10 * inlined > whole || 2 * called > whole;
}

static bool has_heap(const struct profile *profile)
{
    return profile_resource(profile, RESOURCE_ALLOCATED) != NO_INDEX && profile->run.timed_count;
}

/* By the outermost level, or failing that by thread; and by the user's own lines.  */
static void print_resources(const struct report *report)
{
    const size_t limit = report_limit(report, ROWS_IN_OVERVIEW);
    key_array levels = key_levels(report->profile);
    struct key keys[] = {levels.count ? levels.items[0] : key_of_kind(KEY_THREAD_NAME),
                         key_of_kind(KEY_USER_LINE)};
    const key_array places = {keys + !levels.count, levels.count ? 2 : 1, 2};

    if (profile_has_waits(report->profile)) {
        print_time_split(report, &(key_array){keys, 1, 1}, limit);
        print_wait_places(report, &places, limit);
    }
    if (has_heap(report->profile) && levels.count)
        print_heap(report, &(key_array){keys, 1, 1}, limit);
    if (has_heap(report->profile))
        print_heap(report, &(key_array){&keys[1], 1, 1}, limit);
    array_free(&levels);
}

/* A chosen metric has the only table.  */
static void print_by_keys(const struct report *report)
{
    const bool is_usual = report->profile->chosen_metric == NO_INDEX;

    print_table(report, &report->keys, ROWS_IN_TABLE);
    ARRAY_EACH (key, &report->keys)
        if (key->kind == KEY_CALLER)
            return;
    if (is_usual && profile_has_waits(report->profile))
        print_time_split(report, &report->keys, report_limit(report, ROWS_IN_TABLE));
    if (is_usual && has_heap(report->profile))
        print_heap(report, &report->keys, report_limit(report, ROWS_IN_TABLE));
}

static void print_overview(const struct report *report)
{
    struct key symbol = key_of_kind(KEY_SYMBOL);
    struct key line[] = {key_of_kind(KEY_LINE), key_of_kind(KEY_FUNCTION)};
    struct key user_line = key_of_kind(KEY_USER_LINE);

    ARRAY_EACH (level, &report->profile->timed_levels)
        print_timed_level(report, *level);
    print_resources(report);
    if (report->profile->levels.count)
        print_levels(report);
    /* Where nothing can be known to be inlined, a symbol is a function.  */
    if (report->profile->has_instrumented_code)
        print_table(report, &(key_array){&symbol, 1, 1}, ROWS_IN_OVERVIEW);
    else
        print_table(report, &(key_array){&line[1], 1, 1}, 2 * ROWS_IN_OVERVIEW);
    if (is_much_in_system(report->profile))
        print_table(report, &(key_array){&user_line, 1, 1}, ROWS_IN_OVERVIEW);
    else if (has_lines(report->profile))
        print_table(report, &(key_array){line, 2, 2}, ROWS_IN_OVERVIEW);
    print_values(report, report_limit(report, ROWS_IN_OVERVIEW));
    print_counters(report, report_limit(report, ROWS_IN_OVERVIEW));
}

void report_as_text(const struct report *report)
{
    describe_run(report);
    if (report->keys.count)
        print_by_keys(report);
    else
        print_overview(report);
    if (report->sources && report->sources->changed)
        SAY(report, STYLE_FAINT, "  %s has changed since the recording, so its text is not shown.",
            report->sources->changed);
}
