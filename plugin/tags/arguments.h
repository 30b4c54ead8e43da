// The code of an `argument` rule, which enters a tag that is named after a parameter.
#ifndef TAGPROF_PLUGIN_TAGS_ARGUMENTS_H
#define TAGPROF_PLUGIN_TAGS_ARGUMENTS_H

#include "plugin/common/gcc.h"

namespace tagprof
{

// Before SSA, appends that code to CODE.  PATH is a parameter of FUNCTION and any members, as in
// "client->command.name".  Returns why that names no tag, or an empty string.
std::string enter_argument(tree function, const std::string &path, const char *level,
                           bool is_statement, gimple_seq *code);

} // namespace tagprof

#endif
