// The turn after each setting of the tag register, which selects the sheet of its new tags.
//
// Each sheet's counters must balance by themselves, so control may pass from one sheet to another
// only where the flow graph has a way to and from the outside.  A call that may not return has one.
// So a turn that is next to a call uses that call's, with no site between the two, and only any
// other cuts its segment and costs a counter.
#ifndef TAGPROF_PLUGIN_TAGS_TURNS_H
#define TAGPROF_PLUGIN_TAGS_TURNS_H

#include "plugin/code/editor.h"
#include "plugin/unit/contexts.h"

namespace tagprof
{

// What ends the assembly that takes the register FROM one context TO another, and that which checks
// it at a function's entry.
std::string turn_mark(context from, context to);
std::string entry_turn_mark();

// What ends the setting that follows the first call of a chain, and the text that comes before a
// later one, which is to have the context_bits at BITS applied; see tail-chains.h.
std::string chain_start_mark();
std::string chained_call_mark(const std::string &bits);

// Whether the program is likely to have tags, as far as this unit can tell.
bool unit_expects_tags();
void expect_tags();

// For a function whose callees cannot be given its tags.
void note_hidden_tags(const function *fun);
bool hides_tags(const function *fun);

// These are for the final code.
sheet_changes find_sheet_changes();
void add_turns(const machine_graph &graph, const sheet_changes &changes, bool is_wide,
               editor &edits);

// After all other edits.
void mark_chain_returns(const machine_graph &graph, const sheet_changes &changes, editor &edits);

} // namespace tagprof

#endif
