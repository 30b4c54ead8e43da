#include "plugin/tags/tail-chains.h"

#include "plugin/arch/arch.h"
#include "plugin/common/callees.h"

#include "cfghooks.h"
#include "tree-cfg.h"
#include "tree-into-ssa.h"
#include "tree-ssa.h"

namespace tagprof
{
namespace
{

// Makes TAKEN, which leads on to the jump, depend on VALUE being EXPECTED; otherwise control goes
// to OTHERWISE.  Returns the edge that is then taken.
edge require(edge taken, tree value, uint64_t expected, basic_block otherwise)
{
    basic_block test = split_edge(taken);
    gimple_stmt_iterator at = gsi_last_bb(test);
    tree loaded = make_ssa_name(TREE_TYPE(value));

    gsi_insert_after(&at, gimple_build_assign(loaded, value), GSI_NEW_STMT);
    gsi_insert_after(&at,
                     gimple_build_cond(EQ_EXPR, loaded, build_int_cstu(TREE_TYPE(value), expected),
                                       NULL_TREE, NULL_TREE),
                     GSI_NEW_STMT);
    taken = single_succ_edge(test);
    taken->flags = EDGE_TRUE_VALUE;
    taken->probability = profile_probability::even();
    make_edge(test, otherwise, EDGE_FALSE_VALUE)->probability = profile_probability::even();
    return taken;
}

tree bytes_at(tree address, unsigned size)
{
    tree type = build_aligned_type(build_nonstandard_integer_type(size * BITS_PER_UNIT, true),
                                   BITS_PER_UNIT);

    return build2(MEM_REF, type, address, build_int_cst(build_pointer_type(char_type_node), 0));
}

} // namespace

bool may_chain(const gcall *call)
{
    return gimple_call_tail_p(call) && !gimple_call_must_tail_p(call) && may_lead_back(call);
}

gcall *add_chained_copy(gcall *call, tree veto)
{
    gcall *ask = gimple_build_call(builtin_decl_explicit(BUILT_IN_RETURN_ADDRESS), 1,
                                   build_zero_cst(unsigned_type_node));
    tree address = make_ssa_name(ptr_type_node);
    gimple_stmt_iterator at = gsi_for_stmt(call);

    gimple_call_set_lhs(ask, address);
    gimple_set_location(ask, gimple_location(call));
    gsi_insert_before(&at, ask, GSI_SAME_STMT);
    free_dominance_info(CDI_DOMINATORS);

    edge taken = split_block(gimple_bb(call), ask);
    basic_block calling = taken->dest;
    const profile_count count = calling->count;

    initialize_original_copy_tables();

    basic_block jumping = duplicate_block(calling, taken, calling);
    add_phi_args_after_copy(&jumping, 1, nullptr);
    free_original_copy_tables();

    // A mark is one instruction, so after a byte that matches there is always more to read.
    for (unsigned size : arch::chain_mark_steps)
        taken = require(taken, bytes_at(address, size),
                        arch::chain_mark & (UINT32_MAX >> (32 - size * BITS_PER_UNIT)), calling);
    if (veto)
        require(taken, veto, 0, calling);
    calling->count = jumping->count = count.apply_scale(1, 2);
    gimple_call_set_tail(call, false);
    mark_virtual_operands_for_renaming(cfun);
    update_ssa(TODO_update_ssa);
    return as_a<gcall *>(gsi_stmt(gsi_start_bb(jumping)));
}

} // namespace tagprof
