// What the plugin learns from a header that is being precompiled, for the units that use it.  Those
// never parse it, but have the same locations for its text.
#ifndef TAGPROF_PLUGIN_COMMON_PRECOMPILED_H
#define TAGPROF_PLUGIN_COMMON_PRECOMPILED_H

#include "plugin/common/gcc.h"

namespace tagprof
{

using fact = std::vector<std::string>;

bool is_precompiling();

// It does nothing unless a header is being precompiled.
void remember(const char *topic, const fact &remembered);

// In their order.  Called once the unit is parsed.
std::vector<fact> recall(const char *topic);

} // namespace tagprof

#endif
