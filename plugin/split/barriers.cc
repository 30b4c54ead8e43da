// Follows the flow graph from each capture, and has the pending calls evaluated before anything
// that could tell them from plain ones.  Loads, and stores to the function's own variables, are
// only shown to the library, which knows the memory of those calls.  Any other store might change
// what an annotated function reads unasked, so like a call, an asm or a return it ends the wait.
#include "plugin/common/blocks.h"
#include "plugin/common/paths.h"
#include "plugin/split/passes.h"

#include "plugin/split/accessors.h"
#include "plugin/split/functions.h"

#include "cfganal.h"
#include "fold-const.h"
#include "gimple-expr.h"
#include "gimplify.h"
#include "tree-eh.h"
#include "langhooks.h"

namespace tagprof
{
namespace
{

// The number of the pipeline whose calls may be pending, or one of these.
using pending_calls = size_t;
const pending_calls NONE = 0;
const pending_calls SEVERAL = SIZE_MAX;

struct touch {
    tree address;
    HOST_WIDE_INT offset;
    HOST_WIDE_INT size;
    bool is_store;
};

bool is_capture(const gimple *statement)
{
    return is_gimple_call(statement) && gimple_call_fndecl(statement) == capture_function_if_used();
}

bool is_own_variable(tree base)
{
    return base && DECL_P(base) && auto_var_in_fn_p(base, current_function_decl);
}

// The smallest thing with an address that holds REFERENCE.
tree addressable_part(tree reference)
{
    tree whole = reference;

    for (tree part = reference; handled_component_p(part); part = TREE_OPERAND(part, 0))
        if ((TREE_CODE(part) != ARRAY_REF && TREE_CODE(part) != COMPONENT_REF) ||
            reverse_storage_order_for_component_p(part) ||
            (TREE_CODE(part) == COMPONENT_REF && DECL_BIT_FIELD_TYPE(TREE_OPERAND(part, 1))))
            whole = TREE_OPERAND(part, 0);
    return whole;
}

class barrier_placer
{
public:
    explicit barrier_placer(function *fun)
        : m_fun(fun), m_at_start(last_basic_block_for_fn(fun), NONE)
    {
    }

    bool survey()
    {
        basic_block block;

        FOR_EACH_BB_FN (block, m_fun) {
            for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
                const gimple *capture = gsi_stmt(at);
                if (!is_capture(capture))
                    continue;
                m_graph = gimple_call_lhs(capture);
                m_frames.insert(TREE_OPERAND(gimple_call_arg(capture, 2), 0));
                m_locations[pipeline_at(gimple_location(capture))] = m_locations[SEVERAL] =
                    gimple_location(capture);
                for (class loop *around = block->loop_father; around; around = loop_outer(around))
                    m_capturing_loops.insert(around);
            }
        }
        return m_graph;
    }

    void place()
    {
        basic_block block;

        do {
            m_has_changed = false;
            FOR_EACH_BB_FN (block, m_fun)
                follow(block);
        } while (m_has_changed);

        m_is_placing = true;
        FOR_EACH_BB_FN (block, m_fun)
            follow(block);
        gsi_insert_on_edge(single_succ_edge(ENTRY_BLOCK_PTR_FOR_FN(m_fun)),
                           gimple_build_assign(m_graph, null_pointer_node));
        gsi_commit_edge_inserts();
    }

private:
    bool add_reference(tree reference, bool is_store, std::vector<touch> &touches) const
    {
        tree base = get_base_address(reference);

        if ((is_store && !is_own_variable(base)) ||
            !ADDR_SPACE_GENERIC_P(TYPE_ADDR_SPACE(TREE_TYPE(base))))
            return false;
        if (DECL_P(base) && (m_frames.count(base) || !may_be_aliased(base)))
            return true;
        reference = addressable_part(reference);
        if (DECL_P(base))
            TREE_ADDRESSABLE(base) = true;
        touches.push_back(
            {build1(ADDR_EXPR, build_pointer_type(TREE_TYPE(reference)), unshare_expr(reference)),
             0, int_size_in_bytes(TREE_TYPE(reference)), is_store});
        return touches.back().size >= 0 && !(VAR_P(base) && DECL_HARD_REGISTER(base));
    }

    static bool add_call(const gcall *call, std::vector<touch> &touches)
    {
        std::vector<argument_access> accesses;

        if (!find_accesses(call, accesses))
            return false;
        for (const argument_access &each : accesses) {
            tree address = gimple_call_arg(call, each.argument);
            if (each.is_store && (TREE_CODE(address) != ADDR_EXPR ||
                                  !is_own_variable(get_base_address(TREE_OPERAND(address, 0)))))
                return false;
            touches.push_back({unshare_expr(address), each.offset, each.size, each.is_store});
        }
        return true;
    }

    // False if STATEMENT may do anything but that.
    bool find_touches(gimple *statement, std::vector<touch> &touches) const
    {
        bool is_known = true;

        if (is_a<gcond *>(statement) || is_a<gswitch *>(statement))
            return true;
        if (const gcall *call = dyn_cast<gcall *>(statement))
            is_known = add_call(call, touches);
        else if (!is_gimple_assign(statement) || stmt_could_throw_p(m_fun, statement))
            return false;
        visit_references(statement, [&](tree reference, bool is_store) {
            is_known &= (gimple_clobber_p(statement) || !TREE_THIS_VOLATILE(reference)) &&
                        add_reference(reference, is_store, touches);
        });
        return is_known;
    }

    // With a capture's location, the work has that pipeline's tags.
    gimple *new_call(split_entry entry, pending_calls pending, tree address = NULL_TREE,
                     HOST_WIDE_INT size = 0) const
    {
        gcall *call = address ? gimple_build_call(entry_function(entry), 3, m_graph, address,
                                                  build_int_cst(size_type_node, size))
                              : gimple_build_call(entry_function(entry), 1, m_graph);

        gimple_call_set_lhs(call, m_graph);
        gimple_set_location(call, m_locations.at(pending));
        return call;
    }

    gimple *new_interruption(const gimple *statement, pending_calls pending) const
    {
        const expanded_location where = expand_location(gimple_location(statement));
        tree callee = is_gimple_call(statement) ? gimple_call_fndecl(statement) : NULL_TREE;
        const std::string why =
            file_name(where.file) + ":" + std::to_string(where.line) + ": " +
            (callee                      ? lang_hooks.decl_printable_name(callee, 1)
             : is_gimple_call(statement) ? "a call"
                                         : "a statement") +
            " ends the stage: " +
            (is_gimple_call(statement)
                 ? "it has no annotation that applies, and may use the stage's memory"
                 : "its effects cannot come before those of the stage");
        gcall *call = gimple_build_call(entry_function(ENTRY_INTERRUPT), 2, m_graph,
                                        build_string_literal(why.size() + 1, why.c_str()));

        gimple_call_set_lhs(call, m_graph);
        gimple_set_location(call, m_locations.at(pending));
        return call;
    }

    void show(gimple_stmt_iterator &at, const touch &each, pending_calls pending) const
    {
        tree address = create_tmp_reg(ptr_type_node);

        gsi_insert_before(&at, gimple_build_assign(address, each.address), GSI_SAME_STMT);
        if (each.offset)
            gsi_insert_before(
                &at,
                gimple_build_assign(address, POINTER_PLUS_EXPR, address, size_int(each.offset)),
                GSI_SAME_STMT);
        gsi_insert_before(
            &at, new_call(each.is_store ? ENTRY_STORE : ENTRY_LOAD, pending, address, each.size),
            GSI_SAME_STMT);
    }

    // What is pending after the statement.
    pending_calls pass(gimple_stmt_iterator &at, pending_calls pending) const
    {
        gimple *statement = gsi_stmt(at);
        const location_t location = gimple_location(statement);
        std::vector<touch> touches;

        if (is_capture(statement))
            return pipeline_at(location);
        if (pending == NONE || does_nothing(statement))
            return pending;

        const bool is_outside = is_located(location) && pipeline_at(location) != pending;
        if (is_outside || !find_touches(statement, touches)) {
            if (m_is_placing)
                gsi_insert_before(&at,
                                  is_outside || !is_located(location)
                                      ? new_call(ENTRY_EVALUATE, pending)
                                      : new_interruption(statement, pending),
                                  GSI_SAME_STMT);
            return NONE;
        }
        for (size_t i = 0; m_is_placing && i < touches.size(); i++)
            show(at, touches[i], pending);
        return pending;
    }

    bool is_declined(edge out) const
    {
        return (out->flags & EDGE_TRUE_VALUE) &&
               gimple_cond_lhs(gsi_stmt(gsi_last_nondebug_bb(out->src))) == m_graph;
    }

    // A loop of other work should run at full speed, and nothing may come before setjmp in its
    // block.
    bool must_start_clear(basic_block block) const
    {
        return block == EXIT_BLOCK_PTR_FOR_FN(m_fun) ||
               !m_capturing_loops.count(block->loop_father) || bb_has_abnormal_pred(block);
    }

    void follow(basic_block block)
    {
        pending_calls pending = m_at_start[block->index];

        for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
            pending = pass(at, pending);
            // Evaluating before the test that ends this block would make the call run twice.
            if (is_capture(gsi_stmt(at)))
                break;
        }
        for (edge out : block->succs) {
            pending_calls &next = m_at_start[out->dest->index];

            // Only a statement that has ended the wait can really leave by a complex edge.
            if (pending == NONE || (out->flags & EDGE_COMPLEX) || is_declined(out))
                continue;
            if (must_start_clear(out->dest)) {
                if (m_is_placing)
                    gsi_insert_on_edge(out, new_call(ENTRY_EVALUATE, pending));
            } else if (next != pending && next != SEVERAL) {
                next = next == NONE ? pending : SEVERAL;
                m_has_changed = true;
            }
        }
    }

    function *m_fun;
    tree m_graph = NULL_TREE;
    std::set<tree> m_frames;
    std::set<const class loop *> m_capturing_loops;
    std::map<pending_calls, location_t> m_locations;
    std::vector<pending_calls> m_at_start; // By block.
    bool m_has_changed = false;
    bool m_is_placing = false;
};

} // namespace

void add_barriers(function *fun)
{
    if (!capture_function_if_used())
        return;

    barrier_placer barriers(fun);
    if (barriers.survey())
        barriers.place();
}

} // namespace tagprof
