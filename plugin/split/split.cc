// The pragmas of split annotations: which declarations are annotated, and where the pipelines are.
#include "plugin/split/split.h"

#include "plugin/common/pass.h"
#include "plugin/common/precompiled.h"
#include "plugin/split/functions.h"
#include "plugin/split/passes.h"
#include "plugin/tags/passes.h"
#include "plugin/tags/regions.h"

#include "c-family/c-pragma.h"

// lto1 has no front end, and the last two are for C++.
// NOLINTBEGIN(readability-redundant-declaration)
void c_register_pragma_with_expansion(const char *, const char *, pragma_handler_1arg)
    __attribute__((weak));
bool at_class_scope_p() __attribute__((weak));
bool dependent_type_p(tree) __attribute__((weak));
// NOLINTEND(readability-redundant-declaration)

namespace tagprof
{
namespace
{

std::map<unsigned, std::vector<annotation>> annotations; // By DECL_UID.

// Annotations that wait for the next declaration, and those for the function that is being defined.
std::vector<spelled_annotation> waiting;
std::multimap<std::string, spelled_annotation> defining;

// Inner ones come first, as they end first.
std::vector<std::pair<position, position>> pipelines;
std::map<unsigned, std::vector<location_t>> open_pipelines; // By their function's DECL_UID.

bool can_annotate(const spelled_annotation &spelled, tree declaration)
{
    if (!prototype_of(declaration))
        error_at(
            spelled.location,
            "%<#pragma tagprof splittable%> is for a function or a pointer to one, outside any "
            "class, and %qD is neither",
            declaration);
    else if (dependent_type_p && dependent_type_p(TREE_TYPE(declaration)))
        error_at(spelled.location,
                 "a template cannot be annotated; annotate a function that calls it");
    else
        return true;
    return false;
}

void annotate(const spelled_annotation &spelled, tree declaration)
{
    annotation fitted;

    if (can_annotate(spelled, declaration) && fit_annotation(spelled, declaration, fitted)) {
        learn_defaults(fitted);
        annotations[DECL_UID(declaration)].push_back(fitted);
    }
}

// CMake's precompiled headers count as the system's, in which GCC keeps quiet.
tree start_split_pragma()
{
    static bool has_warned;

    if (is_precompiling() && !std::exchange(has_warned, true))
        warning_at(UNKNOWN_LOCATION, 0,
                   "tagprof: a precompiled header keeps no split annotations or pipelines, such as "
                   "that at %s:%d; leave that file out of it",
                   LOCATION_FILE(input_location), LOCATION_LINE(input_location));
    return start_pragma();
}

void read_splittable(cpp_reader *)
{
    spelled_annotation spelled;

    start_split_pragma();
    if (!parse_annotation(spelled))
        return;
    if (at_class_scope_p && at_class_scope_p())
        error_at(spelled.location,
                 "a member cannot be annotated; annotate a function that calls it");
    else if (spelled.targets.empty())
        waiting.push_back(spelled);
    for (const std::string &name : spelled.targets) {
        tree declaration = find_declaration(name);
        if (declaration && DECL_P(declaration))
            annotate(spelled, declaration);
        else
            error_at(spelled.location,
                     declaration
                         ? "%qs is overloaded; put the annotation before a declaration of it"
                         : "%qs has not been declared",
                     name.c_str());
    }
}

// On the way to a declaration, the parser finishes its parameters and the templates that they use.
bool is_on_the_way(tree declaration)
{
    return !DECL_P(declaration) || TREE_CODE(declaration) == PARM_DECL ||
           TREE_CODE(declaration) == FIELD_DECL ||
           (position_of(DECL_SOURCE_LOCATION(declaration)) < position_of(waiting[0].location) &&
            (!prototype_of(declaration) ||
             (DECL_CONTEXT(declaration) && TYPE_P(DECL_CONTEXT(declaration)))));
}

void finish_declaration(void *data, void *)
{
    tree declaration = static_cast<tree>(data);

    if (!waiting.empty() && declaration && !is_on_the_way(declaration))
        for (const spelled_annotation &spelled : std::exchange(waiting, {}))
            annotate(spelled, declaration);
}

const char *name_of(tree function)
{
    return DECL_NAME(function) ? IDENTIFIER_POINTER(DECL_NAME(function)) : "";
}

// The declaration may yet be merged into an earlier one, and has no parameters so far.
void start_function(void *data, void *)
{
    tree function = static_cast<tree>(data);

    if (!waiting.empty() && function && !is_on_the_way(function))
        for (const spelled_annotation &spelled : std::exchange(waiting, {}))
            if (can_annotate(spelled, function))
                defining.emplace(name_of(function), spelled);
}

void finish_function(void *data, void *)
{
    tree function = static_cast<tree>(data);

    if (!function || TREE_CODE(function) != FUNCTION_DECL)
        return;

    const auto own = defining.equal_range(name_of(function));
    for (auto each = own.first; each != own.second; ++each)
        annotate(each->second, function);
    defining.erase(own.first, own.second);

    const auto open = open_pipelines.find(DECL_UID(function));
    if (open != open_pipelines.end())
        for (location_t begin : std::exchange(open->second, {}))
            error_at(begin, "%<#pragma tagprof pipeline begin%> has no %<end%> in its function");
}

void finish_unit(void *, void *)
{
    for (const spelled_annotation &spelled : waiting)
        error_at(spelled.location,
                 "%<#pragma tagprof splittable%> must be followed by a declaration");
}

void read_pipeline(cpp_reader *)
{
    const location_t pragma = input_location;
    tree function = start_split_pragma();
    bool is_begin = false;

    if (!parse_pipeline(is_begin))
        return;
    if (!function) {
        error_at(pragma, "%<#pragma tagprof pipeline%> must be inside a function");
        return;
    }

    std::vector<location_t> &open = open_pipelines[DECL_UID(function)];
    if (is_begin) {
        open.push_back(pragma);
    } else if (open.empty()) {
        error_at(pragma, "%<#pragma tagprof pipeline end%> has no %<begin%> in its function");
    } else {
        pipelines.emplace_back(position_of(open.back()), position_of(pragma));
        open.pop_back();
    }
}

void register_split_pragmas(void *, void *)
{
    c_register_pragma_with_expansion("tagprof", "splittable", read_splittable);
    c_register_pragma_with_expansion("tagprof", "pipeline", read_pipeline);
}

} // namespace

size_t pipeline_at(location_t location)
{
    const position where = position_of(location);

    for (size_t i = 0; i < pipelines.size(); i++)
        if (pipelines[i].first < where && where < pipelines[i].second)
            return i + 1;
    return 0;
}

bool unit_has_pipelines()
{
    return !pipelines.empty();
}

const std::vector<annotation> *annotations_of(tree declaration)
{
    const auto found =
        DECL_P(declaration) ? annotations.find(DECL_UID(declaration)) : annotations.end();

    return found != annotations.end() ? &found->second : nullptr;
}

void register_split(const char *plugin)
{
    if (!c_register_pragma_with_expansion)
        return;
    register_callback(plugin, PLUGIN_PRAGMAS, register_split_pragmas, nullptr);
    register_callback(plugin, PLUGIN_FINISH_DECL, finish_declaration, nullptr);
    register_callback(plugin, PLUGIN_START_PARSE_FUNCTION, start_function, nullptr);
    register_callback(plugin, PLUGIN_FINISH_PARSE_FUNCTION, finish_function, nullptr);
    register_callback(plugin, PLUGIN_FINISH_UNIT, finish_unit, nullptr);
    register_callback(
        plugin, PLUGIN_ALL_IPA_PASSES_START,
        [](void *, void *) {
            if (!pipelines.empty())
                declare_levels({"stage", "call"});
        },
        nullptr);
    register_callback(
        plugin, PLUGIN_GGC_MARKING, [](void *, void *) { mark_kept(); }, nullptr);
    add_pass<gimple_opt_pass>(plugin, GIMPLE_PASS, "tagprof_capture", PASS_POS_INSERT_AFTER, "cfg",
                              [](function *fun) { return capture_calls(fun), 0U; });
    add_pass<gimple_opt_pass>(plugin, GIMPLE_PASS, "tagprof_barriers", PASS_POS_INSERT_BEFORE,
                              "ssa", [](function *fun) { return add_barriers(fun), 0U; });
}

} // namespace tagprof
