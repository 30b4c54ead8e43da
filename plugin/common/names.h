// What the dictionary calls a function.
#ifndef TAGPROF_PLUGIN_COMMON_NAMES_H
#define TAGPROF_PLUGIN_COMMON_NAMES_H

#include "plugin/common/gcc.h"

namespace tagprof
{

// Frees TEXT.
std::string taken_string(char *text);

const char *linkage_name(tree function);

// Without the suffix that marks a clone, or a static function renamed at link time.
std::string source_name(tree function);

// Whether it is a piece that GCC cut from a source function.
bool is_outlined_part(tree function);

// Whether it is the destructor that calls the real one, whose name it shares, and frees the object.
bool is_deleting_destructor(tree function);

// Once the inliner has decided: notes which functions it chose.
void survey_inlining();

// Whether some calls of the source function behind FUNCTION may have been inlined.
bool may_be_inlined(tree function);

// The function whose inlined body starts with BLOCK, or null.
tree function_inlined_as(tree block);

} // namespace tagprof

#endif
