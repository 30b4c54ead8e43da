#include "plugin/common/blocks.h"

#include "cfghooks.h"
#include "tree-cfg.h"

namespace tagprof
{
namespace
{

bool is_on_other_line(location_t one, location_t other)
{
    return LOCATION_LINE(one) != LOCATION_LINE(other) || LOCATION_FILE(one) != LOCATION_FILE(other);
}

} // namespace

statement_list statements_of(basic_block block)
{
    statement_list found;

    for (gimple_stmt_iterator at = gsi_start_nondebug_bb(block); !gsi_end_p(at);
         gsi_next_nondebug(&at))
        if (!gimple_nop_p(gsi_stmt(at)))
            found.push_back(gsi_stmt(at));
    return found;
}

gimple *first_after_labels(basic_block block)
{
    return gsi_stmt(gsi_start_nondebug_after_labels_bb(block));
}

bool is_located(location_t location)
{
    return LOCATION_LOCUS(location) >= RESERVED_LOCATION_COUNT;
}

void separate_jumps(function *fun)
{
    std::vector<edge> jumps;
    basic_block block;

    FOR_EACH_BB_FN (block, fun) {
        const statement_list code = statements_of(block);
        const auto last = std::find_if(code.rbegin(), code.rend(), [](gimple *each) {
            return is_located(gimple_location(each));
        });
        const bool has_choice =
            !single_succ_p(block) || (!code.empty() && stmt_can_terminate_bb_p(code.back()));
        for (edge out : block->succs)
            if (last != code.rend() && has_choice && !(out->flags & EDGE_COMPLEX) &&
                is_located(out->goto_locus) &&
                is_on_other_line(out->goto_locus, gimple_location(*last)))
                jumps.push_back(out);
    }
    for (edge jump : jumps) {
        const location_t location = jump->goto_locus;
        single_succ_edge(split_edge(jump))->goto_locus = location;
    }
}

bool must_lead(const gimple *statement)
{
    return statement && is_gimple_call(statement) &&
           ((gimple_call_flags(statement) & ECF_RETURNS_TWICE) ||
            gimple_call_builtin_p(statement, BUILT_IN_SETJMP_RECEIVER));
}

bool is_unreachable(basic_block block)
{
    const gimple *first = first_after_labels(block);

    return first && gimple_call_builtin_p(first, BUILT_IN_UNREACHABLE);
}

bool chooses_handler(basic_block block)
{
    const gimple *last = gsi_stmt(gsi_last_nondebug_bb(block));

    return last && is_a<const geh_dispatch *>(last);
}

bool is_unhandled(const_edge jump)
{
    return (jump->flags & EDGE_FALLTHRU) && jump->src->index != ENTRY_BLOCK &&
           chooses_handler(jump->src);
}

bool takes_no_code(const_edge jump)
{
    const gimple *last = gsi_stmt(gsi_last_nondebug_bb(jump->src));

    return (jump->flags & EDGE_COMPLEX) || is_unhandled(jump) ||
           (last && is_a<const gasm *>(last) && !single_succ_p(jump->src));
}

std::set<basic_block> find_idle_blocks(function *fun)
{
    std::set<basic_block> idle;
    basic_block block;

    auto does_nothing = [](const gimple *statement) {
        return gimple_clobber_p(statement) || is_a<const glabel *>(statement) ||
               is_a<const gresx *>(statement) ||
               gimple_call_internal_p(statement, IFN_ABNORMAL_DISPATCHER);
    };
    auto is_unusual = [&](edge in) {
        return (in->flags & EDGE_COMPLEX) || is_unhandled(in) || idle.count(in->src);
    };

    FOR_EACH_BB_FN (block, fun) {
        const statement_list code = statements_of(block);
        const bool is_label =
            bb_has_abnormal_pred(block) && !code.empty() && is_a<glabel *>(code[0]);
        if (!is_label && std::all_of(code.begin(), code.end(), does_nothing) &&
            std::all_of(begin(block->preds), end(block->preds), is_unusual))
            idle.insert(block);
    }
    return idle;
}

} // namespace tagprof
