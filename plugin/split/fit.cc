// Checks an annotation against a prototype, and brings its types into the run-time library's terms.
#include "plugin/split/annotation.h"

#include "plugin/regions.h"
#include "plugin/split/functions.h"

#include "intl.h"

// lto1 has no front end, and the second is for C++.
// NOLINTBEGIN(readability-redundant-declaration)
tree lookup_name(tree) __attribute__((weak));
tree complete_type(tree) __attribute__((weak));
// NOLINTEND(readability-redundant-declaration)

namespace tagprof
{
namespace
{

std::string quoted(const std::string &name)
{
    return open_quote + name + close_quote;
}

size_t size_of(tree type)
{
    return COMPLETE_TYPE_P(type) && TREE_CODE(type) != FUNCTION_TYPE
               ? std::max<HOST_WIDE_INT>(int_size_in_bytes(type), 0)
               : 0;
}

// Whether an object of TYPE may hold the address of other data.
bool may_lead_on(tree type)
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

bool is_user_type(tree declaration)
{
    tree name = declaration && VAR_P(declaration) && TREE_TYPE(declaration) != error_mark_node
                    ? TYPE_IDENTIFIER(TYPE_MAIN_VARIANT(TREE_TYPE(declaration)))
                    : NULL_TREE;

    return name && id_equal(name, "tagprof_split_type") && is_global_var(declaration);
}

class fitter
{
public:
    fitter(const spelled_annotation &spelled, tree declaration, annotation &fitted)
        : m_spelled(spelled), m_declaration(declaration), m_operands(fitted.operands),
          m_condition(fitted.condition)
    {
    }

    bool fit()
    {
        if (!read_prototype() || !check_names())
            return false;
        for (size_t i = 0; i < m_operands.size(); i++)
            if (!fit_type(m_spelled.operands[i], m_operands[i]) || !check_mut(m_operands[i]) ||
                !join_group(i))
                return false;
        m_condition = m_spelled.condition;
        if (!bind(m_condition))
            return false;
        for (size_t i = 0; i < m_operands.size(); i++) {
            if (m_operands[i].kind == SPLIT_ARRAY && !check_sizes(m_operands[i]))
                return false;
            note_needs(i);
        }
        note_needs(m_condition);
        return true;
    }

private:
    bool refuse(const std::string &reason) const
    {
        error_at(m_spelled.location, "this annotation does not fit %qD: %s", m_declaration,
                 reason.c_str());
        return false;
    }

    bool is_result(const operand &each) const
    {
        return &each == &m_operands.back();
    }

    bool refuse(const operand &each, const std::string &reason) const
    {
        return refuse((is_result(each) ? "the result" : quoted(each.name)) + " " + reason);
    }

    bool read_prototype()
    {
        tree prototype = prototype_of(m_declaration);
        const size_t named = m_spelled.operands.size() - 1;
        std::vector<tree> types;

        if (!prototype_p(prototype) || stdarg_p(prototype))
            return refuse("its parameters are not all declared");
        for (tree each = TYPE_ARG_TYPES(prototype); each && !VOID_TYPE_P(TREE_VALUE(each));
             each = TREE_CHAIN(each))
            types.push_back(TREE_VALUE(each));
        if (types.size() != named)
            return refuse("that has " + std::to_string(types.size()) +
                          " parameters, and the annotation has " + std::to_string(named));
        if (named > SPLIT_MOST_ARGUMENTS)
            return refuse("it has more than " + std::to_string(SPLIT_MOST_ARGUMENTS) +
                          " parameters");

        types.push_back(TREE_TYPE(prototype));
        m_operands.resize(types.size());
        for (size_t i = 0; i < types.size(); i++) {
            operand &each = m_operands[i];
            if (types[i] == error_mark_node)
                return false;
            each.name = m_spelled.operands[i].name;
            each.c_type = keep(TYPE_MAIN_VARIANT(types[i]));
            each.flags = (m_spelled.operands[i].is_mut ? SPLIT_MUT : 0) |
                         (POINTER_TYPE_P(each.c_type) ? SPLIT_IS_POINTER : 0);
            // A template such as std::complex<short> may not have been instantiated yet.
            if (complete_type && POINTER_TYPE_P(each.c_type) && m_spelled.operands[i].type != "_")
                complete_type(TREE_TYPE(each.c_type));
            else if (complete_type)
                complete_type(each.c_type);
            each.unit = POINTER_TYPE_P(each.c_type) ? size_of(TREE_TYPE(each.c_type)) : 0;
            if (TREE_ADDRESSABLE(each.c_type))
                return refuse(each, "is passed by value, and is not trivially copyable");
        }
        return true;
    }

    // A redeclaration keeps the names of the first, which the annotation need not follow.
    bool check_names() const
    {
        tree parameter =
            TREE_CODE(m_declaration) == FUNCTION_DECL ? DECL_ARGUMENTS(m_declaration) : NULL_TREE;

        for (size_t i = 0; i + 1 < m_operands.size(); i++) {
            const std::string &name = m_operands[i].name;
            if (number_of(name) != i)
                return refuse(quoted(name) + " is named twice");
            if (parameter && DECL_NAME(parameter) &&
                !id_equal(DECL_NAME(parameter), name.c_str()) &&
                position_of(m_spelled.location) < position_of(DECL_SOURCE_LOCATION(parameter)))
                return refuse("its parameter " + std::to_string(i + 1) + " is " +
                              quoted(IDENTIFIER_POINTER(DECL_NAME(parameter))) + ", not " +
                              quoted(name));
            parameter = parameter ? DECL_CHAIN(parameter) : NULL_TREE;
        }
        return true;
    }

    size_t number_of(const std::string &name) const
    {
        return std::find_if(m_operands.begin(), m_operands.end(),
                            [&](const operand &each) { return each.name == name; }) -
               m_operands.begin();
    }

    bool bind(expression &value) const
    {
        if (value.code != IDENTIFIER_NODE)
            return std::all_of(value.operands.begin(), value.operands.end(),
                               [&](expression &each) { return bind(each); });
        if (number_of(value.name) < m_operands.size())
            return value = expression::argument(number_of(value.name)), true;

        tree named = find_declaration(value.name);
        tree constant =
            named && (TREE_CODE(named) == CONST_DECL || (VAR_P(named) && TREE_READONLY(named)))
                ? DECL_INITIAL(named)
                : NULL_TREE;
        if (!constant || !tree_fits_shwi_p(tree_strip_any_location_wrapper(constant)))
            return refuse(quoted(value.name) + " is neither a parameter nor a constant");
        value = expression::constant(tree_to_shwi(tree_strip_any_location_wrapper(constant)));
        return true;
    }

    bool is_integer(const expression &value) const
    {
        return value.code == PARM_DECL
                   ? INTEGRAL_TYPE_P(m_operands[value.number].c_type)
                   : std::all_of(value.operands.begin(), value.operands.end(),
                                 [&](const expression &each) { return is_integer(each); });
    }

    // The parameters of a built-in type, which are whole numbers.
    bool take_numbers(const spelled_operand &spelled, operand &fitted, size_t least, size_t most,
                      const char *usage) const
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

    bool fit_broadcast(const spelled_operand &spelled, operand &fitted) const
    {
        tree type = fitted.c_type;

        if (spelled.has_parentheses)
            return refuse(fitted, "needs " + quoted("_") + " alone, or " + quoted("Whole(COUNT)"));
        if (is_result(fitted) || !may_lead_on(type))
            fitted.kind = SPLIT_VALUE;
        else
            fitted.kind = POINTER_TYPE_P(type) && !may_lead_on(TREE_TYPE(type)) ? SPLIT_POINTER
                                                                                : SPLIT_HANDLE;
        return true;
    }

    bool fit_whole(const spelled_operand &spelled, operand &fitted) const
    {
        if (is_result(fitted) || !POINTER_TYPE_P(fitted.c_type))
            return refuse(fitted, "must be a pointer parameter to be " + quoted("Whole"));
        fitted.kind = SPLIT_WHOLE;
        fitted.unit = std::max<size_t>(fitted.unit, 1);
        return take_numbers(spelled, fitted, 1, 1, "(COUNT)");
    }

    bool fit_size(const spelled_operand &spelled, operand &fitted) const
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
    bool fit_matrix(const spelled_operand &spelled, operand &fitted, size_t least,
                    const std::vector<split_array_parameter> &places, const char *usage) const
    {
        const expression one = expression::constant(1);
        std::vector<expression> matrix = {one, one, expression::constant(0), one, one};

        if (!POINTER_TYPE_P(fitted.c_type) || FUNC_OR_METHOD_TYPE_P(TREE_TYPE(fitted.c_type)))
            return refuse(fitted, "must point to data to be split by " + quoted(spelled.type));
        if (!take_numbers(spelled, fitted, least, places.size(), usage))
            return false;
        if (!fitted.unit && fitted.parameters.size() < places.size())
            return refuse(fitted,
                          "points to elements of unknown size; give their bytes as WIDTH in " +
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

    bool fit_number(operand &fitted, tree type) const
    {
        const bool is_bitwise = fitted.operation == SPLIT_AND || fitted.operation == SPLIT_OR;

        fitted.unit = size_of(type);
        if (INTEGRAL_TYPE_P(type) && fitted.unit <= sizeof(int64_t) &&
            fitted.operation != SPLIT_NORM)
            fitted.number = TYPE_UNSIGNED(type) ? SPLIT_UNSIGNED : SPLIT_SIGNED;
        else if (!is_bitwise && (type == float_type_node || type == double_type_node ||
                                 type == long_double_type_node))
            fitted.number = SPLIT_FLOATING;
        else
            return refuse(fitted, "does not hold numbers that this reduction can combine");
        return true;
    }

    bool fit_reduction(spelled_operand spelled, operand &fitted) const
    {
        // In the order of enum split_operation.
        static const std::vector<std::string> operations = {"sum",  "product", "min",   "max",
                                                            "norm", "bit_and", "bit_or"};
        const char *usage = "(sum|product|min|max|norm|bit_and|bit_or[, COUNT[, float|double]])";
        std::vector<expression> &arguments = spelled.arguments;
        const auto operation = std::find(operations.begin(), operations.end(),
                                         arguments.empty() ? "" : arguments[0].name);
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
                (count.code == INTEGER_CST &&
                 count.number * fitted.unit == size_of(fitted.c_type)) ||
                refuse(fitted, "does not have the size of this reduction's numbers"));
    }

    bool fit_user_type(const spelled_operand &spelled, operand &fitted, tree type) const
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

    bool fit_generic(const spelled_operand &spelled, operand &fitted) const
    {
        if (spelled.has_parentheses)
            return refuse(fitted, "has the split type " + quoted(spelled.type) +
                                      ", which is neither built in nor defined by " +
                                      quoted("TAGPROF_SPLIT_TYPE"));
        if (INTEGRAL_TYPE_P(fitted.c_type))
            return fit_size(spelled, fitted);
        if (!POINTER_TYPE_P(fitted.c_type) && !RECORD_OR_UNION_TYPE_P(fitted.c_type))
            return refuse(fitted,
                          "cannot be split, as the generic " + quoted(spelled.type) + " asks");
        fitted.kind = SPLIT_UNKNOWN;
        fitted.flags |= SPLIT_GENERIC;
        return true;
    }

    bool fit_type(const spelled_operand &spelled, operand &fitted) const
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

    bool check_mut(const operand &each) const
    {
        if (!(each.flags & SPLIT_MUT))
            return true;
        if (POINTER_TYPE_P(each.c_type) ? !TYPE_READONLY(TREE_TYPE(each.c_type)) ||
                                              RECORD_OR_UNION_TYPE_P(TREE_TYPE(each.c_type))
                                        : each.kind == SPLIT_USER || may_lead_on(each.c_type))
            return true;
        return refuse(each, "cannot be written, and so cannot be " + quoted("mut"));
    }

    bool is_argument_of_kind(const expression &value, split_kind kind) const
    {
        return value.code == PARM_DECL && m_operands[value.number].kind == kind;
    }

    // The function must be told of a piece's size along the axis, and of the whole's across it.
    bool check_sizes(const operand &array)
    {
        const auto can_split = [&](int64_t axis) {
            return !is_argument_of_kind(array.parameters[axis ? SPLIT_COLUMNS : SPLIT_ROWS],
                                        SPLIT_VALUE) &&
                   !is_argument_of_kind(array.parameters[axis ? SPLIT_ROWS : SPLIT_COLUMNS],
                                        SPLIT_SIZE);
        };
        const expression &axis = array.parameters[SPLIT_AXIS];

        if (axis.code == INTEGER_CST ? !can_split(axis.number) : !can_split(0) && !can_split(1))
            return refuse(array,
                          "is split, so its count along that axis, and no other, must be a " +
                              quoted("SizeSplit"));
        if (axis.code != INTEGER_CST && can_split(0) != can_split(1))
            m_condition = {
                TRUTH_AND_EXPR,
                0,
                {},
                {m_condition, {EQ_EXPR, 0, {}, {axis, expression::constant(can_split(1))}}}};
        return true;
    }

    bool join_group(size_t number)
    {
        operand &joining = m_operands[number];
        const spelled_operand &spelled = m_spelled.operands[number];
        const bool is_generic = joining.flags & SPLIT_GENERIC;

        joining.group = number;
        for (size_t i = number; i-- && (is_generic || joining.kind == SPLIT_USER);)
            if (m_spelled.operands[i].type == spelled.type && m_operands[i].kind == joining.kind &&
                m_spelled.operands[i].arguments == spelled.arguments)
                joining.group = i;
        if (is_generic && is_result(joining) && joining.group == number)
            return refuse(joining,
                          "has the generic " + quoted(spelled.type) + ", which no parameter has");
        if (is_generic && !can_share_generic(joining, m_operands[joining.group]))
            return refuse(joining, "cannot have the same split type as " +
                                       quoted(m_operands[joining.group].name));
        return true;
    }

    void note_needs(const expression &value)
    {
        if (value.code == PARM_DECL)
            m_operands[value.number].flags |= SPLIT_IS_NEEDED;
        for (const expression &each : value.operands)
            note_needs(each);
    }

    // In `image: ImageSplit(image)`, a pending image can bring its type along.
    void note_needs(size_t number)
    {
        const operand &each = m_operands[number];

        if (each.kind == SPLIT_USER && each.parameters.size() == 1 &&
            each.parameters[0].code == PARM_DECL &&
            m_operands[each.parameters[0].number].group == each.group)
            m_operands[each.parameters[0].number].flags |= SPLIT_OF_ITSELF;
        else
            for (const expression &parameter : each.parameters)
                note_needs(parameter);
    }

    const spelled_annotation &m_spelled;
    tree m_declaration;
    std::vector<operand> &m_operands;
    expression &m_condition;
};

} // namespace

tree find_declaration(const std::string &name)
{
    tree found = lookup_name(get_identifier(name.c_str()));

    return found != error_mark_node ? found : NULL_TREE;
}

tree prototype_of(tree declaration)
{
    tree type = VAR_OR_FUNCTION_DECL_P(declaration) ? TREE_TYPE(declaration) : NULL_TREE;

    if (type && TREE_CODE(type) == POINTER_TYPE)
        type = TREE_TYPE(type);
    return type && TREE_CODE(type) == FUNCTION_TYPE ? type : NULL_TREE;
}

bool fit_annotation(const spelled_annotation &spelled, tree declaration, annotation &fitted)
{
    return fitter(spelled, declaration, fitted).fit();
}

} // namespace tagprof
