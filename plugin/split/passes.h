// The two passes that make a pipeline lazy, and what the pragmas tell them.
#ifndef TAGPROF_PLUGIN_SPLIT_PASSES_H
#define TAGPROF_PLUGIN_SPLIT_PASSES_H

#include "plugin/split/annotation.h"

namespace tagprof
{

// split.cc: the number, from 1, of the innermost pipeline around LOCATION; or 0.
size_t pipeline_at(location_t location);
bool unit_has_pipelines();

// Those of a function or a pointer, in order; or null.
const std::vector<annotation> *annotations_of(tree declaration);

// capture.cc: once there is a flow graph, offers each annotated call to the run-time library.
void capture_calls(function *fun);

// barriers.cc: before SSA, has the library evaluate them before anything could tell.
void add_barriers(function *fun);

} // namespace tagprof

#endif
