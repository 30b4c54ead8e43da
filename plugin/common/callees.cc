#include "plugin/common/callees.h"

#include "plugin/common/names.h"

#include "calls.h"
#include "ipa-utils.h"

namespace tagprof
{

namespace
{

std::map<unsigned, int> cycles;    // Each function's strongly connected component, by DECL_UID.
std::set<unsigned> open_functions; // Those that may lead to code that the unit does not have.

bool is_unknown(tree function)
{
    const cgraph_node *node = cgraph_node::get(function);

    return !(node && node->definition) && !fndecl_built_in_p(function) &&
           !DECL_IN_SYSTEM_HEADER(function) && !(flags_from_decl_or_type(function) & ECF_NORETURN);
}

void find_open_functions()
{
    std::vector<cgraph_node *> work;
    std::set<cgraph_node *> seen;
    ipa_ref *alias;
    cgraph_node *node;

    FOR_EACH_FUNCTION (node)
        if (node->indirect_calls || is_unknown(node->decl))
            work.push_back(node);
    while (!work.empty()) {
        node = work.back();
        work.pop_back();
        if (!seen.insert(node).second)
            continue;
        open_functions.insert(DECL_UID(node->decl));
        for (cgraph_edge *call = node->callers; call; call = call->next_caller)
            work.push_back(call->caller);
        for (unsigned i = 0; node->iterate_direct_aliases(i, alias); i++)
            work.push_back(dyn_cast<cgraph_node *>(alias->referring));
    }
}

} // namespace

void find_recursion()
{
    std::vector<cgraph_node *> order(symtab->cgraph_count + 1);
    cgraph_node *node;

    ipa_reduced_postorder(order.data(), true, nullptr);
    FOR_EACH_FUNCTION (node)
        if (!node->inlined_to && node->ultimate_alias_target()->aux)
            cycles[DECL_UID(node->decl)] =
                static_cast<ipa_dfs_info *>(node->ultimate_alias_target()->aux)->scc_no;
    ipa_free_postorder_info();
    find_open_functions();
}

bool may_lead_back(const gcall *call)
{
    tree callee = gimple_call_fndecl(call);

    return callee ? open_functions.count(DECL_UID(callee)) || may_close_cycle(call)
                  : !gimple_call_internal_p(call);
}

bool may_close_cycle(const gcall *call)
{
    tree callee = gimple_call_fndecl(call);

    if (!callee)
        return !gimple_call_internal_p(call) &&
               types_compatible_p(gimple_call_fntype(call), TREE_TYPE(current_function_decl));

    auto one = cycles.find(DECL_UID(current_function_decl));
    auto other = cycles.find(DECL_UID(callee));

    return one != cycles.end() && other != cycles.end() && one->second == other->second;
}

bool calls_stub(const gimple *statement, const char *name)
{
    static const char prefix[] = "*" STUB_NAME "_";
    tree callee = is_gimple_call(statement) ? gimple_call_fndecl(statement) : NULL_TREE;
    const char *symbol = callee && DECL_ASSEMBLER_NAME_SET_P(callee)
                             ? IDENTIFIER_POINTER(DECL_ASSEMBLER_NAME_RAW(callee))
                             : "";

    return strncmp(symbol, prefix, strlen(prefix)) == 0 &&
           strcmp(symbol + strlen(prefix), name) == 0;
}

// Whether CALLEE is a standard function that computes and returns, calling nothing of the
// program's.  Sanitizers may end the program from within one, which the recorder then notices.
bool is_simple_library_function(tree callee)
{
    if (!callee || !fndecl_built_in_p(callee, BUILT_IN_NORMAL))
        return false;

    switch (DECL_FUNCTION_CODE(callee)) {
    case BUILT_IN_MEMCPY:
    case BUILT_IN_MEMMOVE:
    case BUILT_IN_MEMPCPY:
    case BUILT_IN_MEMSET:
    case BUILT_IN_STPCPY:
    case BUILT_IN_STRCAT:
    case BUILT_IN_STRCPY:
    case BUILT_IN_STRNCPY:
        return true;
    default:
        // The functions of <math.h> are pure but for errno.
        return TREE_READONLY(callee) || DECL_PURE_P(callee) ||
               SCALAR_FLOAT_TYPE_P(TREE_TYPE(TREE_TYPE(callee)));
    }
}

// GCC itself assumes of these that they neither throw nor make a long jump.
bool is_declared_to_return(tree callee)
{
    const int flags = flags_from_decl_or_type(callee);

    for (built_in_function allocation :
         {BUILT_IN_MALLOC, BUILT_IN_CALLOC, BUILT_IN_REALLOC, BUILT_IN_FREE})
        if (fndecl_built_in_p(callee, allocation))
            return true;
    return is_simple_library_function(callee) ||
           (DECL_IS_OPERATOR_DELETE_P(callee) && DECL_IS_REPLACEABLE_OPERATOR(callee)) ||
           ((flags & (ECF_CONST | ECF_PURE)) && (flags & ECF_NOTHROW) &&
            !(flags & ECF_LOOPING_CONST_OR_PURE) && DECL_EXTERNAL(callee));
}

const char *asm_text(const rtx_insn *insn)
{
    rtx pattern = PATTERN(insn);

    if (rtx operands = extract_asm_operands(pattern))
        return ASM_OPERANDS_TEMPLATE(operands);
    if (GET_CODE(pattern) == PARALLEL)
        pattern = XVECEXP(pattern, 0, 0);
    return GET_CODE(pattern) == ASM_INPUT ? XSTR(pattern, 0) : nullptr;
}

const char *asm_text(const gimple *statement)
{
    return is_a<const gasm *>(statement) ? gimple_asm_string(as_a<const gasm *>(statement))
                                         : nullptr;
}

tree callee_of(const rtx_insn *call)
{
    rtx address = XEXP(XEXP(get_call_rtx_from(call), 0), 0);
    tree callee = SYMBOL_REF_P(address) ? SYMBOL_REF_DECL(address) : NULL_TREE;

    return callee && TREE_CODE(callee) == FUNCTION_DECL ? callee : NULL_TREE;
}

// A call through the GOT has its callee only as an attribute of the memory that it calls.
static tree named_callee(const rtx_insn *call)
{
    tree callee = callee_of(call) ? callee_of(call) : MEM_EXPR(XEXP(get_call_rtx_from(call), 0));

    return callee && TREE_CODE(callee) == FUNCTION_DECL ? callee : NULL_TREE;
}

const char *callee_name(const rtx_insn *call)
{
    rtx address = XEXP(XEXP(get_call_rtx_from(call), 0), 0);
    tree callee = named_callee(call);
    cgraph_node *node = callee ? cgraph_node::get(callee) : nullptr;

    // An IFUNC is an alias of its resolver.
    if (node && node->alias && node->analyzed && !node->ifunc_resolver)
        return linkage_name(node->ultimate_alias_target()->decl);
    if (SYMBOL_REF_P(address))
        return targetm.strip_name_encoding(XSTR(address, 0));
    return callee ? linkage_name(callee) : "";
}

bool calls_any(const rtx_insn *insn, std::initializer_list<const char *> names)
{
    tree callee = CALL_P(insn) ? named_callee(insn) : NULL_TREE;

    return callee && DECL_NAME(callee) &&
           std::any_of(names.begin(), names.end(),
                       [&](const char *name) { return id_equal(DECL_NAME(callee), name); });
}

} // namespace tagprof
