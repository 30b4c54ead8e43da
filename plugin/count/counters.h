// Chooses a function's counters and places their sites.  lib/flow/flow.h explains the method.
#ifndef TAGPROF_PLUGIN_COUNT_COUNTERS_H
#define TAGPROF_PLUGIN_COUNT_COUNTERS_H

#include "plugin/common/gcc.h"

namespace tagprof
{

struct counter_options {
    bool with_counters = true;
    bool with_tallies = false;
    bool with_values = false;
    bool with_lean_sites = false;
};

// When the machine code is final, adds the sites and describes the function in the dictionary.
void instrument(function *fun, const counter_options &options);

} // namespace tagprof

#endif
