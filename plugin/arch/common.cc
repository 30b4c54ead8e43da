// What several back ends need.
#include "plugin/arch/arch.h"

#include "plugin/common/callees.h"

#include "debug.h"

namespace tagprof
{
namespace arch
{

bool has_any_word(const char *text, std::initializer_list<const char *> words)
{
    for (const char *word : words)
        for (const char *at = text; (at = strstr(at, word)); at++)
            if ((at == text || !ISIDNUM(at[-1])) && !ISIDNUM(at[strlen(word)]))
                return true;
    return false;
}

// With a frame pointer, the stack pointer locates the frame only in prologues and epilogues.
std::string frame_moved(int bytes)
{
    if (frame_pointer_needed || !dwarf2out_do_cfi_asm())
        return "";
    return "\t.cfi_adjust_cfa_offset " + std::to_string(bytes) + "\n";
}

bool calls_definite_function(const rtx_insn *call)
{
    tree callee = callee_of(call);

    return callee && !SIBLING_CALL_P(call) &&
           GET_CODE(XEXP(XEXP(get_call_rtx_from(call), 0), 0)) == SYMBOL_REF &&
           !(DECL_WEAK(callee) && DECL_EXTERNAL(callee) && !DECL_COMDAT(callee));
}

} // namespace arch
} // namespace tagprof
