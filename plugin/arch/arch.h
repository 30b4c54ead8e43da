// What the plugin needs from each instruction set.  Registers have GCC's numbers.
#ifndef TAGPROF_PLUGIN_ARCH_H
#define TAGPROF_PLUGIN_ARCH_H

#include "plugin/gcc.h"

namespace tagprof
{
namespace arch
{

extern const unsigned tag_register;
extern const unsigned flags_register;

// Why this compilation cannot be instrumented, or null.
const char *unsupported_target();

// False where added instructions would break FUNCTION.
bool can_instrument(tree function);

// Whether INSN must stay the first in its place, as the target of an indirect jump must.
bool must_lead(const rtx_insn *insn);

// Whether inline assembly with this TEXT may fail to reach its own end.
bool asm_may_leave(const char *text);

// Whether the current function reads or sets the register that selects a thread's slab.
bool uses_slab_base();

// Templates for extended asm, in which operand 0 is the function's base.  read_tags yields the
// register's value, or no tags if that fails its check.
std::string read_tags();
std::string set_tags(const std::string &context_bits);
std::string restore_tags();

// Whether the recorder can give this call or jump any target, once a jump is wide.
bool can_retarget(const rtx_insn *insn);
rtx wide_jump(const rtx_insn *jump);

// The rest return plain assembly.  A site may change the flags.
std::string site(site_kind kind);
std::string save_flags();
std::string restore_flags();
uint32_t site_register_number(unsigned reg);

// How many counted loops, nested in each other, the current function has room to keep an
// induction variable's first value for.  Those loops neither call nor move the stack pointer.
unsigned loop_slot_count();
std::string start_loop(unsigned induction, unsigned slot);

// RESULT = VALUE - OFFSET - the value in SLOT, in WIDTH bytes, optionally negated, and extended
// with zeros.  It may change the flags.
struct loop_measure {
    unsigned result;
    unsigned value;
    int64_t offset;
    unsigned slot;
    unsigned width;
    bool negate;
};
std::string measure_loop(const loop_measure &measure);

// The bodies of functions that pass their arguments on to the stub.  Empty symbols are null.
std::string load_stub(const std::string &contexts, const std::string &bits);
std::string call_stub(stub_operation operation);

} // namespace arch
} // namespace tagprof

#endif
