#include "plugin/source/tally.h"

#include "plugin/common/blocks.h"
#include "plugin/common/pass.h"

#include "tree-cfg.h"
#include "tree-eh.h"

namespace tagprof
{
namespace
{

void tidy(function *fun)
{
    lift_tallies(fun);
    merge_tallies(fun, false);
}

void clear_all_tail_calls(function *fun)
{
    clear_tail_calls(fun, false);
}

void finish(function *fun)
{
    basic_block block;

    sink_tallies(fun);
    merge_tallies(fun, true);
    // Code without a location would take a tally's scope, and lose the tags of its neighbours.
    FOR_EACH_BB_FN (block, fun)
        for (gimple *statement : statements_of(block))
            if (is_tally(statement))
                gimple_set_location(statement, UNKNOWN_LOCATION);
}

// With -fnon-call-exceptions the inliner takes each tally for something that may throw.
bool cut_ways_to_handlers(function *fun)
{
    auto_bitmap cut;
    basic_block block;

    FOR_EACH_BB_FN (block, fun) {
        gimple *last = gsi_stmt(gsi_last_nondebug_bb(block));
        if (last && is_tally(last) && remove_stmt_from_eh_lp(last))
            bitmap_set_bit(cut, block->index);
    }
    return gimple_purge_all_dead_eh_edges(cut);
}

template <void (*run)(function *)> unsigned int if_tallied(function *fun)
{
    if (!has_tallies(fun))
        return 0;

    const bool has_changed = cut_ways_to_handlers(fun);
    run(fun);
    return has_changed ? TODO_cleanup_cfg : 0;
}

// A graph is solved for each set of tags that its function was called under.  A part that GCC split
// off would be called under other tags than the rest, which is inlined into the caller.
void keep_tallied_whole(void *gate, void *)
{
    if (cfun && current_pass->name && strstr(current_pass->name, "fnsplit") && has_tallies(cfun))
        *static_cast<bool *>(gate) = false;
}

} // namespace

void add_tally_passes(const char *plugin)
{
    register_callback(plugin, PLUGIN_OVERRIDE_GATE, keep_tallied_whole, nullptr);
    // Before the first passes of each stage that remove branches or pack statements into vectors.
    for (const char *next : {"phiopt", "copyprop", "fix_loops", "slp"})
        add_gimple_pass(plugin, "*tagprof_tidy", PASS_POS_INSERT_BEFORE, next, if_tallied<tidy>);
    add_gimple_pass(plugin, "*tagprof_tail", PASS_POS_INSERT_BEFORE, "retslot",
                    if_tallied<clear_all_tail_calls>);
    add_gimple_pass(plugin, "*tagprof_tidy", PASS_POS_INSERT_AFTER, "retslot", if_tallied<tidy>);
    add_gimple_pass(plugin, "*tagprof_sum", PASS_POS_INSERT_AFTER, "loopinit",
                    sum_tallies_in_loops);
    add_gimple_pass(plugin, "*tagprof_note", PASS_POS_INSERT_BEFORE, "ifcvt",
                    [](function *fun) { return forget_removed_loops(fun), 0U; });
    add_gimple_pass(plugin, "tagprof_loops", PASS_POS_INSERT_AFTER, "vect",
                    [](function *fun) { return list_loops(fun), 0U; });
    add_gimple_pass(plugin, "*tagprof_finish", PASS_POS_INSERT_BEFORE, "optimized",
                    if_tallied<finish>);
}

} // namespace tagprof
