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
    uint32_t *found_by;   /* The arc by which the search came to it.  */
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
            order->found_by[arc->to] = (uint32_t)(arc - graph->arcs.items);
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

static bool takes_cost(const struct call_arc *arc, bool with_cycles)
{
    return is_used(arc) && (with_cycles ? arc->from != arc->to : !arc->closes_cycle);
}

/* The sums over the arcs that share a node's cost.  */
struct takers {
    double calls;
    double samples;
    bool is_told; /* By the samples.  */
};

static struct takers takers_of(const struct call_graph *graph, const struct call_node *node,
                               bool with_cycles)
{
    struct takers takers = {0};

    ARRAY_EACH (in, &node->in) {
        const struct call_arc *arc = &graph->arcs.items[*in];

        takers.calls += takes_cost(arc, with_cycles) ? arc->calls : 0;
        takers.samples += takes_cost(arc, with_cycles) ? arc->samples : 0;
    }
    ARRAY_EACH (in, &node->in) {
        const struct call_arc *arc = &graph->arcs.items[*in];
        const double expected = takes_cost(arc, with_cycles)
                                    ? takers.samples * arc->calls / takers.calls
                                    : arc->samples;

        takers.is_told |= fabs(arc->samples - expected) > telling_deviations * sqrt(expected + 1);
    }
    return takers;
}

/* One sample is spread as the calls are, so that no arc costs nothing.  */
static double share_of(const struct takers *takers, const struct call_arc *arc)
{
    return takers->is_told ? (arc->samples + arc->calls / takers->calls) / (takers->samples + 1)
                           : arc->calls / takers->calls;
}

/* Divides NODE's total among the arcs to it that close no cycle.  */
static void divide(struct call_graph *graph, const struct call_node *node)
{
    const struct takers takers = takers_of(graph, node, false);
    size_t count = 0;

    ARRAY_EACH (in, &node->in)
        count += !graph->arcs.items[*in].closes_cycle;
    ARRAY_EACH (in, &node->in) {
        struct call_arc *arc = &graph->arcs.items[*in];

        if (!takes_cost(arc, false))
            continue;
        arc->share = count == 1 ? 1 : share_of(&takers, arc);
        arc->cost = node->total * arc->share;
        arc->is_exact = count == 1 && node->is_exact;
        graph->nodes.items[arc->from].total += arc->cost;
    }
}

/* Where f calls g and g calls f, the inner calls of f have some of the cost that the outer call
   got. This gives them their share of what g lacks of it, and adds that to the calls from f to g.
 */
static void close_cycles(const struct order *order, uint32_t head)
{
    struct call_graph *graph = order->graph;
    const struct call_node *callee = &graph->nodes.items[head];
    const struct takers takers = takers_of(graph, callee, true);
    /* A stack that has an inner call has an outer one too.  */
    const double outer_share = (takers_of(graph, callee, false).samples + 1) / (takers.samples + 1);

    ARRAY_EACH (in, &callee->in) {
        struct call_arc *arc = &graph->arcs.items[*in];

        if (arc->closes_cycle && takes_cost(arc, true))
            arc->repeated =
                fmaxl(callee->self, callee->total - graph->nodes.items[arc->from].total) *
                fmin(1, share_of(&takers, arc) / (takers.is_told ? outer_share : 1));
    }
    ARRAY_EACH (in, &callee->in) {
        const struct call_arc *arc = &graph->arcs.items[*in];
        quantity added = arc->repeated;

        for (uint32_t at = arc->from; arc->closes_cycle && at != head;) {
            struct call_node *node = &graph->nodes.items[at];
            struct call_arc *above = &graph->arcs.items[order->found_by[at]];

            added = fmaxl(0, fminl(added, callee->total - node->total));
            node->total += added;
            added *= above->share;
            above->repeated += added;
            at = above->from;
        }
    }
}

void call_graph_spread_costs(struct call_graph *graph)
{
    struct order order = {graph,
                          {0},
                          MEMORY_NEW(uint32_t, graph->nodes.count),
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
    for (size_t i = order.finished.count; i--;)
        close_cycles(&order, order.finished.items[i]);
    array_free(&order.finished);
    free(order.position);
    free(order.dominator);
    free(order.found_by);
    free(order.is_entered);
}
