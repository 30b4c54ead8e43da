#include "tools/viewing.h"

#include "lib/db/input.h"
#include "lib/format/recording.h"
#include "lib/import/load.h"
#include "lib/profile/formula.h"
#include "lib/profile/rules.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* The nanoseconds in the seconds from TEXT to END, or OTHERWISE if there are none; below 0 for a
 * mistake.  */
static double time_in(const char *text, const char *end, double otherwise)
{
    char *number = memory_format("%.*s", (int)(end - text), text);
    char *unit;
    const double amount = strtod(number, &unit);
    const double time = !*number                           ? otherwise
                        : unit == number                   ? -1
                        : strcmp(unit, "ms") == 0          ? amount * 1e6
                        : !*unit || strcmp(unit, "s") == 0 ? amount * 1e9
                                                           : -1;

    free(number);
    return time;
}

static void take_time_range(struct loading *loading, const struct syntax *syntax)
{
    const char *dots = strstr(optarg, "..");
    const double from = dots ? time_in(optarg, dots, 0) : -1;
    const double until = dots ? time_in(dots + 2, strchr(dots, 0), 0x1p62) : -1;

    if (!(from >= 0 && from + 1 <= until && until <= 0x1p62))
        usage_error(syntax->command, "--time takes FROM..TO, such as 1.5..2 or 200ms.., not '%s'",
                    optarg);
    loading->from = (uint64_t)from;
    loading->until = (uint64_t)until;
}

void take_view_option(struct view_options *options, const struct syntax *syntax, int option)
{
    for (char *rest = option == 'b' ? optarg : NULL; rest;)
        array_push(&options->keys, strsep(&rest, ","));
    if (option == 'w')
        array_push(&options->conditions, pair_argument(syntax, "--where", "KEY=VALUE"));
    if (option == 'T')
        take_time_range(&options->loading, syntax);
    if (option == 'm')
        array_push(&options->source_maps, pair_argument(syntax, "--source-map", "OLD=NEW"));
    if (option == 't' && options->rules)
        usage_error(syntax->command, "--tags takes one file of rules");
    if (option == 't')
        options->rules = optarg;
    if (option == 'M')
        options->metric = optarg;
    if (option == 'd')
        array_push(&options->formulas, pair_argument(syntax, "--derive", "NAME=FORMULA"));
    if (option == 'D')
        setenv("TAGPROF_DB", optarg, 1);
    if (option == 'l')
        options->limit = positive_argument(syntax, "--limit", UINT32_MAX);
    if (option == 'o')
        options->output = optarg;
}

void view_options_free(struct view_options *options)
{
    array_free(&options->keys);
    array_free(&options->conditions);
    array_free(&options->source_maps);
    array_free(&options->formulas);
}

/* Only once the work has lasted long enough to wonder about.  */
static void show_progress(const char *path, double part)
{
    static bool is_shown;
    const clock_t patience = CLOCKS_PER_SEC / 4;

    if (part < 1 && clock() > patience)
        fprintf(stderr, "\rtagprof: reading %.50s: %.0f%%\033[K", path, 100 * part);
    else if (is_shown)
        fputs("\r\033[K", stderr);
    is_shown = part < 1 && clock() > patience;
}

static bool load_inputs(struct profile *profile, int count, char **paths)
{
    struct failure failure;
    bool whole = true;

    if (count == 0 && access(DEFAULT_RECORDING, F_OK) != 0) {
        complain("there is no " DEFAULT_RECORDING
                 " here; run 'tagprof record -- COMMAND' first, or name a recording");
        return false;
    }
    for (int i = 0; i == 0 || i < count; i++) {
        const char *input = count ? paths[i] : DEFAULT_RECORDING;

        if (!(db_names_trial(input) ? db_load_profile : profile_load)(profile, input, &failure)) {
            complain("%s", failure.message);
            whole = false;
        }
    }
    profile->measured.is_partial = !whole;
    if (!whole && profile->counts == COUNTS_EXACT) {
        profile->counts = COUNTS_APPROXIMATE;
        profile_add_notice(profile, "an input could not be read, and is missing from the sums");
    }
    return whole;
}

bool view_load(struct view *view, const struct view_options *options, int count, char **paths)
{
    struct rules rules = {0};
    struct failure failure;
    bool whole = !options->rules || rules_read(&rules, options->rules, &failure);

    *view = (struct view){
        .profile.loading = options->loading,
        .sources = {&view->profile, .maps = options->source_maps},
        .report = {.profile = &view->profile, .sources = &view->sources, .limit = options->limit}};
    if (isatty(STDERR_FILENO))
        view->profile.loading.show_progress = show_progress;
    if (!whole)
        complain("%s", failure.message);
    else
        whole = load_inputs(&view->profile, count, paths);
    if (options->rules)
        profile_apply_rules(&view->profile, &rules);
    rules_free(&rules);
    return whole;
}

static bool choose_metric(struct profile *profile, const char *name, struct failure *failure)
{
    profile->measured.main_metric = profile_find_metric(profile, name);
    failure_set(failure, "'%s' is no metric of this profile; %s", name,
                profile->measured.metrics.count ? "there are:" : "it has only samples and counts");
    ARRAY_EACH (metric, &profile->measured.metrics)
        failure_set(failure, "%s%s %s", failure->message,
                    metric > profile->measured.metrics.items ? "," : "", metric->name);
    return profile->measured.main_metric != NO_INDEX;
}

/* Levels are keys too, so names can be checked only against the profile.  */
bool view_resolve_keys(struct view *view, const struct view_options *options)
{
    struct report *report = &view->report;
    struct failure failure;
    bool is_known = true;

    report->keys.count = report->conditions.count = 0;
    ARRAY_EACH (formula, &options->formulas)
        is_known = is_known && profile_derive_metric(report->profile, *formula, &failure);
    is_known =
        is_known && (!options->metric || choose_metric(report->profile, options->metric, &failure));
    ARRAY_EACH (name, &options->keys)
        is_known =
            is_known && key_parse(report->profile, *name, array_extend(&report->keys, 1), &failure);
    ARRAY_EACH (text, &options->conditions) {
        struct condition *condition = array_extend(&report->conditions, 1);
        const char *equals = strchrnul(*text, '=');
        char *name = memory_format("%.*s", (int)(equals - *text), *text);

        is_known = is_known && key_parse(report->profile, name, &condition->key, &failure);
        condition->value = equals[0] && equals[1] ? equals + 1 : NULL;
        free(name);
    }
    if (!is_known)
        complain("%s", failure.message);
    return is_known;
}

static bool is_same_file(const char *left, const char *right)
{
    struct stat a;
    struct stat b;

    return stat(left, &a) == 0 && stat(right, &b) == 0 && S_ISREG(a.st_mode) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

bool view_open_output(struct view *view, const struct view_options *options)
{
    if (options->output && recording_is_at(options->output)) {
        complain("%s is a recording, and -o would overwrite it", options->output);
        return false;
    }
    ARRAY_EACH (input, &view->profile.inputs) {
        if (options->output && is_same_file(options->output, input->path)) {
            complain("%s is an input, and -o would overwrite it", options->output);
            return false;
        }
    }
    view->report.out = options->output ? fopen(options->output, "we") : stdout;
    if (!view->report.out)
        complain("cannot create %s: %s", options->output, strerror(errno));
    view->report.with_colour = view->report.out && wants_colour(view->report.out);
    return view->report.out;
}

bool view_close_output(struct view *view, const struct view_options *options)
{
    const bool written =
        finish_output(view->report.out, options->output ? options->output : "standard output");

    if (options->output)
        fclose(view->report.out);
    return written;
}

void view_free(struct view *view)
{
    source_shelf_free(&view->sources);
    array_free(&view->report.keys);
    array_free(&view->report.conditions);
    profile_free(&view->profile);
}
