// What is known of a callee from its declaration alone.
#include "plugin/tagprof.h"

#include "calls.h"

namespace tagprof
{

bool is_run_time_tag_call(const gimple *statement, stub_operation operation)
{
    tree callee = is_gimple_call(statement) ? gimple_call_fndecl(statement) : NULL_TREE;

    return callee && DECL_ASSEMBLER_NAME_SET_P(callee) && gimple_call_num_args(statement) == 2 &&
           id_equal(DECL_ASSEMBLER_NAME_RAW(callee),
                    operation == STUB_ENTER ? "*" STUB_NAME "_enter" : "*" STUB_NAME "_leave");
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

    for (built_in_function allocation : {BUILT_IN_MALLOC, BUILT_IN_CALLOC, BUILT_IN_REALLOC, BUILT_IN_FREE})
        if (fndecl_built_in_p(callee, allocation))
            return true;
    return is_simple_library_function(callee) ||
           (DECL_IS_OPERATOR_DELETE_P(callee) && DECL_IS_REPLACEABLE_OPERATOR(callee)) ||
           ((flags & (ECF_CONST | ECF_PURE)) && (flags & ECF_NOTHROW) &&
            !(flags & ECF_LOOPING_CONST_OR_PURE) && DECL_EXTERNAL(callee));
}

} // namespace tagprof
