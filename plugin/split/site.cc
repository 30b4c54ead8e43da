#include "plugin/split/site.h"

#include "plugin/common/paths.h"
#include "plugin/split/functions.h"
#include "plugin/unit/unit.h"

#include "fold-const.h"
#include "gimple-expr.h"
#include "gimplify.h"
#include "langhooks.h"

// The place of a member among the words of a structure in lib/abi/split-site.h.
#define WORD(type, member) (offsetof(type, member) / sizeof(uintptr_t))

namespace tagprof
{
namespace
{

// The offset's type says that this may alias anything, as it does: the library copies bytes.
tree at_offset(tree base, size_t offset, tree type)
{
    return build2(MEM_REF, type, unshare_expr(base),
                  build_int_cst(build_pointer_type(char_type_node), offset));
}

tree word(size_t number)
{
    return build_int_cstu(ptr_type_node, number);
}

tree text(const std::string &characters)
{
    return build_string_literal(characters.size() + 1, characters.c_str());
}

tree assign(tree target, tree value)
{
    return build2(MODIFY_EXPR, TREE_TYPE(target), target, value);
}

// Expressions are worked out in 64-bit integers, or in doubles where an argument is floating.
class evaluator
{
public:
    evaluator(const frame_layout &layout, tree frame) : m_layout(layout), m_frame(frame)
    {
    }

    tree integer(const expression &value) const
    {
        tree result = number(value);

        return fold_build1(FLOAT_TYPE_P(TREE_TYPE(result)) ? FIX_TRUNC_EXPR : NOP_EXPR, m_integer,
                           result);
    }

    tree truth(const expression &value) const
    {
        tree result = number(value);

        return fold_build2(NE_EXPR, boolean_type_node, result, build_zero_cst(TREE_TYPE(result)));
    }

private:
    // A structure that is passed by value stands for its address.
    tree argument(size_t operand) const
    {
        tree value = m_layout.value(m_frame, operand);
        tree type = TREE_TYPE(value);

        if (SCALAR_FLOAT_TYPE_P(type))
            return fold_convert(double_type_node, value);
        if (!INTEGRAL_TYPE_P(type) && !POINTER_TYPE_P(type))
            value = fold_build_pointer_plus_hwi(m_frame, m_layout.offset_of_value(operand));
        return fold_convert(m_integer, value);
    }

    tree number(const expression &value) const
    {
        const std::vector<expression> &operands = value.operands;

        if (value.code == INTEGER_CST)
            return build_int_cst(m_integer, value.number);
        if (value.code == PARM_DECL)
            return argument(value.number);
        if (value.code == TRUTH_AND_EXPR || value.code == TRUTH_OR_EXPR)
            return fold_convert(m_integer, fold_build2(value.code, boolean_type_node,
                                                       truth(operands[0]), truth(operands[1])));

        tree left = number(operands[operands.size() - 2]);
        tree right = number(operands.back());
        tree type = FLOAT_TYPE_P(TREE_TYPE(left)) ? TREE_TYPE(left) : TREE_TYPE(right);
        left = fold_convert(type, left);
        right = fold_convert(type, right);
        if (value.code == COND_EXPR)
            return fold_build3(COND_EXPR, type, truth(operands[0]), left, right);
        if (TREE_CODE_CLASS(value.code) == tcc_comparison)
            return fold_convert(m_integer, fold_build2(value.code, boolean_type_node, left, right));
        return fold_build2(value.code, type, left, right);
    }

    const frame_layout &m_layout;
    tree m_frame;
    tree m_integer = long_long_integer_type_node;
};

tree describe_body(const std::vector<annotation> &annotations, tree frame, tree parameters)
{
    const frame_layout layout(annotations[0]);
    const evaluator values(layout, frame);
    tree chosen = build_int_cst(long_integer_type_node, -1);

    for (size_t i = annotations.size(); i--;) {
        const std::vector<operand> &operands = annotations[i].operands;
        std::vector<tree> steps;

        for (size_t j = 0; j < operands.size(); j++)
            for (size_t k = 0; k < operands[j].parameters.size(); k++)
                steps.push_back(
                    assign(at_offset(parameters, (j * SPLIT_PARAMETERS + k) * sizeof(int64_t),
                                     long_long_integer_type_node),
                           values.integer(operands[j].parameters[k])));
        steps.push_back(build_int_cst(long_integer_type_node, i));
        chosen = build3(COND_EXPR, long_integer_type_node, values.truth(annotations[i].condition),
                        in_sequence(steps), chosen);
    }
    return chosen;
}

// A pointer is read anew for each piece, since VOLK's first call replaces it with a faster one.
tree invoke_body(const gcall *call, tree callee, const annotation &fitted, tree frame)
{
    const frame_layout layout(fitted);
    tree result_type = fitted.operands.back().c_type;
    std::vector<tree> arguments;

    for (size_t i = 0; i < gimple_call_num_args(call); i++) {
        tree value = layout.value(frame, i);
        tree promoted = TREE_TYPE(gimple_call_arg(call, i));
        arguments.push_back(INTEGRAL_TYPE_P(promoted) ? fold_convert(promoted, value) : value);
    }

    tree address = is_callee_in_frame(callee) ? layout.callee(frame, TREE_TYPE(callee))
                   : VAR_P(callee)            ? callee
                                              : build_fold_addr_expr(callee);
    tree made = build_call_array(result_type, address, arguments.size(), arguments.data());
    return VOID_TYPE_P(result_type) ? made : assign(layout.value(frame, arguments.size()), made);
}

void append_operand(std::vector<tree> &words, const operand &each, size_t number, unsigned flags,
                    const placement &placed, const frame_layout &layout)
{
    words.resize(words.size() + sizeof(split_operand) / sizeof(uintptr_t));

    tree *own = words.data() + words.size() - sizeof(split_operand) / sizeof(uintptr_t);
    own[WORD(split_operand, name)] = text(each.name);
    own[WORD(split_operand, kind)] = word(each.kind);
    own[WORD(split_operand, flags)] = word(each.flags | flags | placed.flags);
    own[WORD(split_operand, group)] = word(each.group);
    own[WORD(split_operand, offset)] = word(layout.offset_of_value(number));
    own[WORD(split_operand, size)] = word(size_of(each.c_type));
    own[WORD(split_operand, unit)] = word(each.unit);
    own[WORD(split_operand, operation)] = word(each.operation);
    own[WORD(split_operand, number)] = word(each.number);
    own[WORD(split_operand, place_offset)] = word(layout.offset_of_place(number));
    own[WORD(split_operand, place_size)] = word(placed.size);
    if (each.user_type) {
        TREE_ADDRESSABLE(each.user_type) = true;
        own[WORD(split_operand, type)] = build_fold_addr_expr(each.user_type);
    }
}

tree operand_table(const std::vector<annotation> &annotations,
                   const std::vector<placement> &placements)
{
    const frame_layout layout(annotations[0]);
    std::vector<unsigned> needs(placements.size());
    std::vector<tree> words;

    // The library must know these before it knows which annotation holds.
    for (const annotation &each : annotations)
        for (size_t i = 0; i < needs.size(); i++)
            needs[i] |= each.operands[i].flags & SPLIT_IS_NEEDED;
    for (const annotation &each : annotations)
        for (size_t i = 0; i < needs.size(); i++)
            append_operand(words, each.operands[i], i, needs[i], placements[i], layout);
    return new_words("operands", words, true);
}

} // namespace

frame_layout::frame_layout(const annotation &fitted)
{
    for (const operand &each : fitted.operands) {
        const size_t alignment = VOID_TYPE_P(each.c_type) ? 1 : TYPE_ALIGN_UNIT(each.c_type);
        m_types.push_back(each.c_type);
        m_offsets.push_back(ROUND_UP(m_places, alignment));
        m_places = ROUND_UP(m_offsets.back() + size_of(each.c_type), sizeof(uintptr_t));
        m_alignment = std::max(m_alignment, alignment);
    }
}

tree frame_layout::value(tree base, size_t operand) const
{
    return at_offset(base, offset_of_value(operand), m_types[operand]);
}

tree frame_layout::place(tree base, size_t operand) const
{
    return at_offset(base, offset_of_place(operand), ptr_type_node);
}

tree frame_layout::callee(tree base, tree type) const
{
    return at_offset(base, offset_of_place(m_types.size()), TYPE_MAIN_VARIANT(type));
}

tree frame_layout::new_frame() const
{
    tree frame = create_tmp_var(build_array_type_nelts(char_type_node, size()), "frame");

    TREE_ADDRESSABLE(frame) = DECL_USER_ALIGN(frame) = true;
    SET_DECL_ALIGN(frame, m_alignment * BITS_PER_UNIT);
    return frame;
}

tree new_site(const gcall *call, tree callee, const std::vector<annotation> &annotations,
              const std::vector<placement> &placements)
{
    const expanded_location where = expand_location(linemap_resolve_location(
        line_table, gimple_location(call), LRK_MACRO_EXPANSION_POINT, nullptr));
    const auto describe = [&](const std::vector<tree> &given) {
        return describe_body(annotations, given[0], given[1]);
    };
    const auto invoke = [&](const std::vector<tree> &given) {
        return invoke_body(call, callee, annotations[0], given[0]);
    };
    std::vector<tree> words(sizeof(split_site) / sizeof(uintptr_t));

    words[WORD(split_site, callee)] = text(lang_hooks.decl_printable_name(callee, 1));
    words[WORD(split_site, caller)] =
        text(lang_hooks.decl_printable_name(current_function_decl, 1));
    words[WORD(split_site, file)] = text(file_name(where.file));
    words[WORD(split_site, line)] = word(where.line);
    words[WORD(split_site, frame_size)] = word(frame_layout(annotations[0]).size());
    words[WORD(split_site, operand_count)] = word(placements.size());
    words[WORD(split_site, operands)] = operand_table(annotations, placements);
    words[WORD(split_site, describe)] =
        new_function("describe", long_integer_type_node, {ptr_type_node, ptr_type_node}, describe);
    words[WORD(split_site, invoke)] =
        new_function("invoke", void_type_node, {ptr_type_node}, invoke, current_function_decl);
    words[WORD(split_site, intern)] = intern_hook();
    words[WORD(split_site, metadata)] = metadata_hook();
    words[WORD(split_site, with_tag)] = with_tag_hook();
    return new_words("site", words, false);
}

} // namespace tagprof
