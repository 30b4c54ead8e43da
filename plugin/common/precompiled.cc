// GCC saves all identifiers, with the trees that they refer to.  So each topic is one, whose chain
// has its facts, the latest first.
#include "plugin/common/precompiled.h"

// NOLINTNEXTLINE(readability-redundant-declaration): lto1 and f951 do not have it.
extern const char *pch_file __attribute__((weak));

namespace tagprof
{
namespace
{

std::string identifier_of(const char *topic)
{
    return "tagprof " + std::string(topic);
}

} // namespace

bool is_precompiling()
{
    return &pch_file && pch_file;
}

void remember(const char *topic, const fact &remembered)
{
    if (!is_precompiling())
        return;

    tree holder = get_identifier(identifier_of(topic).c_str());
    tree texts = NULL_TREE;
    for (auto text = remembered.rbegin(); text != remembered.rend(); ++text)
        texts = tree_cons(NULL_TREE, build_string(text->size() + 1, text->c_str()), texts);
    TREE_CHAIN(holder) = tree_cons(NULL_TREE, texts, TREE_CHAIN(holder));
}

std::vector<fact> recall(const char *topic)
{
    tree holder = maybe_get_identifier(identifier_of(topic).c_str());
    std::vector<fact> facts;

    for (tree each = holder ? TREE_CHAIN(holder) : NULL_TREE; each; each = TREE_CHAIN(each)) {
        facts.emplace_back();
        for (tree text = TREE_VALUE(each); text; text = TREE_CHAIN(text))
            facts.back().emplace_back(TREE_STRING_POINTER(TREE_VALUE(text)));
    }
    std::reverse(facts.begin(), facts.end());
    return facts;
}

} // namespace tagprof
