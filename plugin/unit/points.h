// Names for the places in a source function, by which one build finds the counts of another.
//
// Before there is a flow graph, a function's statements are cut into stretches at each label, jump
// and call.  A stretch's number is its point, and a statement's location leads to it, whatever the
// optimisers do.  The numbers depend on neither lines nor columns, so preprocessed source gives the
// same.  A link-time compiler has only lines and columns; its points are made of those, and are
// odd.
#ifndef TAGPROF_PLUGIN_UNIT_POINTS_H
#define TAGPROF_PLUGIN_UNIT_POINTS_H

#include "plugin/common/gcc.h"

namespace tagprof
{

struct point {
    enum role_type {
        UNFIT, // Its location says nothing about how often the stretch runs.
        PLAIN,
        CALL,
        BRANCH
    };

    uint32_t stretch = 0; // 0 if it is unknown.
    uint32_t statement = 0;
    role_type role = UNFIT;
};

class function_points
{
public:
    // FUNCTION may be a clone, or an inlined function's origin.
    explicit function_points(tree function);

    point at(location_t location) const;

    // As a link-time compiler would have it.
    point by_position(location_t location) const;

    // Whether the function, as this unit has it, has that checksum.
    bool has_checksum(uint32_t sum) const;

    struct numbering;

private:
    const numbering *m_numbering;
    int m_first_line;
};

void number_points(function *fun);

// The checksums of the functions whose names NUMBER knows; it yields NO_INDEX for the others.
void write_checksums(byte_array &out, const std::function<uint32_t(const char *)> &number,
                     uint32_t (*intern)(const char *));

} // namespace tagprof

#endif
