#include "plugin/source/tally.h"

#include "plugin/pass.h"

namespace tagprof
{
namespace
{

// A value that replaces an option's for a while.  Functions may nest.
class stand_in
{
public:
    void begin(int &option, int value)
    {
        m_saved.push_back(std::exchange(option, value));
    }

    void end(int &option)
    {
        if (m_saved.empty())
            return;
        option = m_saved.back();
        m_saved.pop_back();
    }

private:
    std::vector<int> m_saved;
};

stand_in short_circuits;
stand_in level;

} // namespace

void keep_graphs_as_written(const char *plugin)
{
    // The front ends would turn a && b into a & b.
    register_callback(
        plugin, PLUGIN_START_PARSE_FUNCTION,
        [](void *, void *) { short_circuits.begin(param_logical_op_non_short_circuit, 0); },
        nullptr);
    register_callback(
        plugin, PLUGIN_FINISH_PARSE_FUNCTION,
        [](void *, void *) { short_circuits.end(param_logical_op_non_short_circuit); }, nullptr);

    // These two passes would copy cleanups, and drop the blocks that hold only a jump.
    for (const char *pass : {"eh", "cfg"}) {
        add_pass<gimple_opt_pass>(plugin, GIMPLE_PASS, "*tagprof_literal", PASS_POS_INSERT_BEFORE,
                                  pass, [](function *) { return level.begin(optimize, 0), 0U; });
        add_pass<gimple_opt_pass>(plugin, GIMPLE_PASS, "*tagprof_optimise", PASS_POS_INSERT_AFTER,
                                  pass, [](function *) { return level.end(optimize), 0U; });
    }
}

void keep_all_calls()
{
    cgraph_node *node;

    FOR_EACH_FUNCTION_WITH_GIMPLE_BODY(node)
    {
        if (should_tally(node->decl)) {
            node->set_const_flag(false, false);
            node->set_pure_flag(false, false);
        }
    }
}

} // namespace tagprof
