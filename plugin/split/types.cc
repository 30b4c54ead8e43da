// Brings the split types of an annotation into the run-time library's terms.
#include "plugin/split/fitter.h"

#include "plugin/split/functions.h"

namespace tagprof
{
namespace
{

bool is_user_type(tree declaration)
{
    tree name = declaration && VAR_P(declaration) && TREE_TYPE(declaration) != error_mark_node
                    ? TYPE_IDENTIFIER(TYPE_MAIN_VARIANT(TREE_TYPE(declaration)))
                    : NULL_TREE;

    return name && id_equal(name, "tagprof_split_type") && is_global_var(declaration);
}

} // namespace

// Whether an object of TYPE may hold the address of other data.
bool fitter::may_lead_on(tree type)
{
    if (POINTER_TYPE_P(type))
        return !FUNC_OR_METHOD_TYPE_P(TREE_TYPE(type));
    if (TREE_CODE(type) == ARRAY_TYPE)
        return may_lead_on(TREE_TYPE(type));
    if (RECORD_OR_UNION_TYPE_P(type))
        for (tree field = TYPE_FIELDS(type); field; field = DECL_CHAIN(field))
            if (TREE_CODE(field) == FIELD_DECL && may_lead_on(TREE_TYPE(field)))
                return true;
    return !COMPLETE_TYPE_P(type);
}

bool fitter::is_integer(const expression &value) const
{
    return value.code == PARM_DECL
               ? INTEGRAL_TYPE_P(m_operands[value.number].c_type)
               : std::all_of(value.operands.begin(), value.operands.end(),
                             [&](const expression &each) { return is_integer(each); });
}

// The parameters of a built-in type, which are whole numbers.
bool fitter::take_numbers(const spelled_operand &spelled, operand &fitted, size_t least,
                          size_t most, const char *usage) const
{
    if (spelled.arguments.size() < least || spelled.arguments.size() > most)
        return refuse(fitted, "needs the form " + quoted(spelled.type + usage));
    fitted.parameters = spelled.arguments;
    for (expression &each : fitted.parameters) {
        if (!bind(each))
            return false;
        if (!is_integer(each))
            return refuse(fitted, "has a type whose parameters must be integers, as in " +
                                      quoted(spelled.type + usage));
    }
    return true;
}

bool fitter::fit_broadcast(const spelled_operand &spelled, operand &fitted) const
{
    tree type = fitted.c_type;

    if (spelled.has_parentheses)
        return refuse(fitted, "needs " + quoted("_") + " alone, or " + quoted("Whole(COUNT)"));
    if (is_result(fitted) || !may_lead_on(type))
        fitted.kind = SPLIT_VALUE;
    else
        fitted.kind =
            POINTER_TYPE_P(type) && !may_lead_on(TREE_TYPE(type)) ? SPLIT_POINTER : SPLIT_HANDLE;
    return true;
}

bool fitter::fit_whole(const spelled_operand &spelled, operand &fitted) const
{
    if (is_result(fitted) || !POINTER_TYPE_P(fitted.c_type))
        return refuse(fitted, "must be a pointer parameter to be " + quoted("Whole"));
    fitted.kind = SPLIT_WHOLE;
    fitted.unit = std::max<size_t>(fitted.unit, 1);
    return take_numbers(spelled, fitted, 1, 1, "(COUNT)");
}

bool fitter::fit_size(const spelled_operand &spelled, operand &fitted) const
{
    if (is_result(fitted) || !INTEGRAL_TYPE_P(fitted.c_type) ||
        size_of(fitted.c_type) > sizeof(int64_t))
        return refuse(fitted, "must be an integer parameter to be a " + quoted("SizeSplit"));
    fitted.kind = SPLIT_SIZE;
    if (!take_numbers(spelled, fitted, 0, 2, "(COUNT[, MOST])"))
        return false;
    if (fitted.parameters.empty())
        fitted.parameters.push_back(expression::argument(number_of(fitted.name)));
    return true;
}

// PLACES says which of a matrix's parameters each of the type's own is.
bool fitter::fit_matrix(const spelled_operand &spelled, operand &fitted, size_t least,
                        const std::vector<split_array_parameter> &places, const char *usage) const
{
    const expression one = expression::constant(1);
    std::vector<expression> matrix = {one, one, expression::constant(0), one, one};

    if (!POINTER_TYPE_P(fitted.c_type) || FUNC_OR_METHOD_TYPE_P(TREE_TYPE(fitted.c_type)))
        return refuse(fitted, "must point to data to be split by " + quoted(spelled.type));
    if (!take_numbers(spelled, fitted, least, places.size(), usage))
        return false;
    if (!fitted.unit && fitted.parameters.size() < places.size())
        return refuse(fitted, "points to elements of unknown size; give their bytes as WIDTH in " +
                                  quoted(spelled.type + usage));
    for (size_t i = 0; i < fitted.parameters.size(); i++) {
        matrix[places[i]] = fitted.parameters[i];
        if (places[i] == SPLIT_COLUMNS)
            matrix[SPLIT_STRIDE] = matrix[SPLIT_COLUMNS];
    }
    if (matrix[SPLIT_AXIS].code == INTEGER_CST && uint64_t(matrix[SPLIT_AXIS].number) > 1)
        return refuse(fitted, "needs the axis 0, for rows, or 1, for columns");
    fitted.kind = SPLIT_ARRAY;
    fitted.unit = std::max<size_t>(fitted.unit, 1);
    fitted.parameters = matrix;
    return true;
}

bool fitter::fit_number(operand &fitted, tree type) const
{
    const bool is_bitwise = fitted.operation == SPLIT_AND || fitted.operation == SPLIT_OR;

    fitted.unit = size_of(type);
    if (INTEGRAL_TYPE_P(type) && fitted.unit <= sizeof(int64_t) && fitted.operation != SPLIT_NORM)
        fitted.number = TYPE_UNSIGNED(type) ? SPLIT_UNSIGNED : SPLIT_SIGNED;
    else if (!is_bitwise &&
             (type == float_type_node || type == double_type_node || type == long_double_type_node))
        fitted.number = SPLIT_FLOATING;
    else
        return refuse(fitted, "does not hold numbers that this reduction can combine");
    return true;
}

bool fitter::fit_reduction(spelled_operand spelled, operand &fitted) const
{
    // In the order of enum split_operation.
    static const std::vector<std::string> operations = {"sum",  "product", "min",   "max",
                                                        "norm", "bit_and", "bit_or"};
    const char *usage = "(sum|product|min|max|norm|bit_and|bit_or[, COUNT[, float|double]])";
    std::vector<expression> &arguments = spelled.arguments;
    const auto operation =
        std::find(operations.begin(), operations.end(), arguments.empty() ? "" : arguments[0].name);
    const std::string named_type = arguments.size() == 3 ? arguments[2].name : "";

    if (operation == operations.end() || arguments.size() > 3 ||
        (arguments.size() == 3 && named_type != "float" && named_type != "double"))
        return refuse(fitted, "needs the form " + quoted(spelled.type + usage));
    if (!is_result(fitted) && !(POINTER_TYPE_P(fitted.c_type) && spelled.is_mut))
        return refuse(fitted, "must be a " + quoted("mut") + " pointer to receive a reduction");
    arguments = {arguments.size() > 1 ? arguments[1] : expression::constant(1)};
    if (!take_numbers(spelled, fitted, 1, 1, usage))
        return false;

    tree type = is_result(fitted) ? fitted.c_type : TREE_TYPE(fitted.c_type);
    expression &count = fitted.parameters[0];
    fitted.kind = SPLIT_REDUCE;
    fitted.operation = split_operation(operation - operations.begin());
    if (!named_type.empty()) {
        type = named_type == "float" ? float_type_node : double_type_node;
    } else if (TREE_CODE(type) == COMPLEX_TYPE && fitted.operation == SPLIT_SUM) {
        type = TREE_TYPE(type);
        count = count.code == INTEGER_CST
                    ? expression::constant(2 * count.number)
                    : expression{MULT_EXPR, 0, {}, {expression::constant(2), count}};
    }
    return fit_number(fitted, TYPE_MAIN_VARIANT(type)) &&
           (!is_result(fitted) ||
            (count.code == INTEGER_CST && count.number * fitted.unit == size_of(fitted.c_type)) ||
            refuse(fitted, "does not have the size of this reduction's numbers"));
}

bool fitter::fit_user_type(const spelled_operand &spelled, operand &fitted, tree type) const
{
    if (spelled.arguments.size() > SPLIT_PARAMETERS)
        return refuse(fitted, "has a type with more than " + std::to_string(SPLIT_PARAMETERS) +
                                  " parameters");
    TREE_USED(type) = true;
    fitted.kind = SPLIT_USER;
    fitted.user_type = keep(type);
    fitted.parameters = spelled.arguments;
    return std::all_of(fitted.parameters.begin(), fitted.parameters.end(),
                       [&](expression &each) { return bind(each); });
}

bool fitter::fit_generic(const spelled_operand &spelled, operand &fitted) const
{
    if (spelled.has_parentheses)
        return refuse(fitted, "has the split type " + quoted(spelled.type) +
                                  ", which is neither built in nor defined by " +
                                  quoted("TAGPROF_SPLIT_TYPE"));
    if (INTEGRAL_TYPE_P(fitted.c_type))
        return fit_size(spelled, fitted);
    if (!POINTER_TYPE_P(fitted.c_type) && !RECORD_OR_UNION_TYPE_P(fitted.c_type))
        return refuse(fitted, "cannot be split, as the generic " + quoted(spelled.type) + " asks");
    fitted.kind = SPLIT_UNKNOWN;
    fitted.flags |= SPLIT_GENERIC;
    return true;
}

bool fitter::fit_type(const spelled_operand &spelled, operand &fitted) const
{
    const std::string &type = spelled.type;

    if (type.empty() != VOID_TYPE_P(fitted.c_type))
        return refuse(type.empty() ? "its result needs a split type, after " + quoted("->")
                                   : "it has no result");
    if (type.empty())
        return true;
    if (type == "_")
        return fit_broadcast(spelled, fitted);
    if (type == "unknown" && !spelled.has_parentheses)
        return fitted.kind = SPLIT_UNKNOWN, true;
    if (is_user_type(find_declaration(type)))
        return fit_user_type(spelled, fitted, find_declaration(type));
    if (type == "Whole")
        return fit_whole(spelled, fitted);
    if (type == "SizeSplit")
        return fit_size(spelled, fitted);
    if (type == "ArraySplit")
        return fit_matrix(spelled, fitted, 1, {SPLIT_ROWS, SPLIT_WIDTH}, "(COUNT[, WIDTH])");
    if (type == "StridedSplit")
        return fit_matrix(spelled, fitted, 2, {SPLIT_ROWS, SPLIT_STRIDE, SPLIT_WIDTH},
                          "(COUNT, STRIDE[, WIDTH])");
    if (type == "MatrixSplit")
        return fit_matrix(spelled, fitted, 3,
                          {SPLIT_ROWS, SPLIT_COLUMNS, SPLIT_AXIS, SPLIT_STRIDE, SPLIT_WIDTH},
                          "(ROWS, COLUMNS, AXIS[, STRIDE[, WIDTH]])");
    if (type == "ReduceSplit")
        return fit_reduction(spelled, fitted);
    return fit_generic(spelled, fitted);
}

} // namespace tagprof
