#include "plugin/feedback/use.h"

#include "plugin/common/pass.h"

#include "opts.h"
#include "predict.h"
#include "profile.h"
#include "toplev.h"

namespace tagprof
{
namespace
{

#define ENABLE(option, value) (global_options_set.x_##option ? void() : void((option) = (value)))

// Those that -fprofile-use turns on, since counts say where they pay.
void enable_optimisers()
{
    flag_branch_probabilities = true;
    ENABLE(flag_gcse_after_reload, true);
    ENABLE(flag_inline_functions, true);
    ENABLE(flag_ipa_bit_cp, true);
    ENABLE(flag_ipa_cp, true);
    ENABLE(flag_ipa_cp_clone, true);
    ENABLE(flag_loop_interchange, true);
    ENABLE(flag_peel_loops, true);
    ENABLE(flag_predictive_commoning, true);
    ENABLE(flag_split_loops, true);
    ENABLE(flag_tracer, true);
    ENABLE(flag_tree_loop_distribute_patterns, true);
    ENABLE(flag_tree_loop_distribution, true);
    ENABLE(flag_unroll_jam, true);
    ENABLE(flag_unroll_loops, true);
    ENABLE(flag_unswitch_loops, true);
    ENABLE(flag_version_loops_for_strides, true);
    // GCC has derived these from the others already.
    ENABLE(flag_cunroll_grow_size, flag_unroll_loops || flag_peel_loops || optimize >= 3);
    ENABLE(flag_web, flag_unroll_loops);
    ENABLE(flag_rename_registers, flag_unroll_loops);
    ENABLE(flag_vect_cost_model, VECT_COST_MODEL_DYNAMIC);
    for (unsigned i = 0; i < save_decoded_options_count; i++)
        if (save_decoded_options[i].opt_index == OPT_ftree_vectorize)
            return;
    ENABLE(flag_tree_loop_vectorize, true);
    ENABLE(flag_tree_slp_vectorize, true);
}

// GCC calls a block hot by comparing its count with the program's highest.
void summarise()
{
    static gcov_summary summary;

    summary.runs = 1;
    ARRAY_EACH (context, &loaded_feedback()->contexts)
        ARRAY_EACH (count, &context->counts)
            summary.sum_max =
                std::max<gcov_type>(summary.sum_max, std::min<uint64_t>(count->count, INT64_MAX));
    profile_info = &summary;
}

void accept_counts()
{
    profile_status_for_fn(cfun) = PROFILE_READ;
    compute_function_frequency();
    cgraph_edge::rebuild_edges();
}

// False if the recording has the function, and never saw it run.
bool annotate()
{
    body_finder bodies(false);
    const bool has_counts = set_counts(bodies);

    if (has_counts) {
        promote_calls(bodies);
        accept_counts();
    } else if (!bodies.own().never_ran()) {
        refine_counts(bodies);
        cgraph_edge::rebuild_edges();
    }
    if (dump_file)
        bodies.dump(dump_file);
    return has_counts || !bodies.own().never_ran();
}

// The recorded build may have inlined a function so well that nothing was left to count.
bool is_called(cgraph_node *node)
{
    return node->call_for_symbol_and_aliases(
        [](cgraph_node *name, void *) {
            for (const cgraph_edge *call = name->callers; call; call = call->next_caller)
                if (call->count.ipa().nonzero_p())
                    return true;
            return false;
        },
        nullptr, true);
}

unsigned int annotate_all(function *)
{
    std::vector<cgraph_node *> idle;
    cgraph_node *node;

    summarise();
    FOR_EACH_FUNCTION_WITH_GIMPLE_BODY(node)
    {
        if (!opt_for_fn(node->decl, optimize) || !gimple_in_ssa_p(DECL_STRUCT_FUNCTION(node->decl)))
            continue;
        push_cfun(DECL_STRUCT_FUNCTION(node->decl));
        if (!annotate())
            idle.push_back(node);
        pop_cfun();
    }
    for (cgraph_node *each : idle) {
        if (is_called(each))
            continue;
        push_cfun(DECL_STRUCT_FUNCTION(each->decl));
        set_zero_counts();
        accept_counts();
        pop_cfun();
    }
    return 0;
}

unsigned int refine(function *)
{
    body_finder bodies(true);

    if (optimize)
        refine_counts(bodies);
    if (dump_file)
        bodies.dump(dump_file);
    return 0;
}

} // namespace

void use_feedback(const char *plugin)
{
    if (flag_branch_probabilities || flag_auto_profile || profile_arc_flag || flag_test_coverage) {
        error("tagprof: %<use=%> takes the place of the profiling of GCC; leave out "
              "%<-fprofile-use%>, "
              "%<-fauto-profile%>, %<-fprofile-generate%> and %<--coverage%>");
        return;
    }
    add_gimple_pass(plugin, "*tagprof_match", PASS_POS_INSERT_BEFORE, "cfg",
                    [](function *fun) { return match_function(fun->decl), 0U; });
    if (!optimize)
        return;
    enable_optimisers();
    add_pass<simple_ipa_opt_pass>(plugin, SIMPLE_IPA_PASS, "tagprof_use", PASS_POS_REPLACE,
                                  "profile", annotate_all);
    add_gimple_pass(plugin, "tagprof_use", PASS_POS_INSERT_BEFORE, "ehdisp", refine);
}

} // namespace tagprof
