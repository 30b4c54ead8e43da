// weights=FILE: placing counters by the frequencies of a recording, and not by GCC's estimates.
//
// The option changes nothing before counters are placed, so a function that has not been edited has
// the flow graph that it had when it was recorded.
#ifndef TAGPROF_PLUGIN_FEEDBACK_WEIGHTS_H
#define TAGPROF_PLUGIN_FEEDBACK_WEIGHTS_H

#include "plugin/common/gcc.h"

namespace tagprof
{

// Reports a file that is missing or damaged as an error.
void read_weights(const char *path);

// Null without the option.
const char *weights_path();

// The frequency of each edge of the current function's GRAPH, on a scale that suits the costs of
// sites; or none, if the recording had no such graph.
std::vector<double> recorded_weights(const flow_graph &graph);

} // namespace tagprof

#endif
