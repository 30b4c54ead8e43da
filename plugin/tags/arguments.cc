#include "plugin/tags/arguments.h"

#include "plugin/unit/unit.h"

#include "lib/abi/argument.h"

#include "fold-const.h"
#include "gimple-expr.h"

namespace tagprof
{
namespace
{

bool is_called(tree declaration, const std::string &name)
{
    return DECL_NAME(declaration) && id_equal(DECL_NAME(declaration), name.c_str());
}

// The member NAME of TYPE, of its bases or of its unnamed members.  Adds its place to OFFSET.
tree find_member(tree type, const std::string &name, uint32_t &offset)
{
    for (tree field = RECORD_OR_UNION_TYPE_P(type) ? TYPE_FIELDS(type) : NULL_TREE; field;
         field = DECL_CHAIN(field)) {
        if (TREE_CODE(field) != FIELD_DECL || !tree_fits_uhwi_p(byte_position(field)))
            continue;

        tree found = is_called(field, name) ? field
                     : DECL_NAME(field) && !DECL_ARTIFICIAL(field)
                         ? NULL_TREE
                         : find_member(TREE_TYPE(field), name, offset);
        if (found) {
            offset += int_byte_position(field);
            return found;
        }
    }
    return NULL_TREE;
}

bool is_character(tree type)
{
    return TREE_CODE(type) == INTEGER_TYPE && TYPE_PRECISION(type) == BITS_PER_UNIT;
}

// Whether TYPE is one of libstdc++'s, whose characters the MEMBER points to.
bool has_characters_in(tree type, const char *member)
{
    uint32_t offset = 0;
    tree field = find_member(type, member, offset);

    if (field && RECORD_OR_UNION_TYPE_P(TREE_TYPE(field)))
        field = find_member(TREE_TYPE(field), "_M_p", offset);
    return field && POINTER_TYPE_P(TREE_TYPE(field)) && is_character(TREE_TYPE(TREE_TYPE(field)));
}

// Works out the steps from a parameter to a name.
class form_builder
{
public:
    explicit form_builder(tree parameter)
        : m_type(TREE_TYPE(parameter)), m_is_in_memory(AGGREGATE_TYPE_P(m_type))
    {
    }

    bool take_member(const std::string &name)
    {
        while (POINTER_TYPE_P(m_type))
            dereference();

        tree field = find_member(m_type, name, m_offset);
        m_type = field ? TREE_TYPE(field) : m_type;
        return field && !DECL_BIT_FIELD_TYPE(field);
    }

    // False if what has been reached is no string, integer or enumeration.
    bool finish()
    {
        while (TREE_CODE(m_type) == REFERENCE_TYPE ||
               (POINTER_TYPE_P(m_type) && RECORD_OR_UNION_TYPE_P(TREE_TYPE(m_type))))
            dereference();
        m_form.longest = LONGEST_ARGUMENT;
        if (INTEGRAL_TYPE_P(m_type) && int_size_in_bytes(m_type) <= int(sizeof(uint64_t)))
            return end_with(TYPE_UNSIGNED(m_type) ? ARGUMENT_UNSIGNED : ARGUMENT_SIGNED,
                            int_size_in_bytes(m_type));
        if ((POINTER_TYPE_P(m_type) && is_character(TREE_TYPE(m_type))) ||
            has_characters_in(m_type, "_M_dataplus"))
            return end_with(ARGUMENT_TEXT, sizeof(uint64_t));
        if (has_characters_in(m_type, "_M_str"))
            return end_with(ARGUMENT_VIEW, 0);
        if (TREE_CODE(m_type) != ARRAY_TYPE || !is_character(TREE_TYPE(m_type)))
            return false;
        if (int_size_in_bytes(m_type) > 1) // Otherwise it goes on past its structure.
            m_form.longest = int_size_in_bytes(m_type);
        return end_with(ARGUMENT_TEXT, 0);
    }

    // As lib/abi/argument.h has it.
    std::string encode(const char *level, bool is_statement)
    {
        std::map<int64_t, const char *> names;
        std::string texts = level + std::string(1, '\0');

        for (tree each = TREE_CODE(m_type) == ENUMERAL_TYPE ? TYPE_VALUES(TYPE_MAIN_VARIANT(m_type))
                                                            : NULL_TREE;
             each; each = TREE_CHAIN(each))
            names.emplace(int_cst_value_of(TREE_VALUE(each)),
                          IDENTIFIER_POINTER(TREE_PURPOSE(each)));
        m_form.is_statement = is_statement;
        m_form.enumerator_count = names.size();
        m_form.level = sizeof m_form + names.size() * sizeof(argument_enumerator);

        std::string bytes(reinterpret_cast<const char *>(&m_form), sizeof m_form);
        for (const auto &each : names) {
            const argument_enumerator entry = {each.first, uint32_t(m_form.level + texts.size())};

            bytes.append(reinterpret_cast<const char *>(&entry), sizeof entry);
            texts += each.second + std::string(1, '\0');
        }
        return bytes + texts;
    }

    uint32_t enumerator_count() const
    {
        return m_form.enumerator_count;
    }

    bool is_too_long() const
    {
        return m_is_too_long;
    }

private:
    static int64_t int_cst_value_of(tree constant)
    {
        return wi::to_widest(DECL_P(constant) ? DECL_INITIAL(constant) : constant).to_shwi();
    }

    void load(uint8_t size)
    {
        m_is_too_long |= m_is_in_memory && m_form.step_count == ARGUMENT_STEPS;
        if (m_is_in_memory && !m_is_too_long)
            m_form.steps[m_form.step_count++] = {std::exchange(m_offset, 0), size};
    }

    void dereference()
    {
        load(sizeof(uint64_t));
        m_type = TREE_TYPE(m_type);
        m_is_in_memory = true;
    }

    bool end_with(argument_kind kind, uint8_t size)
    {
        m_form.kind = kind;
        load(size);
        return true;
    }

    tree m_type;
    bool m_is_in_memory; // Then the value so far is its address, less the offset.
    uint32_t m_offset = 0;
    argument_form m_form = {};
    bool m_is_too_long = false;
};

std::vector<std::string> names_in(const std::string &path)
{
    std::vector<std::string> names(1);

    for (size_t i = 0; i < path.size(); i++) {
        const bool is_arrow = path.compare(i, 2, "->") == 0;

        if (is_arrow || path[i] == '.')
            names.emplace_back();
        else
            names.back() += path[i];
        i += is_arrow;
    }
    return names;
}

// The address of COUNT new tags, which are zero.
tree new_tags(uint32_t count)
{
    static unsigned made;
    tree name = get_identifier(("tagprof_names." + std::to_string(made++)).c_str());
    tree tags = build_decl(UNKNOWN_LOCATION, VAR_DECL, name,
                           build_array_type_nelts(uint64_type_node, count));

    SET_DECL_ASSEMBLER_NAME(tags, name);
    TREE_STATIC(tags) = TREE_USED(tags) = TREE_ADDRESSABLE(tags) = true;
    DECL_ARTIFICIAL(tags) = DECL_IGNORED_P(tags) = true;
    varpool_node::add(tags);
    varpool_node::get(tags)->analyze();
    return build_fold_addr_expr(tags);
}

// PARAMETER, or the address of a structure, as a number.
tree load_parameter(tree parameter, gimple_seq *code)
{
    const bool is_aggregate = AGGREGATE_TYPE_P(TREE_TYPE(parameter));
    tree copy =
        create_tmp_reg(is_aggregate ? ptr_type_node : TYPE_MAIN_VARIANT(TREE_TYPE(parameter)));
    tree number = create_tmp_reg(uint64_type_node);

    TREE_ADDRESSABLE(parameter) |= is_aggregate;
    gimple_seq_add_stmt(
        code,
        gimple_build_assign(copy, is_aggregate ? build_fold_addr_expr(parameter) : parameter));
    gimple_seq_add_stmt(code, gimple_build_assign(number, NOP_EXPR, copy));
    return number;
}

} // namespace

std::string enter_argument(tree function, const std::string &path, const char *level,
                           bool is_statement, gimple_seq *code)
{
    const std::vector<std::string> names = names_in(path);
    tree parameter = DECL_ARGUMENTS(function);

    while (parameter && !is_called(parameter, names[0]))
        parameter = DECL_CHAIN(parameter);
    if (!parameter)
        return "it has no parameter '" + names[0] + "'";

    form_builder builder(parameter);
    for (size_t i = 1; i < names.size(); i++)
        if (!builder.take_member(names[i]))
            return "'" + names[i - 1] + "' has no member '" + names[i] + "', bit-fields aside";
    if (!builder.finish())
        return "'" + path + "' is no string, integer or enumeration";
    if (builder.is_too_long())
        return "'" + path + "' has more than " + std::to_string(ARGUMENT_STEPS) + " pointers";

    const std::string form = builder.encode(level, is_statement);
    tree tag = create_tmp_reg(uint64_type_node);
    gcall *naming = gimple_build_call(
        stub_function("name", uint64_type_node,
                      {const_ptr_type_node, uint64_type_node, ptr_type_node}),
        3, build_string_literal(form.size(), form.data()), load_parameter(parameter, code),
        builder.enumerator_count() ? new_tags(builder.enumerator_count()) : null_pointer_node);

    gimple_call_set_lhs(naming, tag);
    gimple_seq_add_stmt(code, naming);
    gimple_seq_add_stmt(code, gimple_build_call(stub_function("enter", void_type_node,
                                                              {uint64_type_node, ptr_type_node}),
                                                2, tag, null_pointer_node));
    return "";
}

} // namespace tagprof
