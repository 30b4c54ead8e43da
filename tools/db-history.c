/* `tagprof db history`.  */
#include "tools/db.h"

#include "lib/output/plot.h"

static const struct syntax syntax = {
    "db history",
    ":h",
    (const struct option[]){{"function", required_argument, NULL, 'F'},
                            {"tag", required_argument, NULL, 't'},
                            {"metric", required_argument, NULL, 'm'},
                            {"inclusive", no_argument, NULL, 'i'},
                            {"statistic", required_argument, NULL, 's'},
                            {"against", required_argument, NULL, 'x'},
                            {"show", required_argument, NULL, 'S'},
                            {"plot", no_argument, NULL, 'p'},
                            FILTER_OPTIONS,
                            FORMAT_OPTION,
                            DB_OPTIONS,
                            {0}},
    "Usage: tagprof db history [OPTION]... [NAME | KEY=NAME]\n"
    "Show a function or a tag, or else the whole run, across trials.\n"
    "KEY is a level, as in operator=HashJoin, or a key of reports such as function or path.\n"
    "\n"
    "      --function NAME, --tag LEVEL=NAME  the same as function=NAME and LEVEL=NAME\n"
    "      --metric NAME         such as instructions or calls (default: the main one)\n"
    "      --inclusive           with the callees\n"
    "      --statistic NAME      what is compared and plotted: the total (default), mean,\n"
    "                            deviation, minimum or maximum over threads\n"
    "      --against KEY         order by this metadata; numbers make it a scaling study\n"
    "      --show KEY[,KEY]...   show this metadata too, such as commit,host\n"
    "      --plot                draw bars instead of the table\n" FILTER_HELP
    "      --format FORMAT       text (default), json, or svg for a plot\n" DB_HELP "\n" TESTS_HELP,
};

struct history {
    struct tagprof_db_subject subject;
    char *full_name; /* Of the subject, if the user abridged it.  */
    bool is_inclusive;
    bool wants_plot;
    enum statistic statistic;
    const char *against;
    string_array shown_keys; /* Ended by a null one.  */

    struct tagprof_db_point **points;
    struct tagprof_db_trial **trials; /* With the values of the shown keys.  */
    size_t trial_count;
    const struct tagprof_db_point *first; /* That has the subject.  */
};

static void take_statistic(struct history *history)
{
    const size_t length = strlen(optarg);

    for (history->statistic = 0; history->statistic < STATISTIC_COUNT; history->statistic++)
        if (length >= strlen("min") &&
            strncmp(optarg, statistic_names[history->statistic], length) == 0)
            return;
    usage_error(syntax.command,
                "--statistic takes total, mean, deviation, minimum or maximum, not '%s'", optarg);
}

/* "operator==(A, B)" and "f <n>=<3>" are names.  */
static void take_subject(struct history *history, const char *key, char *text)
{
    char *equals = text + strcspn(text, "= <>!(+*/%&|^");

    if (history->subject.name)
        usage_error(syntax.command, "name one function or tag");
    history->subject.key = key;
    history->subject.name = text;
    if (key || *equals != '=' || equals == text || !equals[1] || strchr("=(", equals[1]))
        return;
    *equals = '\0';
    history->subject.key = text;
    history->subject.name = equals + 1;
}

static void parse(struct db_command *command, struct history *history, int count, char **arguments)
{
    for (int option; (option = db_next_option(command, count, arguments)) != -1;) {
        if (option == 'F' || option == 't')
            take_subject(history, option == 'F' ? "function" : NULL, optarg);
        if (option == 's')
            take_statistic(history);
        if (option == 'S')
            db_take_keys(&history->shown_keys);
        history->subject.metric = option == 'm' ? optarg : history->subject.metric;
        history->against = option == 'x' ? optarg : history->against;
        history->is_inclusive |= option == 'i';
        history->wants_plot |= option == 'p';
    }
    for (; optind < count; optind++)
        take_subject(history, NULL, arguments[optind]);
    if (!history->shown_keys.count && !history->against)
        array_push(&history->shown_keys, "date");
    array_push(&history->shown_keys, NULL);
}

static const char *unit_of(const struct history *history)
{
    return history->first->summary->metric->unit;
}

/* In the unit of the first point.  */
static double converted(const struct history *history, const struct tagprof_db_point *point,
                        enum statistic statistic)
{
    return point->summary
               ? unit_convert(statistic_of(point->summary, history->is_inclusive, statistic),
                              point->summary->metric->unit, unit_of(history))
               : NAN;
}

static double value_of(const struct history *history, const struct tagprof_db_point *point)
{
    return converted(history, point, history->statistic);
}

static bool is_scaling_study(const struct history *history)
{
    for (struct tagprof_db_point **point = history->points; *point; point++)
        if ((*point)->value && isnan((*point)->number))
            return false;
    return history->first->value;
}

struct scaling {
    double speedup;
    double efficiency;
};

/* A total over threads says nothing of how long a run took, so the slowest thread stands in.  */
static struct scaling scaling_of(const struct history *history,
                                 const struct tagprof_db_point *point)
{
    const enum statistic statistic =
        history->statistic == STATISTIC_TOTAL ? STATISTIC_MAXIMUM : history->statistic;
    const double speedup =
        converted(history, history->first, statistic) / converted(history, point, statistic);

    return (struct scaling){speedup, speedup * history->first->number / point->number};
}

static int compare_id(const void *id, const void *trial)
{
    return COMPARE(*(const int64_t *)id, (*(struct tagprof_db_trial *const *)trial)->id);
}

static const char *shown_value(const struct history *history, const struct tagprof_db_point *point,
                               size_t key)
{
    struct tagprof_db_trial **trial =
        bsearch(&point->trial, history->trials, history->trial_count, sizeof *trial, compare_id);

    return trial ? (*trial)->values[key] : NULL;
}

static char *title_of(const struct history *history)
{
    const struct tagprof_db_summary *summary = history->first->summary;

    return memory_format("%s %s of %s%s%s", history->is_inclusive ? "Inclusive" : "Exclusive",
                         plain_name(summary->metric->name),
                         summary->key ? plain_name(summary->key) : "the whole run",
                         summary->key ? " " : "", summary->name ? summary->name : "");
}

static void add_ratio(struct grid *grid, double ratio, bool as_percent)
{
    if (isfinite(ratio))
        grid_add_number(grid, STYLE_PLAIN, as_percent ? "%.0f%%" : "%.2f",
                        as_percent ? 100 * ratio : ratio);
    else
        grid_add_number(grid, STYLE_PLAIN, "-");
}

static void print_table(const struct history *history)
{
    const bool is_study = is_scaling_study(history);
    char *title = title_of(history);
    struct grid grid = {0};
    double before = NAN;

    print_line(stdout, wants_colour(stdout), STYLE_HEADING, "%s", title);
    add_heading(&grid, "id", true);
    if (history->against)
        add_heading(&grid, history->against, false);
    for (const char **key = history->shown_keys.items; *key; key++)
        add_heading(&grid, *key, false);
    add_statistics_headings(&grid);
    add_heading(&grid, "change", true);
    if (is_study) {
        add_heading(&grid, "speedup", true);
        add_heading(&grid, "efficiency", true);
    }
    add_heading(&grid, "name", false);
    grid_end_row(&grid);
    for (struct tagprof_db_point **point = history->points; *point; point++) {
        grid_add_number(&grid, STYLE_PLAIN, "%" PRId64, (*point)->trial);
        if (history->against)
            add_text(&grid, (*point)->value);
        for (size_t key = 0; history->shown_keys.items[key]; key++)
            add_text(&grid, shown_value(history, *point, key));
        add_statistics(&grid, (*point)->summary, history->is_inclusive);
        add_change(&grid, STYLE_PLAIN, value_of(history, *point), before);
        if (is_study) {
            add_ratio(&grid, scaling_of(history, *point).speedup, false);
            add_ratio(&grid, scaling_of(history, *point).efficiency, true);
        }
        add_text(&grid, (*point)->trial_name);
        grid_end_row(&grid);
        before = (*point)->summary ? value_of(history, *point) : before;
    }
    grid_print(&grid, stdout, wants_colour(stdout));
    free(title);
}

static void print_json(const struct history *history)
{
    const bool is_study = is_scaling_study(history);
    size_t count = 0;

    for (; history->points[count]; count++) {
        const struct tagprof_db_point *point = history->points[count];
        const struct scaling scaling =
            is_study ? scaling_of(history, point) : (struct scaling){NAN, NAN};
        json_t *metadata = json_object();

        if (history->against)
            json_set_member(metadata, history->against, json_text(point->value));
        for (size_t key = 0; history->shown_keys.items[key]; key++)
            json_set_member(metadata, history->shown_keys.items[key],
                            json_text(shown_value(history, point, key)));
        print_json_item(
            count, json_pack("{sI so so so so so so so}", "id", (json_int_t)point->trial, "name",
                             json_text(point->trial_name), "metadata", metadata, "value",
                             json_figure(value_of(history, point)), "unit",
                             json_text(unit_of(history)), "speedup", json_figure(scaling.speedup),
                             "efficiency", json_figure(scaling.efficiency), "summary",
                             point->summary ? json_summary(point->summary) : json_null()));
    }
    print_json_item(count, NULL);
    putchar('\n');
}

static void print_plot(const struct history *history, bool as_svg)
{
    const bool is_study = is_scaling_study(history);
    char *subject = title_of(history);
    plot_array plots = {0};
    struct plot *plot = array_extend(&plots, 1);

    plot->title =
        memory_format("%s, %s over threads, by %s", subject, statistic_names[history->statistic],
                      history->against ? history->against : "trial");
    plot->unit = unit_of(history);
    for (struct tagprof_db_point **each = history->points; *each; each++) {
        const struct tagprof_db_point *point = *each;
        const double x = is_study ? point->number : (double)plot->points.count;

        if (history->against && !point->value)
            continue;
        array_push(&plot->line, {x, .y = value_of(history, point)});
        array_push(&plot->points, {x, value_of(history, point),
                                   history->against ? memory_format("%s", point->value)
                                                    : memory_format("%" PRId64 " %s", point->trial,
                                                                    point->trial_name)});
    }
    /* Most scaling studies go by powers of two.  */
    plot->x_is_logarithmic = is_study && plot->line.items->x > 0 &&
                             array_last(&plot->line)->x >= 8 * plot->line.items->x;
    if (as_svg)
        plots_write_svg(&plots, stdout);
    else
        plots_print(&plots, stdout, wants_colour(stdout));
    plots_free(&plots);
    free(subject);
}

/* Sets the points, and the first that has the subject.  Complains if none has.  */
static bool fetch_points(const struct db_command *command, struct history *history)
{
    tagprof_db_free(history->points);
    history->points =
        tagprof_db_history(command->db, &command->filter, &history->subject, history->against);
    if (!history->points)
        return db_succeeded(command, false);
    for (struct tagprof_db_point **point = history->points; *point; point++)
        if ((*point)->summary) {
            history->first = *point;
            return true;
        }

    char *name =
        db_full_name(command->db, history->trials, history->trial_count, &history->subject);
    free(history->full_name);
    history->subject.name = history->full_name = name;
    return name && fetch_points(command, history);
}

static void note_unknown_inclusive(const struct tagprof_db_point *point)
{
    const struct tagprof_db_metric *metric = point->summary->metric;

    if (isnan(point->summary->inclusive.total))
        complain("note: trial %" PRId64 " has no inclusive value of %s%s", point->trial,
                 plain_name(metric->name),
                 metric->is_sampled ? ", since its samples have no call stacks" : "");
}

static bool fetch(const struct db_command *command, struct history *history)
{
    history->trials = tagprof_db_trials(command->db, &command->filter, history->shown_keys.items);
    if (!db_succeeded(command, history->trials))
        return false;
    while (history->trials[history->trial_count])
        history->trial_count++;
    /* With --any, a condition that selects nothing leaves the others' trials to show.  */
    db_succeeded(command, tagprof_db_require_trials(command->db, &command->filter));
    if (!history->trial_count || !fetch_points(command, history))
        return false;
    if (history->against && !history->first->value) {
        complain("no such trial has the metadata '%s'", history->against);
        return false;
    }
    if (history->is_inclusive)
        note_unknown_inclusive(history->first);
    return true;
}

int db_history_main(struct db_command *command, int count, char **arguments)
{
    struct history history = {0};

    command->syntax = &syntax;
    command->takes_svg = true;
    parse(command, &history, count, arguments);

    const bool is_fetched = db_open(command, 0) && fetch(command, &history);
    if (is_fetched && command->format == DB_JSON)
        print_json(&history);
    else if (is_fetched && (command->format == DB_SVG || history.wants_plot))
        print_plot(&history, command->format == DB_SVG);
    else if (is_fetched)
        print_table(&history);
    tagprof_db_free(history.points);
    tagprof_db_free(history.trials);
    array_free(&history.shown_keys);
    free(history.full_name);
    return is_fetched ? EXIT_SUCCESS : EXIT_FAILURE;
}
