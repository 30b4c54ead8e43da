// A tally after a call would keep that from being a jump, and a program that loops by tail calls
// would run out of stack.  But a tally before the call would count a line that never runs if the
// callee does not return.
//
// So a function that may be part of such a loop looks first.  Unless its last few callers all came
// to it by such calls, it makes a real one, with the tallies after it and a mark at its return
// address.  Otherwise it jumps; it has then left, and the rest of it counts as run.  It always does
// so where the loop is plain to see.
#include "plugin/source/tally.h"

#include "plugin/arch/arch.h"
#include "plugin/common/callees.h"
#include "plugin/tags/tail-chains.h"
#include "plugin/unit/unit.h"

#include "tree-cfg.h"

namespace tagprof
{
namespace
{

// The function that last got real calls in place of jumps, and where it has its other calls.
int marking_function = -1;
std::set<location_t> unmarked;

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

bool has_tally_on_way_out(gcall *call)
{
    std::vector<basic_block> way = {gimple_bb(call)};
    bool has_one = false;

    if (!find_way_out(gsi_for_stmt(call), way))
        return false;
    for (basic_block block : way)
        for (gimple_stmt_iterator at = block == way[0] ? gsi_for_stmt(call) : gsi_start_bb(block);
             !gsi_end_p(at); gsi_next(&at))
            has_one |= is_tally(gsi_stmt(at));
    return has_one;
}

// Returns the copy of CALL that is to be a jump.
gcall *add_jumping_copy(gcall *call)
{
    gcall *ask = gimple_build_call(builtin_decl_explicit(BUILT_IN_FRAME_ADDRESS), 1,
                                   build_zero_cst(unsigned_type_node));
    gimple_seq first = nullptr;

    gimple_call_set_lhs(ask, make_ssa_name(ptr_type_node));

    gcall *walk = gimple_build_call(frame_walker(), 1, gimple_call_lhs(ask));
    gimple_call_set_lhs(walk, make_ssa_name(integer_type_node));
    gimple_seq_add_stmt(&first, ask);
    gimple_seq_add_stmt(&first, walk);
    marking_function = cfun->funcdef_no;
    unmarked.erase(LOCATION_LOCUS(gimple_location(call)));
    return add_copy_unless(call, first, gimple_call_lhs(walk));
}

// Assembly may need the frame pointer's register for itself.
bool may_have_frame_pointer(const gimple *statement)
{
    const gasm *assembly = dyn_cast<const gasm *>(statement);

    return !assembly || is_tally(statement) || is_marker(statement) ||
           gimple_asm_nclobbers(assembly) + gimple_asm_ninputs(assembly) +
                   gimple_asm_noutputs(assembly) <=
               1;
}

} // namespace

void mark_framed_returns(const machine_graph &graph, const sheet_changes &changes, editor &edits)
{
    if (marking_function != cfun->funcdef_no)
        return;
    for (uint32_t i = 0; i < graph.segments.size(); i++) {
        for (rtx_insn *insn : graph.segments[i].code) {
            if (!CALL_P(insn) || SIBLING_CALL_P(insn) || changes.chain_starts.count(insn) ||
                unmarked.count(LOCATION_LOCUS(INSN_LOCATION(insn))))
                continue;

            const std::string mark = arch::framed_mark_after(insn);
            if (!mark.empty())
                edits.add_now(insn, i, {mark});
        }
    }
}

void clear_tail_calls(function *fun, bool only_forced)
{
    std::vector<gcall *> calls;
    bool may_look = !only_forced;
    basic_block block;

    unmarked.clear();
    FOR_EACH_BB_FN (block, fun) {
        for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
            gcall *call = dyn_cast<gcall *>(gsi_stmt(at));

            may_look &= may_have_frame_pointer(gsi_stmt(at));
            if (call)
                unmarked.insert(LOCATION_LOCUS(gimple_location(call)));
            if (call && (gimple_call_must_tail_p(call) || (!only_forced && may_be_jump(call))))
                calls.push_back(call);
        }
    }
    for (gcall *call : calls)
        clear_way_out(may_look && !gimple_call_must_tail_p(call) && !may_close_cycle(call) &&
                              has_tally_on_way_out(call)
                          ? add_jumping_copy(call)
                          : call);
}

} // namespace tagprof
