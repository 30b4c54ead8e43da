// Facts about the blocks and edges of a GIMPLE flow graph.
#ifndef TAGPROF_PLUGIN_COMMON_BLOCKS_H
#define TAGPROF_PLUGIN_COMMON_BLOCKS_H

#include "plugin/common/gcc.h"

namespace tagprof
{

using statement_list = std::vector<gimple *>;

statement_list statements_of(basic_block block);
gimple *first_after_labels(basic_block block);
bool is_located(location_t location);

// Gives a block to each jump that has a line of its own, as in `if (done)` and then `break;`.
void separate_jumps(function *fun);

// Nothing can come before these in their blocks.
bool must_lead(const gimple *statement);

bool is_unreachable(basic_block block);

// Whether an exception gets here depends on what the function was inlined into, unless a handler
// takes it.  So only those are counted.
bool chooses_handler(basic_block block);

bool is_unhandled(const_edge jump);
bool takes_no_code(const_edge jump);

// The blocks that do nothing but pass on an exception or an abnormal jump.  GCC will remove them.
std::set<basic_block> find_idle_blocks(function *fun);

// COUNT as executions for each call of the current function, by GCC's estimate.
inline double estimated_frequency(profile_count count)
{
    profile_count entry = ENTRY_BLOCK_PTR_FOR_FN(cfun)->count;
    return count.initialized_p() && entry.initialized_p() ? count.to_sreal_scale(entry).to_double()
                                                          : 1;
}

} // namespace tagprof

#endif
