/* Feedback: the counts that `use=FILE` gives the compiler.  doc/formats.md gives the encoding, and
   plugin/unit/points.h says what a point is.  */
#ifndef TAGPROF_FORMAT_FEEDBACK_H
#define TAGPROF_FORMAT_FEEDBACK_H

#include "lib/base/failure.h"
#include "lib/base/table.h"
#include "lib/flow/flow.h"

#include <stdio.h>

enum {
    FEEDBACK_VERSION = 1,
    ENTRY_POINT = 0 /* Its count is the calls of a function that was not inlined.  */
};

struct feedback_function {
    const char *name; /* As in a frame.  */
    const char *file; /* Its normalised path, or only the last part of that.  */
    index_array checksums;
    index_array contexts;
};

struct feedback_count {
    uint32_t point;
    bool is_firm;
    uint64_t count;
};

/* A function that the indirect call at POINT reached COUNT times in so many EXECUTIONS.  */
struct feedback_target {
    uint32_t point;
    const char *symbol;
    uint64_t count;
    uint64_t executions;
};

/* A function as it was inlined along one chain of calls.  A caller precedes its callees.  */
struct feedback_context {
    uint32_t function;
    uint32_t caller; /* NO_INDEX if it was not inlined.  */
    uint32_t call_point;
    ARRAY(struct feedback_count) counts;
    ARRAY(struct feedback_target) targets;
};

/* How often each edge of a compiled function's flow graph ran, for `weights=FILE`.  */
struct feedback_graph {
    const char *symbol;
    uint64_t shape;
    number_array counts; /* None if the function never ran.  */
};

struct feedback {
    bool is_as_written; /* The program was built with counters=source.  */
    ARRAY(struct feedback_function) functions;
    ARRAY(struct feedback_context) contexts;
    ARRAY(struct feedback_graph) graphs;
    struct table strings;
};

/* A hash of what GRAPH joins to what, wherever its counters are.  */
uint64_t feedback_shape(const struct flow_graph *graph);

void feedback_write(const struct feedback *feedback, FILE *out);

/* The failure does not name the file.  Free FEEDBACK either way.  */
bool feedback_read(struct feedback *feedback, FILE *in, struct failure *failure);
void feedback_free(struct feedback *feedback);

#endif
