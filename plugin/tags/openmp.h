// Has the threads of OpenMP work under the tags of the code that gave them the work.
#ifndef TAGPROF_PLUGIN_TAGS_OPENMP_H
#define TAGPROF_PLUGIN_TAGS_OPENMP_H

#include "plugin/common/gcc.h"

namespace tagprof
{

// Before constructs are lowered.  Each parallel region and task gets tagprof_current as one more
// firstprivate variable, and starts by adopting it.
void hand_tags_to_constructs(function *fun);

// After they are expanded.  GCC gives its calls of the OpenMP library no place in the source, and
// so no tags.
void locate_library_calls(function *fun);

// The function that GCC took FUN from, if that is the body of a construct; otherwise FUN.
function *function_around(function *fun);

} // namespace tagprof

#endif
