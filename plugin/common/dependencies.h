// Telling build tools of the files that the plugin reads.
#ifndef TAGPROF_PLUGIN_COMMON_DEPENDENCIES_H
#define TAGPROF_PLUGIN_COMMON_DEPENDENCIES_H

#include "plugin/common/gcc.h"

namespace tagprof
{

// Makes the unit depend on the file at PATH, for -MD and for compiler caches.  READER must not have
// begun on the source.
void add_dependency(cpp_reader *reader, const char *path);

} // namespace tagprof

#endif
