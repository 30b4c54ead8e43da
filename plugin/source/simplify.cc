#include "plugin/source/tally.h"

#include "gimple-fold.h"
#include "fold-const.h"
#include "tree-cfg.h"
#include "tree-eh.h"

namespace tagprof
{
namespace
{

// The tallies between two statements that may leave.  All run equally often.
class stretch
{
public:
    // Those without an amount go first, where they part no statements that belong together.
    explicit stretch(gimple_stmt_iterator start) : m_start(start)
    {
    }

    void add(gimple *statement)
    {
        m_tallies.push_back(statement);
    }

    void merge(bool is_final)
    {
        std::map<tree, std::pair<gimple *, tally>> measured;
        std::vector<tree> amounts;
        tally plain;

        for (gimple *statement : m_tallies) {
            const tally found(statement);
            if (!found.amount || TREE_CODE(found.amount) == INTEGER_CST) {
                plain.add(found, found.amount ? TREE_INT_CST_LOW(found.amount) : 1);
                continue;
            }
            if (measured.emplace(found.amount, std::make_pair(statement, tally())).second)
                amounts.push_back(found.amount);
            measured[found.amount].second.add(found);
        }
        if (plain)
            gsi_insert_before(&m_start, plain.build(), GSI_SAME_STMT);
        for (tree amount : amounts)
            add_measured(measured[amount].first, measured[amount].second, amount, is_final);
        for (gimple *statement : m_tallies) {
            gimple_stmt_iterator at = gsi_for_stmt(statement);
            gsi_remove(&at, true);
        }
    }

private:
    // A site adds a whole register.
    static void add_measured(gimple *before, tally sum, tree amount, bool is_final)
    {
        gimple_stmt_iterator at = gsi_for_stmt(before);
        gimple_seq code = nullptr;

        if (!sum)
            return;
        sum.amount = is_final ? gimple_convert(&code, uint64_type_node, amount) : amount;
        gimple_seq_add_stmt_without_update(&code, sum.build());
        gsi_insert_seq_before(&at, code, GSI_SAME_STMT);
    }

    gimple_stmt_iterator m_start;
    std::vector<gimple *> m_tallies;
};

// One of the two ways from a condition to where they meet, if it is short enough for GCC to
// compute it unconditionally.
class arm
{
public:
    explicit arm(edge way) : m_way(way), m_join(way->dest)
    {
        basic_block block = way->dest;

        if (!single_pred_p(block) || !single_succ_p(block) ||
            (single_succ_edge(block)->flags & EDGE_COMPLEX))
            return;
        for (gimple_stmt_iterator at = gsi_start_nondebug_after_labels_bb(block); !gsi_end_p(at);
             gsi_next_nondebug(&at))
            if (!add(gsi_stmt(at)))
                return;
        m_join = single_succ(block);
    }

    basic_block join() const
    {
        return m_join;
    }

    unsigned stores() const
    {
        return m_join == m_way->dest ? 0 : m_stores;
    }

    // Puts its tallies before AT, with their amounts made to depend on the condition.
    void lift(gimple_stmt_iterator at, tree &condition) const
    {
        if (m_join == m_way->dest)
            return;
        for (gimple *test : m_tests) {
            gimple_stmt_iterator from = gsi_for_stmt(test);
            gsi_move_before(&from, &at);
            reset_flow_sensitive_info(gimple_assign_lhs(test));
        }
        for (gimple *statement : m_tallies) {
            const tally found(statement);
            gimple_stmt_iterator from = gsi_for_stmt(statement);
            tally if_true;

            if (!condition)
                condition = compute(at, gimple_cond_code(gsi_stmt(at)),
                                    gimple_cond_lhs(gsi_stmt(at)), gimple_cond_rhs(gsi_stmt(at)));
            if_true.add(found, m_way->flags & EDGE_TRUE_VALUE ? 1 : -1);
            if_true.amount =
                found.amount ? compute(at, BIT_AND_EXPR, condition, found.amount) : condition;
            gsi_insert_before(&at, if_true.build(), GSI_SAME_STMT);
            if (m_way->flags & EDGE_FALSE_VALUE)
                gsi_insert_before(&at, found.build(), GSI_SAME_STMT);
            gsi_remove(&from, true);
        }
    }

private:
    static tree compute(gimple_stmt_iterator at, tree_code code, tree one, tree other)
    {
        tree result = make_ssa_name(boolean_type_node);

        gsi_insert_before(&at, gimple_build_assign(result, code, one, other), GSI_SAME_STMT);
        return result;
    }

    // Whether VALUE is known before the condition, or is a flag that can be computed there.
    bool is_available(tree value) const
    {
        gimple *source = TREE_CODE(value) == SSA_NAME ? SSA_NAME_DEF_STMT(value) : nullptr;

        return !source || gimple_bb(source) != m_way->dest ||
               std::count(m_tests.begin(), m_tests.end(), source);
    }

    bool add(gimple *statement)
    {
        const unsigned most_work = 3;

        if (is_tally(statement)) {
            tree amount = tally(statement).amount;
            m_tallies.push_back(statement);
            return !amount || (is_flag(amount) && is_available(amount));
        }
        if (gimple_code(statement) == GIMPLE_PREDICT || gimple_clobber_p(statement))
            return true;
        if (!is_gimple_assign(statement) || gimple_has_side_effects(statement))
            return false;
        if (gimple_vuse(statement))
            return gimple_store_p(statement) && !gimple_assign_load_p(statement) && ++m_stores == 1;
        if (is_flag(gimple_assign_lhs(statement)) && gimple_num_ops(statement) == 3 &&
            !gimple_could_trap_p(statement) && is_available(gimple_assign_rhs1(statement)) &&
            is_available(gimple_assign_rhs2(statement)))
            return m_tests.push_back(statement), true;
        return !gimple_could_trap_p(statement) &&
               (gimple_assign_cast_p(statement) || ++m_work <= most_work);
    }

    edge m_way;
    basic_block m_join;
    std::vector<gimple *> m_tallies;
    std::vector<gimple *> m_tests;
    unsigned m_work = 0;
    unsigned m_stores = 0;
};

bool chooses_value(basic_block join)
{
    for (gphi_iterator at = gsi_start_phis(join); !gsi_end_p(at); gsi_next(&at))
        if (!virtual_operand_p(gimple_phi_result(at.phi())))
            return true;
    return false;
}

bool can_do_without_branch(const arm &one, const arm &other)
{
    return one.join() == other.join() && one.stores() == other.stores() &&
           (one.stores() || chooses_value(one.join()));
}

// The way out of TEST's block that is taken exactly when AMOUNT is 1, or null.
edge way_of(const gcond *test, tree amount)
{
    const gimple *source =
        amount && TREE_CODE(amount) == SSA_NAME ? SSA_NAME_DEF_STMT(amount) : nullptr;
    tree left = gimple_cond_lhs(test);
    tree right = gimple_cond_rhs(test);
    tree_code code =
        source && is_gimple_assign(source) ? gimple_assign_rhs_code(source) : ERROR_MARK;
    edge ways[2];

    if (amount && amount == left && is_flag(amount) && integer_zerop(right))
        code = NE_EXPR;
    else if (TREE_CODE_CLASS(code) != tcc_comparison ||
             !operand_equal_p(gimple_assign_rhs1(source), left) ||
             !operand_equal_p(gimple_assign_rhs2(source), right))
        return nullptr;
    extract_true_false_edges_from_block(gimple_bb(test), &ways[true], &ways[false]);
    return gimple_cond_code(test) == code                                             ? ways[true]
           : gimple_cond_code(test) == invert_tree_comparison(code, HONOR_NANS(left)) ? ways[false]
                                                                                      : nullptr;
}

// The last statement of BLOCK, if it is a condition whose tallies may move.
gcond *condition_of(basic_block block)
{
    return cfun->can_throw_non_call_exceptions
               ? nullptr
               : safe_dyn_cast<gcond *>(gsi_stmt(gsi_last_nondebug_bb(block)));
}

} // namespace

void merge_tallies(function *fun, bool is_final)
{
    basic_block block;

    FOR_EACH_BB_FN (block, fun) {
        gimple_stmt_iterator at = gsi_after_labels(block);
        while (!gsi_end_p(at)) {
            stretch together(at);
            for (; !gsi_end_p(at) && !may_leave(gsi_stmt(at)); gsi_next(&at))
                if (is_tally(gsi_stmt(at)))
                    together.add(gsi_stmt(at));
            together.merge(is_final);
            if (!gsi_end_p(at))
                gsi_next(&at);
        }
    }
}

void lift_tallies(function *fun)
{
    basic_block block;

    FOR_EACH_BB_REVERSE_FN(block, fun)
    {
        if (!condition_of(block))
            continue;

        const arm one(EDGE_SUCC(block, 0));
        const arm other(EDGE_SUCC(block, 1));
        tree condition = NULL_TREE;
        if (can_do_without_branch(one, other)) {
            one.lift(gsi_last_nondebug_bb(block), condition);
            other.lift(gsi_last_nondebug_bb(block), condition);
        }
    }
}

void sink_tallies(function *fun)
{
    basic_block block;

    FOR_EACH_BB_FN (block, fun) {
        const gcond *test = condition_of(block);
        if (!test || can_do_without_branch(arm(EDGE_SUCC(block, 0)), arm(EDGE_SUCC(block, 1))))
            continue;
        for (gimple_stmt_iterator at = gsi_last_bb(block);
             !gsi_end_p(at) && !may_leave(gsi_stmt(at));) {
            gimple_stmt_iterator here = at;
            tally found(gsi_stmt(at));

            gsi_prev(&at);
            if (edge way = way_of(test, std::exchange(found.amount, NULL_TREE))) {
                gsi_insert_on_edge(way, found.build());
                gsi_remove(&here, true);
            }
        }
    }
    gsi_commit_edge_inserts();
}

} // namespace tagprof
