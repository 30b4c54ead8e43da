// The arms of a switch, as regions with the names that the source gives their cases.
#ifndef TAGPROF_PLUGIN_TAGS_SWITCH_ARMS_H
#define TAGPROF_PLUGIN_TAGS_SWITCH_ARMS_H

#include "plugin/tags/regions.h"

namespace tagprof
{

// Whether the condition of a SWITCH_STMT mentions a variable, member or function whose name
// matches.
bool is_switch_on(tree statement, const char *pattern);

// Called once its function is parsed.  The tags have no level.
std::vector<region> arms_of(tree statement);

} // namespace tagprof

#endif
