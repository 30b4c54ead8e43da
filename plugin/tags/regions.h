// The stretches of source that pragmas mark.
#ifndef TAGPROF_PLUGIN_TAGS_REGIONS_H
#define TAGPROF_PLUGIN_TAGS_REGIONS_H

#include "plugin/unit/contexts.h"

namespace tagprof
{

// A token's place in the order in which the parser sees tokens: its place in the file, then
// its place in each macro expansion that produced it.  Empty for an unknown location.
using position = std::vector<location_t>;
position position_of(location_t location);

// That of FUN's closing brace, or one after all others if GCC has lost it.
position last_position_of(const function *fun);

// As text, for a precompiled header.
std::string spell_position(const position &where);
position read_position(const std::string &text);

struct region {
    tag marked;
    position first;
    position last;
};

using region_list = std::vector<const region *>; // Outermost first.

class region_map
{
public:
    void add(const region &added)
    {
        m_regions.push_back(added);
    }

    bool empty() const
    {
        return m_regions.empty();
    }

    // Between the last addition and the first query.
    void close();

    const region_list &at(const position &where) const
    {
        return std::prev(m_in_force.upper_bound(where))->second;
    }

private:
    std::vector<region> m_regions;
    std::map<position, region_list> m_in_force = {{{}, {}}}; // From each position to the next.
};

// These collect pragmas and function definitions.  The C++ parser delivers them out of order,
// since it reads the bodies in a class last.  FUNCTION is null at file scope.
void add_begin(location_t pragma, tree function, const tag &marked);
void add_end(location_t pragma, tree function, const std::string &level);
void add_statement_tag(location_t pragma, const position &last, const tag &marked);
void add_function_tag(location_t pragma, const tag &marked);
void add_definition(tree function, location_t end);
void add_declaration(tree declaration);
void add_class(tree type);

// Pairs up what was collected and reports mistakes.  Only the first call does anything.
void close_regions();

bool unit_has_pragmas();
const region_map &pragma_regions();

// Those of the tagged classes that FUNCTION is in, outermost first.  They have no end.
region_list class_regions(tree function);

} // namespace tagprof

#endif
