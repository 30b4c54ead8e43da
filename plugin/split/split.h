// Split annotations: their pragmas, and the passes that capture the calls of a pipeline.
#ifndef TAGPROF_PLUGIN_SPLIT_SPLIT_H
#define TAGPROF_PLUGIN_SPLIT_SPLIT_H

namespace tagprof
{

void register_split(const char *plugin);

} // namespace tagprof

#endif
