#include "tools/viewing.h"

#include <string.h>
#include <unistd.h>

static const struct syntax syntax = {
    "report",
    ":o:h",
    (const struct option[]){{"by", required_argument, NULL, 'b'},
                            {"format", required_argument, NULL, 'f'},
                            {"callers", required_argument, NULL, 'c'},
                            {"callees", required_argument, NULL, 'e'},
                            {"tree", optional_argument, NULL, 'R'},
                            {"open", no_argument, NULL, 'O'},
                            VIEWING_OPTIONS,
                            {0}},
    "Usage: tagprof report [OPTION]... [INPUT]...\n"
    "Show where the time went (default: in " DEFAULT_RECORDING
    "). An INPUT is a recording, another\n"
    "profiler's file, a folder of either, or db:ID. Several are summed.\n"
    "\n"
    "      --by KEY[,KEY]...     one row for each combination of these keys\n"
    "      --callers FUNCTION    one row for each function that calls it\n"
    "      --callees FUNCTION    one row for each function that it calls\n"
    "      --tree[=up]           the call tree, from main down or from the hottest code up;\n"
    "                            with --by LEVEL, how that level's tags nest\n"
    "      --format FORMAT       text (default), html, timeline, json or csv; or for other\n"
    "                            tools, folded, pprof, callgrind, lcov, trace or tau;\n"
    "                            or feedback, for the plugin's use=FILE\n"
    "      --open                write the HTML page, and show it in the browser\n" VIEWING_HELP
    "\n"
    "A KEY is a level's name (level:NAME where it clashes), a parameter's, symbol, function, "
    "file,\n"
    "line, physical-line, user-line, block, caller, path, module, group, wait, thread,\n"
    "thread-name, process, rank,\n"
    "host, cpu or phase.\n",
};

#define TREE_USAGE "--tree is text, and its only key can be a level; --where does apply"

struct request {
    struct view_options options;
    const struct report_format *format;
    const char *relative; /* The function whose callers or callees are wanted.  */
    bool wants_callers;
    const char *tree; /* Its direction.  */
};

static struct request parse(int count, char **arguments)
{
    struct request request = {0};
    const char *format = NULL;
    struct failure failure;

    for (int option; (option = next_option(count, arguments, &syntax)) != -1;) {
        take_view_option(&request.options, &syntax, option);
        if (option == 'f')
            format = optarg;
        request.options.opens_page |= option == 'O';
        if (option == 'R')
            request.tree = optarg ? optarg : "down";
        if ((option == 'c' || option == 'e') && request.relative)
            usage_error(syntax.command, "give one --callers or --callees");
        if (option == 'c' || option == 'e') {
            request.relative = optarg;
            request.wants_callers = option == 'c';
            array_push(&request.options.keys, option == 'c' ? "caller" : "function");
        }
    }
    if (request.relative && request.options.order == ORDER_USUAL)
        request.options.order = ORDER_TOTAL;
    format = choose_format(&syntax, &request.options, format);
    request.format = report_format_named(format, &failure);
    if (!request.format)
        usage_error(syntax.command, "%s", failure.message);

    if (request.tree && strcmp(request.tree, "down") != 0 && strcmp(request.tree, "up") != 0)
        usage_error(syntax.command, "--tree takes down or up, not '%s'", request.tree);
    if (request.tree && (request.options.keys.count > 1 || request.format->write != report_as_text))
        usage_error(syntax.command, TREE_USAGE);

    const enum format_traits traits = request.format->traits;
    if (request.options.keys.count && !(traits & FORMAT_TAKES_KEYS))
        usage_error(syntax.command,
                    "the format %s has no rows to choose keys for; --where does apply", format);
    if ((traits & FORMAT_IS_BINARY) && !request.options.output && isatty(STDOUT_FILENO))
        usage_error(syntax.command, "the format %s is not text; name a file with -o", format);
    if ((traits & FORMAT_IS_FOLDER) && !request.options.output)
        usage_error(syntax.command, "the format %s is a folder of files; name one with -o", format);
    request.options.loading.keeps_moments = traits & FORMAT_NEEDS_MOMENTS;
    request.options.loading.keeps_code = traits & FORMAT_NEEDS_CODE;
    request.options.loading.omits_unrun_lines = request.format->write == report_as_text;
    return request;
}

/* The kinds of keys that REQUEST's format uses, beside those that were asked for.  */
static unsigned usual_keys(const struct request *request)
{
    const enum format_traits traits = request->format->traits;
    const bool is_overview =
        request->format->write == report_as_text && !request->options.keys.count;

    return (request->options.keys.count ? 0 : 1u << KEY_SYMBOL) |
           (request->relative ? 1u << KEY_FUNCTION | 1u << KEY_CALLER : 0) |
           (is_overview || (traits & FORMAT_NEEDS_LINES) ? 1u << KEY_LINE : 0) |
           (traits & FORMAT_NEEDS_THREADS ? 1u << KEY_THREAD : 0);
}

static bool select_relatives(struct report *report, const struct request *request)
{
    const enum key_kind kind = request->wants_callers ? KEY_FUNCTION : KEY_CALLER;
    struct condition function = {key_of_kind(KEY_FUNCTION), request->relative, .is_pattern = true,
                                 .stands_alone = true};
    struct failure failure;

    if (report->profile->lacks_stacks && profile_samples(report->profile))
        profile_add_notice(
            report->profile,
            "without call stacks, only inlined calls have samples; record without --no-stacks");
    if (report->profile->lacks_call_edges)
        profile_add_notice(report->profile,
                           "the calls along each edge are unknown, since some of the program was "
                           "built by tagprof 0.1; build it again");
    if (!condition_prepare(report->profile, &function)) {
        condition_describe_miss(report->profile, &function, &failure);
        complain("no function is called '%s'%s", request->relative,
                 strchrnul(failure.message, ';'));
        return false;
    }
    condition_note_candidates(report->profile, &function);
    function.key = key_of_kind(kind);
    array_push(&report->conditions, function);
    return true;
}

/* For a format that has no room to say so itself.  */
static void tell_notices(const struct profile *profile, size_t first)
{
    for (size_t i = first; i < profile->run.notices.count; i++)
        complain("note: %s", profile->run.notices.items[i]);
}

static int write_folder(struct view *view, const char *folder)
{
    const size_t notices = view->profile.run.notices.count;
    struct failure failure;

    if (!report_as_tau(&view->report, folder, &failure)) {
        complain("%s", failure.message);
        return EXIT_FAILURE;
    }
    tell_notices(&view->profile, notices);
    return EXIT_SUCCESS;
}

/* Returns the exit status.  */
static int write_report(struct view *view, const struct request *request)
{
    const struct report_format *format = request->format;

    if (!view_resolve_keys(view, &request->options) ||
        (request->relative && !select_relatives(&view->report, request)))
        return EXIT_USAGE;
    if (request->tree && view->report.keys.count && view->report.keys.items->kind != KEY_LEVEL)
        usage_error(syntax.command, TREE_USAGE);
    if (format->traits & FORMAT_IS_FOLDER)
        return write_folder(view, request->options.output);
    if (format->find_lack && format->find_lack(&view->profile))
        complain("note: %s", format->find_lack(&view->profile));
    else if (format->find_lack && view->profile.run.counts == QUALITY_ESTIMATED)
        complain("note: the counts are approximate; 'tagprof report' says why");
    if (!view_open_output(view, &request->options))
        return EXIT_FAILURE;

    const size_t notices = view->profile.run.notices.count;
    if (request->tree)
        report_as_tree(&view->report, strcmp(request->tree, "up") == 0);
    else
        format->write(&view->report);
    const bool is_written = view_close_output(view, &request->options);

    tell_notices(&view->profile, notices);
    return is_written ? EXIT_SUCCESS : EXIT_FAILURE;
}

static bool is_weighed_by_counts(const struct profile *profile, const void *unused)
{
    (void)unused;
    return profile_main_metric(profile) == profile_metric_in(profile, ROLE_INSTRUCTIONS);
}

int report_main(int count, char **arguments)
{
    struct request request = parse(count, arguments);
    struct view view;

    view_options_need(&request.options, usual_keys(&request));
    if (!(request.format->traits & FORMAT_TAGS_ITS_CODE))
        view_options_part_tags(&request.options, !request.options.keys.count &&
                                                     (request.format->write == report_as_html ||
                                                      request.format->write == report_as_text));

    const bool whole = request.format->write == report_as_folded && !request.options.metric
                           ? view_load_sparingly(&view, &request.options, count - optind,
                                                 arguments + optind, is_weighed_by_counts, NULL)
                           : view_load(&view, &request.options, count - optind, arguments + optind);
    const int status = view.profile.run.count ? write_report(&view, &request) : EXIT_FAILURE;

    view_free(&view);
    view_options_free(&request.options);
    return status == EXIT_SUCCESS && !whole ? EXIT_FAILURE : status;
}
