// Where code really is, when #line says that it is somewhere else.
#ifndef TAGPROF_PLUGIN_COMMON_LINE_DIRECTIVES_H
#define TAGPROF_PLUGIN_COMMON_LINE_DIRECTIVES_H

#include "plugin/common/gcc.h"

namespace tagprof
{

// Has the preprocessor report each #line.  Input that is preprocessed already has lost them.
void follow_line_directives(cpp_reader *reader);

struct line_directive {
    location_t start; // Of what follows it.
    const char *file;
    unsigned line;
};

// In the order of their locations.
const std::vector<line_directive> &line_directives();

// The one in force at LOCATION, or null.
const line_directive *directive_at(location_t location);

struct physical_shift {
    const char *file; // Null if the location is where it seems to be.
    int lines;
};

physical_shift shift_at(location_t location);

// The source text from LOCATION to the end of its physical line, if that can be read.
std::string text_at(location_t location);

} // namespace tagprof

#endif
