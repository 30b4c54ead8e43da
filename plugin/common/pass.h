// Making a pass of a plain function.
#ifndef TAGPROF_PLUGIN_COMMON_PASS_H
#define TAGPROF_PLUGIN_COMMON_PASS_H

#include "plugin/common/gcc.h"

#include "context.h"

namespace tagprof
{

// The options after -fdump- that would dump the passes that have been added.
inline std::set<std::string> &dump_options()
{
    static std::set<std::string> options;
    return options;
}

template <typename Base> class simple_pass : public Base
{
public:
    using body = unsigned int (*)(function *);

    simple_pass(const pass_data &data, body run) : Base(data, g), m_run(run)
    {
    }

    unsigned int execute(function *fun) override
    {
        return seen_error() ? 0 : m_run(fun);
    }

private:
    body m_run;
};

template <typename Base>
void add_pass(const char *plugin, opt_pass_type type, const char *name, pass_positioning_ops where,
              const char *neighbour, unsigned int (*run)(function *))
{
    const pass_data data = {type, name, OPTGROUP_NONE, TV_PLUGIN_RUN, 0, 0, 0, 0, 0};
    register_pass_info info = {new simple_pass<Base>(data, run), neighbour, 1, where};

    register_callback(plugin, PLUGIN_PASS_MANAGER_SETUP, nullptr, &info);
    if (*name != '*')
        dump_options().insert((type == GIMPLE_PASS ? "tree-"
                               : type == RTL_PASS  ? "rtl-"
                                                   : "ipa-") +
                              std::string(name));
}

inline void add_gimple_pass(const char *plugin, const char *name, pass_positioning_ops where,
                            const char *neighbour, unsigned int (*run)(function *))
{
    add_pass<gimple_opt_pass>(plugin, GIMPLE_PASS, name, where, neighbour, run);
}

} // namespace tagprof

#endif
