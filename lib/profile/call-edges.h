/* The selected calls with their inclusive costs, for formats that are call graphs.  */
#ifndef TAGPROF_PROFILE_CALL_EDGES_H
#define TAGPROF_PROFILE_CALL_EDGES_H

#include "lib/profile/select.h"

/* The calls from one site to one function.  */
struct call_edge {
    uint32_t site;
    uint32_t callee;
    uint64_t calls;
    quantity *costs; /* For each metric, that of the calls with their callees, or NAN.  */
    bool is_guess;   /* Its calls are some of those through pointers or from outside.  */
};

/* Fills EDGES with a struct call_edge for each selected edge whose calls are known.  Counted calls
   through pointers have their likely targets for callees.  */
void select_call_edges(struct selector *selector, struct table *edges);

#endif
