// GCC puts callees into SSA form before their callers, so an accessor's addresses can be followed
// back to its parameters.
#include "plugin/split/accessors.h"

#include "plugin/code/marker.h"

#include "tree-dfa.h"

namespace tagprof
{
namespace
{

// An address: in the function's own variables, at an offset from an argument, or unknown.
struct origin {
    enum {
        UNKNOWN,
        OWN,
        ARGUMENT
    } kind = UNKNOWN;
    size_t argument = 0;
    HOST_WIDE_INT offset = 0;

    origin moved_by(HOST_WIDE_INT distance) const
    {
        return {kind, argument, offset + distance};
    }
};

struct summary {
    bool is_known = false;
    std::vector<argument_access> accesses;
    origin result;
};

const summary &summary_of(const gcall *call);

bool is_named(tree function, const char *name)
{
    return function && DECL_NAME(function) && id_equal(DECL_NAME(function), name);
}

// Such as sqrt, which would be const but for errno.
bool is_mathematical(const gcall *call)
{
    for (unsigned i = 0; i < gimple_call_num_args(call); i++)
        if (!SCALAR_FLOAT_TYPE_P(TREE_TYPE(gimple_call_arg(call, i))))
            return false;
    return gimple_call_builtin_p(call, BUILT_IN_NORMAL) && gimple_call_num_args(call) &&
           FLOAT_TYPE_P(TREE_TYPE(gimple_call_fntype(call)));
}

// Pending calls may set errno, and libstdc++'s assertions only abort.
bool touches_nothing(const gcall *call)
{
    const int flags = gimple_call_flags(call);
    tree callee = gimple_call_fndecl(call);

    return ((flags & ECF_CONST) && (flags & ECF_NOTHROW) &&
            !is_named(callee, "__errno_location")) ||
           is_mathematical(call) || is_named(callee, "__glibcxx_assert_fail") ||
           is_named(callee, "__replacement_assert");
}

class summariser
{
public:
    explicit summariser(function *fun) : m_fun(fun)
    {
    }

    summary summarise()
    {
        basic_block block;

        m_summary.is_known = true;
        FOR_EACH_BB_FN (block, m_fun)
            for (gimple_stmt_iterator at = gsi_start_bb(block);
                 m_summary.is_known && !gsi_end_p(at); gsi_next(&at))
                add(gsi_stmt(at));
        return m_summary;
    }

private:
    origin origin_of_parameter(tree wanted) const
    {
        size_t number = 0;

        for (tree each = DECL_ARGUMENTS(m_fun->decl); each; each = DECL_CHAIN(each), number++)
            if (each == wanted)
                return {origin::ARGUMENT, number, 0};
        return {};
    }

    origin origin_of_reference(tree reference) const
    {
        tree base = get_base_address(reference);
        poly_int64 offset;

        if (base && (CONSTANT_CLASS_P(base) || auto_var_in_fn_p(base, m_fun->decl)))
            return {origin::OWN, 0, 0};
        base = get_addr_base_and_unit_offset(reference, &offset);
        if (!base || TREE_CODE(base) != MEM_REF)
            return {};
        return origin_of(TREE_OPERAND(base, 0))
            .moved_by(offset.coeffs[0] + int_cst_value(TREE_OPERAND(base, 1)));
    }

    origin origin_of(tree pointer) const
    {
        if (TREE_CODE(pointer) == ADDR_EXPR)
            return origin_of_reference(TREE_OPERAND(pointer, 0));
        if (TREE_CODE(pointer) != SSA_NAME || !POINTER_TYPE_P(TREE_TYPE(pointer)))
            return {};
        if (SSA_NAME_IS_DEFAULT_DEF(pointer))
            return origin_of_parameter(SSA_NAME_VAR(pointer));

        gimple *definition = SSA_NAME_DEF_STMT(pointer);
        if (const gcall *call = dyn_cast<gcall *>(definition)) {
            const origin &result = summary_of(call).result;
            return result.kind == origin::ARGUMENT && result.argument < gimple_call_num_args(call)
                       ? origin_of(gimple_call_arg(call, result.argument)).moved_by(result.offset)
                       : origin();
        }
        if (!is_gimple_assign(definition))
            return {};
        if (gimple_assign_single_p(definition) || gimple_assign_cast_p(definition))
            return origin_of(gimple_assign_rhs1(definition));
        if (gimple_assign_rhs_code(definition) == POINTER_PLUS_EXPR &&
            TREE_CODE(gimple_assign_rhs2(definition)) == INTEGER_CST)
            return origin_of(gimple_assign_rhs1(definition))
                .moved_by(int_cst_value(gimple_assign_rhs2(definition)));
        return {};
    }

    void add_access(const origin &address, HOST_WIDE_INT size, bool is_store)
    {
        const size_t most_accesses = 16;

        if (address.kind == origin::ARGUMENT)
            m_summary.accesses.push_back({address.argument, address.offset, size, is_store});
        m_summary.is_known &= address.kind != origin::UNKNOWN && size >= 0 &&
                              m_summary.accesses.size() <= most_accesses;
    }

    void add_call(const gcall *call)
    {
        std::vector<argument_access> accesses;

        m_summary.is_known &= find_accesses(call, accesses);
        for (const argument_access &each : accesses)
            add_access(origin_of(gimple_call_arg(call, each.argument)).moved_by(each.offset),
                       each.size, each.is_store);
    }

    void add(gimple *statement)
    {
        switch (gimple_code(statement)) {
        case GIMPLE_CALL:
            add_call(as_a<gcall *>(statement));
            // Fall through.
        case GIMPLE_ASSIGN:
            m_summary.is_known &=
                gimple_clobber_p(statement) || !gimple_has_volatile_ops(statement);
            visit_references(statement, [&](tree reference, bool is_store) {
                add_access(origin_of_reference(reference), int_size_in_bytes(TREE_TYPE(reference)),
                           is_store);
            });
            break;
        case GIMPLE_RETURN:
            if (tree value = gimple_return_retval(as_a<greturn *>(statement)))
                m_summary.result = m_returns++ ? origin() : origin_of(value);
            break;
        case GIMPLE_COND:
        case GIMPLE_RESX: // Nothing here throws, so it is never reached.
            break;
        default:
            m_summary.is_known &= does_nothing(statement);
        }
    }

    function *m_fun;
    summary m_summary;
    unsigned m_returns = 0;
};

const summary &summary_of(const gcall *call)
{
    static const summary unknown;
    static std::map<unsigned, summary> summaries; // By DECL_UID.
    cgraph_node *node =
        gimple_call_fndecl(call) ? cgraph_node::get(gimple_call_fndecl(call)) : nullptr;
    availability available = AVAIL_NOT_AVAILABLE;

    node = node ? node->ultimate_alias_target(&available) : nullptr;
    function *fun =
        node && available >= AVAIL_AVAILABLE ? DECL_STRUCT_FUNCTION(node->decl) : nullptr;
    if (!fun || !fun->cfg || !gimple_in_ssa_p(fun) || fun->can_throw_non_call_exceptions)
        return unknown;

    // While it is being made, a summary is unknown, and so is that of anything recursive.
    const auto entry = summaries.emplace(DECL_UID(node->decl), unknown);
    if (entry.second)
        entry.first->second = summariser(fun).summarise();
    return entry.first->second.is_known ? entry.first->second : unknown;
}

bool is_memory(tree operand)
{
    tree base = operand && (DECL_P(operand) || REFERENCE_CLASS_P(operand))
                    ? get_base_address(operand)
                    : NULL_TREE;

    return base && TREE_CODE(base) != SSA_NAME && TREE_CODE(base) != CONST_DECL &&
           !CONSTANT_CLASS_P(base) && !is_gimple_reg(base);
}

} // namespace

bool find_accesses(const gcall *call, std::vector<argument_access> &accesses)
{
    if (touches_nothing(call))
        return true;

    const summary &callee = summary_of(call);
    for (const argument_access &each : callee.accesses)
        if (each.argument >= gimple_call_num_args(call) ||
            !POINTER_TYPE_P(TREE_TYPE(gimple_call_arg(call, each.argument))))
            return false;
    accesses = callee.accesses;
    return callee.is_known;
}

bool does_nothing(const gimple *statement)
{
    return is_gimple_debug(statement) || gimple_nop_p(statement) || is_tally(statement) ||
           gimple_code(statement) == GIMPLE_LABEL || gimple_code(statement) == GIMPLE_PREDICT;
}

void visit_references(gimple *statement, const std::function<void(tree, bool)> &visit)
{
    for (unsigned i = 0; i < gimple_num_ops(statement); i++)
        if (is_memory(gimple_op(statement, i)))
            visit(gimple_op(statement, i), i == 0);
}

} // namespace tagprof
