/* The graph of the counted calls, with the instructions that each function and call cost with its
   callees.

   Counters tell what a function cost in all, and not what it cost each caller.  So its cost is
   divided among the calls to it: by their number, unless the samples' stacks plainly say otherwise.
   Calls that close a cycle get part of it a second time.  The result is exact for a function that
   all its callees, and theirs, are reached only through, since nothing is then divided that could
   belong outside it.  */
#ifndef TAGPROF_PROFILE_CALL_GRAPH_H
#define TAGPROF_PROFILE_CALL_GRAPH_H

#include "lib/profile/select.h"

enum node_kind {
    NODE_OUTSIDE,  /* Node 0, which calls main, threads and handlers.  */
    NODE_FUNCTION, /* A compiled one.  */
    NODE_POINTER,  /* What one site calls through a pointer.  */
    NODE_FOREIGN,  /* What one site calls in code without counters, which may call back.  */
    NODE_LEAF,     /* The same, if it cannot.  */
    NODE_ANY,      /* What pointers lead to, where nothing says which.  */
};

struct call_node {
    enum node_kind kind;
    uint32_t group;
    quantity self;
    quantity total;
    bool is_exact;
    index_array out; /* Arcs.  */
    index_array in;
};

struct call_arc {
    uint32_t from;
    uint32_t to;
    /* As in ROLE_EDGE_CALLS.  An arc with no code is a guess at who made calls from a pointer.  */
    struct place place;
    uint32_t entry; /* For such a one, its callee's code.  */
    double calls;
    double samples;
    double share;      /* Of its callee's total.  */
    quantity cost;     /* Each node's total is in these once.  */
    quantity repeated; /* On a cycle, what an outer call has as its cost too.  */
    bool is_exact;
    bool closes_cycle;
    bool is_start; /* The call of main.  */
};

struct call_graph {
    ARRAY(struct call_node) nodes;
    ARRAY(struct call_arc) arcs;
    struct table numbers; /* Of the functions' nodes.  */
    struct table groups;
};

/* Makes the graph of the places that meet those of CONDITIONS which are not on code.  It has a part
 * for each combination of the KEYS that are not.  */
void call_graph_make(struct call_graph *graph, struct profile *profile, const key_array *keys,
                     const condition_array *conditions);
void call_graph_free(struct call_graph *graph);

/* call-costs.c: fills in the costs, and says which are exact.  */
void call_graph_spread_costs(struct call_graph *graph);

#endif
