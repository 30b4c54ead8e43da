// A tally after a call would keep that from being a jump, and a program that loops by tail calls
// would run out of stack.  A function that jumps away has left, so the rest of it counts as run.
#include "plugin/source/tally.h"

#include "plugin/common/callees.h"

#include "tree-cfg.h"

namespace tagprof
{
namespace
{

// Whether STATEMENT leaves a call before it free to be a jump.  Timers see to themselves.
bool is_idle(const gimple *statement)
{
    if (is_tally(statement))
        return !tally(statement).amount;
    return is_marker(statement) || gimple_clobber_p(statement) || is_gimple_debug(statement) ||
           is_a<const glabel *>(statement) || gimple_code(statement) == GIMPLE_PREDICT ||
           gimple_nop_p(statement) ||
           (is_gimple_assign(statement) && !gimple_has_side_effects(statement) &&
            !gimple_vuse(statement));
}

// The blocks after the call AT, if they lead straight to the return.
bool find_way_out(gimple_stmt_iterator at, std::vector<basic_block> &way)
{
    const size_t longest = 100;

    for (gsi_next(&at); way.size() < longest; at = gsi_start_bb(way.back())) {
        for (; !gsi_end_p(at); gsi_next(&at))
            if (!is_idle(gsi_stmt(at)))
                return is_a<greturn *>(gsi_stmt(at));
        if (!single_succ_p(gsi_bb(at)) || (single_succ_edge(gsi_bb(at))->flags & EDGE_COMPLEX) ||
            single_succ(gsi_bb(at))->index == EXIT_BLOCK ||
            bb_has_abnormal_pred(single_succ(gsi_bb(at))) ||
            bb_has_eh_pred(single_succ(gsi_bb(at))))
            return false;
        way.push_back(single_succ(gsi_bb(at)));
    }
    return false;
}

tally take_tallies(gimple_stmt_iterator at)
{
    tally taken;

    while (!gsi_end_p(at)) {
        if (is_tally(gsi_stmt(at))) {
            taken.add(tally(gsi_stmt(at)));
            gsi_remove(&at, true);
        } else {
            gsi_next(&at);
        }
    }
    return taken;
}

bool may_be_jump(const gcall *call)
{
    return flag_optimize_sibling_calls && may_lead_back(call) &&
           (gimple_call_lhs(call) || VOID_TYPE_P(TREE_TYPE(DECL_RESULT(current_function_decl))));
}

void clear_way_out(gcall *call)
{
    std::vector<basic_block> way = {gimple_bb(call)};
    gimple_stmt_iterator at = gsi_for_stmt(call);
    tally moved;

    if (!find_way_out(at, way))
        return;
    // The other paths into each block keep what it had.
    for (size_t i = way.size() - 1; i; i--) {
        moved.add(take_tallies(gsi_start_bb(way[i])));
        for (edge in : way[i]->preds)
            if (moved && in->src != way[i - 1])
                gsi_insert_on_edge(in, moved.build());
    }
    moved.add(take_tallies(at));
    if (moved)
        gsi_insert_before(&at, moved.build(), GSI_SAME_STMT);
    gsi_commit_edge_inserts();
}

} // namespace

void clear_tail_calls(function *fun, bool only_forced)
{
    std::vector<gcall *> calls;
    basic_block block;

    FOR_EACH_BB_FN (block, fun) {
        for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
            gcall *call = dyn_cast<gcall *>(gsi_stmt(at));
            if (call && (gimple_call_must_tail_p(call) || (!only_forced && may_be_jump(call))))
                calls.push_back(call);
        }
    }
    for (gcall *call : calls)
        clear_way_out(call);
}

} // namespace tagprof
