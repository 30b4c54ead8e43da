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

// The first SIZE bytes of the mark, as a number.
uint32_t start_of_mark(unsigned size)
{
    const unsigned rest = 32 - size * BITS_PER_UNIT;

    return BYTES_BIG_ENDIAN ? arch::chain_mark >> rest : arch::chain_mark & UINT32_MAX >> rest;
}

// What is where they would be, for a return ADDRESS.
tree bytes_at(tree address, unsigned size)
{
    tree type = build_aligned_type(build_nonstandard_integer_type(size * BITS_PER_UNIT, true),
                                   BITS_PER_UNIT);

    return build2(MEM_REF, type, address,
                  build_int_cst(build_pointer_type(char_type_node), arch::chain_mark_offset));
}

// The way to a copy of a call and of the rest of its block.
struct fork_way {
    edge taken;
    basic_block original;
    basic_block copy;
};

fork_way fork_after(gimple_seq first, gcall *call)
{
    gimple_stmt_iterator at = gsi_for_stmt(call);
    gimple *last = gimple_seq_last_stmt(first);

    annotate_all_with_location(first, gimple_location(call));
    gsi_insert_seq_before(&at, first, GSI_SAME_STMT);
    free_dominance_info(CDI_DOMINATORS);

    edge taken = split_block(gimple_bb(call), last);
    basic_block original = taken->dest;
    const profile_count count = original->count;

    initialize_original_copy_tables();

    basic_block copy = duplicate_block(original, taken, original);
    add_phi_args_after_copy(&copy, 1, nullptr);
    free_original_copy_tables();
    original->count = copy->count = count.apply_scale(1, 2);
    return {taken, original, copy};
}

gcall *finish(const fork_way &made)
{
    mark_virtual_operands_for_renaming(cfun);
    update_ssa(TODO_update_ssa);
    return as_a<gcall *>(gsi_stmt(gsi_start_bb(made.copy)));
}

} // namespace

bool may_chain(const gcall *call)
{
    return gimple_call_tail_p(call) && !gimple_call_must_tail_p(call) && may_lead_back(call);
}

gcall *add_copy_unless(gcall *call, gimple_seq first, tree value)
{
    const fork_way made = fork_after(first, call);

    require(made.taken, value, 0, made.original);
    return finish(made);
}

gcall *add_chained_copy(gcall *call, tree veto)
{
    gcall *ask = gimple_build_call(builtin_decl_explicit(BUILT_IN_RETURN_ADDRESS), 1,
                                   build_zero_cst(unsigned_type_node));
    tree address = make_ssa_name(ptr_type_node);

    gimple_call_set_lhs(ask, address);

    fork_way made = fork_after(gimple_seq_alloc_with_stmt(ask), call);
    // A mark is one instruction, so after a byte that matches there is always more to read.
    for (unsigned size : arch::chain_mark_steps)
        made.taken =
            require(made.taken, bytes_at(address, size), start_of_mark(size), made.original);
    if (veto)
        require(made.taken, veto, 0, made.original);
    gimple_call_set_tail(call, false);
    return finish(made);
}

} // namespace tagprof
