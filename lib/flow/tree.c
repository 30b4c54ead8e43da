/* The maximum spanning tree, by Kruskal's algorithm.  */
#include "lib/flow/flow.h"

struct candidate {
    double cost;
    uint32_t edge;
};

static int costliest_first(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;

    return a->cost != b->cost ? COMPARE(b->cost, a->cost) : COMPARE(a->edge, b->edge);
}

static uint32_t find_group(uint32_t *groups, uint32_t node)
{
    while (groups[node] != node) {
        groups[node] = groups[groups[node]];
        node = groups[node];
    }
    return node;
}

void flow_choose_tree(struct flow_graph *graph, const double *costs)
{
    ARRAY(struct candidate) candidates = {0};
    uint32_t *groups = MEMORY_NEW(uint32_t, graph->node_count);

    for (uint32_t node = 0; node < graph->node_count; node++)
        groups[node] = node;
    for (uint32_t i = 0; i < graph->edges.count; i++)
        array_push(&candidates, {costs[i], i});
    array_sort(&candidates, costliest_first);

    ARRAY_EACH (candidate, &candidates) {
        struct flow_edge *edge = &graph->edges.items[candidate->edge];
        uint32_t from = find_group(groups, edge->from);
        uint32_t to = find_group(groups, edge->to);
        if (from != to) {
            groups[to] = from;
            edge->role = FLOW_TREE;
        } else {
            edge->role = candidate->cost == FLOW_UNCOUNTABLE ? FLOW_UNCOUNTED : FLOW_COUNTED;
        }
    }
    array_free(&candidates);
    free(groups);
}
