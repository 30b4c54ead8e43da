/* `tagprof db check` and `tagprof db accept`.  */
#include "tools/db.h"

#include <string.h>

/* As `tagprof diff` has them.  */
enum {
    EXIT_WORSE = 1,
    EXIT_TROUBLE = 2
};

enum {
    ENOUGH_TRIALS = 3
};

static const struct syntax syntax = {
    "db check",
    ":h",
    (const struct option[]){{"by", required_argument, NULL, 'b'},
                            {"tag", required_argument, NULL, 'T'},
                            {"metric", required_argument, NULL, 'm'},
                            {"tolerance", required_argument, NULL, 't'},
                            {"confidence", required_argument, NULL, 'c'},
                            {"least-share", required_argument, NULL, 's'},
                            FILTER_OPTIONS,
                            FORMAT_OPTION,
                            DB_OPTIONS,
                            {0}},
    "Usage: tagprof db check [OPTION]... ID\n"
    "Compare a trial with the best that earlier ones have held, and fail if it is worse by more\n"
    "than their noise. Later trials fail too, until one is better or 'tagprof db accept' has it.\n"
    "\n" FILTER_HELP
    "      --by KEY              what is judged beside the whole (default: levels and function)\n"
    "      --tag LEVEL=NAME      judge only this tag, however small\n"
    "      --metric NAME         judge this (default: the main metric, and instructions)\n"
    "      --tolerance PERCENT   the growth that is allowed whatever the noise (default: 5%)\n"
    "      --confidence PERCENT  that noise alone raises no alarm (default: 99%)\n"
    "      --least-share PERCENT  judge only what has this much of the whole (default: "
    "1%)\n" FORMAT_HELP DB_HELP "\n"
    "The status is 0 if nothing is worse, 1 if something is, and 2 if there was trouble.\n",
};

static const struct syntax accept_syntax = {
    "db accept",
    ":h",
    (const struct option[]){{"reason", required_argument, NULL, 'r'}, DB_OPTIONS, {0}},
    "Usage: tagprof db accept [OPTION]... ID\n"
    "Let a trial pass 'tagprof db check', and make it the baseline of later ones.\n"
    "'tagprof db edit ID --unset " TAGPROF_DB_ACCEPTED "' takes that back.\n"
    "\n"
    "      --reason TEXT         why; kept as the metadata " TAGPROF_DB_ACCEPTED "\n" DB_HELP,
};

static double fraction_argument(const char *option)
{
    char *rest;
    const double percent = strtod(optarg, &rest);

    if (rest == optarg || !(percent >= 0) || (*rest && strcmp(rest, "%") != 0))
        usage_error(syntax.command, "%s takes a percentage, such as 2%%, not '%s'", option, optarg);
    return percent / 100;
}

/* Returns the tag's name.  */
static const char *take_tag(struct tagprof_db_criteria *criteria)
{
    char *sign = strchr(pair_argument(&syntax, "--tag", "LEVEL=NAME"), '=');

    *sign = 0;
    criteria->key = optarg;
    criteria->least_share = 0;
    return sign + 1;
}

/* Leaves in VERDICTS those on the tag NAME, and returns whether there are any.  */
static bool keep_tag(struct tagprof_db_verdict **verdicts, const char *name)
{
    size_t kept = 0;

    for (size_t i = 0; verdicts[i]; i++)
        if (verdicts[i]->name && strcmp(verdicts[i]->name, name) == 0)
            verdicts[kept++] = verdicts[i];
    verdicts[kept] = NULL;
    return kept;
}

static const char *change_name(const struct tagprof_db_verdict *verdict)
{
    if (verdict->is_accepted)
        return "accepted";
    return verdict->change > 0 ? "worse" : verdict->change < 0 ? "better" : "same";
}

static void print_json(int64_t trial, struct tagprof_db_verdict **verdicts, size_t worse)
{
    size_t count = 0;

    printf("{\"id\": %" PRId64 ", \"passed\": %s,\n \"rows\": ", trial, worse ? "false" : "true");
    for (; verdicts[count]; count++) {
        const struct tagprof_db_verdict *verdict = verdicts[count];
        print_json_item(
            count,
            json_pack("{so so so so so so so so so ss sI so}", "key",
                      json_text(verdict->key ? plain_name(verdict->key) : NULL), "name",
                      json_text(verdict->name), "metric", json_text(verdict->metric->name), "unit",
                      json_text(verdict->metric->unit), "value", json_figure(verdict->value),
                      "mean", json_figure(verdict->mean), "deviation",
                      json_figure(verdict->deviation), "allowance", json_figure(verdict->allowance),
                      "trials", json_count(verdict->trials), "verdict", change_name(verdict),
                      "baseline", (json_int_t)verdict->baseline, "since",
                      verdict->since ? json_integer(verdict->since) : json_null()));
    }
    print_json_item(count, NULL);
    puts("}");
}

static void add_verdict(struct grid *grid, const struct tagprof_db_verdict *verdict)
{
    const enum style style = verdict->change > 0 ? STYLE_HOT : STYLE_PLAIN;
    const char *unit = verdict->metric->unit;

    grid_add_text(grid, style, "%s", change_name(verdict));
    add_change(grid, style, verdict->value, verdict->mean);
    add_figure(grid, verdict->value, unit);
    add_figure(grid, verdict->mean, unit);
    add_figure(grid, verdict->deviation, unit);
    add_figure(grid, verdict->mean + verdict->allowance, unit);
    grid_add_number(grid, STYLE_PLAIN, verdict->since ? "%" PRId64 : "-", verdict->since);
    grid_add_text(grid, STYLE_PLAIN, "%s%s", plain_name(verdict->metric->name),
                  verdict->metric->is_approximate ? " (approximate)" : "");
    if (verdict->key)
        grid_add_text(grid, STYLE_PLAIN, "%s %s", plain_name(verdict->key),
                      verdict->name ? verdict->name : "(none)");
    else
        add_text(grid, "the whole run");
    grid_end_row(grid);
}

static void print_text(int64_t trial, struct tagprof_db_verdict **verdicts, size_t worse)
{
    struct grid grid = {0};
    size_t longest = 0;
    size_t count = 0;

    add_heading(&grid, "verdict", false);
    GRID_ADD_HEADINGS(&grid, "change", "value", "baseline", "deviation", "limit", "since");
    add_heading(&grid, "metric", false);
    add_heading(&grid, "of", false);
    grid_end_row(&grid);
    for (; verdicts[count]; count++) {
        longest = verdicts[count]->trials > longest ? verdicts[count]->trials : longest;
        if (verdicts[count]->change || verdicts[count]->since || !verdicts[count]->key ||
            verdicts[0]->key)
            add_verdict(&grid, verdicts[count]);
    }
    grid_print(&grid, stdout, wants_colour(stdout));
    printf("Trial %" PRId64 " %s: %zu of %zu values %s worse than the baseline.\n", trial,
           worse ? "fails" : "passes", worse, count, worse == 1 ? "is" : "are");
    if (longest < ENOUGH_TRIALS)
        printf("The baseline has fewer than %d trials.\n", ENOUGH_TRIALS);
    if (worse)
        printf("If the change is meant, 'tagprof db accept %" PRId64 "' makes it the baseline.\n",
               trial);
}

int db_check_main(struct db_command *command, int count, char **arguments)
{
    struct tagprof_db_criteria criteria = TAGPROF_DB_USUAL_CRITERIA;
    const char *tag = NULL;
    size_t worse = 0;

    command->syntax = &syntax;
    for (int option; (option = db_next_option(command, count, arguments)) != -1;) {
        criteria.key = option == 'b' ? optarg : criteria.key;
        criteria.metric = option == 'm' ? optarg : criteria.metric;
        if (option == 'T')
            tag = take_tag(&criteria);
        if (option == 't')
            criteria.tolerance = fraction_argument("--tolerance");
        if (option == 'c')
            criteria.confidence = fraction_argument("--confidence");
        if (option == 's')
            criteria.least_share = fraction_argument("--least-share");
    }
    if (count - optind != 1)
        usage_error(syntax.command, "name one trial by its id, and any view with --view");

    const int64_t trial = db_trial_argument(command, arguments[optind]);
    if (!db_open(command, 0))
        return EXIT_TROUBLE;

    struct tagprof_db_verdict **verdicts =
        tagprof_db_check(command->db, trial, &command->filter, &criteria);
    if (!db_succeeded(command, verdicts))
        return EXIT_TROUBLE;
    if (tag && !keep_tag(verdicts, tag)) {
        complain("trial %" PRId64 " and those before it have nothing to compare for %s '%s'", trial,
                 criteria.key, tag);
        tagprof_db_free(verdicts);
        return EXIT_TROUBLE;
    }
    for (struct tagprof_db_verdict **verdict = verdicts; *verdict; verdict++)
        worse += (*verdict)->change > 0;
    (command->format == DB_JSON ? print_json : print_text)(trial, verdicts, worse);
    tagprof_db_free(verdicts);
    return worse ? EXIT_WORSE : EXIT_SUCCESS;
}

int db_accept_main(struct db_command *command, int count, char **arguments)
{
    const char *reason = NULL;

    command->syntax = &accept_syntax;
    for (int option; (option = db_next_option(command, count, arguments)) != -1;)
        reason = option == 'r' ? optarg : reason;
    if (count - optind != 1)
        usage_error(accept_syntax.command, "name one trial by its id");

    const int64_t trial = db_trial_argument(command, arguments[optind]);
    return db_open(command, 0) &&
                   db_succeeded(command, tagprof_db_accept(command->db, trial, reason))
               ? EXIT_SUCCESS
               : EXIT_FAILURE;
}
