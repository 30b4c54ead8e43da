// The stretches of source that pragmas mark.
#ifndef TAGPROF_PLUGIN_REGIONS_H
#define TAGPROF_PLUGIN_REGIONS_H

#include "plugin/tags.h"

namespace tagprof
{

// A token's place in the order in which the parser sees tokens: its place in the file, then
// its place in each macro expansion that produced it.  Empty for an unknown location.
using position = std::vector<location_t>;
position position_of(location_t location);

// These collect pragmas and function definitions.  The C++ parser delivers them out of order,
// since it reads the bodies in a class last.  FUNCTION is null at file scope.
void add_begin(location_t pragma, tree function, const tag &marked);
void add_end(location_t pragma, tree function, const std::string &level);
void add_statement_tag(location_t pragma, const position &last, const tag &marked);
void add_function_tag(location_t pragma, const tag &marked);
void add_definition(tree function, location_t end);
void add_declaration(tree declaration);

// Pairs up what was collected and reports mistakes.  Only the first call does anything.
void close_regions();

bool unit_has_regions();

struct region {
    tag marked;
    position first;
    position last;
};

// The innermost region of each level at WHERE.
const std::vector<const region *> &regions_at(const position &where);

} // namespace tagprof

#endif
