#include "plugin/feedback/use.h"

#include "plugin/common/names.h"

#include "predict.h"
#include "tree-into-ssa.h"
#include "value-prof.h"

namespace tagprof
{
namespace
{

// Of the calls that are still indirect.
const double least_share = 0.4;
const size_t most_targets = 2;

// One that this unit may refer to, and that takes CALL's arguments.
cgraph_node *find_target(const std::string &symbol, const gcall *call)
{
    tree name = maybe_get_identifier(symbol.c_str());
    cgraph_node *node = name ? cgraph_node::get_for_asmname(name) : nullptr;

    if (!node || !(node->address_taken || node->externally_visible) ||
        DECL_STATIC_CHAIN(node->decl))
        return nullptr;

    tree type = TREE_TYPE(node->decl);
    const bool fits = useless_type_conversion_p(gimple_call_return_type(call), TREE_TYPE(type)) &&
                      !stdarg_p(type) &&
                      unsigned(type_num_arguments(type)) == gimple_call_num_args(call);
    return fits ? node : nullptr;
}

bool promote(gcall *call, std::map<std::string, uint64_t> targets)
{
    uint64_t left = std::exchange(targets[""], 0);
    size_t promoted = 0;

    for (; promoted < most_targets; promoted++) {
        const auto best = std::max_element(
            targets.begin(), targets.end(),
            [](const auto &one, const auto &other) { return one.second < other.second; });
        cgraph_node *target = best->second && best->second >= least_share * left
                                  ? find_target(best->first, call)
                                  : nullptr;
        if (!target || !maybe_hot_bb_p(cfun, gimple_bb(call)))
            break;
        if (dump_file)
            fprintf(dump_file,
                    ";; line %d: calls %s directly, for %" PRIu64 " of %" PRIu64 " calls\n",
                    gimple_lineno(call), best->first.c_str(), best->second, left);
        // Another run may well have other targets.
        gimple_ic(call, target,
                  profile_probability::probability_in_gcov_type(best->second, left + 1));
        left -= std::exchange(best->second, 0);
    }
    return promoted;
}

} // namespace

void promote_calls(body_finder &bodies)
{
    std::vector<gcall *> calls;
    basic_block block;
    bool has_changed = false;

    FOR_EACH_BB_FN (block, cfun) {
        for (gimple_stmt_iterator at = gsi_start_bb(block); !gsi_end_p(at); gsi_next(&at)) {
            gcall *call = dyn_cast<gcall *>(gsi_stmt(at));
            if (call && !gimple_call_internal_p(call) && !gimple_call_fndecl(call) &&
                !gimple_call_must_tail_p(call) && !gimple_call_chain(call) &&
                !(gimple_call_flags(call) & ECF_RETURNS_TWICE))
                calls.push_back(call);
        }
    }
    free_dominance_info(CDI_DOMINATORS);
    for (gcall *call : calls)
        has_changed |= promote(call, bodies.of(call).targets_at(gimple_location(call)));
    if (has_changed) {
        mark_virtual_operands_for_renaming(cfun);
        update_ssa(TODO_update_ssa);
        free_dominance_info(CDI_DOMINATORS);
    }
}

} // namespace tagprof
