#include "plugin/common/names.h"

extern "C" {
#include "lib/format/names.h"
}

namespace tagprof
{
namespace
{

std::set<std::string> never_inlined; // By their source names.

bool is_marked_inlined(tree function)
{
    return DECL_POSSIBLY_INLINED(function) || DECL_POSSIBLY_INLINED(DECL_ORIGIN(function));
}

} // namespace

std::string taken_string(char *text)
{
    std::string copy = text;

    free(text);
    return copy;
}

const char *linkage_name(tree function)
{
    if (DECL_ASSEMBLER_NAME_SET_P(function))
        return targetm.strip_name_encoding(IDENTIFIER_POINTER(DECL_ASSEMBLER_NAME_RAW(function)));
    return DECL_NAME(function) ? IDENTIFIER_POINTER(DECL_NAME(function)) : "";
}

std::string source_name(tree function)
{
    return taken_string(source_symbol(linkage_name(DECL_ORIGIN(function))));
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

// GCC gives the mark of an inlined function also to one that it clones, but only later.  A
// link-time compiler sees a part of the clones, and so has to believe the mark.
void survey_inlining()
{
    cgraph_node *node;

    if (in_lto_p)
        return;
    FOR_EACH_FUNCTION (node)
        never_inlined.insert(source_name(node->decl));
    FOR_EACH_FUNCTION (node)
        if (node->inlined_to || is_marked_inlined(node->decl) ||
            (node->former_clone_of && is_marked_inlined(node->former_clone_of)))
            never_inlined.erase(source_name(node->decl));
}

bool may_be_inlined(tree function)
{
    tree origin = DECL_ORIGIN(function);

    // Other units may have inlined their own copy of an inline function.
    return (is_marked_inlined(function) && !never_inlined.count(source_name(function))) ||
           (optimize && (DECL_DECLARED_INLINE_P(origin) || DECL_COMDAT(origin)));
}

tree function_inlined_as(tree block)
{
    tree origin = inlined_function_outer_scope_p(block) ? block_ultimate_origin(block) : nullptr;

    return origin && TREE_CODE(origin) == FUNCTION_DECL ? origin : NULL_TREE;
}

} // namespace tagprof
