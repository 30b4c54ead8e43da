#include "plugin/arch/arch.h"

#include "lib/abi/arch/x86_64/site.h"
#include "plugin/common/callees.h"

#include "insn-codes.h"
#include "insn-config.h"
#include "recog.h"

namespace tagprof
{
namespace arch
{
namespace
{

const int red_zone = 128;

const char *const names[2][16] = {
    {"eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi", "r8d", "r9d", "r10d", "r11d", "r12d",
     "r13d", "r14d", "r15d"},
    {"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12", "r13",
     "r14", "r15"},
};

std::string name(unsigned reg, unsigned width = 8)
{
    return std::string("%") + names[width == 8][site_register_number(reg)];
}

// TEXT is in AT&T syntax, whatever -masm says.
std::string att(const std::string &text)
{
    return ix86_asm_dialect == ASM_INTEL ? "\t.att_syntax\n" + text + "\t.intel_syntax noprefix\n"
                                         : text;
}

// Slots fill the red zone from its far end.  Signal handlers leave it alone.
std::string slot_address(unsigned slot)
{
    return std::to_string(8 * int(slot) - red_zone) + "(%rsp)";
}

std::string byte_directive(const uint8_t *bytes, size_t size)
{
    std::string text;

    for (size_t i = 0; i < size; i++)
        text += (i ? "," : "\t.byte ") + std::to_string(bytes[i]);
    return text + "\n";
}

bool contains_unspec(const rtx_insn *insn)
{
    subrtx_iterator::array_type array;

    FOR_EACH_SUBRTX (part, array, PATTERN(insn), NONCONST)
        if (GET_CODE(*part) == UNSPEC)
            return true;
    return false;
}

std::string load_address(const std::string &symbol, unsigned reg)
{
    return symbol.empty() ? "\txor " + name(reg, 4) + "," + name(reg, 4) + "\n"
                          : "\tlea " + symbol + "(%rip)," + name(reg) + "\n";
}

std::string jump_to_stub(stub_operation operation)
{
    std::string text = takes_register(operation)         ? "\tmov %r15,%r8\n"
                       : takes_third_argument(operation) ? "\tmov %rdx,%r8\n"
                                                         : "";

    text += "\tmov $" + std::to_string(operation) + ",%edx\n" +
            load_address(STUB_NAME "_module", CX_REG);
    if (operation == STUB_UNLOAD)
        text += load_address(STUB_NAME, DI_REG);
    if (operation == STUB_LOAD || operation == STUB_INTERN)
        text += "\t.weak __environ\n\tmov __environ@GOTPCREL(%rip),%r8\n";
    return text + "\tjmp " + stub_for(operation) + "\n";
}

// Extended asm that puts BASE, with the context at BITS if there is one, in register REG.
std::string apply_context(const std::string &bits, const std::string &base, const std::string &reg)
{
    std::string text = "mov {" + base + ",%%" + reg + "|" + reg + "," + base + "}";
    auto apply = [&](const char *operation, const std::string &word) {
        text += "\n\t" + (operation + (" {" + word)) + "(%%rip),%%" + reg + "|" + reg + "," + word +
                "[rip]}";
    };

    if (!bits.empty()) {
        apply("or", bits);
        apply("xor", bits + "+" + std::to_string(offsetof(context_bits, flip)));
    }
    return text;
}

} // namespace

const unsigned tag_register = R15_REG;
const bool sites_are_detours = false;
const bool loop_slots_are_registers = false;

// A jump grows only if it would have been a short one.  A detour's extra jump takes about two
// increments' time.  It is charged far more, because the edges that GCC takes for rare and that
// are not have been measured to cost more than the others save.
const expense_table expenses = {
    {1, 1, 9}, {30, 8, 24}, {20, 1, 5}, {12, 0, 0}, {12, 0, 2.5}, {11, 1, 5},
};

const char *unsupported_target()
{
    if (!TARGET_LP64)
        return "supports 64-bit x86 code only; leave out -m32, -mx32 and -m16, or the plugin";
    if (flag_split_stack) // The linker rewrites them, and finds them by their bytes.
        return "cannot add code to the prologues of -fsplit-stack; leave out that, or the plugin";
    if (ix86_cmodel == CM_KERNEL)
        return "profiles programs and libraries, not code built with -mcmodel=kernel";
    return nullptr;
}

bool can_instrument(tree function)
{
    return !lookup_attribute("naked", DECL_ATTRIBUTES(function));
}

bool must_lead(const rtx_insn *insn)
{
    rtx pattern = PATTERN(insn);

    return GET_CODE(pattern) == UNSPEC_VOLATILE &&
           (XINT(pattern, 1) == UNSPECV_NOP_ENDBR || XINT(pattern, 1) == UNSPECV_PATCHABLE_AREA);
}

void prepare_function()
{
}

unsigned lead_size(rtx_insn *)
{
    return 0;
}

bool is_alignment(const rtx_insn *insn)
{
    return NONJUMP_INSN_P(insn) && GET_CODE(PATTERN(insn)) == UNSPEC_VOLATILE &&
           XINT(PATTERN(insn), 1) == UNSPECV_ALIGN;
}

bool asm_may_leave(const char *text)
{
    for (const char *mnemonic : {"call", "jmp", "ret", "int", "ud2", "hlt", "syscall"})
        if (strstr(text, mnemonic))
            return true;
    return false;
}

// The system call is known by its argument ARCH_SET_GS, in a function that could make it.
bool uses_slab_base()
{
    const HOST_WIDE_INT set_gs = 0x1001;
    bool has_argument = false;
    bool makes_system_call = false;
    subrtx_iterator::array_type array;

    for (rtx_insn *insn = get_insns(); insn; insn = NEXT_INSN(insn)) {
        if (!NONDEBUG_INSN_P(insn))
            continue;
        const char *text = asm_text(insn);
        if (text && (strstr(text, "gs:") || strstr(text, "wrgsbase")))
            return true;
        makes_system_call |=
            (text && strstr(text, "syscall")) || calls_any(insn, {"syscall", "arch_prctl"});
        FOR_EACH_SUBRTX (part, array, PATTERN(insn), ALL) {
            if (!*part)
                continue;
            if ((MEM_P(*part) && MEM_ADDR_SPACE(*part) == ADDR_SPACE_SEG_GS) ||
                (GET_CODE(*part) == UNSPEC_VOLATILE && XINT(*part, 1) == UNSPECV_WRGSBASE))
                return true;
            has_argument |= CONST_INT_P(*part) && INTVAL(*part) == set_gs;
        }
    }
    return has_argument && makes_system_call;
}

tag_assembly check_tags()
{
    std::string shift = std::to_string(REGISTER_CHECK_SHIFT);
    std::string check = std::to_string(REGISTER_CHECK);
    std::string none = std::to_string(int64_t(NO_TAGS));

    return {"mov {%%r15,%%r11|r11,r15}\n\tshr {$" + shift + ",%%r11|r11," + shift + "}\n\tcmp {$" +
                check + ",%%r11d|r11d," + check + "}\n\tje " TAGS_CHECKED "f\n\tmovabs {$" + none +
                ",%%r15|r15," + none + "}",
            nullptr,
            {}};
}

tag_assembly read_tags()
{
    return {"mov {%%r15,%0|%0,r15}", "=r", {}};
}

const std::vector<const char *> turn_clobbers = {"r11"};

tag_assembly set_tags(const std::string &bits, bool base_is_in_memory)
{
    return {apply_context(bits, "%0", "r15"), base_is_in_memory ? "m" : "rm", {}};
}

tag_assembly prepare_tags(const std::string &bits)
{
    return {apply_context(bits, "%1", "r11") + "\n\tmov {%%r11,%0|%0,r11}", "rm", {"r11"}};
}

const uint32_t chain_mark = 0xa7401f0f; // nopl -0x59(%rax)
const unsigned chain_mark_offset = 0;
const std::vector<unsigned> chain_mark_steps = {1, 2, 4};
const uint32_t framed_mark = 0xa6401f0f;

std::string chain_mark_after(rtx_insn *)
{
    return mark_text(chain_mark);
}

std::string framed_mark_after(rtx_insn *)
{
    return frame_pointer_needed ? mark_text(framed_mark) : "";
}

std::string walk_marked_frames(unsigned depth)
{
    return att("\tendbr64\n\tmov $" + std::to_string(depth) +
               ",%eax\n"
               "1:\tmov 8(%rdi),%rcx\n"
               "\tcmpb $0x0f,(%rcx)\n\tjne 3f\n"
               "\tcmpw $0x1f0f,(%rcx)\n\tjne 3f\n"
               "\tcmpl $" +
               std::to_string(chain_mark) +
               ",(%rcx)\n\tje 2f\n"
               "\tcmpl $" +
               std::to_string(framed_mark) +
               ",(%rcx)\n\tjne 3f\n"
               "\tmov (%rdi),%rdi\n\tdec %eax\n\tjnz 1b\n"
               "2:\txor %eax,%eax\n"
               "3:\tret\n");
}

std::string apply_tags(const std::string &bits, const rtx_insn *)
{
    return att("\tor " + bits + "(%rip),%r15\n\txor " + bits + "+" +
               std::to_string(offsetof(context_bits, flip)) + "(%rip),%r15\n");
}

HARD_REG_SET site_clobbers()
{
    HARD_REG_SET clobbers = {};

    SET_HARD_REG_BIT(clobbers, FLAGS_REG);
    return clobbers;
}

HARD_REG_SET usable_registers()
{
    return reg_class_contents[GENERAL_REGS];
}

bool can_retarget(const rtx_insn *insn)
{
    if (JUMP_P(insn))
        return simplejump_p(insn) || XEXP(SET_SRC(pc_set(insn)), 2) == pc_rtx;

    // Not a call through the GOT, nor one that the linker may rewrite, as for thread-local data.
    tree callee = callee_of(insn);
    return callee && !SIBLING_CALL_P(insn) && flag_plt && !contains_unspec(insn) &&
           !lookup_attribute("noplt", DECL_ATTRIBUTES(callee)) &&
           !(DECL_WEAK(callee) && DECL_EXTERNAL(callee) && !DECL_COMDAT(callee));
}

rtx wide_jump(const rtx_insn *jump)
{
    rtx source = SET_SRC(pc_set(jump));
    bool is_conditional = GET_CODE(source) == IF_THEN_ELSE;
    rtvec operands =
        is_conditional ? gen_rtvec(2, XEXP(source, 1), XEXP(source, 0)) : gen_rtvec(1, source);
    rtvec constraints = rtvec_alloc(GET_NUM_ELEM(operands));

    for (int i = 0; i < GET_NUM_ELEM(constraints); i++)
        RTVEC_ELT(constraints, i) = gen_rtx_ASM_INPUT_loc(VOIDmode, "X", BUILTINS_LOCATION);
    return gen_rtx_ASM_OPERANDS(VOIDmode,
                                is_conditional ? "%{disp32%} j%C1 %l0" : "%{disp32%} jmp %l0", "",
                                0, operands, constraints, rtvec_alloc(0), BUILTINS_LOCATION);
}

std::string site(site_kind kind)
{
    const size_t size = site_off_size(kind == SITE_JUMP);

    return byte_directive(site_off(size), size);
}

std::string wide_site(unsigned scratch, bool is_turn)
{
    const size_t size = is_turn ? WIDE_TURN_SIZE : WIDE_SITE_SIZE;
    uint8_t code[WIDE_TURN_SIZE];

    wide_site_off(code, size, site_register_number(scratch));
    return byte_directive(code, size);
}

std::string save_for_site()
{
    return att("\tlea -128(%rsp),%rsp\n" + frame_moved(red_zone) + "\tpushfq\n" + frame_moved(8));
}

std::string restore_after_site()
{
    return att("\tpopfq\n" + frame_moved(-8) + "\tlea 128(%rsp),%rsp\n" + frame_moved(-red_zone));
}

std::string increment(unsigned reg)
{
    return att("\tlea 1(" + name(reg) + ")," + name(reg) + "\n");
}

uint32_t site_register_number(unsigned reg)
{
    // GCC's order is ax, dx, cx, bx, si, di, bp, sp.
    static const uint32_t legacy[] = {0, 2, 1, 3, 6, 7, 5, 4};

    return REX_INT_REGNO_P(reg) ? 8 + reg - FIRST_REX_INT_REG : legacy[reg];
}

unsigned loop_slot_count()
{
    if (!ix86_using_red_zone() ||
        lookup_attribute("no_caller_saved_registers", TYPE_ATTRIBUTES(TREE_TYPE(cfun->decl))) ||
        cfun->machine->func_type != TYPE_NORMAL)
        return 0;
    return (red_zone - cfun->machine->frame.red_zone_size) / 8;
}

std::string start_loop(unsigned induction, unsigned slot)
{
    return att("\tmov " + name(induction) + "," + slot_address(slot) + "\n");
}

std::string measure_loop(const loop_measure &measure)
{
    std::string result = name(measure.result, measure.width);
    std::string text;

    if (measure.offset != 0 || measure.result != measure.value)
        text = "\tlea " + std::to_string(-measure.offset) + "(" + name(measure.value) + ")," +
               result + "\n";
    text += "\tsub " + slot_address(measure.slot) + "," + result + "\n";
    if (measure.negate)
        text += "\tneg " + result + "\n";
    return att(text);
}

std::string load_stub(const std::string &contexts, const std::string &bits)
{
    return att("\tendbr64\n" + load_address(contexts, DI_REG) + load_address(bits, SI_REG) +
               jump_to_stub(STUB_LOAD));
}

std::string early_stub(const std::string &result)
{
    return att("\tendbr64\n\t.irp name,rcx,rdx,rsi,rdi,r8,r9,r10,r11\n\tpush %\\name\n\t.endr\n" +
               load_address("", DI_REG) + load_address("", R8_REG) +
               load_address(STUB_NAME "_module", CX_REG) + "\tmov $" + std::to_string(STUB_LOAD) +
               ",%edx\n\tpush %rdi\n\tcall " STUB_NAME "\n\tpop %rdi\n"
               "\t.irp name,r11,r10,r9,r8,rdi,rsi,rdx,rcx\n\tpop %\\name\n\t.endr\n" +
               load_address(result, AX_REG) + "\tret\n");
}

std::string call_early_stub()
{
    return att("\tpush %rax\n\tcall " STUB_NAME "_early\n\tpop %rax\n");
}

std::string call_stub(const std::string &, stub_operation operation)
{
    return att("\tendbr64\n" + jump_to_stub(operation));
}

} // namespace arch
} // namespace tagprof
