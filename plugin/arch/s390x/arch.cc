// IBM Z.  Every site is one no-op that becomes a jump to its increment, which adds to memory.  That
// needs a register for the address, and changes the condition code.
//
// A function has 160 bytes above its stack pointer for its callees to save registers in.  Those for
// arguments are used only by variadic functions, so counted loops have their slots there.
#include "plugin/arch/arch.h"

#include "plugin/common/callees.h"

#include "insn-config.h"
#include "recog.h"

namespace tagprof
{
namespace arch
{
namespace
{

const int first_slot = 16;

// A no-op of six bytes.  A framed mark is one whose distance is this, plus the size of its frame.
const unsigned long_no_op = 0xc004;
const uint32_t framed_mark = 0xa7000000;
const uint32_t largest_marked_frame = 0xffffff;

std::string number(int64_t value)
{
    return std::to_string(value);
}

std::string slot_place(unsigned slot)
{
    return number(first_slot + 8 * slot) + "(15)";
}

std::string load_address(const std::string &symbol, const std::string &reg)
{
    return symbol.empty() ? "\tlghi " + reg + ",0\n" : "\tlarl " + reg + "," + symbol + "\n";
}

// The register for a fifth argument is one that the caller must get back; see FIFTH_ARGUMENT.
std::string pass_fifth(const std::string &reg)
{
    return "\tstg " + reg + ",16(15)\n";
}

std::string prepare_stub(stub_operation operation)
{
    return "\tlghi 4," + number(operation) + "\n" + load_address(STUB_NAME "_module", "5");
}

std::string jump_to_stub(stub_operation operation)
{
    std::string text = takes_register(operation)         ? pass_fifth("8")
                       : takes_third_argument(operation) ? pass_fifth("4")
                                                         : "";

    if (operation == STUB_UNLOAD)
        text += load_address(STUB_NAME, "2");
    if (operation == STUB_LOAD || operation == STUB_INTERN)
        text += "\t.weak __environ\n\tlgrl 1,__environ@GOTENT\n" + pass_fifth("1");
    return text + prepare_stub(operation) + "\tjg " + stub_for(operation) + "\n";
}

// Assembly that puts a base, with the context at BITS, in r0.  COMBINE is an "or" with that base.
std::string apply_context(const std::string &bits, const std::string &combine)
{
    return "lgrl 0," + bits + "\n\t" + combine + "\n\tlgrl 1," + bits + "+" +
           number(offsetof(context_bits, flip)) + "\n\txgr 0,1";
}

// To help the first processors of the z10 line, GCC turns a branch that goes far back into one that
// skips a jump, and leaves its flow graph as it was.
void restore_long_loop(rtx_insn *branch)
{
    rtx_insn *jump = NEXT_INSN(branch);

    if (!JUMP_P(branch) || !any_condjump_p(branch) || !jump || !simplejump_p(jump) ||
        NEXT_INSN(jump) != JUMP_LABEL(branch))
        return;

    rtx choice = SET_SRC(pc_set(branch));
    std::swap(XEXP(choice, 1), XEXP(choice, 2));
    XEXP(choice, XEXP(choice, 1) == pc_rtx ? 2 : 1) = SET_SRC(PATTERN(jump));
    JUMP_LABEL(branch) = label_ref_label(SET_SRC(PATTERN(jump)));
    INSN_CODE(branch) = -1;
    remove_insn(NEXT_INSN(jump));
    remove_insn(jump);
}

} // namespace

const unsigned tag_register = 8;
const bool sites_are_detours = true;
const bool loop_slots_are_registers = false;

const expense_table expenses = {
    {1, 1, 6}, {2, 9, 42}, {2, 1, 6}, {0.9, 0, 0}, {0.9, 0, 0}, {0.2, 1, 4},
};

const char *unsupported_target()
{
    if (!TARGET_64BIT || !TARGET_Z196)
        return "supports 64-bit code for z196 and later only; leave out -m31 and an older -march, "
               "or "
               "the plugin";
    if (TARGET_PACKED_STACK || flag_split_stack)
        return "needs the usual layout of the stack; leave out -mpacked-stack and -fsplit-stack, "
               "or "
               "the plugin";
    return nullptr;
}

bool can_instrument(tree)
{
    return true;
}

void prepare_function()
{
    for (rtx_insn *insn = get_insns(); insn; insn = NEXT_INSN(insn))
        restore_long_loop(insn);
}

unsigned lead_size(rtx_insn *)
{
    return 0;
}

bool must_lead(const rtx_insn *)
{
    return false;
}

bool is_alignment(const rtx_insn *)
{
    return false;
}

bool asm_may_leave(const char *text)
{
    return has_any_word(text, {"j", "jg", "br", "bas", "basr", "bras", "brasl", "svc"});
}

// The word is one that the C library has no use for on this machine.
bool uses_slab_base()
{
    return false;
}

tag_assembly check_tags()
{
    return {"srlg 1,8," + number(REGISTER_CHECK_SHIFT) + "\n\tchi 1," + number(REGISTER_CHECK) +
                "\n\tje " TAGS_CHECKED "f\n\tllihh 8," + number(NO_TAGS >> 48),
            nullptr,
            {}};
}

tag_assembly read_tags()
{
    return {"lgr %0,8", "=r", {}};
}

const std::vector<const char *> turn_clobbers = {"r1", "r0", "cc"};

tag_assembly set_tags(const std::string &bits, bool base_is_in_memory)
{
    const std::string form = base_is_in_memory ? "" : "r";

    return {bits.empty() ? "lg" + form + " 8,%0"
                         : apply_context(bits, "og" + form + " 0,%0") + "\n\tlgr 8,0",
            base_is_in_memory ? "m" : "r",
            {}};
}

tag_assembly prepare_tags(const std::string &bits)
{
    return {apply_context(bits, "ogr 0,%1") + "\n\tstg 0,%0", "r", turn_clobbers};
}

const uint32_t chain_mark = 0x470007a7; // nop 0x7a7
const unsigned chain_mark_offset = 0;
const std::vector<unsigned> chain_mark_steps = {2, 4};

std::string chain_mark_after(rtx_insn *)
{
    return mark_text(chain_mark);
}

std::string framed_mark_after(rtx_insn *)
{
    poly_int64 distance;

    INITIAL_ELIMINATION_OFFSET(ARG_POINTER_REGNUM, STACK_POINTER_REGNUM, distance);

    const int64_t size = distance.to_constant() - STACK_POINTER_OFFSET;
    if (cfun->calls_alloca || size > largest_marked_frame)
        return "";
    return "\t.2byte " + number(long_no_op) + "\n" + mark_text(framed_mark + size);
}

// A frame's address is its caller's stack pointer, and has the return address 112 bytes on.
std::string walk_marked_frames(unsigned depth)
{
    return "\tlgr 3,2\n\tlghi 2," + number(depth) +
           "\n"
           "1:\tlg 1,112(3)\n\tclhhsi 0(1)," +
           number(long_no_op) +
           "\n\tjne 2f\n"
           "\tcli 2(1)," +
           number(framed_mark >> 24) +
           "\n\tbner 14\n"
           "\tllgf 1,2(1)\n\tnilf 1," +
           number(largest_marked_frame) +
           "\n\tagr 3,1\n"
           "\tbrctg 2,1b\n\tbr 14\n"
           "2:\tclhhsi 0(1)," +
           number(chain_mark >> 16) +
           "\n\tbner 14\n"
           "\tclhhsi 2(1)," +
           number(chain_mark & 0xffff) +
           "\n\tbner 14\n"
           "\tlghi 2,0\n\tbr 14\n";
}

std::string apply_tags(const std::string &bits, const rtx_insn *)
{
    return "\tlgrl 0," + bits + "\n\togr 8,0\n\tlgrl 0," + bits + "+" +
           number(offsetof(context_bits, flip)) + "\n\txgr 8,0\n";
}

HARD_REG_SET site_clobbers()
{
    HARD_REG_SET clobbers = {};

    SET_HARD_REG_BIT(clobbers, CC_REGNUM);
    return clobbers;
}

// In an address, r0 stands for zero.  A call that has been retargeted has set r14.
HARD_REG_SET usable_registers()
{
    HARD_REG_SET usable = reg_class_contents[ADDR_REGS];

    CLEAR_HARD_REG_BIT(usable, RETURN_REGNUM);
    return usable;
}

// Most jumps reach only 64 KB.  The linker may rewrite the other calls.
bool can_retarget(const rtx_insn *insn)
{
    return CALL_P(insn) && calls_definite_function(insn) &&
           strcmp(callee_name(insn), "__tls_get_offset") != 0;
}

rtx wide_jump(const rtx_insn *jump)
{
    return PATTERN(jump);
}

std::string site(site_kind)
{
    return "\tbrcl 0,0\n";
}

std::string wide_site(unsigned, bool)
{
    return "";
}

// The site itself may use the second word.
std::string save_for_site()
{
    return "\tlay 15,-24(15)\n" + frame_moved(24) + "\tstg 1,16(15)\n\tipm 1\n\tst 1,0(15)\n";
}

std::string restore_after_site()
{
    return "\tl 1,0(15)\n\tspm 1\n\tlg 1,16(15)\n\tla 15,24(15)\n" + frame_moved(-24);
}

std::string increment(unsigned reg)
{
    return "\tla " + number(reg) + ",1(" + number(reg) + ")\n";
}

uint32_t site_register_number(unsigned reg)
{
    return reg;
}

unsigned loop_slot_count()
{
    return cfun->stdarg ? 0 : 4;
}

std::string start_loop(unsigned induction, unsigned slot)
{
    return "\tstg " + number(induction) + "," + slot_place(slot) + "\n";
}

std::string measure_loop(const loop_measure &measure)
{
    const std::string result = number(measure.result);
    std::string text;

    if (measure.result != measure.value)
        text += "\tlgr " + result + "," + number(measure.value) + "\n";
    text += "\tsg " + result + "," + slot_place(measure.slot) + "\n";
    if (measure.offset)
        text += "\tagfi " + result + "," + number(-measure.offset) + "\n";
    if (measure.negate)
        text += "\tlcgr " + result + "," + result + "\n";
    if (measure.width == 4)
        text += "\tllgfr " + result + "," + result + "\n";
    return text;
}

std::string load_stub(const std::string &contexts, const std::string &bits)
{
    return load_address(contexts, "2") + load_address(bits, "3") + jump_to_stub(STUB_LOAD);
}

std::string early_stub(const std::string &result)
{
    return "\tstmg 3,15,24(15)\n\tlay 15,-160(15)\n\tlghi 2,0\n" + pass_fifth("2") +
           prepare_stub(STUB_LOAD) + "\tbrasl 14," STUB_NAME "\n" + load_address(result, "2") +
           "\tlmg 3,15,160+24(15)\n\tbr 14\n";
}

std::string call_early_stub()
{
    return "\tlay 15,-176(15)\n\tstg 2,160(15)\n\tstg 14,168(15)\n\tbrasl 14," STUB_NAME "_early\n"
           "\tlg 2,160(15)\n\tlg 14,168(15)\n\tla 15,176(15)\n";
}

std::string call_stub(const std::string &, stub_operation operation)
{
    return jump_to_stub(operation);
}

} // namespace arch
} // namespace tagprof
