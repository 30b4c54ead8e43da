/* From counters to frequencies.  */
#include "lib/flow/flow.h"

/* The tree edges at each node, as linked lists of edge ends: 2 * edge for the end at its
   source, and one more for the end at its destination.  */
struct incidence {
    uint32_t *first;
    uint32_t *next;
};

static uint32_t other_end(const struct flow_edge *edge, uint32_t node)
{
    return edge->from == node ? edge->to : edge->from;
}

static struct incidence list_tree_edges(const struct flow_graph *graph)
{
    struct incidence lists = {MEMORY_NEW(uint32_t, graph->node_count),
                              MEMORY_NEW(uint32_t, 2 * graph->edges.count)};

    for (uint32_t node = 0; node < graph->node_count; node++)
        lists.first[node] = NO_INDEX;
    for (uint32_t end = 0; end < 2 * graph->edges.count; end++) {
        const struct flow_edge *edge = &graph->edges.items[end / 2];
        uint32_t node = end % 2 ? edge->to : edge->from;
        if (edge->role == FLOW_TREE) {
            lists.next[end] = lists.first[node];
            lists.first[node] = end;
        }
    }
    return lists;
}

/* Numbers the nodes of ROOT's tree from *PLACED on.  False on meeting a cycle.  */
static bool walk_tree(struct flow_solver *solver, const struct incidence *lists, uint32_t root,
                      uint32_t *placed)
{
    index_array stack = {0};
    bool acyclic = true;

    solver->parent_edge[root] = NO_INDEX;
    solver->size[root] = 1;
    array_push(&stack, root);
    while (stack.count && acyclic) {
        uint32_t node = stack.items[--stack.count];
        solver->position[node] = *placed;
        solver->preorder[(*placed)++] = node;
        for (uint32_t end = lists->first[node]; end != NO_INDEX; end = lists->next[end]) {
            if (end / 2 == solver->parent_edge[node])
                continue;
            uint32_t child = other_end(&solver->graph->edges.items[end / 2], node);
            acyclic = acyclic && solver->size[child] == 0;
            solver->size[child] = 1;
            solver->parent_edge[child] = end / 2;
            array_push(&stack, child);
        }
    }
    array_free(&stack);
    return acyclic;
}

bool flow_solver_init(struct flow_solver *solver, const struct flow_graph *graph)
{
    *solver = (struct flow_solver){
        .graph = graph,
        .preorder = MEMORY_NEW(uint32_t, graph->node_count),
        .position = MEMORY_NEW(uint32_t, graph->node_count),
        .size = MEMORY_NEW(uint32_t, graph->node_count),
        .parent_edge = MEMORY_NEW(uint32_t, graph->node_count),
    };
    ARRAY_EACH (edge, &graph->edges)
        solver->counter_count += edge->role == FLOW_COUNTED;

    struct incidence lists = list_tree_edges(graph);
    uint32_t placed = 0;
    bool forest = true;
    for (uint32_t node = 0; node < graph->node_count && forest; node++)
        if (solver->size[node] == 0)
            forest = walk_tree(solver, &lists, node, &placed);
    free(lists.first);
    free(lists.next);

    while (forest && placed--) {
        uint32_t node = solver->preorder[placed];
        uint32_t edge = solver->parent_edge[node];
        if (edge != NO_INDEX)
            solver->size[other_end(&graph->edges.items[edge], node)] += solver->size[node];
    }
    return forest;
}

void flow_solver_free(struct flow_solver *solver)
{
    free(solver->preorder);
    free(solver->position);
    free(solver->size);
    free(solver->parent_edge);
    *solver = (struct flow_solver){0};
}

void flow_solve(const struct flow_solver *solver, const uint64_t *counters, int64_t *frequencies)
{
    const struct flow_graph *graph = solver->graph;
    uint64_t *inflow = MEMORY_NEW(uint64_t, graph->node_count);

    for (size_t i = 0; i < graph->edges.count; i++) {
        const struct flow_edge *edge = &graph->edges.items[i];
        uint64_t flow = edge->role == FLOW_COUNTED ? *counters++ : 0;
        frequencies[i] = (int64_t)flow;
        inflow[edge->to] += flow;
        inflow[edge->from] -= flow;
    }

    /* What flows into a subtree can leave only by the edge to its parent.  */
    for (uint32_t i = graph->node_count; i--;) {
        uint32_t node = solver->preorder[i];
        uint32_t parent_edge = solver->parent_edge[node];
        if (parent_edge == NO_INDEX)
            continue;
        const struct flow_edge *edge = &graph->edges.items[parent_edge];
        frequencies[parent_edge] = (int64_t)(edge->from == node ? inflow[node] : -inflow[node]);
        inflow[other_end(edge, node)] += inflow[node];
    }
    free(inflow);
}

static bool in_subtree(const struct flow_solver *solver, uint32_t node, uint32_t root)
{
    return solver->position[node] - solver->position[root] < solver->size[root];
}

/* How CHORD, which is outside the tree, enters the frequency of EDGE: 1, -1 or 0.  */
static int coefficient(const struct flow_solver *solver, uint32_t edge, uint32_t chord)
{
    const struct flow_edge *cut = &solver->graph->edges.items[edge];
    const struct flow_edge *crossing = &solver->graph->edges.items[chord];

    if (cut->role != FLOW_TREE)
        return edge == chord;

    uint32_t child = solver->parent_edge[cut->from] == edge ? cut->from : cut->to;
    int inward =
        in_subtree(solver, crossing->to, child) - in_subtree(solver, crossing->from, child);
    return child == cut->from ? inward : -inward;
}

bool flow_expression(const struct flow_solver *solver, uint32_t edge, bool *added, bool *subtracted)
{
    bool known = true;

    for (uint32_t chord = 0; chord < solver->graph->edges.count; chord++) {
        enum flow_role role = solver->graph->edges.items[chord].role;
        if (role == FLOW_TREE)
            continue;
        int sign = coefficient(solver, edge, chord);
        if (role == FLOW_COUNTED) {
            *added++ = sign > 0;
            *subtracted++ = sign < 0;
        } else if (sign) {
            known = false;
        }
    }
    return known;
}
