// Puts each annotated call of a pipeline behind an offer to the run-time library, as
// lib/abi/split-site.h shows.  The call itself stays, for when the library declines.
//
// A captured call's result arrives later, so the variable that takes it gets a home in memory: it
// is stored there whenever it is set, and loaded before each use.  The next pass then treats those
// like any other loads and stores.  Another captured call is given the home and not the value, so
// that a result can flow on in pieces.
#include "plugin/split/passes.h"

#include "plugin/split/functions.h"
#include "plugin/split/site.h"

#include "fold-const.h"
#include "gimple-expr.h"
#include "gimple-walk.h"
#include "gimplify.h"
#include "gimplify-me.h"
#include "tree-cfg.h"
#include "tree-dfa.h"
#include "tree-eh.h"

namespace tagprof
{
namespace
{

std::vector<gimple *> statements_of(function *fun)
{
    std::vector<gimple *> statements;
    basic_block block;

    FOR_EACH_BB_FN (block, fun)
        for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at))
            statements.push_back(gsi_stmt(at));
    return statements;
}

// Calls VISIT with each tree among STATEMENT's operands, which it may replace.
void visit_operands(gimple *statement, std::function<void(tree &)> visit)
{
    walk_stmt_info info = {};

    info.info = &visit;
    walk_gimple_op(
        statement,
        [](tree *operand, int *, void *data) {
            (*static_cast<decltype(visit) *>(static_cast<walk_stmt_info *>(data)->info))(*operand);
            return NULL_TREE;
        },
        &info);
}

void insert_before(gimple *statement, gimple *added)
{
    gimple_stmt_iterator at = gsi_for_stmt(statement);

    gimple_set_location(added, gimple_location(statement));
    gsi_insert_before(&at, added, GSI_SAME_STMT);
}

void insert_after(gimple *statement, gimple *added)
{
    gimple_stmt_iterator at = gsi_for_stmt(statement);

    gimple_set_location(added, gimple_location(statement));
    if (!stmt_ends_bb_p(statement))
        gsi_insert_after(&at, added, GSI_SAME_STMT);
    else if (edge onwards = find_fallthru_edge(gimple_bb(statement)->succs))
        gsi_insert_on_edge_immediate(onwards, added);
}

// What runs after STATEMENT and after nothing else, or null.
gimple *successor_of(gimple *statement)
{
    gimple_stmt_iterator at = gsi_for_stmt(statement);

    gsi_next_nondebug(&at);
    if (gsi_end_p(at)) {
        edge onwards = find_fallthru_edge(gimple_bb(statement)->succs);
        if (!onwards || !single_pred_p(onwards->dest))
            return nullptr;
        at = gsi_start_nondebug_after_labels_bb(onwards->dest);
    }
    return gsi_end_p(at) ? nullptr : gsi_stmt(at);
}

bool is_plain_local(tree variable)
{
    return variable && VAR_P(variable) && auto_var_in_fn_p(variable, current_function_decl) &&
           !TREE_THIS_VOLATILE(variable) && !DECL_HARD_REGISTER(variable) &&
           !DECL_HAS_VALUE_EXPR_P(variable);
}

// Whether the library may be given the address of REFERENCE, to write it later.  Other memory might
// be read by the annotated functions themselves.
bool can_take_result(tree reference)
{
    for (tree part = reference; handled_component_p(part); part = TREE_OPERAND(part, 0))
        if (TREE_THIS_VOLATILE(part) || reverse_storage_order_for_component_p(part) ||
            (TREE_CODE(part) != ARRAY_REF &&
             (TREE_CODE(part) != COMPONENT_REF || DECL_BIT_FIELD_TYPE(TREE_OPERAND(part, 1)))))
            return false;
    return is_plain_local(get_base_address(reference));
}

// The variable or string that POINTER is known to point into, or null.
tree object_of(tree pointer)
{
    while (TREE_CODE(pointer) == SSA_NAME) {
        gimple *definition = SSA_NAME_DEF_STMT(pointer);
        if (!is_gimple_assign(definition) ||
            (gimple_assign_rhs_code(definition) != ADDR_EXPR &&
             gimple_assign_rhs_code(definition) != POINTER_PLUS_EXPR))
            return NULL_TREE;
        pointer = gimple_assign_rhs1(definition);
    }

    tree base =
        TREE_CODE(pointer) == ADDR_EXPR ? get_base_address(TREE_OPERAND(pointer, 0)) : NULL_TREE;
    if (!base || (!VAR_P(base) && TREE_CODE(base) != STRING_CST))
        return NULL_TREE;
    // A structure's last array may go on past its type.
    if (VAR_P(base) && (!DECL_SIZE_UNIT(base) ||
                        (DECL_EXTERNAL(base) && RECORD_OR_UNION_TYPE_P(TREE_TYPE(base))) ||
                        !tree_int_cst_equal(DECL_SIZE_UNIT(base), TYPE_SIZE_UNIT(TREE_TYPE(base)))))
        return NULL_TREE;
    return int_size_in_bytes(TREE_TYPE(base)) > 0 ? base : NULL_TREE;
}

struct captured_call {
    gcall *call;
    tree callee;
    gimple *last;      // Of the statements that only run if the library declines.
    tree result_place; // Null if the result is not used.
};

class capturer
{
public:
    explicit capturer(function *fun) : m_fun(fun), m_is_eager(fun->calls_setjmp)
    {
    }

    bool survey()
    {
        for (gimple *statement : statements_of(m_fun)) {
            m_is_eager |= is_gimple_omp(statement);
            if (gimple_assign_single_p(statement) &&
                annotations_of(gimple_assign_rhs1(statement)) &&
                is_temporary(gimple_assign_lhs(statement)))
                m_loaded[gimple_assign_lhs(statement)] = gimple_assign_rhs1(statement);
            if (gcall *call = dyn_cast<gcall *>(statement))
                if (tree callee = capturable_callee(call))
                    m_calls.push_back({call, callee, call, NULL_TREE});
        }
        return !m_calls.empty();
    }

    void transform()
    {
        free_dominance_info(CDI_DOMINATORS);
        m_graph = create_tmp_var(ptr_type_node, "graph");
        for (captured_call &each : m_calls)
            if (gimple_call_lhs(each.call))
                place_result(each);
        for (const captured_call &each : m_calls)
            offer(each);
        for (gimple *statement : statements_of(m_fun))
            keep_homes_current(statement);
    }

private:
    static bool is_temporary(tree value)
    {
        return TREE_CODE(value) == SSA_NAME ||
               (VAR_P(value) && DECL_ARTIFICIAL(value) && is_gimple_reg(value) &&
                DECL_IGNORED_P(value) && DECL_NAME(value) &&
                strchr(IDENTIFIER_POINTER(DECL_NAME(value)), '.'));
    }

    tree capturable_callee(const gcall *call) const
    {
        tree callee = gimple_call_fndecl(call) ? gimple_call_fndecl(call) : gimple_call_fn(call);

        if (m_loaded.count(callee))
            callee = m_loaded.at(callee);

        const std::vector<annotation> *known = callee ? annotations_of(callee) : nullptr;
        if (!known || !pipeline_at(gimple_location(call)) || gimple_call_chain(call) ||
            gimple_call_must_tail_p(call) ||
            (gimple_call_flags(call) & (ECF_NORETURN | ECF_RETURNS_TWICE)))
            return NULL_TREE;
        return passes_as_declared(call, known->front()) ? callee : NULL_TREE;
    }

    // A call through a cast may not, and a type may not have been complete when it was annotated.
    static bool passes_as_declared(const gcall *call, const annotation &fitted)
    {
        if (gimple_call_num_args(call) + 1 != fitted.operands.size())
            return false;
        for (size_t i = 0; i < fitted.operands.size(); i++) {
            tree declared = fitted.operands[i].c_type;
            tree passed = i < gimple_call_num_args(call) ? TREE_TYPE(gimple_call_arg(call, i))
                                                         : gimple_call_return_type(call);
            if (TREE_ADDRESSABLE(declared) || variably_modified_type_p(declared, NULL_TREE) ||
                TYPE_ALIGN_UNIT(declared) > SPLIT_FRAME_ALIGNMENT ||
                !(useless_type_conversion_p(declared, passed) ||
                  (INTEGRAL_TYPE_P(declared) && INTEGRAL_TYPE_P(passed))))
                return false;
        }
        return true;
    }

    size_t count_mentions(tree wanted) const
    {
        size_t count = 0;

        for (gimple *statement : statements_of(m_fun))
            visit_operands(statement, [&](tree &operand) { count += operand == wanted; });
        return count;
    }

    // The gimplifier's temporaries are SSA names already, and could not be loaded a second time.
    tree replace_with_variable(tree name) const
    {
        tree variable = create_tmp_reg(TREE_TYPE(name));

        for (gimple *statement : statements_of(m_fun))
            visit_operands(statement,
                           [&](tree &operand) { operand = operand == name ? variable : operand; });
        release_ssa_name(name);
        return variable;
    }

    tree home_for(tree variable)
    {
        tree &home = m_homes[variable];

        if (!home && is_gimple_reg(variable))
            home = create_tmp_var(TYPE_MAIN_VARIANT(TREE_TYPE(variable)), "home");
        else if (!home)
            home = variable;
        TREE_ADDRESSABLE(home) = true;
        return home;
    }

    // Whether RESULT is a temporary that only serves to be copied by NEXT.
    bool is_only_copied(tree result, gimple *next) const
    {
        return is_gimple_reg(result) && (!DECL_P(result) || DECL_IGNORED_P(result)) && next &&
               gimple_assign_single_p(next) && gimple_assign_rhs1(next) == result &&
               count_mentions(result) == 2;
    }

    void place_result(captured_call &each)
    {
        tree result = gimple_call_lhs(each.call);
        gimple *copy = each.call;

        while (is_only_copied(gimple_get_lhs(copy), successor_of(copy))) {
            copy = successor_of(copy);
            if (can_take_result(gimple_get_lhs(copy))) {
                each.last = copy;
                result = gimple_get_lhs(copy);
            }
        }
        if (TREE_CODE(result) == SSA_NAME)
            result = replace_with_variable(result);
        if (m_is_eager || !can_take_result(result)) {
            each.last = each.call;
            result = copy_through_temporary(each.call);
        }
        each.result_place = VAR_P(result) ? home_for(result) : unshare_expr(result);
        TREE_ADDRESSABLE(get_base_address(each.result_place)) = true;
    }

    static tree copy_through_temporary(gcall *call)
    {
        tree result = gimple_call_lhs(call);
        tree temporary = create_tmp_reg(TYPE_MAIN_VARIANT(TREE_TYPE(result)));

        gimple_call_set_lhs(call, temporary);
        insert_after(call, gimple_build_assign(result, temporary));
        return temporary;
    }

    static void store(gcall *call, tree target, tree value)
    {
        gimple_seq steps = nullptr;

        value = unshare_expr(value);
        if (is_gimple_reg_type(TREE_TYPE(target))) {
            tree ready = create_tmp_reg(TREE_TYPE(target));
            gimple_seq_add_stmt(&steps,
                                useless_type_conversion_p(TREE_TYPE(target), TREE_TYPE(value))
                                    ? gimple_build_assign(ready, value)
                                    : gimple_build_assign(ready, NOP_EXPR, value));
            value = ready;
        }
        gimple_seq_add_stmt(&steps, gimple_build_assign(target, value));
        gimple_seq_set_location(steps, gimple_location(call));

        gimple_stmt_iterator at = gsi_for_stmt(call);
        gsi_insert_seq_before(&at, steps, GSI_SAME_STMT);
    }

    std::vector<placement> fill_frame(const captured_call &each, const frame_layout &layout,
                                      tree frame) const
    {
        const size_t count = gimple_call_num_args(each.call);
        const std::vector<operand> &declared = annotations_of(each.callee)->front().operands;
        std::vector<placement> placements(count + 1);

        for (size_t i = 0; i <= count; i++) {
            tree argument = i < count ? gimple_call_arg(each.call, i) : NULL_TREE;
            tree place = argument ? object_of(argument) : each.result_place;

            if (m_homes.count(argument) &&
                useless_type_conversion_p(declared[i].c_type, TREE_TYPE(argument))) {
                place = m_homes.at(argument);
                placements[i].flags = SPLIT_IN_PLACE;
            } else if (argument) {
                store(each.call, layout.value(frame, i), argument);
                placements[i].flags = place ? SPLIT_IN_OBJECT : 0;
            }
            if (place) {
                store(each.call, layout.place(frame, i), build_fold_addr_expr(unshare_expr(place)));
                placements[i].size = int_size_in_bytes(TREE_TYPE(place));
            }
        }
        if (is_callee_in_frame(each.callee))
            store(each.call, layout.callee(frame, TREE_TYPE(each.callee)),
                  gimple_call_fn(each.call));
        return placements;
    }

    void offer(const captured_call &each) const
    {
        std::vector<annotation> annotations = *annotations_of(each.callee);
        const frame_layout layout(annotations.front());
        tree frame = build_fold_addr_expr(layout.new_frame());

        for (annotation &fitted : annotations)
            fitted = with_defaults(fitted);

        tree site = new_site(each.call, each.callee, annotations, fill_frame(each, layout, frame));
        gcall *capture = gimple_build_call(entry_function(ENTRY_CAPTURE), 3, m_graph, site, frame);
        gcond *test = gimple_build_cond(EQ_EXPR, m_graph, null_pointer_node, NULL_TREE, NULL_TREE);
        gimple_call_set_lhs(capture, m_graph);
        insert_before(each.call, capture);
        insert_before(each.call, test);

        edge declined = split_block(gimple_bb(test), test);
        edge onwards = stmt_ends_bb_p(each.last) ? find_fallthru_edge(gimple_bb(each.last)->succs)
                                                 : split_block(gimple_bb(each.last), each.last);
        declined->flags = EDGE_TRUE_VALUE;
        make_edge(declined->src, split_edge(onwards), EDGE_FALSE_VALUE);
        declined->probability = profile_probability::uninitialized();
    }

    void keep_homes_current(gimple *statement) const
    {
        tree assigned = gimple_get_lhs(statement);
        std::vector<tree> used;

        if (is_gimple_debug(statement) || gimple_clobber_p(statement))
            return;
        visit_operands(statement, [&](tree &operand) {
            if (m_homes.count(operand) && m_homes.at(operand) != operand)
                used.push_back(operand);
        });

        const auto written = std::find(used.begin(), used.end(), assigned);
        if (written != used.end()) {
            used.erase(written);
            insert_after(statement, gimple_build_assign(m_homes.at(assigned), assigned));
        }
        for (tree variable : used) {
            insert_before(statement, gimple_build_assign(variable, m_homes.at(variable)));
            if (is_a<gasm *>(statement))
                insert_after(statement, gimple_build_assign(m_homes.at(variable), variable));
        }
    }

    function *m_fun;
    bool m_is_eager; // Results are needed at once, as homes could not follow all control flow.
    tree m_graph = NULL_TREE;
    std::vector<captured_call> m_calls;
    std::map<tree, tree> m_loaded; // The annotated pointer that a temporary holds.
    std::map<tree, tree> m_homes;
};

} // namespace

void capture_calls(function *fun)
{
    capturer calls(fun);

    if (unit_has_pipelines() && calls.survey())
        calls.transform();
}

} // namespace tagprof
