// What the plugin needs from each instruction set.  Registers have GCC's numbers.
#ifndef TAGPROF_PLUGIN_ARCH_H
#define TAGPROF_PLUGIN_ARCH_H

#include "plugin/common/gcc.h"

namespace tagprof
{
namespace arch
{

extern const unsigned tag_register;

// Whether every site jumps to its increment, which then takes several instructions.
extern const bool sites_are_detours;

// What added code costs: time while on, in x86-64's inline sites; instructions while off; and
// bytes.
struct expense {
    double on;
    double off;
    double bytes;
};

// See sites.h for these forms.
struct expense_table {
    expense inline_site;
    expense saving_site;
    expense short_site;
    expense retargeted_call;
    expense retargeted_jump;
    expense detour;
};
extern const expense_table expenses;

// Why this compilation cannot be instrumented, or null.
const char *unsupported_target();

// False where added instructions would break FUNCTION.
bool can_instrument(tree function);

// Called before the current function's flow graph is read, once GCC has finished with it.
void prepare_function();

// If only the first so many bytes of a call or a branch run each time that it is reached, their
// number; otherwise 0.  The rest run if the call returns, or if the branch is taken.
unsigned lead_size(rtx_insn *insn);

// Whether INSN must stay the first in its place, as the target of an indirect jump must.
bool must_lead(const rtx_insn *insn);

// Whether INSN is nothing but alignment.
bool is_alignment(const rtx_insn *insn);

// Whether inline assembly with this TEXT may fail to reach its own end.
bool asm_may_leave(const char *text);

// Whether the current function reads or sets the register that selects a thread's slab.
bool uses_slab_base();

// Extended asm whose one operand is the function's base.
struct tag_assembly {
    std::string text;
    const char *constraint;
    std::vector<const char *> clobbers; // Apart from the tag register.
};

// Goes to the label TAGS_CHECKED if the register passes its check, and otherwise clears its tags.
// It has no operand.
#define TAGS_CHECKED "7459"
tag_assembly check_tags();

// Yields the register's value.
tag_assembly read_tags();

// The registers that a turn changes while it is on, the first of which is its scratch register.
extern const std::vector<const char *> turn_clobbers;

// Sets the register to the base, with the context_bits at the symbol BITS applied if there is one.
tag_assembly set_tags(const std::string &bits, bool base_is_in_memory);

// Stores in its first operand, which is in memory, what that would put in the register.  The base
// is the second.
tag_assembly prepare_tags(const std::string &bits);

// A no-op of four bytes that no compiler emits; see plugin/tags/tail-chains.h.  It is at this
// offset from a return address, and is compared in steps of so many bytes.
extern const uint32_t chain_mark;
extern const unsigned chain_mark_offset;
extern const std::vector<unsigned> chain_mark_steps;
std::string chain_mark_after(rtx_insn *call);

// Another, which also says that the caller's frame can be found; see plugin/source/tail-calls.cc.
// Empty if it cannot.
std::string framed_mark_after(rtx_insn *call);

// The body of a function that follows frames from the one whose address it is given.  It returns 0
// if DEPTH frames in a row return to a framed mark, or one of them returns to a chain's mark.
std::string walk_marked_frames(unsigned depth);

// Plain assembly for just before a tail CALL, which applies the context_bits at BITS to the
// register.
std::string apply_tags(const std::string &bits, const rtx_insn *call);

// What a site changes while it is on.  No direct call and no return carries a value in these.
HARD_REG_SET site_clobbers();

// The registers that added code can use as it uses any other, where they are free.
HARD_REG_SET usable_registers();

// Whether the recorder can give this call or jump any target, once a jump is wide.
bool can_retarget(const rtx_insn *insn);
rtx wide_jump(const rtx_insn *jump);

// The rest return plain assembly.
std::string site(site_kind kind);

// A site, or with IS_TURN a turn, that has room to find its sheet in the SCRATCH register.  Empty
// where every site goes by way of a detour.
std::string wide_site(unsigned scratch, bool is_turn);
std::string save_for_site();
std::string restore_after_site();
std::string increment(unsigned reg); // It leaves the flags as they are.
uint32_t site_register_number(unsigned reg);

// A counted loop keeps its induction variable's first value in a slot.  That is the number of a
// free register where there is no room below the stack pointer, and otherwise the depth of the
// loop.
extern const bool loop_slots_are_registers;

// How many counted loops, nested in each other, the current function has slots for.  Those loops
// neither call nor move the stack pointer.
unsigned loop_slot_count();
std::string start_loop(unsigned induction, unsigned slot);

// RESULT = VALUE - OFFSET - the value in SLOT, in WIDTH bytes, optionally negated, and extended
// with zeros.  If the slot is on the stack, it may change what a site does.
struct loop_measure {
    unsigned result;
    unsigned value;
    int64_t offset;
    unsigned slot;
    unsigned width;
    bool negate;
};
std::string measure_loop(const loop_measure &measure);

// For the back ends: whether assembly TEXT has any of these WORDS.
bool has_any_word(const char *text, std::initializer_list<const char *> words);

// For the back ends: tells unwinders that the stack has grown by so many BYTES.
std::string frame_moved(int bytes);

// For the back ends: whether CALL names a function that is certain to be linked in.
bool calls_definite_function(const rtx_insn *call);

inline std::string mark_text(uint32_t mark)
{
    return "\t.4byte " + std::to_string(mark) + "\n";
}

inline std::string stub_for(stub_operation operation)
{
    if (operation == STUB_NAME_ARGUMENT)
        return STUB_NAME "_namer";
    return operation >= STUB_KEEP && operation <= STUB_MAP_CODE ? STUB_NAME "_keeper" : STUB_NAME;
}

// What the stub's last argument is for OPERATION.
inline bool takes_register(stub_operation operation)
{
    return operation == STUB_ENTER || (operation >= STUB_CURRENT && operation <= STUB_RESTORE);
}

inline bool takes_third_argument(stub_operation operation)
{
    return operation == STUB_MAP_CODE || operation >= STUB_RESUME;
}

// The bodies of functions that pass their arguments on to the stub.  Empty symbols are null.
std::string load_stub(const std::string &contexts, const std::string &bits);
std::string call_stub(const std::string &name, stub_operation operation);

// The body of a function that loads the agent before the module is relocated.  It changes no
// argument, and returns the address of RESULT.  The second calls it from a function's first
// instruction.
std::string early_stub(const std::string &result);
std::string call_early_stub();

} // namespace arch
} // namespace tagprof

#endif
