// The arms of a switch or of a computed goto, as regions with the names that the source gives them.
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

// The same for the labels in BODY that match.  Each arm runs up to the next, or to the end of its
// block.
std::vector<region> labelled_arms(tree body, const char *pattern);

} // namespace tagprof

#endif
