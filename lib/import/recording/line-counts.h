/* How often each line of a source graph ran.  */
#ifndef TAGPROF_IMPORT_RECORDING_LINE_COUNTS_H
#define TAGPROF_IMPORT_RECORDING_LINE_COUNTS_H

#include "lib/format/source-graph.h"

struct line_count {
    struct source_place place;
    uint64_t count;
};

typedef ARRAY(struct line_count) line_count_array;

/* As gcov has it: a line runs each time that control comes to its blocks from elsewhere, and each
   time round a loop that lies within them.  A line that owns no block runs as often as all the
   blocks that have code of it.  Null FREQUENCIES are zeros.  */
line_count_array count_lines(const struct source_graph *graph, const int64_t *frequencies);

#endif
