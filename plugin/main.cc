// The plugin's entry: its arguments, and where its passes go.
#include "plugin/arch/arch.h"
#include "plugin/code/editor.h"
#include "plugin/common/callees.h"
#include "plugin/common/line-directives.h"
#include "plugin/common/names.h"
#include "plugin/common/pass.h"
#include "plugin/count/counters.h"
#include "plugin/count/guards.h"
#include "plugin/count/probes.h"
#include "plugin/feedback/finder.h"
#include "plugin/feedback/use.h"
#include "plugin/source/tally.h"
#include "plugin/split/split.h"
#include "plugin/tags/coroutines.h"
#include "plugin/tags/halves.h"
#include "plugin/tags/openmp.h"
#include "plugin/tags/passes.h"
#include "plugin/tags/rules.h"
#include "plugin/tags/timers.h"
#include "plugin/tags/turns.h"
#include "plugin/unit/loop-lines.h"
#include "plugin/unit/unit.h"

#include "langhooks.h"
#include "plugin-version.h"
#include "plugin/feedback/weights.h"

#include <dlfcn.h>

#define EXPORTED __attribute__((visibility("default")))

EXPORTED int plugin_is_GPL_compatible;

namespace tagprof
{
namespace
{

counter_options options;
bool wants_dumps;

enum timer_choice {
    AUTO_TIMERS,
    ALL_TIMERS,
    NO_TIMERS
} timers;

bool is_linking()
{
    return strcmp(lang_hooks.name, "GNU GIMPLE") == 0;
}

bool same_compiler(const plugin_gcc_version *loader)
{
    // Not the configure arguments: some distributions rewrite them in the plugin headers.
    const struct {
        const char *what, *ours, *theirs;
    } parts[] = {
        {"version", gcc_version.basever, loader->basever},
        {"date", gcc_version.datestamp, loader->datestamp},
        {"development phase", gcc_version.devphase, loader->devphase},
        {"revision", gcc_version.revision, loader->revision},
    };

    for (const auto &part : parts) {
        if (strcmp(part.ours, part.theirs) != 0) {
            error("tagprof was built for a GCC with the %s %qs, and this one has %qs; build it "
                  "again with %<--with-gcc%> naming this compiler",
                  part.what, part.ours, part.theirs);
            return false;
        }
    }
    return true;
}

// The place of ARGUMENT's value among CHOICES.
size_t choose(const plugin_argument &argument, const std::vector<std::string> &choices)
{
    const char *value = argument.value ? argument.value : "";
    const size_t chosen = std::find(choices.begin(), choices.end(), value) - choices.begin();
    std::string listed;

    for (const std::string &choice : choices)
        listed += (listed.empty() ? "" : choice == choices.back() ? " or " : ", ") + choice;
    if (chosen == choices.size())
        error("tagprof: %<%s=%> takes %s, not %qs", argument.key, listed.c_str(), value);
    return chosen;
}

void choose_counters(size_t choice)
{
    options.with_counters = choice < 2;
    options.with_tallies = choice == 1;
}

void choose_sites(size_t choice)
{
    options.with_lean_sites = choice == 1;
    if (choice == 2)
        expect_tags();
}

bool is_same_file(const char *left, const char *right)
{
    struct stat first, second;

    return stat(left, &first) == 0 && stat(right, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

const char *same_among(const std::vector<const char *> &paths, const char *path)
{
    for (const char *each : paths)
        if (path && is_same_file(each, path))
            return each;
    return nullptr;
}

// Has READ take ARGUMENT's file of CONTENTS, unless that is KNOWN already: build systems repeat
// their flags.  At link time the objects have what came of the file, unless it is for the final
// code.
void take_file(const plugin_argument &argument, const char *contents, const char *known,
               void (*read)(const char *))
{
    if (!argument.value || !*argument.value)
        error("tagprof: %<%s=%> takes one file of %s", argument.key, contents);
    else if (known && !is_same_file(known, argument.value))
        error("tagprof: %<%s=%> takes one file of %s, not both %qs and %qs", argument.key, contents,
              known, argument.value);
    else if (!known && (!is_linking() || read == read_weights))
        read(argument.value);
}

bool read_argument(const plugin_argument &argument)
{
    const std::string key = argument.key;

    if (key == "counters")
        choose_counters(choose(argument, {"machine", "source", "none"}));
    else if (key == "values")
        options.with_values = !argument.value || choose(argument, {"yes", "no"}) == 0;
    else if (key == "use")
        take_file(argument, "feedback", feedback_path(), read_feedback);
    else if (key == "weights")
        take_file(argument, "feedback", weights_path(), read_weights);
    else if (key == "dump")
        wants_dumps = !argument.value || choose(argument, {"yes", "no"}) == 0;
    else if (key == "sites")
        choose_sites(choose(argument, {"inline", "lean", "wide"}));
    else if (key == "timers")
        timers = timer_choice(choose(argument, {"auto", "all", "none"}));
    else if (key == "tags")
        take_file(argument, "rules", same_among(rules_paths(), argument.value), read_rules);
    else
        error("tagprof: unknown argument %qs; there are %<counters%>, %<sites%>, %<tags%>, "
              "%<timers%>, %<values%>, %<use%>, %<weights%> and %<dump%>",
              argument.key);
    // A link-time compiler does not read the rules.
    if (key == "tags")
        expect_tags();
    return !seen_error();
}

// The folder that the plugin really is in, whichever link it was loaded through.
std::string own_folder()
{
    Dl_info self;
    if (!dladdr(&options, &self))
        return ".";

    char *path = lrealpath(self.dli_fname);
    std::string folder(path, lbasename(path) - path);
    free(path);
    return folder;
}

void add_passes(const char *plugin)
{
    add_gimple_pass(
        plugin, "*tagprof_constructs", PASS_POS_INSERT_BEFORE, "omplower",
        [](function *fun) { return flag_openmp ? hand_tags_to_constructs(fun) : void(), 0U; });
    if (options.with_counters || loaded_feedback())
        add_gimple_pass(plugin, "*tagprof_points", PASS_POS_INSERT_BEFORE, "cfg",
                        [](function *fun) { return number_points(fun), 0U; });
    add_gimple_pass(plugin, "*tagprof_vectors", PASS_POS_INSERT_AFTER, "vect",
                    [](function *fun) { return note_vectorised_loops(fun), 0U; });
    keep_loop_lines(plugin);
    if (loaded_feedback())
        use_feedback(plugin);
    if ((options.with_tallies && !is_linking()) ||
        (loaded_feedback() && loaded_feedback()->is_as_written))
        keep_graphs_as_written(plugin);
    if (options.with_tallies)
        make_room_for_tallies();
    // A link-time compiler may meet tallies whatever its own options are.
    if (options.with_tallies || is_linking())
        add_tally_passes(plugin);
    if (timers != NO_TIMERS || options.with_tallies)
        add_gimple_pass(
            plugin, "*tagprof_anchor", PASS_POS_INSERT_BEFORE, "cfg", [](function *fun) {
                return unit_has_pragmas() || !rules_paths().empty() ? anchor_loops(fun) : void(),
                       0U;
            });
    add_gimple_pass(plugin, "tagprof_mark", PASS_POS_INSERT_BEFORE, "ssa", [](function *fun) {
        const bool with_tallies = options.with_tallies && should_tally(fun->decl);
        if (flag_openmp)
            locate_library_calls(fun);
        return mark_statements(fun, timers != NO_TIMERS, with_tallies ? add_tallies : nullptr), 0U;
    });
    if (options.with_values) {
        add_gimple_pass(plugin, "*tagprof_switches", PASS_POS_INSERT_BEFORE, "ssa",
                        [](function *fun) { return probe_switches(fun), 0U; });
        add_gimple_pass(plugin, "*tagprof_operands", PASS_POS_INSERT_BEFORE, "optimized",
                        [](function *fun) { return probe_operands(fun), 0U; });
    }
    if (timers != ALL_TIMERS) {
        add_gimple_pass(plugin, "tagprof_omit", PASS_POS_INSERT_BEFORE, "retslot",
                        [](function *fun) { return omit_costly_timers(fun), 0U; });
        add_gimple_pass(plugin, "*tagprof_hide", PASS_POS_INSERT_BEFORE, "tailc",
                        [](function *fun) { return hide_timers(fun), 0U; });
        add_gimple_pass(plugin, "*tagprof_show", PASS_POS_INSERT_AFTER, "tailc",
                        [](function *fun) { return show_timers(fun), 0U; });
    }
    add_gimple_pass(plugin, "*tagprof_originals", PASS_POS_INSERT_BEFORE, "pre",
                    [](function *fun) { return note_original_code(fun), 0U; });
    add_gimple_pass(plugin, "*tagprof_copies", PASS_POS_INSERT_AFTER, "pre",
                    [](function *fun) { return place_copied_code(fun), 0U; });
    add_gimple_pass(plugin, "tagprof_register", PASS_POS_INSERT_AFTER, "optimized",
                    set_tag_register);
    // Any earlier, and GCC would still add instructions, such as the landing marks of CET.
    add_pass<rtl_opt_pass>(plugin, RTL_PASS, "tagprof_count", PASS_POS_INSERT_BEFORE, "shorten",
                           [](function *fun) { return instrument(fun, options), 0U; });
    add_pass<rtl_opt_pass>(plugin, RTL_PASS, "*tagprof_widen", PASS_POS_INSERT_BEFORE, "final",
                           [](function *) { return widen_retargeted_jumps(), 0U; });
}

void before_optimising(void *, void *)
{
    recall_levels();
    close_regions();
    find_halves();
    survey_origins();
    apply_argument_rules();
    if (options.with_tallies && !in_lto_p)
        keep_all_calls();
    leave_link_time_warning();
}

// Every function has been marked by now, and a link-time compiler has yet to be given the unit.
void after_marking(void *pass, void *)
{
    static bool is_done;
    const opt_pass *next = static_cast<opt_pass *>(pass);

    if (next->name && strcmp(next->name, "remove_symbols") == 0)
        release_halves();
    if (!next->name || strcmp(next->name, "opt_local_passes") != 0 || std::exchange(is_done, true))
        return;
    note_rules();
    if (options.with_counters)
        note_taken_functions();
    if (flag_generate_lto && !line_directives().empty())
        add_note(NOTE_LOST_PHYSICAL, {});
    leave_notes();
}

void after_inlining(void *, void *)
{
    find_recursion();
    survey_inlining();
}

void start(void *, void *)
{
    if (const char *reason = arch::unsupported_target())
        fatal_error(UNKNOWN_LOCATION, "tagprof %s", reason);
    start_unit();
}

} // namespace
} // namespace tagprof

EXPORTED int plugin_init(plugin_name_args *info, plugin_gcc_version *version)
{
    using namespace tagprof;
    static plugin_info about = {
        PACKAGE_VERSION,
        "counters=machine|source|none, sites=inline|lean|wide, tags=FILE, "
        "timers=auto|all|none, values, use=FILE, weights=FILE, dump; see tagprof(7)"};
    const char *plugin = info->base_name;

    if (!same_compiler(version))
        return 1;
    for (int i = 0; i < info->argc; i++)
        if (!read_argument(info->argv[i]))
            return 1;
    if (options.with_values && !options.with_counters) {
        error("tagprof: %<values%> needs counters; leave out %<counters=none%>");
        return 1;
    }

    register_callback(plugin, PLUGIN_INFO, nullptr, &about);
    register_callback(plugin, PLUGIN_START_UNIT, start, nullptr);
    register_callback(plugin, PLUGIN_ALL_IPA_PASSES_START, before_optimising, nullptr);
    register_callback(plugin, PLUGIN_PASS_EXECUTION, after_marking, nullptr);
    register_callback(
        plugin, PLUGIN_FINISH_UNIT, [](void *, void *) { finish_unit(); }, nullptr);
    register_callback(plugin, PLUGIN_ALL_IPA_PASSES_END, after_inlining, nullptr);
    register_pragmas(plugin, own_folder(), {feedback_path(), weights_path()});
    reserve_tag_register(plugin);
    make_room_in_coroutines();
    add_passes(plugin);
    register_split(plugin);
    // Before GCC 14, -fdump- does not know the names of a plugin's passes.
    for (const std::string &option : wants_dumps ? dump_options() : std::set<std::string>())
        g->get_dumps()->dump_switch_p(option.c_str());
    return 0;
}
