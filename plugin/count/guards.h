// Finds the sites that cannot trust their thread's sheet to be the right one.
//
// Turns keep it right while control follows calls and returns.  After an exception, a long jump or
// a change of stacks it may be that of the code which was left.  Control comes back from those only
// at a function's entry, at a landing pad or after a call.  Every way from there to another such
// place has a site, since it would otherwise close a cycle of the flow graph.  The first site on
// each way gets a guard, by which the recorder decides whether it must check the sheet.
#ifndef TAGPROF_PLUGIN_COUNT_GUARDS_H
#define TAGPROF_PLUGIN_COUNT_GUARDS_H

#include "plugin/code/editor.h"

namespace tagprof
{

// A check is slow, so a no-op may take the guard of sites that control also reaches in other ways.
enum class added_checks {
    none,
    before_loops, // And only where the check is likely to be needed.
    before_joins,
};

// EDITS have been committed.
void guard_sites(const machine_graph &graph, added_checks added, editor &edits);

// Whether the current function may be called other than by name.
bool may_be_called_indirectly();

// Notes the public functions whose addresses the unit takes, which their own units cannot know.
void note_taken_functions();

} // namespace tagprof

#endif
