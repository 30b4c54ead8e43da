// Gives the test that closes a loop the line of its `for`, where GCC makes one without a line.
//
// OpenMP's expansion and the vectoriser both do.  Such a jump would seem to belong to the statement
// before it, which may be in an inlined function or in an inner loop that was unrolled, and reports
// would name the loop after that.  Only locations change, and never code.
#ifndef TAGPROF_PLUGIN_UNIT_LOOP_LINES_H
#define TAGPROF_PLUGIN_UNIT_LOOP_LINES_H

namespace tagprof
{

// Adds the passes that do so.
void keep_loop_lines(const char *plugin);

} // namespace tagprof

#endif
