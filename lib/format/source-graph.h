/* The flow graph of a function as it is written, for counters=source.  Its segments and nodes are
   numbered like those of machine code, and its counters gain by the tallies that the compiled
   functions have.  Strings and contexts are those of the unit that holds it.  */
#ifndef TAGPROF_FORMAT_SOURCE_GRAPH_H
#define TAGPROF_FORMAT_SOURCE_GRAPH_H

#include "lib/format/dictionary.h"

struct source_place {
    uint32_t file;
    uint32_t line;
    struct dictionary_shift shift;
    uint32_t context;
};

/* A line that has code in SEGMENT.  If it is the last line there, it owns that segment and the
   OWNED - 1 that follow it.  */
struct source_line {
    struct source_place place;
    uint32_t segment;
    uint32_t owned;
};

/* An edge that reports count for its own sake.  */
struct source_event {
    struct source_place place;
    uint32_t edge;
    uint32_t level; /* Of an entry: the place has the tag there.  */
};

struct source_graph {
    uint64_t id;       /* Units that compile the same function give it the same.  */
    uint32_t function; /* As in a frame.  */
    bool is_split;     /* As with FUNCTION_SPLIT.  */
    struct source_place definition;
    uint32_t segment_count;
    struct flow_graph graph;
    ARRAY(struct source_line) lines;
    ARRAY(struct source_event) branches; /* The ways out of each choice, which stand together.  */
    ARRAY(struct source_event) entries;  /* Into tags.  */
};

void source_graph_write(byte_array *out, const struct source_graph *graph);

/* Reads the next of UNIT's graphs; IN tells of damage.  Free GRAPH either way.  */
void source_graph_read(struct cursor *in, const struct dictionary_unit *unit,
                       struct source_graph *graph);
void source_graph_free(struct source_graph *graph);

#endif
