#include "tools/viewing.h"

#include "lib/report/diff/diff.h"

#include <string.h>
#include <unistd.h>

/* As diff(1) has them.  */
enum {
    EXIT_EXCEEDED = 1,
    EXIT_TROUBLE = 2
};

static const struct syntax syntax = {
    "diff",
    ":o:h",
    (const struct option[]){{"by", required_argument, NULL, 'b'},
                            {"format", required_argument, NULL, 'f'},
                            {"fail-above", required_argument, NULL, 'F'},
                            {"open", no_argument, NULL, 'O'},
                            VIEWING_OPTIONS,
                            {0}},
    "Usage: tagprof diff [OPTION]... BEFORE AFTER\n"
    "Show what changed between two recordings: exactly in instructions, and beyond noise in time.\n"
    "Either may be another profiler's file, a folder or db:ID; then their main metric is "
    "compared.\n"
    "\n"
    "      --by KEY[,KEY]...     match rows by these (default: by each level, and by function)\n"
    "      --fail-above PERCENT  exit with 1 if the instructions in all grew by more, such as 2%\n"
    "      --format FORMAT       text (default), html or json\n"
    "      --open                write the HTML page, and show it in the browser\n" VIEWING_HELP
    "\n"
    "The status is 2 if there was trouble, such as --fail-above without exact counts.\n",
};

struct request {
    struct view_options options;
    bool wants_json;
    bool wants_page;
    double most_growth; /* In percent; below 0 for any.  */
};

static double percent_argument(void)
{
    char *rest;
    const double percent = strtod(optarg, &rest);

    if (rest == optarg || !(percent >= 0) || (*rest && strcmp(rest, "%") != 0))
        usage_error(syntax.command, "--fail-above takes a percentage, such as 2%%, not '%s'",
                    optarg);
    return percent;
}

static struct request parse(int count, char **arguments)
{
    struct request request = {.most_growth = -1};
    const char *format = NULL;

    for (int option; (option = next_option(count, arguments, &syntax)) != -1;) {
        take_view_option(&request.options, &syntax, option);
        if (option == 'F')
            request.most_growth = percent_argument();
        if (option == 'f')
            format = optarg;
        request.options.opens_page |= option == 'O';
    }
    format = choose_format(&syntax, &request.options, format);
    request.wants_json = strcmp(format, "json") == 0;
    request.wants_page = strcmp(format, "html") == 0;
    if (!request.wants_json && !request.wants_page && strcmp(format, "text") != 0)
        usage_error(syntax.command, "unknown format '%s'; there are: text, html, json", format);
    if (request.wants_page && request.options.keys.count)
        usage_error(syntax.command,
                    "the page has every key, so it takes no --by; --where does apply");
    if (count - optind != 2)
        usage_error(syntax.command, "name two recordings: the one before, and the one after");
    return request;
}

/* A level that one of them lacks has no tags there.  */
static void share_levels(const struct profile *from, struct profile *to)
{
    ARRAY_EACH (level, &from->levels)
        profile_add_level(to, profile_string(to, profile_text(from, *level)));
}

static void use_key(struct view *view, struct key key)
{
    if (key.kind == KEY_LEVEL)
        key.level = profile_string(&view->profile, key.name);
    view->report.keys.count = 0;
    array_push(&view->report.keys, key);
}

static void write_comparison(struct view *before, struct view *after, const struct request *request)
{
    const struct comparison comparison = {&before->report, &after->report};
    key_array keys = request->wants_json || request->options.keys.count
                         ? (key_array){0}
                         : key_levels(&after->profile);

    if (!request->wants_json)
        diff_describe(&comparison);
    array_push(&keys, key_of_kind(KEY_FUNCTION));
    ARRAY_EACH (key, &keys) {
        if (!request->options.keys.count) {
            use_key(before, *key);
            use_key(after, *key);
        }
        (request->wants_json ? diff_as_json : diff_as_text)(&comparison);
    }
    array_free(&keys);
}

/* Returns the exit status.  */
static int judge(const struct view *before, const struct view *after, double most_growth)
{
    struct failure failure;
    struct gated sums;

    if (before->lacks_selection || after->lacks_selection) {
        complain("--fail-above has nothing to judge: a --where selects nothing %s",
                 !after->lacks_selection   ? "before"
                 : before->lacks_selection ? "in either"
                                           : "after");
        return EXIT_TROUBLE;
    }
    if (!diff_find_gated(&(struct comparison){&before->report, &after->report}, &sums, &failure)) {
        complain("--fail-above %s", failure.message);
        return EXIT_TROUBLE;
    }
    if (100 * (sums.after - sums.before) <= most_growth * sums.before)
        return EXIT_SUCCESS;
    if (sums.metric)
        complain("%s grew by %.3Lg%%, which is more than %g%%", sums.metric,
                 100 * (sums.after - sums.before) / sums.before, most_growth);
    else
        complain("the instructions grew from %.0Lf to %.0Lf, which is more than %g%%", sums.before,
                 sums.after, most_growth);
    return EXIT_EXCEEDED;
}

static int compare(struct view *before, struct view *after, const struct request *request)
{
    share_levels(&before->profile, &after->profile);
    share_levels(&after->profile, &before->profile);
    profiles_align_labels(&before->profile, &after->profile);
    if (!view_resolve_keys(before, &request->options) ||
        !view_resolve_keys(after, &request->options) || !view_open_output(after, &request->options))
        return EXIT_TROUBLE;
    if (request->wants_page)
        diff_as_html(&(struct comparison){&before->report, &after->report});
    else
        write_comparison(before, after, request);
    if (!view_close_output(after, &request->options))
        return EXIT_TROUBLE;
    return request->most_growth < 0 ? EXIT_SUCCESS : judge(before, after, request->most_growth);
}

int diff_main(int count, char **arguments)
{
    struct request request = parse(count, arguments);
    struct view before;
    struct view after;

    view_options_need(&request.options,
                      1u << KEY_FUNCTION | (request.wants_page ? 1u << KEY_LINE : 0));
    if (!request.wants_page)
        view_options_part_tags(&request.options, !request.options.keys.count);

    const bool has_before = view_load(&before, &request.options, 1, arguments + optind);
    const bool has_after = view_load(&after, &request.options, 1, arguments + optind + 1);
    const int status = has_before && has_after ? compare(&before, &after, &request) : EXIT_TROUBLE;

    view_free(&before);
    view_free(&after);
    view_options_free(&request.options);
    return status;
}
