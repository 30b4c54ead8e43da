// What a generic stands for when no earlier call in the stage tells.
#include "plugin/split/annotation.h"

namespace tagprof
{
namespace
{

// Operands whose user-defined type needs nothing from the rest of their call.
std::vector<operand> defaults;

bool have_same_c_type(const operand &one, const operand &other)
{
    const auto bare = [](tree type) {
        return TYPE_MAIN_VARIANT(POINTER_TYPE_P(type) ? TREE_TYPE(type) : type);
    };

    return POINTER_TYPE_P(one.c_type) == POINTER_TYPE_P(other.c_type) &&
           types_compatible_p(bare(one.c_type), bare(other.c_type));
}

const operand *default_for(const operand &wanted)
{
    for (const operand &known : defaults)
        if (have_same_c_type(known, wanted))
            return &known;
    return nullptr;
}

// The call's size, unless it has another integer, which might give its arrays another shape.
const operand *only_size(const annotation &fitted)
{
    const operand *size = nullptr;

    for (auto each = fitted.operands.begin(); each + 1 != fitted.operands.end(); ++each) {
        if (!INTEGRAL_TYPE_P(each->c_type) || TREE_CODE(each->c_type) == BOOLEAN_TYPE)
            continue;
        if (size || each->kind != SPLIT_SIZE)
            return nullptr;
        size = &*each;
    }
    return size;
}

void give_default(annotation &fitted, operand &generic)
{
    const operand &first = fitted.operands[generic.group];
    const operand *size = only_size(fitted);
    const expression one = expression::constant(1);

    if (const operand *known = default_for(first)) {
        generic.kind = SPLIT_USER;
        generic.user_type = known->user_type;
        if (!known->parameters.empty())
            generic.parameters = {expression::argument(generic.group)};
    } else if (size && POINTER_TYPE_P(generic.c_type) && generic.unit) {
        // Such a function cannot follow a stride, whatever came before it.
        generic.kind = SPLIT_ARRAY;
        generic.flags &= ~SPLIT_GENERIC;
        generic.parameters = {size->parameters[0], one, expression::constant(0), one, one};
    }
}

void find_merge(annotation &fitted)
{
    operand &result = fitted.operands.back();
    const operand *known = default_for(result);
    const auto like =
        std::find_if(fitted.operands.begin(), fitted.operands.end() - 1, [&](const operand &each) {
            return (each.kind == SPLIT_USER || (each.flags & SPLIT_GENERIC)) &&
                   have_same_c_type(each, result);
        });

    result.flags |= SPLIT_UNALIGNED;
    if (&*like != &result) {
        result.group = like->group;
    } else if (known && known->parameters.empty()) {
        result.kind = SPLIT_USER;
        result.user_type = known->user_type;
    }
}

} // namespace

void learn_defaults(const annotation &fitted)
{
    for (const operand &each : fitted.operands) {
        const bool is_argument = &each != &fitted.operands.back();
        if (each.kind == SPLIT_USER && is_argument && !default_for(each) &&
            (each.parameters.empty() || (each.flags & SPLIT_OF_ITSELF)))
            defaults.push_back(each);
    }
}

annotation with_defaults(annotation fitted)
{
    const operand &result = fitted.operands.back();
    const bool is_unknown = result.kind == SPLIT_UNKNOWN && !(result.flags & SPLIT_GENERIC);

    for (operand &each : fitted.operands)
        if (each.flags & SPLIT_GENERIC)
            give_default(fitted, each);
    if (is_unknown)
        find_merge(fitted);
    return fitted;
}

// Arrays of different numbers can be split alike; a user's functions know only one C type.
bool can_share_generic(const operand &one, const operand &other)
{
    const auto is_array = [](const operand &each) {
        return each.unit && !RECORD_OR_UNION_TYPE_P(TREE_TYPE(each.c_type));
    };

    return have_same_c_type(one, other) ||
           (is_array(one) && is_array(other) && !default_for(one) && !default_for(other));
}

} // namespace tagprof
