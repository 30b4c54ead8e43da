// The steps from pragmas to the tag register, in the order in which GCC runs them.
#ifndef TAGPROF_PLUGIN_TAGS_PASSES_H
#define TAGPROF_PLUGIN_TAGS_PASSES_H

#include "plugin/tags/timers.h"

namespace tagprof
{

// pragmas.cc.  FOLDER is the plugin's own.  FEEDBACK, if not null, is a file for -MD to list.
void register_pragmas(const char *plugin, const std::string &folder,
                      const std::vector<const char *> &feedback);

void recall_levels(); // Those of a precompiled header.

// For each pragma's handler to call first.  Returns the enclosing function, or null.
tree start_pragma();

// mark-statements.cc: before SSA, ties each statement to its tags.  ADD_TALLIES, if not null, is
// called once they are marked and before timers are added; see plugin/source/tally.h.
using tally_adder = void (*)(function *fun,
                             const std::function<std::vector<tag_entry>()> &find_entries,
                             const std::function<context(location_t)> &tags_at);
void mark_statements(function *fun, bool with_timers, tally_adder add_tallies);
bool unit_may_have_tags();

// reserve-register.cc: keeps the tag register from the allocator, and tagged code from merging.
void reserve_tag_register(const char *plugin);
bool tag_register_available();

// Whether FUN has inline assembly that may need the tag register too, and so is given that.
bool needs_every_register(function *fun);

// copied-code.cc: before and after partial redundancy elimination.
void note_original_code(function *fun);
void place_copied_code(function *fun);

// set-register.cc: after the GIMPLE optimisers, sets the tag register around calls.
unsigned int set_tag_register(function *fun);

// When the code is final: how far its stub_frame is below its canonical frame address, or 0.
uint32_t tag_frame_distance(function *fun);

} // namespace tagprof

#endif
