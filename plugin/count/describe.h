#ifndef TAGPROF_PLUGIN_COUNT_DESCRIBE_H
#define TAGPROF_PLUGIN_COUNT_DESCRIBE_H

#include "plugin/code/editor.h"
#include "plugin/count/probes.h"
#include "plugin/tags/timers.h"

namespace tagprof
{

// Completes DESCRIBED, which has its graph and counters, with what each of the current
// function's instructions belongs to, and adds it to the dictionary.
void describe_function(const machine_graph &graph, const edit_log &edits, const timer_sites &timers,
                       const probe_sites &probes, dictionary_function &described);

} // namespace tagprof

#endif
