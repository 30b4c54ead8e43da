// A run-time tag ends with the function that entered it.  A scope guard has its two halves in a
// constructor and a destructor, so those are always inlined, and count as their caller's own
// tagprof_enter and tagprof_leave.  The same goes for tagprof_adopt, for the library's wrappers
// around one, and for a helper that does nothing after it has entered a tag.
#ifndef TAGPROF_PLUGIN_TAGS_HALVES_H
#define TAGPROF_PLUGIN_TAGS_HALVES_H

#include "plugin/common/gcc.h"

namespace tagprof
{

// What a statement does to its function's run-time tags, as bits.
enum tag_effect {
    OPENS_TAG = 1,
    CLOSES_TAG = 2
};

// Once all functions have flow graphs.  It warns of the tags that cannot take effect.
void find_halves();

// After the early inliner.
void release_halves();

bool is_half(tree function);
unsigned effect_of(const gimple *statement);

} // namespace tagprof

#endif
