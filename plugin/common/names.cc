#include "plugin/common/names.h"

namespace tagprof
{

const char *linkage_name(tree function)
{
    if (DECL_ASSEMBLER_NAME_SET_P(function))
        return targetm.strip_name_encoding(IDENTIFIER_POINTER(DECL_ASSEMBLER_NAME_RAW(function)));
    return DECL_NAME(function) ? IDENTIFIER_POINTER(DECL_NAME(function)) : "";
}

std::string source_name(tree function)
{
    const char *name = linkage_name(DECL_ORIGIN(function));

    return {name, strcspn(name, ".")};
}

bool is_outlined_part(tree function)
{
    for (const char *suffix : {".part.", "._omp_fn.", "._loopfn.", ".actor", ".destroy"})
        if (strstr(linkage_name(function), suffix))
            return true;
    return false;
}

bool is_deleting_destructor(tree function)
{
    const std::string name = linkage_name(function);

    return DECL_CXX_DESTRUCTOR_P(function) && name.size() > 4 &&
           name.substr(name.size() - 4) == "D0Ev";
}

tree function_inlined_as(tree block)
{
    tree origin = inlined_function_outer_scope_p(block) ? block_ultimate_origin(block) : nullptr;

    return origin && TREE_CODE(origin) == FUNCTION_DECL ? origin : NULL_TREE;
}

} // namespace tagprof
