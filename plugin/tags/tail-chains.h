// Tail calls that pass tags on, and still run in constant space.
//
// A callee gets its tags in a register that its caller must get back.  So a tagged tail call has to
// become a call, and a cycle of those would use up the stack.  But only the first of a chain need:
// it puts the register back whatever its callee has left there, and says so by a mark at its return
// address.  A function that finds that mark jumps to its own callee, with its tags in the register.
#ifndef TAGPROF_PLUGIN_TAGS_TAIL_CHAINS_H
#define TAGPROF_PLUGIN_TAGS_TAIL_CHAINS_H

#include "plugin/common/gcc.h"

namespace tagprof
{

// Whether CALL is a tail call that may be part of a cycle, and that the plugin is free to change.
bool may_chain(const gcall *call);

// For the last call of a function: has it made only if VALUE is not zero, and otherwise a copy of
// it, which is returned.  FIRST, which is put before both, sets that.
gcall *add_copy_unless(gcall *call, gimple_seq first, tree value);

// Makes CALL an ordinary one, and returns a tail call that runs in its place if the function's
// return address has the mark.  If there is a VETO, that must be zero too.
gcall *add_chained_copy(gcall *call, tree veto);

} // namespace tagprof

#endif
