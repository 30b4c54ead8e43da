// Partial redundancy elimination computes a value early, on the paths that would need it, and gives
// each copy the location of the first place that it saw.  In an interpreter, every opcode's `pc +
// 1` would thus belong to one opcode.  So a copy takes the location of the code that it was put
// next to.
#include "plugin/common/blocks.h"
#include "plugin/tags/passes.h"

namespace tagprof
{
namespace
{

std::set<const gimple *> originals;

bool is_placed_original(const gimple *statement)
{
    return originals.count(statement) && gimple_block(statement) && !is_gimple_debug(statement) &&
           gimple_code(statement) != GIMPLE_LABEL && !gimple_clobber_p(statement);
}

// The last original in BLOCK, or in the blocks that alone lead to it; or null.
const gimple *last_original(basic_block block)
{
    const int farthest = 4;

    for (int i = 0; i < farthest && block->index != ENTRY_BLOCK; i++) {
        for (gimple_stmt_iterator at = gsi_last_bb(block); !gsi_end_p(at); gsi_prev(&at))
            if (is_placed_original(gsi_stmt(at)))
                return gsi_stmt(at);
        if (!single_pred_p(block))
            break;
        block = single_pred(block);
    }
    return nullptr;
}

} // namespace

void note_original_code(function *fun)
{
    basic_block block;

    if (has_tags(fun))
        FOR_EACH_BB_FN (block, fun)
            for (const gimple *statement : statements_of(block))
                originals.insert(statement);
}

void place_copied_code(function *fun)
{
    block_contexts contexts;
    basic_block block;

    if (originals.empty())
        return;
    FOR_EACH_BB_FN (block, fun) {
        const gimple *neighbour = last_original(block);

        for (gimple *statement : statements_of(block))
            if (neighbour && !originals.count(statement) && gimple_block(statement) &&
                !is_gimple_debug(statement) &&
                contexts(gimple_block(statement)) != contexts(gimple_block(neighbour)))
                gimple_set_location(statement, gimple_location(neighbour));
    }
    originals.clear();
}

} // namespace tagprof
