// Finding the end of the statement that a `tag` pragma stands before.
#ifndef TAGPROF_PLUGIN_TAGS_STATEMENT_END_H
#define TAGPROF_PLUGIN_TAGS_STATEMENT_END_H

#include "plugin/tags/regions.h"

#include "tree-iterator.h"

namespace tagprof
{

using statement_marker = const tree_statement_list_node *;

// Called as the parser is about to read the statement.
statement_marker mark_next_statement();

// Called once the function is parsed.  Empty if no statement follows MARKER.
position end_of_marked_statement(statement_marker marker);

// The same, of any part of that function.
position end_of(tree statement);

// Whether STATEMENT does nothing.
bool is_filler(tree statement);

// Before GCC 12, the C parser takes a pragma for the body of an `if` or a loop, which changes what
// the program does.  Returns null, or a marker after which there is nothing in the end if it has.
statement_marker mark_if_mistakable_for_body();

} // namespace tagprof

#endif
