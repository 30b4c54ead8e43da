#include "tools/tools.h"

#include "lib/format/recording.h"
#include "lib/profile/rules.h"
#include "lib/report/report.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static const struct syntax syntax = {
    "report",
    ":o:h",
    (const struct option[]){{"by", required_argument, NULL, 'b'},
                            {"where", required_argument, NULL, 'w'},
                            {"format", required_argument, NULL, 'f'},
                            {"limit", required_argument, NULL, 'l'},
                            {"tags", required_argument, NULL, 't'},
                            {"source-map", required_argument, NULL, 'm'},
                            {"output", required_argument, NULL, 'o'},
                            {"help", no_argument, NULL, 'h'},
                            {0}},
    "Usage: tagprof report [OPTION]... [RECORDING]...\n"
    "Show where the time went (default: in " DEFAULT_RECORDING "). Several recordings are summed.\n"
    "\n"
    "      --by KEY[,KEY]...   one row for each combination of these keys\n"
    "      --where KEY=VALUE   only what has this value, or with KEY= none; may be repeated\n"
    "      --format FORMAT     text (default), json or csv\n"
    "      --limit N           at most N rows in each table of text\n"
    "      --tags FILE         also tag by the function and file rules in FILE\n"
    "      --source-map OLD=NEW  look for the sources that were in OLD in NEW\n"
    "  -o, --output FILE       write FILE instead of standard output\n"
    "  -h, --help              print this\n"
    "\n"
    "A KEY is a level's name (level:NAME where it clashes), a parameter's, symbol, function,\n"
    "line, physical-line, block, path, module, thread, process, rank, host, cpu or phase.\n",
};

struct request {
    ARRAY(char *) keys;
    ARRAY(char *) conditions;
    const struct report_format *format;
    const char *output;
    const char *rules;
    string_array source_maps;
    size_t limit;
};

static struct request parse(int count, char **arguments)
{
    struct request request = {0};
    const char *format = "text";
    struct failure failure;

    for (int option; (option = next_option(count, arguments, &syntax)) != -1;) {
        if (option == 'w')
            array_push(&request.conditions, pair_argument(&syntax, "--where", "KEY=VALUE"));
        if (option == 'm')
            array_push(&request.source_maps, pair_argument(&syntax, "--source-map", "OLD=NEW"));
        if (option == 't' && request.rules)
            usage_error(syntax.command, "--tags takes one file of rules");
        if (option == 't')
            request.rules = optarg;
        for (char *rest = option == 'b' ? optarg : NULL; rest;)
            array_push(&request.keys, strsep(&rest, ","));
        if (option == 'f')
            format = optarg;
        if (option == 'l')
            request.limit = positive_argument(&syntax, "--limit", UINT32_MAX);
        if (option == 'o')
            request.output = optarg;
    }
    request.format = report_format_named(format, &failure);
    if (!request.format)
        usage_error(syntax.command, "%s", failure.message);
    return request;
}

/* Loads what can be loaded, and returns whether that was everything.  */
static bool load_inputs(struct profile *profile, int count, char **paths)
{
    struct failure failure;
    bool whole = true;

    if (count == 0 && access(DEFAULT_RECORDING, F_OK) != 0) {
        complain("there is no " DEFAULT_RECORDING
                 " here; run 'tagprof record -- COMMAND' first, or "
                 "name a recording");
        return false;
    }
    for (int i = 0; i == 0 || i < count; i++) {
        if (!profile_load_recording(profile, count ? paths[i] : DEFAULT_RECORDING, &failure)) {
            complain("%s", failure.message);
            whole = false;
        }
    }
    if (!whole && profile->counts == COUNTS_EXACT) {
        profile->counts = COUNTS_APPROXIMATE;
        profile_add_notice(profile, "an input could not be read, and is missing from the sums");
    }
    return whole;
}

/* Levels are keys too, so names can be checked only against the profile.  */
static bool resolve_keys(const struct request *request, struct report *report,
                         struct failure *failure)
{
    ARRAY_EACH (name, &request->keys)
        if (!key_parse(report->profile, *name, array_extend(&report->keys, 1), failure))
            return false;
    ARRAY_EACH (text, &request->conditions) {
        struct condition *condition = array_extend(&report->conditions, 1);
        char *value = *text;
        if (!key_parse(report->profile, strsep(&value, "="), &condition->key, failure))
            return false;
        condition->value = value && *value ? value : NULL;
    }
    return true;
}

static bool write_report(const struct request *request, struct report *report)
{
    if (request->output && recording_is_at(request->output)) {
        complain("%s is a recording, and -o would overwrite it", request->output);
        return false;
    }
    report->out = request->output ? fopen(request->output, "we") : stdout;
    if (!report->out) {
        complain("cannot create %s: %s", request->output, strerror(errno));
        return false;
    }
    report->with_colour = wants_colour(report->out);
    request->format->write(report);

    bool written =
        finish_output(report->out, request->output ? request->output : "standard output");
    if (request->output)
        fclose(report->out);
    return written;
}

int report_main(int count, char **arguments)
{
    struct request request = parse(count, arguments);
    struct profile profile = {0};
    struct source_shelf sources = {&profile, .maps = request.source_maps};
    struct report report = {.profile = &profile, .sources = &sources, .limit = request.limit};
    struct rules rules = {0};
    struct failure failure;
    int status = EXIT_FAILURE;

    if (request.rules && !rules_read(&rules, request.rules, &failure))
        complain("%s", failure.message);
    else if (load_inputs(&profile, count - optind, arguments + optind))
        status = EXIT_SUCCESS;
    if (request.rules)
        profile_apply_rules(&profile, &rules);

    if (profile.input_count && !resolve_keys(&request, &report, &failure)) {
        complain("%s", failure.message);
        status = EXIT_USAGE;
    } else if (profile.input_count && !write_report(&request, &report)) {
        status = EXIT_FAILURE;
    }
    rules_free(&rules);
    source_shelf_free(&sources);
    array_free(&report.keys);
    array_free(&report.conditions);
    array_free(&request.keys);
    array_free(&request.conditions);
    profile_free(&profile);
    return status;
}
