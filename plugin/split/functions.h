// The functions and data that pipelines add to a unit.
#ifndef TAGPROF_PLUGIN_SPLIT_FUNCTIONS_H
#define TAGPROF_PLUGIN_SPLIT_FUNCTIONS_H

#include "plugin/common/gcc.h"

namespace tagprof
{

// Saves NODE from the garbage collector, which calls mark_kept.
tree keep(tree node);
void mark_kept();

// The entries of lib/abi/split-site.h.  Each takes a graph first, and returns one.
enum split_entry {
    ENTRY_CAPTURE,
    ENTRY_EVALUATE,
    ENTRY_LOAD,
    ENTRY_STORE,
    ENTRY_INTERRUPT,
};
tree entry_function(split_entry entry);

// Null until some pipeline has captured a call.
tree capture_function_if_used();

// The address of a new static function, which evaluates the expression that BODY makes of its
// parameters.  It has the options of the function MODEL, if there is one.
tree new_function(const std::string &name, tree result, const std::vector<tree> &parameter_types,
                  const std::function<tree(const std::vector<tree> &)> &body,
                  tree model = NULL_TREE);
tree in_sequence(const std::vector<tree> &expressions);

// The addresses of the unit's wrappers of tagprof.h, as struct split_site has them.
tree intern_hook();
tree metadata_hook();
tree with_tag_hook();

// The address of a new static array.  A null word is zero.
tree new_words(const char *name, const std::vector<tree> &words, bool is_constant);

} // namespace tagprof

#endif
