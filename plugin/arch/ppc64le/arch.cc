// 64-bit POWER, little-endian.  Every site is one no-op that becomes a branch to its increment,
// which uses r12 and one other register.  Checks use the condition field cr1.
#include "plugin/arch/arch.h"

#include "plugin/common/callees.h"

#include "function-abi.h"
#include "insn-config.h"
#include "insn-attr.h"

namespace tagprof
{
namespace arch
{
namespace
{

const unsigned site_register = 12;
const int red_zone = 288;
const unsigned slot_count = 4;           // At its far end.
const uint32_t framed_mark = 0x6d290000; // xoris 9,9,0

std::string number(int64_t value)
{
    return std::to_string(value);
}

std::string slot_place(unsigned slot)
{
    return number(8 * int(slot) - red_zone) + "(1)";
}

// RESULT = BASE + OFFSET, which is an expression of 32 bits.
std::string add_offset(const std::string &result, const std::string &base,
                       const std::string &offset)
{
    return "\taddis " + result + "," + base + "," + offset + "@ha\n\taddi " + result + "," +
           result + "," + offset + "@l\n";
}

// In the current function.  Code for POWER10 has no table of contents, and a long instruction that
// may need padding, for which GCC counts the empty lines.
std::string load_address(const std::string &symbol, const std::string &reg)
{
    return rs6000_pcrel_p() ? "\tpla " + reg + "," + symbol + "@pcrel\n\t\n\t\n"
                            : add_offset(reg, "2", symbol + "@toc");
}

// The stub's callers may have no table of contents, or another module's.  So the functions that
// lead to it find their own address, in r11, and go on from there.
const char find_self[] = "\tmflr 0\n\tbcl 20,31,1f\n1:\tmflr 11\n\tmtlr 0\n";

std::string load_nearby(const std::string &symbol, const std::string &reg)
{
    return symbol.empty() ? "\tli " + reg + ",0\n" : add_offset(reg, "11", "(" + symbol + "-1b)");
}

// An image finds its own table of contents from r12.
std::string prepare_stub(stub_operation operation)
{
    return "\tli 5," + number(operation) + "\n" + load_nearby(STUB_NAME "_module", "6") +
           load_nearby(stub_for(operation), "12") + "\tmtctr 12\n";
}

std::string jump_to_stub(stub_operation operation)
{
    std::string text = takes_register(operation)         ? "\tmr 7,14\n"
                       : takes_third_argument(operation) ? "\tmr 7,5\n"
                                                         : "";

    if (operation == STUB_UNLOAD)
        text += load_nearby(STUB_NAME, "3");
    // The linker may make this load relative to r2, whichever register it names.
    if (operation == STUB_LOAD || operation == STUB_INTERN)
        text += load_nearby(".TOC.", "2") +
                "\t.weak __environ\n\taddis 7,2,__environ@got@ha\n\tld 7,__environ@got@l(7)\n";
    return text + prepare_stub(operation) + "\tbctr\n";
}

// Assembly that puts BASE, with the context at BITS, in register REG.
std::string apply_context(const std::string &bits, const std::string &base, const std::string &reg)
{
    return load_address(bits, "11").substr(1) + "\tld 12,0(11)\n\tld 11,8(11)\n\tor 12,12," + base +
           "\n\txor " + reg + ",12,11";
}

// Whether the call has a place after it for the caller's table of contents to be restored.
bool restores_toc(rtx_insn *call)
{
    return !SIBLING_CALL_P(call) && get_attr_min_length(call) > 4;
}

std::string mark_after(rtx_insn *call, uint32_t mark)
{
    return (restores_toc(call) ? "" : "\tnop\n") + mark_text(mark);
}

// The most that a function which makes no frame keeps in the red zone.
int64_t red_zone_use()
{
    int64_t size = get_frame_size().to_constant() + 32;

    for (unsigned reg = 0; reg < FIRST_PSEUDO_REGISTER; reg++) {
        if (!df_regs_ever_live_p(reg) || crtl->abi->clobbers_full_reg_p(reg))
            continue;
        // Each kind has room from its first that is saved to its last.
        if (INT_REGNO_P(reg) && reg >= tag_register && reg <= LAST_GPR_REGNO)
            size += 8 * (LAST_GPR_REGNO + 1 - std::exchange(reg, LAST_GPR_REGNO));
        else if (FP_REGNO_P(reg) || ALTIVEC_REGNO_P(reg))
            return red_zone;
    }
    return size;
}

bool makes_frame()
{
    for (rtx_insn *insn = get_insns(); insn; insn = NEXT_INSN(insn))
        if (NONDEBUG_INSN_P(insn) && RTX_FRAME_RELATED_P(insn) &&
            reg_set_p(stack_pointer_rtx, insn))
            return true;
    return false;
}

bool has_room_for_slots;

} // namespace

const unsigned tag_register = 14;
const bool sites_are_detours = true;
const bool loop_slots_are_registers = false;

const expense_table expenses = {
    {1, 1, 4}, {2, 9, 36}, {2, 1, 4}, {0.9, 0, 0}, {0.9, 0, 0}, {0.2, 1, 4},
};

const char *unsupported_target()
{
    if (!TARGET_64BIT || BYTES_BIG_ENDIAN || DEFAULT_ABI != ABI_ELFv2)
        return "supports little-endian 64-bit code only; leave out -m32 and -mbig-endian, or the "
               "plugin";
    if (flag_split_stack)
        return "needs the register that -fsplit-stack keeps arguments in; leave out that, or the "
               "plugin";
    return nullptr;
}

bool can_instrument(tree)
{
    return true;
}

// A function sets up its table of contents only if GCC has seen it used.
void prepare_function()
{
    for (rtx_insn *insn = get_insns(); insn; insn = NEXT_INSN(insn))
        if (NONJUMP_INSN_P(insn) && asm_text(insn) && strstr(asm_text(insn), "@toc"))
            cfun->machine->r2_setup_needed = true;
    has_room_for_slots = makes_frame() || red_zone_use() <= red_zone - 8 * slot_count;
}

// A branch that cannot reach its target skips over a jump instead.
unsigned lead_size(rtx_insn *insn)
{
    return (CALL_P(insn) ? restores_toc(insn) : JUMP_P(insn) && any_condjump_p(insn)) ? 4 : 0;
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
    return has_any_word(text, {"b", "ba", "bl", "bla", "blr", "blrl", "bctr", "bctrl", "sc", "scv",
                               "trap", "tw", "twi", "td", "tdi"});
}

// The word is one that the C library keeps in reserve.
bool uses_slab_base()
{
    return false;
}

tag_assembly check_tags()
{
    const std::string shift = number(REGISTER_CHECK_SHIFT);
    const std::string check = number(REGISTER_CHECK);

    return {"srdi 12,14," + shift + "\n\tcmpldi 1,12," + check +
                "\n\tbeq 1," TAGS_CHECKED "f\n\tli 12," + check + "\n\tsldi 14,12," + shift,
            nullptr,
            {}};
}

tag_assembly read_tags()
{
    return {"mr %0,14", "=r", {}};
}

const std::vector<const char *> turn_clobbers = {"r11", "r12", "cr1"};

tag_assembly set_tags(const std::string &bits, bool base_is_in_memory)
{
    if (!base_is_in_memory)
        return {bits.empty() ? "mr 14,%0" : apply_context(bits, "%0", "14"), "r", {}};
    return {"ld%U0%X0 14,%0" + (bits.empty() ? "" : "\n\t" + apply_context(bits, "14", "14")),
            "YZ",
            {}};
}

tag_assembly prepare_tags(const std::string &bits)
{
    return {apply_context(bits, "%1", "12") + "\n\tstd%U0%X0 12,%0", "r", {"r11", "r12"}};
}

const uint32_t chain_mark = 0x65290000; // oris 9,9,0
const unsigned chain_mark_offset = 4;
const std::vector<unsigned> chain_mark_steps = {4};

std::string chain_mark_after(rtx_insn *call)
{
    return mark_after(call, chain_mark);
}

std::string framed_mark_after(rtx_insn *call)
{
    return mark_after(call, framed_mark);
}

// Every frame starts with the address of its caller's, which has the return address.
std::string walk_marked_frames(unsigned depth)
{
    return "\tmr 4,1\n\tli 3," + number(depth) +
           "\n"
           "1:\tld 4,0(4)\n\tld 5,16(4)\n\tlwz 5,4(5)\n\trotlwi 5,5,16\n"
           "\tcmplwi 5," +
           number(chain_mark >> 16) +
           "\n\tbeq 2f\n"
           "\tcmplwi 5," +
           number(framed_mark >> 16) +
           "\n\tbnelr\n"
           "\taddic. 3,3,-1\n\tbne 1b\n"
           "2:\tli 3,0\n\tblr\n";
}

std::string apply_tags(const std::string &bits, const rtx_insn *call)
{
    const std::string spare = find_regno_fusage(call, USE, site_register) ? "11" : "12";
    auto apply = [&](const char *operation, size_t offset) {
        return load_address(bits, spare) + "\tld " + spare + "," + std::to_string(offset) + "(" +
               spare + ")\n\t" + operation + " 14,14," + spare + "\n";
    };

    cfun->machine->r2_setup_needed |= !rs6000_pcrel_p();
    return apply("or", offsetof(context_bits, mask)) + apply("xor", offsetof(context_bits, flip));
}

HARD_REG_SET site_clobbers()
{
    HARD_REG_SET clobbers = {};

    SET_HARD_REG_BIT(clobbers, site_register);
    SET_HARD_REG_BIT(clobbers, CR1_REGNO);
    return clobbers;
}

// In an address or an addition, r0 stands for zero.
HARD_REG_SET usable_registers()
{
    return reg_class_contents[BASE_REGS];
}

// A conditional branch reaches only 32 KB.  The linker may rewrite the other calls.
bool can_retarget(const rtx_insn *insn)
{
    if (JUMP_P(insn))
        return simplejump_p(insn);
    return calls_definite_function(insn) && !rs6000_pcrel_p() &&
           strcmp(callee_name(insn), "__tls_get_addr") != 0;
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
    return "\tstdu 1,-320(1)\n" + frame_moved(320) + "\tstd 12,8(1)\n\tmfcr 12\n\tstd 12,16(1)\n";
}

std::string restore_after_site()
{
    return "\tld 12,16(1)\n\tmtcrf 0x40,12\n\tld 12,8(1)\n\taddi 1,1,320\n" + frame_moved(-320);
}

std::string increment(unsigned reg)
{
    return "\taddi " + number(reg) + "," + number(reg) + ",1\n";
}

uint32_t site_register_number(unsigned reg)
{
    return reg;
}

unsigned loop_slot_count()
{
    return has_room_for_slots ? slot_count : 0;
}

std::string start_loop(unsigned induction, unsigned slot)
{
    return "\tstd " + number(induction) + "," + slot_place(slot) + "\n";
}

std::string measure_loop(const loop_measure &measure)
{
    const std::string result = number(measure.result);
    std::string text = "\tld 12," + slot_place(measure.slot) + "\n\tsubf " + result + ",12," +
                       number(measure.value) + "\n";

    if (!IN_RANGE(-measure.offset, INT16_MIN, INT16_MAX))
        text += add_offset(result, result, "(" + number(-measure.offset) + ")");
    else if (measure.offset)
        text += "\taddi " + result + "," + result + "," + number(-measure.offset) + "\n";
    if (measure.negate)
        text += "\tneg " + result + "," + result + "\n";
    if (measure.width == 4)
        text += "\tclrldi " + result + "," + result + ",32\n";
    return text;
}

std::string load_stub(const std::string &contexts, const std::string &bits)
{
    return find_self + load_nearby(contexts, "3") + load_nearby(bits, "4") +
           jump_to_stub(STUB_LOAD);
}

std::string early_stub(const std::string &result)
{
    const std::string each = "\t.irp n,2,4,5,6,7,8,9,10,11\n";

    return find_self + ("\tstd 0,16(1)\n\tstdu 1,-128(1)\n" + each) +
           "\tstd \\n,32+8*\\n(1)\n\t.endr\n\tli 3,0\n\tli 7,0\n" + prepare_stub(STUB_LOAD) +
           "\tbctrl\n" + each + "\tld \\n,32+8*\\n(1)\n\t.endr\n" + load_nearby(result, "3") +
           "\taddi 1,1,128\n\tld 0,16(1)\n\tmtlr 0\n\tblr\n";
}

std::string call_early_stub()
{
    return "\tmflr 0\n\tstd 0,16(1)\n\tstdu 1,-48(1)\n\tstd 3,32(1)\n\tbl " STUB_NAME
           "_early\n\tnop\n"
           "\tld 3,32(1)\n\taddi 1,1,48\n\tld 0,16(1)\n\tmtlr 0\n";
}

// The directive has callers restore their table of contents.
std::string call_stub(const std::string &name, stub_operation operation)
{
    return "\t.localentry " + name + ",1\n" + find_self + jump_to_stub(operation);
}

} // namespace arch
} // namespace tagprof
