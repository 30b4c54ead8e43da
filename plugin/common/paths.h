// What the dictionary calls a file.
//
// A reader finds a file by resolving its name against the unit's folder, without asking the file
// system; see source_path.  Both are given after -ffile-prefix-map and -fdebug-prefix-map.  A
// link-time compiler needs no more, since GCC makes each name relative to the folder of the link.
#ifndef TAGPROF_PLUGIN_COMMON_PATHS_H
#define TAGPROF_PLUGIN_COMMON_PATHS_H

#include "plugin/common/gcc.h"

namespace tagprof
{

// The folder that the unit's relative file names start from.
const std::string &unit_directory();

// The name of the file that GCC calls PATH: the same, unless a reader would resolve that to
// another file.
const std::string &file_name(const char *path);

// The normalised path that a reader makes of that name.
std::string resolved_file_name(const char *path);

} // namespace tagprof

#endif
