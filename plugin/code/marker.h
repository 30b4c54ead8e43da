// Markers: pieces of assembly that hold only a comment, and that optimisers must keep in place.
#ifndef TAGPROF_PLUGIN_CODE_MARKER_H
#define TAGPROF_PLUGIN_CODE_MARKER_H

#include "plugin/common/gcc.h"

namespace tagprof
{

// OPERAND, if there is one, will be in a register, and a site may then follow.
gasm *build_marker(const std::string &text, tree operand = NULL_TREE);

// Whether STATEMENT is one of the plugin's.
bool is_marker(const gimple *statement);

// Names go into a marker as digits that end in a space, since templates give a meaning to many
// characters.
std::string hexadecimal(const std::string &text);
std::string take_hexadecimal(const char *&digits);

// Starts the text of a tally (plugin/source/tally.h).  Each term follows in hexadecimal: its tags,
// graph, counter and factor.
#define TALLY_PREFIX "/* tagprof tally"
bool is_tally(const char *text);
bool is_tally(const gimple *statement);

// Leaves of a marker only a use of its operand, or of a constant if it has none.
void reduce_to_use(rtx_insn *marker);

// Gives a marker the text of a no-op like SITE_JUMP's.
void turn_into_no_op(rtx_insn *marker);

} // namespace tagprof

#endif
