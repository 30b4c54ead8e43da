// An increment takes seven instructions here, so every site is one no-op that becomes a branch to
// them.  They use x16 and x17, which GCC allocates last, and leave the flags alone.
#include "plugin/arch/arch.h"

#include "insn-codes.h"
#include "insn-config.h"
#include "recog.h"

namespace tagprof
{
namespace arch
{
namespace
{

std::string name(unsigned reg, unsigned width = 8)
{
    return (width == 8 ? "x" : "w") + std::to_string(reg - R0_REGNUM);
}

std::string load_address(const std::string &symbol, const std::string &reg)
{
    return symbol.empty() ? "\tmov " + reg + ",0\n"
                          : "\tadrp " + reg + "," + symbol + "\n\tadd " + reg + "," + reg +
                                ",:lo12:" + symbol + "\n";
}

const char landing_mark[] = "\thint 34\n"; // bti c

std::string jump_to_stub(stub_operation operation)
{
    std::string text = takes_register(operation)         ? "\tmov x4,x28\n"
                       : takes_third_argument(operation) ? "\tmov x4,x2\n"
                                                         : "";

    text +=
        "\tmov w2," + std::to_string(operation) + "\n" + load_address(STUB_NAME "_module", "x3");
    if (operation == STUB_UNLOAD)
        text += load_address(STUB_NAME, "x0");
    if (operation == STUB_LOAD || operation == STUB_INTERN)
        text += "\t.weak __environ\n\tadrp x4,:got:__environ\n\tldr x4,[x4,:got_lo12:__environ]\n";
    return text + "\tb " + stub_for(operation) + "\n";
}

// Assembly that puts BASE, with the context at BITS, in register REG.
std::string apply_context(const std::string &bits, const std::string &base, const std::string &reg)
{
    return load_address(bits, "x16").substr(1) + "\tldp x16,x17,[x16]\n\torr x16,x16," + base +
           "\n\teor " + reg + ",x16,x17";
}

bool is_unspec(const_rtx expression, rtx_code code, std::initializer_list<int> numbers)
{
    return GET_CODE(expression) == code &&
           std::count(numbers.begin(), numbers.end(), XINT(expression, 1));
}

} // namespace

const unsigned tag_register = R28_REGNUM;
const bool sites_are_detours = true;
const bool loop_slots_are_registers = true;

const expense_table expenses = {
    {1, 1, 4}, {1.5, 3, 12}, {2, 1, 4}, {0.9, 0, 0}, {0.9, 0, 0}, {0.2, 1, 4},
};

const char *unsupported_target()
{
    if (TARGET_ILP32 || BYTES_BIG_ENDIAN)
        return "supports little-endian 64-bit code only; leave out -mabi=ilp32 and -mbig-endian, "
               "or the plugin";
    if (aarch64_track_speculation)
        return "cannot add branches to the code of -mtrack-speculation; leave out that, or the "
               "plugin";
    return nullptr;
}

bool can_instrument(tree)
{
    return true;
}

// Signing the return address is also a landing mark.
bool must_lead(const rtx_insn *insn)
{
    const_rtx pattern = PATTERN(insn);

#if BUILDING_GCC_MAJOR >= 13
    if (is_unspec(pattern, UNSPEC_VOLATILE, {UNSPECV_PATCHABLE_AREA}))
        return true;
#endif
    return is_unspec(pattern, UNSPEC_VOLATILE, {UNSPECV_BTI_C, UNSPECV_BTI_J, UNSPECV_BTI_JC}) ||
           (GET_CODE(pattern) == SET &&
            is_unspec(SET_SRC(pattern), UNSPEC, {UNSPEC_PACIASP, UNSPEC_PACIBSP}));
}

void prepare_function()
{
}

unsigned lead_size(rtx_insn *)
{
    return 0;
}

bool is_alignment(const rtx_insn *)
{
    return false;
}

bool asm_may_leave(const char *text)
{
    return has_any_word(text, {"b", "bl", "blr", "blraa", "blraaz", "blrab", "blrabz", "br", "braa",
                               "braaz", "brab", "brabz", "brk", "ret", "retaa", "retab", "udf",
                               "hlt", "svc"});
}

// The word after the thread pointer's first is the C library's, which has no use for it.
bool uses_slab_base()
{
    return false;
}

tag_assembly check_tags()
{
    const std::string shift = std::to_string(REGISTER_CHECK_SHIFT);
    const std::string check = std::to_string(REGISTER_CHECK);

    return {"lsr x16,x28," + shift + "\n\tsub x16,x16," + check +
                "\n\tcbz x16," TAGS_CHECKED "f\n\tmovz x28," + std::to_string(NO_TAGS >> 48) +
                ",lsl 48",
            nullptr,
            {}};
}

tag_assembly read_tags()
{
    return {"mov %0,x28", "=r", {}};
}

const std::vector<const char *> turn_clobbers = {"x16", "x17"};

tag_assembly set_tags(const std::string &bits, bool base_is_in_memory)
{
    if (bits.empty())
        return {base_is_in_memory ? "ldr x28,%0" : "mov x28,%0", base_is_in_memory ? "m" : "r", {}};
    if (base_is_in_memory)
        return {"ldr x28,%0\n\t" + apply_context(bits, "x28", "x28"), "m", {}};
    return {apply_context(bits, "%0", "x28"), "r", {}};
}

tag_assembly prepare_tags(const std::string &bits)
{
    return {apply_context(bits, "%1", "x16") + "\n\tstr x16,%0", "r", {"x16", "x17"}};
}

const uint32_t chain_mark = 0xd294f4ff; // mov xzr, 0xa7a7
const unsigned chain_mark_offset = 0;
const std::vector<unsigned> chain_mark_steps = {4};
const uint32_t framed_mark = 0xd294f4df;

std::string chain_mark_after(rtx_insn *)
{
    return mark_text(chain_mark);
}

std::string framed_mark_after(rtx_insn *)
{
    return frame_pointer_needed ? mark_text(framed_mark) : "";
}

// The hints are "bti c", and "xpaclri", which takes the signature off a return address.
std::string walk_marked_frames(unsigned depth)
{
    return "\thint 34\n\tmov x4,x30\n\tmov x1,x0\n\tmov w0," + std::to_string(depth) +
           "\n"
           "1:\tldp x1,x30,[x1]\n\thint 7\n\tldr w2,[x30]\n"
           "\tldr w3,4f\n\tcmp w2,w3\n\tb.eq 2f\n"
           "\tldr w3,5f\n\tcmp w2,w3\n\tb.ne 3f\n"
           "\tsubs w0,w0,1\n\tb.ne 1b\n"
           "2:\tmov w0,0\n"
           "3:\tmov x30,x4\n\tret\n"
           "4:\t.inst " +
           std::to_string(chain_mark) + "\n5:\t.inst " + std::to_string(framed_mark) + "\n";
}

std::string apply_tags(const std::string &bits, const rtx_insn *call)
{
    const std::string spare = refers_to_regno_p(R16_REGNUM, PATTERN(call)) ? "x17" : "x16";
    auto apply = [&](const char *operation, size_t offset) {
        return load_address(bits, spare) + "\tldr " + spare + ",[" + spare + "," +
               std::to_string(offset) + "]\n\t" + operation + " x28,x28," + spare + "\n";
    };

    return apply("orr", offsetof(context_bits, mask)) + apply("eor", offsetof(context_bits, flip));
}

HARD_REG_SET site_clobbers()
{
    HARD_REG_SET clobbers = {};

    SET_HARD_REG_BIT(clobbers, R16_REGNUM);
    SET_HARD_REG_BIT(clobbers, R17_REGNUM);
    return clobbers;
}

HARD_REG_SET usable_registers()
{
    return reg_class_contents[GENERAL_REGS];
}

// A conditional branch reaches only a megabyte.  The linker may rewrite the other calls.
bool can_retarget(const rtx_insn *insn)
{
    if (JUMP_P(insn))
        return simplejump_p(insn);

    return calls_definite_function(insn) &&
           !aarch64_is_noplt_call_p(XEXP(XEXP(get_call_rtx_from(insn), 0), 0));
}

rtx wide_jump(const rtx_insn *jump)
{
    return PATTERN(jump);
}

std::string site(site_kind)
{
    return "\tnop\n";
}

std::string wide_site(unsigned, bool)
{
    return "";
}

std::string save_for_site()
{
    return "\tstp x16,x17,[sp,-16]!\n" + frame_moved(16);
}

std::string restore_after_site()
{
    return "\tldp x16,x17,[sp],16\n" + frame_moved(-16);
}

std::string increment(unsigned reg)
{
    return "\tadd " + name(reg) + "," + name(reg) + ",1\n";
}

uint32_t site_register_number(unsigned reg)
{
    return reg - R0_REGNUM;
}

unsigned loop_slot_count()
{
    return UINT_MAX;
}

std::string start_loop(unsigned induction, unsigned slot)
{
    return "\tmov " + name(slot) + "," + name(induction) + "\n";
}

std::string measure_loop(const loop_measure &measure)
{
    const std::string result = name(measure.result, measure.width);
    const int64_t amount = std::abs(measure.offset);
    std::string text = "\tsub " + result + "," + name(measure.value, measure.width) + "," +
                       name(measure.slot, measure.width) + "\n";

    // An immediate has twelve bits, which may be shifted by twelve.
    const std::string adjust =
        (measure.offset > 0 ? "\tsub " : "\tadd ") + result + "," + result + ",";
    for (int64_t part : {amount & 0xfff, amount & ~int64_t(0xfff)})
        if (part)
            text.append(adjust).append(std::to_string(part)).append("\n");
    if (measure.negate)
        text += "\tneg " + result + "," + result + "\n";
    return text;
}

std::string load_stub(const std::string &contexts, const std::string &bits)
{
    return landing_mark + load_address(contexts, "x0") + load_address(bits, "x1") +
           jump_to_stub(STUB_LOAD);
}

std::string early_stub(const std::string &result)
{
    const std::string each = "\t.irp n,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,18,30\n";

    return landing_mark + ("\tsub sp,sp,256\n" + each) +
           "\tstr x\\n,[sp,8*\\n]\n\t.endr\n\tmov x0,0\n\tmov x4,0\n\tmov w2," +
           std::to_string(STUB_LOAD) + "\n" + load_address(STUB_NAME "_module", "x3") +
           "\tbl " STUB_NAME "\n" + each + "\tldr x\\n,[sp,8*\\n]\n\t.endr\n\tadd sp,sp,256\n" +
           load_address(result, "x0") + "\tret\n";
}

std::string call_early_stub()
{
    return "\tstp x0,x30,[sp,-16]!\n\tbl " STUB_NAME "_early\n\tldp x0,x30,[sp],16\n";
}

std::string call_stub(const std::string &, stub_operation operation)
{
    return landing_mark + jump_to_stub(operation);
}

} // namespace arch
} // namespace tagprof
