/* Spreading each function's cost over its callers, and finding where that is exact.  */
#include "lib/profile/call-graph.h"

/* Samples overrule the calls if some arc's are so many standard deviations from what those predict.
 */
static const double telling_deviations = 4;

struct order {
    struct call_graph *graph;
    index_array finished; /* The nodes, each after those that it calls but for cycles.  */
    uint32_t *position;   /* Of each in that, plus one.  */
    uint32_t *dominator;  /* The nearest node that all ways to it pass.  */
    bool *is_entered;     /* By the search, with no arc from the outside.  */
};

static bool is_used(const struct call_arc *arc)
{
    return arc->calls > 0;
}

static int by_weight(const void *left, const void *right, void *state)
{
    const struct call_arc *a =
        &((const struct call_graph *)state)->arcs.items[*(const uint32_t *)left];
    const struct call_arc *b =
        &((const struct call_graph *)state)->arcs.items[*(const uint32_t *)right];

    return a->samples != b->samples ? COMPARE(b->samples, a->samples)
           : a->calls != b->calls   ? COMPARE(b->calls, a->calls)
                                    : COMPARE(a->to, b->to);
}

/* A search in depth from ROOT, by the heaviest arcs first.  NEXT has for each node 0 until it is
   met, and then its next arc plus one.  */
static void search(struct order *order, uint32_t root, uint32_t *next)
{
    struct call_graph *graph = order->graph;
    index_array path = {0};

    array_push(&path, root);
    next[root] = 1;
    while (path.count) {
        const uint32_t top = *array_last(&path);
        struct call_node *node = &graph->nodes.items[top];

        if (next[top] == 1 && node->out.count)
            qsort_r(node->out.items, node->out.count, sizeof *node->out.items, by_weight, graph);
        if (next[top] > node->out.count) {
            array_push(&order->finished, top);
            order->position[top] = (uint32_t)order->finished.count;
            path.count--;
            continue;
        }

        struct call_arc *arc = &graph->arcs.items[node->out.items[next[top]++ - 1]];
        arc->closes_cycle = next[arc->to] && !order->position[arc->to];
        if (!next[arc->to] && is_used(arc)) {
            next[arc->to] = 1;
            array_push(&path, arc->to);
        }
    }
    array_free(&path);
}

static bool is_called(const struct call_graph *graph, uint32_t node)
{
    ARRAY_EACH (in, &graph->nodes.items[node].in)
        if (is_used(&graph->arcs.items[*in]) && graph->arcs.items[*in].from != node)
            return true;
    return false;
}

/* Code can run without being called: before counting began, or under another tag.  */
static void order_nodes(struct order *order)
{
    const struct call_graph *graph = order->graph;
    uint32_t *next = MEMORY_NEW(uint32_t, graph->nodes.count);

    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t node = 0; node < graph->nodes.count; node++) {
            if (!next[node] && (pass == 1 || !is_called(graph, node))) {
                order->is_entered[node] = true;
                search(order, node, next);
            }
        }
    }
    order->position[0] = (uint32_t)graph->nodes.count + 1;
    free(next);
}

static uint32_t common_dominator(const struct order *order, uint32_t a, uint32_t b)
{
    while (a != b) {
        if (order->position[a] < order->position[b])
            a = order->dominator[a];
        else
            b = order->dominator[b];
    }
    return a;
}

/* Whoever is guessed to make a call, it may come from anywhere.  */
static uint32_t sure_caller(const struct call_arc *arc)
{
    return arc->place.code == NO_INDEX ? 0 : arc->from;
}

/* By Cooper, Harvey and Kennedy's iteration.  */
static void find_dominators(struct order *order)
{
    const struct call_graph *graph = order->graph;

    for (uint32_t node = 0; node < graph->nodes.count; node++)
        order->dominator[node] = order->is_entered[node] ? 0 : NO_INDEX;
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (size_t i = order->finished.count; i--;) {
            const uint32_t node = order->finished.items[i];
            uint32_t nearest = order->is_entered[node] ? 0 : NO_INDEX;

            ARRAY_EACH (in, &graph->nodes.items[node].in) {
                const uint32_t from = sure_caller(&graph->arcs.items[*in]);

                if (order->dominator[from] != NO_INDEX)
                    nearest = nearest == NO_INDEX ? from : common_dominator(order, nearest, from);
            }
            has_changed |= nearest != order->dominator[node];
            order->dominator[node] = nearest;
        }
    }
}

/* Marks as inexact FROM and its dominators, up to but without either END.  */
static void spoil(const struct order *order, uint32_t from, uint32_t end, uint32_t other_end)
{
    for (; from && from != end && from != other_end; from = order->dominator[from])
        order->graph->nodes.items[from].is_exact = false;
}

/* Whether anything but a program's start is called from where no edge says.  */
static bool has_unknown_callers(const struct call_graph *graph, const struct call_arc *arc)
{
    return graph->nodes.items[arc->to].kind == NODE_FUNCTION && arc->from == 0 && !arc->is_start;
}

static void find_exact(const struct order *order)
{
    struct call_graph *graph = order->graph;
    bool may_call_back = false;

    ARRAY_EACH (node, &graph->nodes)
        node->is_exact = true;
    ARRAY_EACH (arc, &graph->arcs)
        may_call_back |= has_unknown_callers(graph, arc);
    ARRAY_EACH (arc, &graph->arcs) {
        const enum node_kind kind = graph->nodes.items[arc->to].kind;

        if (may_call_back && (kind == NODE_POINTER || kind == NODE_FOREIGN))
            spoil(order, arc->to, 0, 0);
        else if (arc->place.code != NO_INDEX)
            spoil(order, arc->from, order->dominator[arc->to], arc->to);
    }
}

static bool takes_cost(const struct call_arc *arc)
{
    return is_used(arc) && !arc->closes_cycle;
}

/* Divides NODE's total among the arcs to it.  */
static void divide(struct call_graph *graph, const struct call_node *node)
{
    double calls = 0;
    double samples = 0;
    size_t takers = 0;
    bool is_told = false;

    ARRAY_EACH (in, &node->in) {
        const struct call_arc *arc = &graph->arcs.items[*in];

        calls += takes_cost(arc) ? arc->calls : 0;
        samples += takes_cost(arc) ? arc->samples : 0;
        takers += !arc->closes_cycle;
    }
    ARRAY_EACH (in, &node->in) {
        const struct call_arc *arc = &graph->arcs.items[*in];
        const double expected = takes_cost(arc) ? samples * arc->calls / calls : arc->samples;

        is_told |= fabs(arc->samples - expected) > telling_deviations * sqrt(expected + 1);
    }
    ARRAY_EACH (in, &node->in) {
        struct call_arc *arc = &graph->arcs.items[*in];
        /* One sample is spread as the calls are, so that no arc costs nothing.  */
        const double share = !takes_cost(arc) ? 0
                             : is_told        ? (arc->samples + arc->calls / calls) / (samples + 1)
                                              : arc->calls / calls;

        arc->cost = takers == 1 && takes_cost(arc) ? node->total : node->total * share;
        arc->is_exact = takers == 1 && takes_cost(arc) && node->is_exact;
        graph->nodes.items[arc->from].total += arc->cost;
    }
}

void call_graph_spread_costs(struct call_graph *graph)
{
    struct order order = {graph,
                          {0},
                          MEMORY_NEW(uint32_t, graph->nodes.count),
                          MEMORY_NEW(uint32_t, graph->nodes.count),
                          MEMORY_NEW(bool, graph->nodes.count)};

    order_nodes(&order);
    find_dominators(&order);
    find_exact(&order);
    ARRAY_EACH (number, &order.finished) {
        struct call_node *node = &graph->nodes.items[*number];

        node->total += node->self;
        divide(graph, node);
    }
    array_free(&order.finished);
    free(order.position);
    free(order.dominator);
    free(order.is_entered);
}
