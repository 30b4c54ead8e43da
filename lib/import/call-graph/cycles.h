/* Which functions of a call graph lie on a cycle with others.  */
#ifndef TAGPROF_IMPORT_CALL_GRAPH_CYCLES_H
#define TAGPROF_IMPORT_CALL_GRAPH_CYCLES_H

#include "lib/base/table.h"

/* A zeroed one is empty.  Functions are any numbers.  */
struct call_graph {
    struct table functions;
};

void graph_add_call(struct call_graph *graph, uint32_t caller, uint32_t callee);

/* The first is called once, after the last call is added.  */
void graph_find_cycles(struct call_graph *graph);
bool graph_is_on_cycle(const struct call_graph *graph, uint32_t function);
void graph_free(struct call_graph *graph);

#endif
