#include "plugin/tags/rules.h"

#include "plugin/common/line-directives.h"
#include "plugin/common/paths.h"
#include "plugin/tags/switch-arms.h"
#include "plugin/unit/unit.h"

#include "langhooks.h"

extern "C" {
#include "lib/format/names.h"
#include "lib/format/rules.h"
}

namespace tagprof
{
namespace
{

const char *path;
struct rules rules;
std::set<const rule *> matched;

// A function's name is known only later, so these are of every function.
std::map<const rule *, std::map<position, region>> arms;

// The files that some #line within a function names.
std::set<std::string> action_files;

tree visit_switch(tree *node, int *walk_subtrees, void *)
{
    if (TYPE_P(*node))
        *walk_subtrees = false;
    if (TREE_CODE(*node) == SWITCH_STMT)
        ARRAY_EACH (each, &rules.list)
            if (each->kind == RULE_SWITCH && is_switch_on(*node, each->variable))
                for (const region &arm : arms_of(*node))
                    arms[each].emplace(arm.first, arm);
    return NULL_TREE;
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

    return {first, std::max(first, first_after(fun->function_end_locus))};
}

std::string name_of(const line_directive &origin)
{
    return file_name(origin.file) + ":" + std::to_string(origin.line);
}

class rule_applier
{
public:
    explicit rule_applier(const function *fun)
        : m_fun(fun), m_location(DECL_SOURCE_LOCATION(fun->decl)),
          m_symbol(targetm.strip_name_encoding(IDENTIFIER_POINTER(DECL_ASSEMBLER_NAME(fun->decl))))
    {
    }

    region_map apply()
    {
        ARRAY_EACH (each, &rules.list) {
            if (each->kind == RULE_SWITCH)
                apply_switch(each);
            else if (each->kind == RULE_LINE)
                apply_line(each);
            else if (rule_covers(each, m_symbol, LOCATION_FILE(m_location),
                                 shift_at(m_location).file))
                add_whole(each, each->name);
        }
        m_regions.close();
        return std::move(m_regions);
    }

private:
    void add(const rule *giver, const std::string &name, const position &first,
             const position &last)
    {
        matched.insert(giver);
        if (m_taken.emplace(giver->level, first).second)
            m_regions.add({{giver->level, name}, first, last});
    }

    void add_whole(const rule *giver, const std::string &name)
    {
        add(giver, name, {}, {MAX_LOCATION_T});
    }

    void apply_switch(const rule *giver)
    {
        const position last = position_of(m_fun->function_end_locus);

        if (!name_matches(giver->pattern, m_symbol))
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
    const char *m_symbol;
    region_map m_regions;
    std::set<std::pair<std::string, position>> m_taken;
};

} // namespace

void read_rules(const char *file)
{
    failure why;

    path = file;
    if (!rules_read(&rules, path, &why))
        error_at(UNKNOWN_LOCATION, "tagprof: %s", why.message);
}

const char *rules_path()
{
    return path;
}

void find_switches(tree function)
{
    if (rules.list.count)
        walk_tree_without_duplicates(&DECL_SAVED_TREE(function), visit_switch, nullptr);
}

void survey_origins()
{
    cgraph_node *node;

    if (!rules.list.count)
        return;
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

void note_rules()
{
    ARRAY_EACH (each, &rules.list)
        add_note(matched.count(each) ? NOTE_MATCHED_RULE : NOTE_IDLE_RULE, {each->title});
}

} // namespace tagprof
