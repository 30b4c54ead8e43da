#include "plugin/tags/halves.h"

#include "plugin/common/blocks.h"
#include "plugin/common/callees.h"
#include "plugin/common/names.h"
#include "plugin/unit/unit.h"

#include "fold-const.h"
#include "tree-inline.h"

namespace tagprof
{
namespace
{

std::map<unsigned, unsigned> halves; // Their effects, by DECL_UID.
std::set<unsigned> forced;           // Those that are not always_inline by themselves.

bool is_always_inline(tree function)
{
    return lookup_attribute("always_inline", DECL_ATTRIBUTES(function));
}

cgraph_node *callee_node(const gimple *statement)
{
    tree callee = is_gimple_call(statement) ? gimple_call_fndecl(statement) : NULL_TREE;
    cgraph_node *node = callee ? cgraph_node::get(callee) : nullptr;

    return node ? node->ultimate_alias_target() : nullptr;
}

// The statements that FIRST leads to without an exception.  STOPS can end a path.
template <typename Stops> statement_list reached_from(gimple_stmt_iterator first, Stops stops)
{
    std::vector<gimple_stmt_iterator> work = {first};
    std::set<basic_block> seen;
    statement_list found;

    while (!work.empty()) {
        gimple_stmt_iterator at = work.back();

        work.pop_back();
        for (; !gsi_end_p(at) && !stops(gsi_stmt(at)); gsi_next(&at))
            found.push_back(gsi_stmt(at));
        if (gsi_end_p(at))
            for (edge out : gsi_bb(at)->succs)
                if (!(out->flags & EDGE_EH) && seen.insert(out->dest).second)
                    work.push_back(gsi_start_bb(out->dest));
    }
    return found;
}

statement_list reached_after(gimple *statement)
{
    gimple_stmt_iterator at = gsi_for_stmt(statement);

    gsi_next(&at);
    return reached_from(at, [](gimple *each) { return effect_of(each) & CLOSES_TAG; });
}

// What VALUE was loaded from, or else itself.
tree source_of(tree value)
{
    while (TREE_CODE(value) == SSA_NAME && gimple_assign_single_p(SSA_NAME_DEF_STMT(value)))
        value = gimple_assign_rhs1(SSA_NAME_DEF_STMT(value));
    return value;
}

// Tells apart the calls of tagprof_adopt that put back what an earlier one replaced.
void find_restorations(cgraph_node *node, const statement_list &statements)
{
    std::vector<tree> holders;
    const auto is_held = [&](tree value) {
        return std::any_of(holders.begin(), holders.end(), [&](tree holder) {
            return operand_equal_p(holder, value, 0) ||
                   operand_equal_p(holder, source_of(value), 0);
        });
    };
    bool has_adopted = false;

    for (gimple *each : statements) {
        const bool adopts = calls_stub(each, "adopt");

        if (adopts && !gimple_call_lhs(each) &&
            (DECL_CXX_DESTRUCTOR_P(node->decl) ||
             (has_adopted && is_held(gimple_call_arg(each, 0))))) {
            tree restore =
                stub_function("restore", uint64_type_node, {uint64_type_node, ptr_type_node});

            node->get_edge(each)->redirect_callee(cgraph_node::get(restore));
            gimple_call_set_fndecl(each, restore);
        } else if (gimple_get_lhs(each) &&
                   (adopts || calls_stub(each, "current") ||
                    (gimple_assign_single_p(each) && is_held(gimple_assign_rhs1(each))))) {
            holders.push_back(gimple_get_lhs(each));
        }
        has_adopted |= adopts;
    }
}

// What a function does with tags, apart from the paths of exceptions.
struct behaviour {
    unsigned effects = 0;
    unsigned own_effects = 0; // Those of its direct calls to the stub.
    bool enters = false;      // By a tagprof_enter of its own.
    bool ends_open = false;
    bool works_under_tag = false;
    location_t location = UNKNOWN_LOCATION;

    explicit behaviour(const statement_list &statements)
    {
        for (gimple *each : statements) {
            const unsigned effect = effect_of(each);

            effects |= effect;
            own_effects |= effect && !callee_node(each)->definition ? effect : 0;
            enters |= calls_stub(each, "enter");
            location = effect && !location ? gimple_location(each) : location;
            if (effect & OPENS_TAG)
                follow(each);
        }
    }

    void follow(gimple *opening)
    {
        for (gimple *each : reached_after(opening)) {
            ends_open |= is_a<greturn *>(each);
            works_under_tag |=
                is_a<gasm *>(each) || gimple_bb(each)->loop_father->num ||
                (gimple_has_volatile_ops(each) && !gimple_clobber_p(each)) ||
                (is_gimple_call(each) && !effect_of(each) && !calls_stub(each, "intern"));
        }
    }
};

// Why GCC could not inline NODE into all its callers, or null.
const char *obstacle_to_inlining(cgraph_node *node)
{
    function *fun = node->get_fun();
    bool has_foreign_caller = false;

    for (cgraph_edge *call : node->collect_callers())
        has_foreign_caller |= !targetm.target_option.can_inline_p(call->caller->decl, node->decl);
    if (lookup_attribute("noinline", DECL_ATTRIBUTES(node->decl)))
        return "it is marked noinline";
    if (node->get_availability() <= AVAIL_INTERPOSABLE)
        return "another library may replace it";
    if (has_foreign_caller)
        return "a caller is compiled for another target";
    return copy_forbidden(fun) || fun->calls_setjmp || fun->has_nonlocal_label ||
                   stdarg_p(TREE_TYPE(node->decl))
               ? "it cannot be inlined"
               : nullptr;
}

class half_finder
{
public:
    void find()
    {
        cgraph_node *node;

        FOR_EACH_FUNCTION_WITH_GIMPLE_BODY(node)
        if (has_effects(node)) {
            find_restorations(node, normal_statements(node));
            m_has_closer |= behaviour(normal_statements(node)).own_effects == CLOSES_TAG;
        }
        FOR_EACH_FUNCTION_WITH_GIMPLE_BODY(node)
        visit(node);
    }

private:
    static bool has_effects(const cgraph_node *node)
    {
        for (const cgraph_edge *call = node->callees; call; call = call->next_callee)
            if (effect_of(call->call_stmt))
                return true;
        return false;
    }

    static statement_list normal_statements(cgraph_node *node)
    {
        return reached_from(gsi_start_bb(single_succ(ENTRY_BLOCK_PTR_FOR_FN(node->get_fun()))),
                            [](gimple *) { return false; });
    }

    // Callees first.
    void visit(cgraph_node *node)
    {
        const auto state = m_is_finished.emplace(node, false);

        if (!state.second && !state.first->second)
            m_recursive.insert(node);
        if (!state.second)
            return;
        for (const cgraph_edge *call = node->callees; call; call = call->next_callee)
            if (call->callee->ultimate_alias_target()->has_gimple_body_p())
                visit(call->callee->ultimate_alias_target());
        if (has_effects(node) && !is_outlined_part(node->decl) &&
            !(DECL_NAME(node->decl) && MAIN_NAME_P(DECL_NAME(node->decl))))
            judge(node, behaviour(normal_statements(node)));
        state.first->second = true;
    }

    // The effect that NODE is meant to have on its caller, if any.
    static unsigned intended_effect(const cgraph_node *node, const behaviour &does)
    {
        if (is_always_inline(node->decl) || does.effects == CLOSES_TAG)
            return does.effects;
        if (!does.ends_open)
            return 0;
        // Such as std::make_unique, and std::optional's emplace.
        if (DECL_IN_SYSTEM_HEADER(node->decl) && !does.own_effects)
            return OPENS_TAG;
        return does.effects == OPENS_TAG &&
                       (DECL_CXX_CONSTRUCTOR_P(node->decl) || !does.works_under_tag)
                   ? OPENS_TAG
                   : 0;
    }

    void judge(cgraph_node *node, const behaviour &does)
    {
        const unsigned effect = intended_effect(node, does);
        const bool is_inlined_anyway = is_always_inline(node->decl);

        // Without a counterpart, it is a function whose tag is meant to end with it.
        if (!effect || (does.enters && !m_has_closer && !is_inlined_anyway)) {
            if (effect && !does.works_under_tag)
                complain(node, does, effect, "nothing in this file leaves the tag for it");
            return;
        }

        const char *obstacle = is_inlined_anyway         ? nullptr
                               : m_recursive.count(node) ? "it is recursive"
                                                         : obstacle_to_inlining(node);
        if (obstacle) {
            complain(node, does, effect, obstacle);
            return;
        }
        if (TREE_PUBLIC(node->decl) && !DECL_DECLARED_INLINE_P(node->decl) &&
            !DECL_COMDAT(node->decl) && !DECL_EXTERNAL(node->decl))
            complain(node, does, effect, "its callers in other files cannot inline it");
        else if (node->address_taken && effect == OPENS_TAG)
            complain(node, does, effect, "it is called through a pointer");
        halves[DECL_UID(node->decl)] = effect;
        if (!is_inlined_anyway)
            force(node->decl);
    }

    static void complain(const cgraph_node *node, const behaviour &does, unsigned effect,
                         const char *reason)
    {
        const location_t location = DECL_SOURCE_LOCATION(node->decl);

        if (effect == CLOSES_TAG && !does.own_effects)
            return;
        if (effect == CLOSES_TAG
                ? warning_at(location, 0, "tagprof: %qD cannot leave a tag of its caller, since %s",
                             node->decl, reason)
                : warning_at(location, 0,
                             "tagprof: the tag that %qD enters ends when it returns, since %s",
                             node->decl, reason))
            inform(does.location,
                   "define both halves of a guard inline, or use %<tagprof::scope%>");
    }

    static void force(tree function)
    {
        forced.insert(DECL_UID(function));
        DECL_ATTRIBUTES(function) =
            tree_cons(get_identifier("always_inline"), NULL_TREE, DECL_ATTRIBUTES(function));
        DECL_DISREGARD_INLINE_LIMITS(function) = true;
        DECL_UNINLINABLE(function) = false;
    }

    std::map<cgraph_node *, bool> m_is_finished;
    std::set<cgraph_node *> m_recursive;
    bool m_has_closer = false;
};

} // namespace

void find_halves()
{
    if (!in_lto_p && !seen_error() &&
        (unit_calls("enter") || unit_calls("leave") || unit_calls("adopt")))
        half_finder().find();
}

// A call that GCC resolves later might be one that it cannot inline, and that would be an error.
void release_halves()
{
    cgraph_node *node;

    FOR_EACH_FUNCTION (node) {
        if (forced.erase(DECL_UID(node->decl))) {
            DECL_ATTRIBUTES(node->decl) =
                remove_attribute("always_inline", DECL_ATTRIBUTES(node->decl));
            DECL_DISREGARD_INLINE_LIMITS(node->decl) = false;
        }
    }
}

bool is_half(tree function)
{
    return halves.count(DECL_UID(function));
}

unsigned effect_of(const gimple *statement)
{
    if (calls_stub(statement, "enter") || calls_stub(statement, "adopt"))
        return OPENS_TAG;
    if (calls_stub(statement, "leave") || calls_stub(statement, "restore"))
        return CLOSES_TAG;

    const cgraph_node *callee = halves.empty() ? nullptr : callee_node(statement);
    const auto half = callee ? halves.find(DECL_UID(callee->decl)) : halves.end();
    return half != halves.end() ? half->second : 0;
}

} // namespace tagprof
