// Tags, and how they travel with the code through the optimisers.
//
// A function's tags are an attribute of its declaration.  A statement's tags are a BLOCK of
// their own, which holds one hidden variable whose name spells them.  GCC
// keeps both through inlining, cloning and LTO, and neither changes the code that it makes.
#ifndef TAGPROF_PLUGIN_UNIT_CONTEXTS_H
#define TAGPROF_PLUGIN_UNIT_CONTEXTS_H

#include "plugin/common/gcc.h"

namespace tagprof
{

struct tag {
    std::string level;
    std::string name;
    bool yields = false; // See dictionary_tag for these two.
    std::vector<std::string> within = {};

    bool operator<(const tag &other) const
    {
        return std::tie(level, name, yields, within) <
               std::tie(other.level, other.name, other.yields, other.within);
    }
};

// Notes that INNER lies within OUTER, which has its level.
void enclose(tag &inner, const tag &outer);

// A set of tags with different levels, by its number in this unit.  0 is the empty set.
using context = uint32_t;

context context_of(std::vector<tag> tags);
const std::vector<tag> &tags_of(context tags);
size_t context_count();

// TAGS as text that means the same in any unit, and back.  Any other text has no tags.
std::string spell(context tags);
context read_spelling(const char *text);

// The tags of INNER, and those of OUTER at other levels.
context nest(context outer, context inner);

// Levels as bits.  Those past the 63rd share the last bit, and never count as covered.
using level_set = uint64_t;
const level_set ALL_LEVELS = ~level_set(0) >> 1;
const context UNKNOWN_CONTEXT = NO_INDEX;

level_set levels_of(context tags);

// Whether code with tags of its own at the levels OWN is the same to reports with HELD in the tag
// register.
bool covers(level_set own, context held);

// False if DECLARED contradicts the order so far.
bool declare_levels(const std::vector<std::string> &declared);
const std::vector<std::string> &declared_levels();

void attach_to_function(tree function, context tags);
context function_context(tree function);

// Returns a new child of PARENT, in the current function.
tree new_tagged_block(tree parent, context tags);

// The tags of code in the current function's blocks, with those of the calls it was inlined by.
class block_contexts
{
public:
    context operator()(tree block);

private:
    std::map<tree, context> m_known;
};

// The tags at the call that STATEMENT's own function was inlined by; none if it was not.
context inlined_under(const gimple *statement);

// Whether any code of FUN, the current function, has tags.
bool has_tags(const function *fun);

} // namespace tagprof

#endif
