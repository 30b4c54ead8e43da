/* Counting every edge of a flow graph with the fewest counters.

   Join a function's entry and all its exits in one node, the outside.  Then as much flow leaves
   each node as enters it.  Take any spanning tree, ignoring directions, and count the edges
   that are not in it.  Removing one tree edge cuts the tree in two, and the flow across that
   cut sums to zero; so the tree edge's frequency is the counters that cross the cut one way,
   less those that cross it the other way.  No fewer counters will do (Knuth and Stevenson,
   1973), and choosing the tree of greatest cost leaves the cheapest edges to be counted.

   Arithmetic is modulo 2^64, so an edge may carry negative flow: that is how a call that
   returns more often than it was made, such as setjmp or fork, keeps the balance.  */
#ifndef TAGPROF_FLOW_FLOW_H
#define TAGPROF_FLOW_FLOW_H

#include "lib/base/array.h"

#include <stdbool.h>

enum flow_role {
    FLOW_TREE,
    FLOW_COUNTED,
    /* Closes a cycle of edges none of which can be counted.  The frequencies on that cycle
       are unknown; no other depends on them.  */
    FLOW_UNCOUNTED,
};

struct flow_edge {
    uint32_t from;
    uint32_t to;
    enum flow_role role;
};

struct flow_graph {
    uint32_t node_count;
    ARRAY(struct flow_edge) edges;
};

/* The cost of an edge that cannot hold a counter.  */
#define FLOW_UNCOUNTABLE __builtin_inf()

/* Sets each edge's role, given what a counter on it would cost.  Among equal costs, earlier
   edges enter the tree first.  */
void flow_choose_tree(struct flow_graph *graph, const double *costs);

/* A graph's tree, rooted and ordered so that frequencies can be read off it.  Counters are
   numbered in the order of their edges.  */
struct flow_solver {
    const struct flow_graph *graph;
    uint32_t counter_count;
    uint32_t *preorder;    /* The nodes, each followed by its subtree.  */
    uint32_t *position;    /* Of each node in PREORDER.  */
    uint32_t *size;        /* Of each node's subtree.  */
    uint32_t *parent_edge; /* NO_INDEX at a root.  */
};

/* False if the roles do not describe a spanning forest.  Free SOLVER either way.  */
bool flow_solver_init(struct flow_solver *solver, const struct flow_graph *graph);
void flow_solver_free(struct flow_solver *solver);

/* Computes every edge's frequency, in linear time.  */
void flow_solve(const struct flow_solver *solver, const uint64_t *counters, int64_t *frequencies);

/* EDGE's frequency as a pair of bit vectors over the counters: those ADDED and those
   SUBTRACTED.  False if the frequency is unknown.  */
bool flow_expression(const struct flow_solver *solver, uint32_t edge, bool *added,
                     bool *subtracted);

#endif
