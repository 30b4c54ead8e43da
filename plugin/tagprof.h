// The plugin's parts, in the order in which GCC runs them.
#ifndef TAGPROF_PLUGIN_TAGPROF_H
#define TAGPROF_PLUGIN_TAGPROF_H

#include "plugin/gcc.h"

namespace tagprof
{

// pragmas.cc
void register_pragmas(const char *plugin, const std::string &folder);
tree start_pragma(); // For each handler to call first.  Returns the enclosing function, or null.

// mark.cc: before SSA, ties each statement to its tags.
bool unit_may_have_tags();
void mark_statements(function *fun, bool with_timers, bool with_tallies);

// reserve.cc: keeps the tag register from the allocator, and tagged code from being merged.
void reserve_tag_register(const char *plugin);
bool tag_register_available();

// tag-register.cc: after the GIMPLE optimisers, sets the register around calls.
unsigned int set_tag_register(function *fun);
#define TAG_ASM_MARKER " /* tagprof */" // Ends the templates that it adds.

// counters.cc: when the machine code is final, adds the sites and describes the function.
struct counter_options {
    bool with_counters = true;
    bool with_tallies = false;
    bool with_values = false;
    bool with_lean_sites = false;
};
void instrument(function *fun, const counter_options &options);

// calls.cc
bool is_run_time_tag_call(const gimple *statement, stub_operation operation);
bool is_simple_library_function(tree callee);
bool is_declared_to_return(tree callee);
const char *asm_text(const rtx_insn *insn); // Null if it is not inline assembly.
const char *asm_text(const gimple *statement);
tree callee_of(const rtx_insn *call); // Null unless the call is direct.
bool calls_any(const rtx_insn *insn, std::initializer_list<const char *> names);
void find_recursion(); // Once, while the call graph is whole.

// Whether CALL may lead back to the current function: in mutual recursion, or in a threaded
// interpreter, which passes control through pointers between functions of one type.
bool may_close_cycle(const gcall *call);

// The same, or through code that this unit does not have.
bool may_lead_back(const gcall *call);

// COUNT as executions for each call of the current function, by GCC's estimate.
inline double estimated_frequency(profile_count count)
{
    profile_count entry = ENTRY_BLOCK_PTR_FOR_FN(cfun)->count;
    return count.initialized_p() && entry.initialized_p() ? count.to_sreal_scale(entry).to_double()
                                                          : 1;
}

} // namespace tagprof

#endif
