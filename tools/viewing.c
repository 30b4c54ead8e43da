#include "tools/viewing.h"

#include "lib/format/recording.h"
#include "lib/db/input.h"
#include "lib/import/load.h"
#include "lib/import/recording/unrun.h"
#include "lib/profile/formula.h"
#include "lib/profile/rules.h"
#include "tools/terminal.h"

#include <dirent.h>
#include <sys/stat.h>
#include <errno.h>
#include <string.h>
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

static enum order order_argument(const struct syntax *syntax)
{
    static const char *const names[] = {
        [ORDER_SELF] = "self", [ORDER_TOTAL] = "total", [ORDER_COUNT] = "count"};

    for (enum order order = ORDER_SELF; order < COUNT_OF(names); order++)
        if (strcmp(optarg, names[order]) == 0)
            return order;
    usage_error(syntax->command, "--sort takes self, total or count, not '%s'", optarg);
}

void take_view_option(struct view_options *options, const struct syntax *syntax, int option)
{
    for (char *rest = option == 'b' ? optarg : NULL; rest;)
        array_push(&options->keys, strsep(&rest, ","));
    if (option == 'w' && !condition_parse(optarg, array_extend(&options->conditions, 1)))
        usage_error(syntax->command, "--where takes KEY=VALUE or KEY~PATTERN, not '%s'", optarg);
    if (option == 's')
        options->order = order_argument(syntax);
    options->with_full_names |= option == 'N';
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

void view_options_need(struct view_options *options, unsigned kinds)
{
    const unsigned of_threads = key_range(KEY_THREAD, KEY_HOST);

    ARRAY_EACH (name, &options->keys)
        kinds |= 1u << key_kind_named(*name);
    ARRAY_EACH (condition, &options->conditions) {
        kinds |= 1u << condition->key.kind & ~of_threads;
        options->loading.omits_unrun_lines &= !key_is_code(condition->key.kind);
    }
    /* Rules find functions by their files.  */
    kinds |= options->rules ? 1u << KEY_FILE : 0;
    options->thread_conditions = conditions_of_kinds(&options->conditions, of_threads);
    options->loading.thread_conditions = &options->thread_conditions;
    options->loading.unused_keys = ~kinds;
    options->level_conditions = conditions_of_kinds(&options->conditions, 1u << KEY_LEVEL);
    if (options->level_conditions.count && !options->rules)
        options->loading.level_conditions = &options->level_conditions;
}

void view_options_part_tags(struct view_options *options, bool shows_tags)
{
    /* A level may be called as these are.  */
    const unsigned of_tags = 1u << KEY_LEVEL | 1u << KEY_GROUP | 1u << KEY_FILE;
    const unsigned of_code = key_range(KEY_MODULE, KEY_PATH);
    unsigned kinds = shows_tags ? 1u << KEY_LEVEL : 0;

    ARRAY_EACH (name, &options->keys)
        kinds |= 1u << key_kind_named(*name);
    ARRAY_EACH (condition, &options->conditions)
        kinds |= 1u << condition->key.kind | (of_tags >> condition->key.kind & 1 ? of_code : 0);
    options->loading.may_part_tags = !options->rules && !((kinds & of_tags) && (kinds & of_code));
}

void view_options_free(struct view_options *options)
{
    array_free(&options->keys);
    array_free(&options->conditions);
    array_free(&options->thread_conditions);
    array_free(&options->level_conditions);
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

/* Its notices are told here, since it is mostly for a format that has no room for them.  */
static bool load_unrun_code(struct profile *profile, const string_array *paths)
{
    string_array *notices = &profile->run.notices;
    const size_t earlier = notices->count;
    struct failure failure;
    const bool whole = profile_load_unrun_code(profile, paths, &failure);

    for (size_t i = earlier; i < notices->count; i++)
        complain("note: %s", notices->items[i]);
    notices->count = earlier;
    if (!whole)
        complain("%s", failure.message);
    return whole;
}

/* Tells of the recordings that were to replace PATH, and returns whether there are any.  */
static bool mention_unfinished(const char *path)
{
    const char *name = basename(path);
    char *folder = memory_format("%.*s.", (int)(name - path), path);
    char *prefix = memory_format("%s" UNFINISHED_SUFFIX, name);
    DIR *listing = opendir(folder);
    struct stat finished = {0};
    struct stat status;
    bool has_any = false;

    stat(path, &finished);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        if (strncmp(entry->d_name, prefix, strlen(prefix)) != 0 ||
            fstatat(dirfd(listing), entry->d_name, &status, 0) != 0 ||
            status.st_mtime < finished.st_mtime)
            continue;
        complain("note: a recorder that was killed, or is still at work, has left %.*s%s; name "
                 "that file to see it",
                 (int)(name - path), path, entry->d_name);
        has_any = true;
    }
    if (listing)
        closedir(listing);
    free(prefix);
    free(folder);
    return has_any;
}

static bool load_inputs(struct profile *profile, int count, char **paths)
{
    string_array unrun = {0};
    struct failure failure;
    bool whole = true;

    if (count == 0 && !mention_unfinished(DEFAULT_RECORDING) &&
        access(DEFAULT_RECORDING, F_OK) != 0)
        complain("there is no " DEFAULT_RECORDING
                 " here; run 'tagprof record -- COMMAND' first, or name a recording");
    if (count == 0 && access(DEFAULT_RECORDING, F_OK) != 0)
        return false;
    for (int i = 0; i < count; i++)
        mention_unfinished(paths[i]);
    for (int i = 0; i == 0 || i < count; i++) {
        const char *input = count ? paths[i] : DEFAULT_RECORDING;

        /* Compiled code is an input only beside another.  */
        if (unrun.count + 1 < (size_t)count && unrun_code_is_at(input)) {
            array_push(&unrun, input);
        } else if (!(db_names_trial(input) ? db_load_profile : profile_load)(profile, input,
                                                                             &failure)) {
            complain("%s", failure.message);
            whole = false;
        }
    }
    whole &= load_unrun_code(profile, &unrun);
    array_free(&unrun);
    profile->run.is_partial = !whole;
    if (!whole && profile->run.counts == QUALITY_EXACT) {
        profile->run.counts = QUALITY_ESTIMATED;
        profile_add_notice(profile, "an input could not be read, and is missing from the sums");
    }
    return whole;
}

bool view_load(struct view *view, const struct view_options *options, int count, char **paths)
{
    struct rules rules = {0};
    struct failure failure;
    bool whole = !options->rules || rules_read(&rules, options->rules, &failure);

    *view = (struct view){.sources = {&view->profile, .maps = options->source_maps},
                          .report = {.profile = &view->profile,
                                     .sources = &view->sources,
                                     .limit = options->limit,
                                     .order = options->order,
                                     .with_full_names = options->with_full_names}};
    profile_init(&view->profile, options->loading);
    view->profile.loading.may_part_tags &= count <= 1;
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

bool view_load_sparingly(struct view *view, struct view_options *options, int count, char **paths,
                         join_test *joins, const void *state)
{
    if (recording_is_at(count ? paths[0] : DEFAULT_RECORDING))
        view_options_part_tags(options, false);

    const bool whole = view_load(view, options, count, paths);
    if (!view->profile.has_parted_tags || !joins(&view->profile, state))
        return whole;
    view_free(view);
    options->loading.may_part_tags = false;
    return view_load(view, options, count, paths);
}

static bool choose_metric(struct profile *profile, const char *name, struct failure *failure)
{
    const char *separator = "; there are:";

    profile->chosen_metric = profile_find_cost(profile, name);
    failure_set(failure, "'%s' is no metric of this profile", name);
    ARRAY_EACH (metric, &profile->metrics) {
        if (metric_is_cost(metric)) {
            failure_set(failure, "%s%s %s", failure->message, separator, metric->name);
            separator = ",";
        }
    }
    return profile->chosen_metric != NO_INDEX;
}

static void note_miss(struct view *view, const char *message)
{
    complain("--where: %s", message);
    profile_add_notice(&view->profile, "%s", message);
    view->lacks_selection = true;
}

/* Says so if a condition names what is not there, or if nothing meets them all.  */
static void prepare_conditions(struct view *view)
{
    const condition_array *conditions = &view->report.conditions;
    struct failure failure;
    struct answer answer;

    ARRAY_EACH (condition, conditions) {
        if (!condition_prepare(&view->profile, condition) && !condition->is_negated) {
            condition_describe_miss(&view->profile, condition, &failure);
            note_miss(view, failure.message);
        }
        condition_note_candidates(&view->profile, condition);
    }
    if (view->lacks_selection || !conditions->count)
        return;

    /* Counted calls are found only by both their ends, and a block without instructions only by its
     * runs.  */
    key_array keys = {0};
    ARRAY_EACH (condition, conditions) {
        if (condition->key.kind == KEY_CALLER)
            array_push(&keys, key_of_kind(KEY_FUNCTION));
        else if (key_range(KEY_LINE, KEY_BLOCK) & 1u << condition->key.kind)
            array_push(&keys, condition->key);
    }
    profile_query(&view->profile, &keys, conditions, &answer);
    array_free(&keys);
    if (!answer.rows.count)
        note_miss(view, "nothing that was measured meets all the conditions");
    answer_free(&answer);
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
    ARRAY_EACH (condition, &options->conditions) {
        array_push(&report->conditions, *condition);
        is_known = is_known && key_parse(report->profile, condition->key.name,
                                         &array_last(&report->conditions)->key, &failure);
    }
    if (is_known)
        prepare_conditions(view);
    else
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
    ARRAY_EACH (input, &view->profile.run.inputs) {
        if (options->output && is_same_file(options->output, input->path)) {
            complain("%s is an input, and -o would overwrite it", options->output);
            return false;
        }
    }
    view->output =
        options->opens_page && !options->output ? make_temporary_page() : options->output;
    if (options->opens_page && !view->output)
        return false;

    FILE *out = view->output ? fopen(view->output, "we") : stdout;
    if (!out) {
        complain("cannot create %s: %s", view->output, strerror(errno));
        return false;
    }
    view->report.with_colour = wants_colour(out);
    fit_terminal(out);
    view->pager = view->output ? NULL : start_pager();
    view->report.out = view->pager ? view->pager : out;
    return true;
}

bool view_close_output(struct view *view, const struct view_options *options)
{
    /* Its user may have left before the end.  */
    if (view->pager) {
        pclose(view->pager);
        return true;
    }

    const bool written =
        finish_output(view->report.out, view->output ? view->output : "standard output");
    if (view->output)
        fclose(view->report.out);
    return written && (!options->opens_page || show_in_browser(view->output));
}

const char *choose_format(const struct syntax *syntax, const struct view_options *options,
                          const char *format)
{
    if (options->opens_page && format && strcmp(format, "html") != 0)
        usage_error(syntax->command, "--open shows the format html, and not %s", format);
    return format ? format : options->opens_page ? "html" : "text";
}

void view_free(struct view *view)
{
    source_shelf_free(&view->sources);
    array_free(&view->report.keys);
    array_free(&view->report.conditions);
    profile_free(&view->profile);
}
