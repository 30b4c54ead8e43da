#include "plugin/code/marker.h"

#include "plugin/arch/arch.h"
#include "plugin/common/callees.h"

namespace tagprof
{
namespace
{

tree name_of(const char *text)
{
    return build_tree_list(NULL_TREE, build_string(strlen(text) + 1, text));
}

} // namespace

gasm *build_marker(const std::string &text, tree operand)
{
    vec<tree, va_gc> *inputs = nullptr;
    vec<tree, va_gc> *clobbers = nullptr;

    vec_safe_push(clobbers, name_of("cc"));
    if (operand) {
        vec_safe_push(inputs, build_tree_list(name_of("r"), operand));
        for (unsigned reg = 0; reg < FIRST_PSEUDO_REGISTER; reg++)
            if (TEST_HARD_REG_BIT(arch::site_clobbers(), reg))
                vec_safe_push(clobbers, name_of(std::to_string(reg).c_str()));
    }

    gasm *assembly = gimple_build_asm_vec(text.c_str(), inputs, nullptr, clobbers, nullptr);
    gimple_asm_set_volatile(assembly, true);
    gimple_asm_set_inline(assembly, true);
    return assembly;
}

bool is_marker(const gimple *statement)
{
    const char start[] = "/* tagprof ";
    const char *text = asm_text(statement);

    return text && strncmp(text, start, strlen(start)) == 0;
}

std::string hexadecimal(const std::string &text)
{
    std::string digits;

    for (unsigned char byte : text)
        digits += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
    return digits + " ";
}

std::string take_hexadecimal(const char *&digits)
{
    std::string text;

    for (; *digits != ' '; digits += 2)
        text += char(strtoul(std::string(digits, 2).c_str(), nullptr, 16));
    digits++;
    return text;
}

bool is_tally(const char *text)
{
    return text && strncmp(text, TALLY_PREFIX, strlen(TALLY_PREFIX)) == 0;
}

bool is_tally(const gimple *statement)
{
    return is_tally(asm_text(statement));
}

void reduce_to_use(rtx_insn *marker)
{
    rtx operands = extract_asm_operands(PATTERN(marker));

    PATTERN(marker) =
        gen_rtx_USE(VOIDmode, ASM_OPERANDS_INPUT_LENGTH(operands) ? ASM_OPERANDS_INPUT(operands, 0)
                                                                  : const0_rtx);
    INSN_CODE(marker) = -1;
}

void turn_into_no_op(rtx_insn *marker)
{
    static const std::string no_op =
        arch::site(SITE_JUMP).substr(1, arch::site(SITE_JUMP).size() - 2) + TAG_ASM_MARKER;

    PATTERN(marker) = copy_insn(PATTERN(marker));
    ASM_OPERANDS_TEMPLATE(extract_asm_operands(PATTERN(marker))) = no_op.c_str();
}

} // namespace tagprof
