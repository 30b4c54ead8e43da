// What the plugin adds to the assembly output, apart from instructions.
#ifndef TAGPROF_PLUGIN_UNIT_UNIT_H
#define TAGPROF_PLUGIN_UNIT_UNIT_H

#include "plugin/unit/contexts.h"

namespace tagprof
{

// The number of TEXT in the unit's dictionary.  Null is the empty string.
uint32_t unit_string(const char *text);

// Whether the unit refers to this function of tagprof.h, which is named without its prefix.
bool unit_calls(const char *name);

// Assembly for the start of a function that may run before any constructor, so that it is counted.
std::string early_start();

// Declares one of those, or another of the stub's entries.
tree stub_function(const char *name, tree result, std::vector<tree> parameters);

enum {
    MARKED_FRAMES = 8
};

// The function of arch::walk_marked_frames, which the unit then carries.
tree frame_walker();

// Notes are written before any link-time compiler takes over, in a record of their own.
void add_note(note_kind kind, const std::vector<std::string> &texts);
void add_source_graph(const source_graph &graph);
uint32_t early_string(const char *text); // For a source graph.
bool may_add_notes();
void leave_notes();

// The address, as assembly, of the context_bits that the stub fills in for TAGS.
std::string context_bits_symbol(context tags);

// Stands for the address so many BYTES after a LABEL.
inline uint64_t label_plus(uint64_t label, unsigned bytes)
{
    return label + (uint64_t(bytes) << 32);
}

// The directives that add the current function to the dictionary.  Its addresses are the
// numbers of debug labels.
std::string dictionary_directives(const dictionary_function &described);

// A link-time compiler without the plugin would silently make plain code.  So the first leaves
// assembly in the object that warns of that, unless the second has run.
void leave_link_time_warning();
void start_unit();

// Writes the unit's part of the dictionary, its contexts, and the stub.
void finish_unit();

} // namespace tagprof

#endif
