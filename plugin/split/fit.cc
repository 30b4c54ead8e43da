// Checks an annotation against a prototype.
#include "plugin/split/fitter.h"

#include "plugin/split/functions.h"
#include "plugin/tags/regions.h"

#include "intl.h"

// lto1 has no front end, and the second is for C++.
// NOLINTBEGIN(readability-redundant-declaration)
tree lookup_name(tree) __attribute__((weak));
enum class LOOK_want;
tree lookup_qualified_name(tree, tree, LOOK_want, bool) __attribute__((weak)); // C++ only.
tree complete_type(tree) __attribute__((weak));
// NOLINTEND(readability-redundant-declaration)

namespace tagprof
{

std::string fitter::quoted(const std::string &name)
{
    return open_quote + name + close_quote;
}

bool fitter::refuse(const std::string &reason) const
{
    error_at(m_spelled.location, "this annotation does not fit %qD: %s", m_declaration,
             reason.c_str());
    return false;
}

bool fitter::is_result(const operand &each) const
{
    return &each == &m_operands.back();
}

bool fitter::refuse(const operand &each, const std::string &reason) const
{
    return refuse((is_result(each) ? "the result" : quoted(each.name)) + " " + reason);
}

bool fitter::read_prototype()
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
        return refuse("it has more than " + std::to_string(SPLIT_MOST_ARGUMENTS) + " parameters");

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
bool fitter::check_names() const
{
    tree parameter =
        TREE_CODE(m_declaration) == FUNCTION_DECL ? DECL_ARGUMENTS(m_declaration) : NULL_TREE;

    for (size_t i = 0; i + 1 < m_operands.size(); i++) {
        const std::string &name = m_operands[i].name;
        if (number_of(name) != i)
            return refuse(quoted(name) + " is named twice");
        if (parameter && DECL_NAME(parameter) && !id_equal(DECL_NAME(parameter), name.c_str()) &&
            position_of(m_spelled.location) < position_of(DECL_SOURCE_LOCATION(parameter)))
            return refuse("its parameter " + std::to_string(i + 1) + " is " +
                          quoted(IDENTIFIER_POINTER(DECL_NAME(parameter))) + ", not " +
                          quoted(name));
        parameter = parameter ? DECL_CHAIN(parameter) : NULL_TREE;
    }
    return true;
}

size_t fitter::number_of(const std::string &name) const
{
    return std::find_if(m_operands.begin(), m_operands.end(),
                        [&](const operand &each) { return each.name == name; }) -
           m_operands.begin();
}

bool fitter::bind(expression &value) const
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

bool fitter::check_mut(const operand &each) const
{
    if (!(each.flags & SPLIT_MUT))
        return true;
    if (POINTER_TYPE_P(each.c_type) ? !TYPE_READONLY(TREE_TYPE(each.c_type)) ||
                                          RECORD_OR_UNION_TYPE_P(TREE_TYPE(each.c_type))
                                    : each.kind == SPLIT_USER || may_lead_on(each.c_type))
        return true;
    return refuse(each, "cannot be written, and so cannot be " + quoted("mut"));
}

bool fitter::is_argument_of_kind(const expression &value, split_kind kind) const
{
    return value.code == PARM_DECL && m_operands[value.number].kind == kind;
}

// The function must be told of a piece's size along the axis, and of the whole's across it.
bool fitter::check_sizes(const operand &array)
{
    const auto can_split = [&](int64_t axis) {
        return !is_argument_of_kind(array.parameters[axis ? SPLIT_COLUMNS : SPLIT_ROWS],
                                    SPLIT_VALUE) &&
               !is_argument_of_kind(array.parameters[axis ? SPLIT_ROWS : SPLIT_COLUMNS],
                                    SPLIT_SIZE);
    };
    const expression &axis = array.parameters[SPLIT_AXIS];

    if (axis.code == INTEGER_CST ? !can_split(axis.number) : !can_split(0) && !can_split(1))
        return refuse(array, "is split, so its count along that axis, and no other, must be a " +
                                 quoted("SizeSplit"));
    if (axis.code != INTEGER_CST && can_split(0) != can_split(1))
        m_condition = {TRUTH_AND_EXPR,
                       0,
                       {},
                       {m_condition, {EQ_EXPR, 0, {}, {axis, expression::constant(can_split(1))}}}};
    return true;
}

bool fitter::join_group(size_t number)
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

void fitter::note_needs(const expression &value)
{
    if (value.code == PARM_DECL)
        m_operands[value.number].flags |= SPLIT_IS_NEEDED;
    for (const expression &each : value.operands)
        note_needs(each);
}

// In `image: ImageSplit(image)`, a pending image can bring its type along.
void fitter::note_needs(size_t number)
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

bool fitter::fit()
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

size_t size_of(tree type)
{
    return COMPLETE_TYPE_P(type) && TREE_CODE(type) != FUNCTION_TYPE
               ? std::max<HOST_WIDE_INT>(int_size_in_bytes(type), 0)
               : 0;
}

tree find_declaration(const std::string &name)
{
    size_t end = name.find("::");
    tree found = lookup_name(get_identifier(name.substr(0, end).c_str()));

    for (size_t start; end != name.npos;) {
        if (!found || TREE_CODE(found) != NAMESPACE_DECL)
            return NULL_TREE;
        start = end + 2;
        end = name.find("::", start);
        found = lookup_qualified_name(
            found, get_identifier(name.substr(start, end - start).c_str()), LOOK_want(), false);
    }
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
