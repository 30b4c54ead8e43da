#include "plugin/tags/rules.h"

#include "plugin/common/line-directives.h"
#include "plugin/common/names.h"
#include "plugin/common/paths.h"
#include "plugin/common/precompiled.h"
#include "plugin/tags/arguments.h"
#include "plugin/tags/coroutines.h"
#include "plugin/tags/switch-arms.h"
#include "plugin/unit/unit.h"

#include "cfghooks.h"
#include "langhooks.h"

extern "C" {
#include "lib/format/names.h"
#include "lib/format/rules.h"
}

namespace tagprof
{
namespace
{

std::vector<const char *> paths;
struct rules rules;

// For each rule that has matched: the functions, and the names of the tags that they got.
std::map<const rule *, std::set<std::pair<std::string, std::string>>> matches;

// A function's name is known only later, so these are of every function.
std::map<const rule *, std::map<position, region>> arms;

// The files that some #line within a function names.
std::set<std::string> action_files;

void add_arms(const rule *giver, const std::vector<region> &found)
{
    for (const region &arm : found) {
        arms[giver].emplace(arm.first, arm);
        remember("arms", {giver->title, arm.marked.name, spell_position(arm.first),
                          spell_position(arm.last)});
    }
}

tree visit_switch(tree *node, int *walk_subtrees, void *)
{
    if (TYPE_P(*node))
        *walk_subtrees = false;
    if (TREE_CODE(*node) == SWITCH_STMT)
        ARRAY_EACH (each, &rules.list)
            if (each->kind == RULE_SWITCH && is_switch_on(*node, each->variable))
                add_arms(each, arms_of(*node));
    return NULL_TREE;
}

void recall_arms()
{
    for (const fact &arm : recall("arms"))
        ARRAY_EACH (each, &rules.list)
            if (arm[0] == each->title)
                add_arms(each, {{{"", arm[1]}, read_position(arm[2]), read_position(arm[3])}});
}

// An actor goes by the name of its coroutine.
std::string symbol_of(tree function)
{
    const char *symbol =
        targetm.strip_name_encoding(IDENTIFIER_POINTER(DECL_ASSEMBLER_NAME(function)));

    return is_actor(function) ? source_name(function) : symbol;
}

std::string shown_name(tree function)
{
    return lang_GNU_Fortran() && DECL_NAME(function) ? IDENTIFIER_POINTER(DECL_NAME(function))
                                                     : symbol_of(function);
}

// Whether some function that the unit defines or uses fits GIVER with all its scopes.
bool has_qualified_fit(const rule *giver)
{
    static std::map<const rule *, bool> known;
    const auto entry = known.emplace(giver, false);
    cgraph_node *node;

    if (entry.second)
        FOR_EACH_FUNCTION (node)
            entry.first->second |= name_matches(giver->pattern, symbol_of(node->decl).c_str());
    return entry.first->second;
}

// As in reports, outer scopes may be left out where no function fits better.  A unit does not see
// the whole program, so the system's headers, with their `get` and `sort`, must be named in full.
bool is_named_by(const rule *giver, tree function)
{
    const std::string symbol = symbol_of(function);
    const enum name_fit fit = name_fit(giver->pattern, symbol.c_str(), true);

    if (lang_GNU_Fortran())
        return fit != FIT_NONE ||
               name_fit(giver->pattern, (shown_name(function) + "_").c_str(), true) != FIT_NONE;
    return fit > FIT_LOOSE || (fit == FIT_LOOSE && symbol.compare(0, 2, "_Z") == 0 &&
                               (!DECL_IN_SYSTEM_HEADER(function) || strstr(giver->pattern, "::")) &&
                               !has_qualified_fit(giver));
}

using directive_range = std::pair<const line_directive *, const line_directive *>;

directive_range directives_within(const function *fun)
{
    const std::vector<line_directive> &all = line_directives();
    const auto first_after = [&](location_t location) {
        const position where = position_of(location);
        return std::partition_point(
            all.data(), all.data() + all.size(),
            [&](const line_directive &each) { return !where.empty() && each.start <= where[0]; });
    };
    const line_directive *first = first_after(DECL_SOURCE_LOCATION(fun->decl));

    return {first, std::max(first, first_after(end_of_function(fun)))};
}

std::string name_of(const line_directive &origin)
{
    return file_name(origin.file) + ":" + std::to_string(origin.line);
}

class rule_applier
{
public:
    explicit rule_applier(const function *fun)
        : m_fun(fun), m_location(DECL_SOURCE_LOCATION(fun->decl)), m_symbol(symbol_of(fun->decl))
    {
    }

    region_map apply()
    {
        ARRAY_EACH (each, &rules.list) {
            if (each->kind == RULE_SWITCH || each->kind == RULE_LABEL)
                apply_arms(each);
            else if (each->kind == RULE_LINE)
                apply_line(each);
            else if (each->kind == RULE_FUNCTION ? is_named_by(each, m_fun->decl)
                                                 : rule_covers_file(each, LOCATION_FILE(m_location),
                                                                    shift_at(m_location).file))
                add_whole(each, taken_string(rule_tag_name(each, shown_name(m_fun->decl).c_str())));
        }
        m_regions.close();
        return std::move(m_regions);
    }

private:
    void add(const rule *giver, const std::string &name, const position &first,
             const position &last)
    {
        const bool wins = m_taken.emplace(giver->level, first).second;

        matches[giver].emplace(m_symbol, wins ? name : "");
        if (wins)
            m_regions.add({{giver->level, name}, first, last});
    }

    void add_whole(const rule *giver, const std::string &name)
    {
        add(giver, name, {}, {MAX_LOCATION_T});
    }

    void apply_arms(const rule *giver)
    {
        const position last = last_position_of(m_fun);

        if (!is_named_by(giver, m_fun->decl))
            return;
        for (auto arm = arms[giver].lower_bound(position_of(m_location));
             arm != arms[giver].end() && arm->first < last; ++arm)
            add(giver, arm->second.marked.name, arm->second.first, arm->second.last);
    }

    // A grammar's own functions come from it too, and must not take the time of the actions that
    // call them.  So whole functions get tags only from a file that has no actions.
    void apply_line(const rule *giver)
    {
        const directive_range within = directives_within(m_fun);
        const line_directive *own = directive_at(m_location);

        for (const line_directive *each = within.first; each != within.second; each++) {
            if (!file_matches(giver->pattern, each->file))
                continue;
            add(giver, name_of(*each), {each->start},
                {each + 1 == within.second ? MAX_LOCATION_T : each[1].start - 1});
            add_whole(giver, std::string(lang_hooks.decl_printable_name(m_fun->decl, 1)) +
                                 " (table-driven)");
        }
        if (own && file_matches(giver->pattern, own->file) && !action_files.count(own->file))
            add_whole(giver, name_of(*own));
    }

    const function *m_fun;
    const location_t m_location;
    const std::string m_symbol;
    region_map m_regions;
    std::set<std::pair<std::string, position>> m_taken;
};

} // namespace

void read_rules(const char *file)
{
    const size_t known = rules.list.count;
    failure why;

    paths.push_back(file);
    if (!rules_read(&rules, file, &why))
        error_at(UNKNOWN_LOCATION, "tagprof: %s", why.message);
    for (size_t i = known; i < rules.list.count; i++) {
        const string_array &levels = rules.list.items[i].levels;

        if (!declare_levels({levels.items, levels.items + levels.count}))
            error_at(UNKNOWN_LOCATION,
                     "tagprof: the rule %s puts levels in another order than an earlier one",
                     rules.list.items[i].title);
    }
}

const std::vector<const char *> &rules_paths()
{
    return paths;
}

void find_arms(tree function)
{
    if (rules.list.count)
        walk_tree_without_duplicates(&DECL_SAVED_TREE(function), visit_switch, nullptr);
    ARRAY_EACH (each, &rules.list)
        if (each->kind == RULE_LABEL)
            add_arms(each, labelled_arms(DECL_SAVED_TREE(function), each->variable));
}

void survey_origins()
{
    cgraph_node *node;

    if (!rules.list.count)
        return;
    recall_arms();
    FOR_EACH_FUNCTION_WITH_GIMPLE_BODY(node)
    {
        const directive_range within =
            node->get_fun() ? directives_within(node->get_fun()) : directive_range();
        for (const line_directive *each = within.first; each != within.second; each++)
            action_files.insert(each->file);
    }
}

region_map rule_regions(const function *fun)
{
    return rules.list.count ? rule_applier(fun).apply() : region_map();
}

static bool is_for_argument(const rule &each)
{
    return each.kind == RULE_ARGUMENT || each.kind == RULE_STATEMENT;
}

static void enter_arguments(function *fun)
{
    gimple_seq code = nullptr;

    ARRAY_EACH (each, &rules.list) {
        if (!is_for_argument(*each) || is_outlined_part(fun->decl) || !is_named_by(each, fun->decl))
            continue;

        const std::string obstacle =
            lookup_attribute("always_inline", DECL_ATTRIBUTES(fun->decl)) ? "it is always inlined"
            : is_coroutine_helper(fun)                                    ? "it is a coroutine"
                                       : enter_argument(fun->decl, each->variable, each->level,
                                                        each->kind == RULE_STATEMENT, &code);
        if (obstacle.empty())
            matches[each].emplace(symbol_of(fun->decl), "$" + std::string(each->variable));
        else
            warning_at(DECL_SOURCE_LOCATION(fun->decl), 0,
                       "tagprof: the rule %s cannot tag %qD, since %s", each->title, fun->decl,
                       obstacle.c_str());
    }
    if (!code)
        return;
    gsi_insert_seq_on_edge_immediate(single_succ_edge(ENTRY_BLOCK_PTR_FOR_FN(fun)), code);
    cgraph_edge::rebuild_edges();
}

void apply_argument_rules()
{

    cgraph_node *node;

    if (seen_error() ||
        std::none_of(rules.list.items, rules.list.items + rules.list.count, is_for_argument))
        return;
    FOR_EACH_FUNCTION_WITH_GIMPLE_BODY(node)
    {
        push_cfun(node->get_fun());
        gimple_register_cfg_hooks();
        enter_arguments(cfun);
        pop_cfun();
    }
}

void note_rules()
{
    ARRAY_EACH (each, &rules.list) {
        if (each->kind != RULE_LEVELS && matches[each].empty())
            add_note(NOTE_IDLE_RULE, {each->title});
        for (const auto &match : matches[each])
            add_note(NOTE_MATCHED_RULE, {each->title, match.first, each->level, match.second});
    }
}

} // namespace tagprof
