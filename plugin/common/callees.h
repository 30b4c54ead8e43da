// What is known of a callee, or of inline assembly, without its machine code.
#ifndef TAGPROF_PLUGIN_COMMON_CALLEES_H
#define TAGPROF_PLUGIN_COMMON_CALLEES_H

#include "plugin/common/gcc.h"

namespace tagprof
{

// Whether STATEMENT calls the stub's entry NAME, such as "enter" for tagprof_enter.
bool calls_stub(const gimple *statement, const char *name);
bool is_simple_library_function(tree callee);
bool is_declared_to_return(tree callee);

// The template of a piece of inline assembly, or null for anything else.
const char *asm_text(const rtx_insn *insn);
const char *asm_text(const gimple *statement);

// Ends the templates of the assembly that the plugin adds.
#define TAG_ASM_MARKER " /* tagprof */"

// Null unless the call is direct.
tree callee_of(const rtx_insn *call);

// The name by which the linker finds CALL's callee, or "" if that is only known at run time.
const char *callee_name(const rtx_insn *call);
bool calls_any(const rtx_insn *insn, std::initializer_list<const char *> names);

// Prepares the two below.  Call it once, while the call graph is whole.
void find_recursion();

// Whether CALL may lead back to the current function: in mutual recursion, or in a threaded
// interpreter, which passes control through pointers between functions of one type.
bool may_close_cycle(const gcall *call);

// The same, or through code that this unit does not have.
bool may_lead_back(const gcall *call);

} // namespace tagprof

#endif
