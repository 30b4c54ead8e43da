// The vectoriser gives up at a tally.  So in a loop that it might take, each becomes a sum, which
// is tallied on the way out.  GCC computes the sum of those that run in every round from the loop's
// bounds, and vectorises the others like any reduction.
#include "plugin/source/tally.h"

#include "plugin/common/blocks.h"

#include "gimple-fold.h"
#include "tree-cfg.h"
#include "tree-into-ssa.h"
#include "tree-scalar-evolution.h"
#include "tree-ssa-loop-manip.h"
#include "tree-ssa-loop-niter.h"
#include "tree-ssa-loop.h"

namespace tagprof
{
namespace
{

struct fate {
    location_t location;
    const char *text;
    bool keeps_tallies;
};

std::map<int, fate> fates; // Of the current function's innermost loops, by their numbers.

std::vector<gimple *> statements_in(const class loop *around)
{
    basic_block *blocks = get_loop_body(around);
    std::vector<gimple *> found;

    for (unsigned i = 0; i < around->num_nodes; i++)
        for (gimple_stmt_iterator at = gsi_start_nondebug_bb(blocks[i]); !gsi_end_p(at);
             gsi_next_nondebug(&at))
            found.push_back(gsi_stmt(at));
    free(blocks);
    return found;
}

bool only_computes(const gimple *statement)
{
    return is_tally(statement) ||
           (!is_a<const gasm *>(statement) && !gimple_has_volatile_ops(statement) &&
            !may_leave(statement)) ||
           gimple_clobber_p(statement);
}

class loop_summer
{
public:
    explicit loop_summer(class loop *around) : m_loop(around), m_exit(single_exit(around))
    {
        for (gimple *statement : statements_in(around)) {
            if (is_tally(statement))
                m_tallies.push_back(statement);
            m_only_computes &= only_computes(statement);
        }
    }

    bool has_tallies() const
    {
        return !m_tallies.empty();
    }

    bool has_branches() const
    {
        return !std::all_of(m_tallies.begin(), m_tallies.end(),
                            [&](gimple *each) { return is_regular(each); });
    }

    // Why the vectoriser would not take the loop even without its tallies, or null.
    const char *obstacle() const
    {
        tree_niter_desc rounds;

        if (!m_only_computes)
            return "it has calls or assembly";
        if (!m_exit || (m_exit->flags & EDGE_COMPLEX) ||
            !dominated_by_p(CDI_DOMINATORS, m_loop->latch, m_exit->src))
            return "it has several exits";
        if (!number_of_iterations_exit_assumptions(m_loop, m_exit, &rounds, nullptr))
            return "its rounds cannot be computed";
        for (gimple *statement : m_tallies)
            if (gimple_bb(statement)->loop_father != m_loop)
                return "an inner loop has counters";
        // This model refuses a loop that would need a scalar one after it.
        if (has_branches() && BUILDING_GCC_MAJOR < 15 &&
            flag_vect_cost_model == VECT_COST_MODEL_VERY_CHEAP && !m_loop->force_vectorize &&
            !tree_ctz(fold_build2(PLUS_EXPR, TREE_TYPE(rounds.niter), rounds.niter,
                                  build_one_cst(TREE_TYPE(rounds.niter)))))
            return "its rounds may not fill whole vectors";
        return nullptr;
    }

    void sum()
    {
        tally regular;
        tally surplus;

        for (gimple *statement : m_tallies) {
            const tally found(statement);
            gimple_stmt_iterator at = gsi_for_stmt(statement);

            if (!is_regular(statement))
                add_sum(at, found);
            else
                regular.add(found);
            // What follows the exit misses the last round.
            if (is_regular(statement) &&
                !dominated_by_p(CDI_DOMINATORS, m_exit->src, gimple_bb(statement)))
                surplus.add(found, -1);
            gsi_remove(&at, true);
        }
        if (regular)
            add_sum(gsi_after_labels(m_loop->header), regular);
        if (surplus)
            gsi_insert_on_edge(m_exit, surplus.build());
        gsi_commit_edge_inserts();
    }

private:
    bool is_regular(gimple *statement) const
    {
        return !tally(statement).amount && gimple_bb(statement)->loop_father == m_loop &&
               dominated_by_p(CDI_DOMINATORS, m_loop->latch, gimple_bb(statement));
    }

    // A vector holds more of the narrower sums.
    tree type_for(tree amount) const
    {
        const HOST_WIDE_INT most = max_stmt_executions_int(m_loop);
        const bool is_unit = !amount || is_flag(amount);

        return is_unit && most >= 0 && most <= HOST_WIDE_INT(UINT32_MAX) ? uint32_type_node
                                                                         : uint64_type_node;
    }

    // A vectoriser cannot take a flag that was made by narrowing, as (x & 1) != 0 is.
    static tree widen(gimple_seq &code, tree type, tree amount)
    {
        const gimple *source =
            TREE_CODE(amount) == SSA_NAME && is_flag(amount) ? SSA_NAME_DEF_STMT(amount) : nullptr;
        const tree_code operation =
            source && is_gimple_assign(source) ? gimple_assign_rhs_code(source) : ERROR_MARK;

        if (operation == BIT_AND_EXPR) {
            tree one = widen(code, type, gimple_assign_rhs1(source));
            return gimple_build(&code, BIT_AND_EXPR, type, one,
                                widen(code, type, gimple_assign_rhs2(source)));
        }
        if (operation == BIT_NOT_EXPR)
            return gimple_build(&code, BIT_XOR_EXPR, type,
                                widen(code, type, gimple_assign_rhs1(source)), build_one_cst(type));
        if (CONVERT_EXPR_CODE_P(operation))
            return gimple_build(&code, BIT_AND_EXPR, type,
                                gimple_convert(&code, type, gimple_assign_rhs1(source)),
                                build_one_cst(type));
        return gimple_convert(&code, type, amount);
    }

    static void insert(gimple_stmt_iterator at, gimple *statement)
    {
        gsi_insert_before(&at, statement, GSI_SAME_STMT);
    }

    void add_sum(gimple_stmt_iterator at, tally counted)
    {
        tree type = type_for(counted.amount);
        tree sum = create_tmp_reg(type, "tally");
        gimple_seq code = nullptr;
        tree gain = counted.amount ? widen(code, type, counted.amount) : build_one_cst(type);

        gsi_insert_seq_before(&at, code, GSI_SAME_STMT);
        // The addition must be made in every round, so a branch only chooses what is added.
        if (!dominated_by_p(CDI_DOMINATORS, m_exit->src, gsi_bb(at)) &&
            !dominated_by_p(CDI_DOMINATORS, gsi_bb(at), m_exit->src)) {
            tree chosen = create_tmp_reg(type, "gain");
            insert(gsi_after_labels(m_loop->header),
                   gimple_build_assign(chosen, build_zero_cst(type)));
            insert(at, gimple_build_assign(chosen, std::exchange(gain, chosen)));
            at = gsi_last_bb(m_exit->src);
        }
        insert(at, gimple_build_assign(sum, PLUS_EXPR, sum, gain));
        gsi_insert_on_edge(loop_preheader_edge(m_loop),
                           gimple_build_assign(sum, build_zero_cst(type)));
        counted.amount = sum;
        gsi_insert_on_edge(m_exit, counted.build());
    }

    class loop *const m_loop;
    edge m_exit;
    std::vector<gimple *> m_tallies;
    bool m_only_computes = true;
};

location_t location_of(class loop *around)
{
    const gimple *test =
        single_exit(around) ? gsi_stmt(gsi_last_nondebug_bb(single_exit(around)->src)) : nullptr;

    for (const gimple *statement : statements_in(around))
        if (!test || !is_located(gimple_location(test)))
            test = statement;
    return test ? gimple_location(test) : UNKNOWN_LOCATION;
}

// Returns whether that changed anything.
bool sum_within(class loop *around)
{
    bool has_changed = false;

    for (class loop *inner = around->inner; inner; inner = inner->next)
        has_changed |= sum_within(inner);
    if (!loop_outer(around) || (around->inner && around->inner->next) ||
        !(flag_tree_loop_vectorize || around->force_vectorize ||
          flag_tree_loop_distribute_patterns))
        return has_changed;

    loop_summer summer(around);
    if (!summer.has_tallies())
        return has_changed;

    const char *obstacle = summer.obstacle();
    if (!around->inner)
        fates[around->num] = {location_of(around),
                              obstacle                ? obstacle
                              : summer.has_branches() ? "its branches are summed inside it"
                                                      : "it is counted outside",
                              obstacle != nullptr};
    if (obstacle)
        return has_changed;
    summer.sum();
    return true;
}

bool is_vectorised(const class loop *around)
{
    for (const gimple *statement : statements_in(around))
        if (gimple_get_lhs(statement) && VECTOR_TYPE_P(TREE_TYPE(gimple_get_lhs(statement))))
            return true;
    return false;
}

} // namespace

unsigned int sum_tallies_in_loops(function *fun)
{
    fates.clear();
    calculate_dominance_info(CDI_DOMINATORS);
    if (sum_within(loops_for_fn(fun)->tree_root)) {
        rewrite_into_loop_closed_ssa(nullptr, TODO_update_ssa);
        scev_reset();
    }
    return 0;
}

void forget_removed_loops(function *fun)
{
    for (auto each = fates.begin(); each != fates.end();)
        each = get_loop(fun, each->first) ? std::next(each) : fates.erase(each);
}

// A loop that was prepared for the vectoriser in vain has given way to its copy.
void list_loops(function *fun)
{
    for (const auto &each : std::exchange(fates, {})) {
        const class loop *around = get_loop(fun, each.first);
        const expanded_location where = expand_location(each.second.location);

        if (dump_file)
            fprintf(
                dump_file, ";; %s:%d: loop %s; %s%s\n", where.file ? where.file : "", where.line,
                around && around->header && is_vectorised(around) ? "vectorised" : "not vectorised",
                each.second.keeps_tallies ? "its counters stay, since " : "", each.second.text);
    }
}

} // namespace tagprof
