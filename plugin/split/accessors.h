// Calls that need not end a pipeline's stage, since all that they touch is known beforehand.  In
// C++ nearly every argument comes from one, such as std::vector's data(), and none is inlined yet.
#ifndef TAGPROF_PLUGIN_SPLIT_ACCESSORS_H
#define TAGPROF_PLUGIN_SPLIT_ACCESSORS_H

#include "plugin/common/gcc.h"

namespace tagprof
{

// Bytes at a fixed distance from where an argument points.
struct argument_access {
    size_t argument;
    HOST_WIDE_INT offset;
    HOST_WIDE_INT size;
    bool is_store;
};

// False if the callee may touch anything else, throw, or have any other effect.
bool find_accesses(const gcall *call, std::vector<argument_access> &accesses);

// To the program, at least: the tallies of counters=source must not cost it its pipelines.
bool does_nothing(const gimple *statement);

// Calls VISIT with each reference to memory among the operands of an assignment or a call, and with
// whether it is stored to.
void visit_references(gimple *statement, const std::function<void(tree, bool)> &visit);

} // namespace tagprof

#endif
