// Moves each statement into a block that carries its tags, while its location is still the
// parser's and before inlining has mixed it with others.
#include "plugin/arch/arch.h"
#include "plugin/common/blocks.h"
#include "plugin/tags/coroutines.h"
#include "plugin/tags/halves.h"
#include "plugin/tags/openmp.h"
#include "plugin/tags/passes.h"
#include "plugin/tags/rules.h"
#include "plugin/unit/unit.h"

#include "gimple-walk.h"

namespace tagprof
{
namespace
{

// The positions of the calls that enter or adopt tags and are certain to be in force, outermost
// first.
using entered_tags = std::vector<position>;

void follow(entered_tags &entered, const gimple *statement)
{
    if (effect_of(statement) == OPENS_TAG)
        entered.push_back(position_of(gimple_location(statement)));
    else if (effect_of(statement) == CLOSES_TAG && !entered.empty())
        entered.pop_back();
}

// What is entered at the start of each block, on every path to it.
std::map<basic_block, entered_tags> find_entered_tags(function *fun)
{
    const suspensions stops(fun);
    std::map<basic_block, entered_tags> at_start;
    std::vector<basic_block> work;
    const auto bring = [&](const entered_tags &entered, const_edge way) {
        auto known = at_start.emplace(way->dest, entered);

        if (known.second || known.first->second.size() > entered.size()) {
            known.first->second.resize(entered.size());
            work.push_back(way->dest);
        }
    };

    bring({}, single_succ_edge(ENTRY_BLOCK_PTR_FOR_FN(fun)));
    while (!work.empty()) {
        basic_block block = work.back();
        entered_tags entered = at_start[block];

        work.pop_back();
        for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
            follow(entered, gsi_stmt(at));
            if (stops.awaits.count(gsi_stmt(at)))
                for (edge resumption : stops.awaits.at(gsi_stmt(at)))
                    bring(entered, resumption);
        }
        for (edge out : block->succs)
            if (!stops.resumptions.count(out))
                bring(entered, out);
    }
    return at_start;
}

bool changes_tags(function *fun)
{
    basic_block block;

    FOR_EACH_BB_FN (block, fun)
        for (gimple *statement : statements_of(block))
            if (effect_of(statement) & OPENS_TAG)
                return true;
    return false;
}

context innermost_tags(const region_list &open, const entered_tags &entered)
{
    std::vector<tag> tags;

    for (auto inner = open.rbegin(); inner != open.rend(); ++inner) {
        const region &each = **inner;
        const auto known = std::find_if(tags.begin(), tags.end(), [&](const tag &other) {
            return other.level == each.marked.level;
        });

        if (known != tags.end()) {
            enclose(*known, each.marked);
            continue;
        }
        tags.push_back(each.marked);
        tags.back().yields =
            !entered.empty() && each.first <= entered.back() && entered.back() <= each.last;
    }
    return context_of(tags);
}

void forbid(tree function, const char *attribute)
{
    if (!lookup_attribute(attribute, DECL_ATTRIBUTES(function)))
        DECL_ATTRIBUTES(function) =
            tree_cons(get_identifier(attribute), NULL_TREE, DECL_ATTRIBUTES(function));
}

tree move_operand(tree *operand, int *walk_subtrees, void *data)
{
    if (!EXPR_P(*operand))
        *walk_subtrees = false;
    else if (TREE_BLOCK(*operand))
        TREE_SET_BLOCK(*operand, static_cast<tree>(static_cast<walk_stmt_info *>(data)->info));
    return NULL_TREE;
}

class marker
{
public:
    // The body of an OpenMP construct has the regions of the function that it was written in.
    explicit marker(function *fun)
        : m_fun(fun), m_written(function_around(fun)),
          m_first(position_of(DECL_SOURCE_LOCATION(m_written->decl))),
          m_last(last_position_of(m_written)), m_rules(rule_regions(m_written)),
          m_classes(class_regions(m_written->decl)),
          m_outermost(regions_at(position_of(DECL_SOURCE_LOCATION(fun->decl)))),
          m_own(innermost_tags(m_outermost, {}))
    {
        if (m_own)
            attach_to_function(fun->decl, m_own);
    }

    // The regions that the function goes on in, and does not enter.
    region_list inherited() const
    {
        return m_written == m_fun ? region_list() : m_outermost;
    }

    bool marked_anything() const
    {
        return m_own || !m_blocks.empty();
    }

    // Code with no location, or one outside the function as a default argument has, goes with
    // the code before it.
    bool find_regions(location_t location, region_list &open) const
    {
        position where = position_of(location);

        if (where.empty() || where < m_first || (!m_last.empty() && m_last < where) ||
            is_made_for_coroutine(m_fun, location))
            return false;
        open = regions_at(where);
        return true;
    }

    context tags_at(location_t location) const
    {
        return context_or(location, {}, m_own);
    }

    void mark(basic_block block, entered_tags entered)
    {
        context tags = is_actor(m_fun->decl) ? first_tags(block, entered) : m_own;

        for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
            gimple *statement = gsi_stmt(at);
            tags = context_or(gimple_location(statement), entered, tags);
            if (tags != m_own && gimple_block(statement)) {
                walk_stmt_info info = {};
                tree tagged = block_for(gimple_block(statement), tags);
                info.info = tagged;
                gimple_set_block(statement, tagged);
                walk_gimple_op(statement, move_operand, &info);
            }
            follow(entered, statement);
        }
        for (edge out : block->succs) {
            context jump_tags = context_or(out->goto_locus, entered, tags);
            if (jump_tags != m_own && LOCATION_BLOCK(out->goto_locus))
                out->goto_locus = set_block(out->goto_locus,
                                            block_for(LOCATION_BLOCK(out->goto_locus), jump_tags));
        }
    }

private:
    region_list regions_at(const position &where) const
    {
        const region_list &inner = pragma_regions().at(where);
        region_list open = m_rules.at(where);

        std::merge(inner.begin(), inner.end(), m_classes.begin(), m_classes.end(),
                   std::back_inserter(open),
                   [](const region *a, const region *b) { return a->first < b->first; });
        return open;
    }

    context first_tags(basic_block block, const entered_tags &entered) const
    {
        region_list open;

        for (const gimple *statement : statements_of(block))
            if (find_regions(gimple_location(statement), open))
                return innermost_tags(open, entered);
        return m_own;
    }

    context context_or(location_t location, const entered_tags &entered, context previous) const
    {
        region_list open;

        return find_regions(location, open) ? innermost_tags(open, entered) : previous;
    }

    tree block_for(tree parent, context tags)
    {
        tree &block = m_blocks[{parent, tags}];

        if (!block)
            block = new_tagged_block(parent, tags);
        return block;
    }

    function *const m_fun;
    function *const m_written;
    const position m_first;
    const position m_last;
    const region_map m_rules;
    const region_list m_classes;
    const region_list m_outermost;
    const context m_own;
    std::map<std::pair<tree, context>, tree> m_blocks;
};

} // namespace

context innermost_tags(const region_list &open)
{
    return innermost_tags(open, {});
}

bool unit_may_have_tags()
{
    return unit_has_pragmas() || !rules_paths().empty() || unit_calls("enter");
}

void mark_statements(function *fun, bool with_timers, tally_adder add_tallies)
{
    // A half's own regions would last as long as its tag.
    const bool is_left_bare = is_half(fun->decl) || is_coroutine_helper(fun);

    const bool is_entering = !is_half(fun->decl) && changes_tags(fun);
    std::map<basic_block, entered_tags> entered;
    basic_block block;

    // A run-time tag ends with the function that entered it, so that must stay one function.
    if (is_entering) {
        DECL_UNINLINABLE(fun->decl) = true;
        forbid(fun->decl, "noinline");
        if (is_actor(fun->decl) && !resume_tags(fun))
            warning_at(DECL_SOURCE_LOCATION(fun->decl), 0,
                       "tagprof: the run-time tags of %qD end where it is suspended; include "
                       "%<tagprof.h%> before it, and give it internal linkage",
                       fun->decl);
        entered = find_entered_tags(fun);
    }
    if (!unit_may_have_tags() || is_left_bare) {
        if (add_tallies)
            add_tallies(
                fun, [] { return std::vector<tag_entry>(); }, [](location_t) { return context(); });
        remove_anchors(fun);
        return;
    }

    marker statements(fun);
    const region_finder find = [&](location_t location, region_list &open) {
        return statements.find_regions(location, open);
    };
    FOR_EACH_BB_FN (block, fun)
        statements.mark(block, entered[block]);
    // Folding two equal functions into one would give one's work to the other's tags.
    if (statements.marked_anything())
        forbid(fun->decl, "no_icf");
    if (add_tallies)
        add_tallies(
            fun, [&] { return find_entries(fun, find, statements.inherited()); },
            [&](location_t location) { return statements.tags_at(location); });
    if (with_timers && arch::can_instrument(fun->decl))
        add_timers(fun, find, statements.inherited(), is_entering);
    remove_anchors(fun);
}

} // namespace tagprof
