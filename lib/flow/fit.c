#include "lib/flow/fit.h"

#include "lib/base/table.h"

#include <math.h>
#include <string.h>

enum {
    ROUNDS = 60,
    HARDENING_ROUNDS = 15,
    MOST_STEPS_PER_EDGE = 200
};

/* What it costs for a flow to lie one above a clue, and one below it.  */
static const struct {
    double above;
    double below;
} costs[] = {[CLUE_SHARE] = {0.01, 0.01}, [CLUE_LOOSE] = {1, 3}, [CLUE_FIRM] = {4, 12}};

static const double least_flow = 1e-3;
static const double freedom = 100; /* How readily a flow leaves its last value.  */
static const double fastest_fall = 10;

struct wire {
    uint32_t node;
    uint32_t number;
};

struct node {
    ARRAY(struct wire) wires; /* Once it is eliminated, to the nodes that outlast it.  */
    bool is_eliminated;
    double surplus;
    double outflow;
    double potential;
};

struct network {
    struct node *nodes;
    struct table wires; /* Numbers the pairs of nodes.  */
    index_array order;  /* Of elimination.  */
    index_array meshes; /* For each pair of wires of each node in that order, the wire that replaces
                           them.  */
    uint32_t *edge_wires; /* NO_INDEX for an edge from a node to itself.  */
    double *conductances;
    double softness; /* Within this part of a count, errors are squared.  */
};

static uint32_t connect(struct network *network, uint32_t one, uint32_t other)
{
    const uint32_t pair[] = {one < other ? one : other, one < other ? other : one};
    const uint32_t known = table_count(&network->wires);
    const uint32_t number = table_intern(&network->wires, pair, sizeof pair);

    if (number == known) {
        array_push(&network->nodes[one].wires, {other, number});
        array_push(&network->nodes[other].wires, {one, number});
    }
    return number;
}

static size_t degree_of(const struct network *network, struct node *node)
{
    size_t kept = 0;

    ARRAY_EACH (wire, &node->wires)
        if (!network->nodes[wire->node].is_eliminated)
            node->wires.items[kept++] = *wire;
    return node->wires.count = kept;
}

static void eliminate(struct network *network, uint32_t index)
{
    struct node *node = &network->nodes[index];

    node->is_eliminated = true;
    array_push(&network->order, index);
    for (size_t i = 0; i < node->wires.count; i++)
        for (size_t j = 0; j < i; j++)
            array_push(&network->meshes,
                       connect(network, node->wires.items[i].node, node->wires.items[j].node));
}

/* Nodes with few wires go first.  */
static bool plan(struct network *network, const struct flow_graph *graph)
{
    ARRAY_EACH (edge, &graph->edges)
        network->edge_wires[edge - graph->edges.items] =
            edge->from == edge->to ? NO_INDEX : connect(network, edge->from, edge->to);
    for (size_t limit = 2; network->order.count < graph->node_count;) {
        const size_t before = network->order.count;
        for (uint32_t i = 0; i < graph->node_count; i++) {
            if (!network->nodes[i].is_eliminated && degree_of(network, &network->nodes[i]) <= limit)
                eliminate(network, i);
            if (network->meshes.count > MOST_STEPS_PER_EDGE * graph->edges.count)
                return false;
        }
        limit = network->order.count - before > (graph->node_count - before) / 8
                    ? 2
                    : limit + 1 + limit / 4;
    }
    return true;
}

static double conductance_at(const struct network *network, const struct node *node)
{
    double sum = 0;

    ARRAY_EACH (wire, &node->wires)
        sum += network->conductances[wire->number];
    return sum;
}

/* Finds the potentials that carry off each node's surplus.  */
static void solve(struct network *network)
{
    const uint32_t *mesh = network->meshes.items;

    ARRAY_EACH (index, &network->order) {
        const struct node *node = &network->nodes[*index];
        const double sum = conductance_at(network, node);
        ARRAY_EACH (wire, &node->wires) {
            const double part = network->conductances[wire->number] / sum;
            network->nodes[wire->node].surplus += node->surplus * part;
            for (const struct wire *other = node->wires.items; other < wire; other++)
                network->conductances[*mesh++] += network->conductances[other->number] * part;
        }
    }
    for (size_t i = network->order.count; i--;) {
        struct node *node = &network->nodes[network->order.items[i]];
        double current = node->surplus;
        ARRAY_EACH (wire, &node->wires)
            current += network->conductances[wire->number] * network->nodes[wire->node].potential;
        node->potential = node->wires.count ? current / conductance_at(network, node) : 0;
    }
}

/* The flow that an edge would have by itself, and how much a unit of potential adds.  */
struct pull {
    double flow;
    double conductance;
};

static struct pull pull_of(struct flow_clue clue, double flow, double outflow, double softness)
{
    const double wanted = clue.kind == CLUE_SHARE ? clue.value * outflow : clue.value;
    const double cost = flow > wanted ? costs[clue.kind].above : costs[clue.kind].below;
    /* The only way on from a node has nothing to choose.  */
    const double to_clue = clue.kind == CLUE_SHARE && clue.value >= 1
                               ? 0
                               : cost / (fabs(flow - wanted) + softness * (fmax(flow, wanted) + 1));
    const double to_stay = 1 / (freedom * flow);

    return (struct pull){(wanted * to_clue + flow * to_stay) / (to_clue + to_stay),
                         1 / (to_clue + to_stay)};
}

static void improve(struct network *network, const struct flow_graph *graph,
                    const struct flow_clue *clues, double *flows, struct pull *pulls)
{
    const struct flow_edge *edges = graph->edges.items;
    struct node *nodes = network->nodes;

    memset(network->conductances, 0, table_count(&network->wires) * sizeof(double));
    for (uint32_t i = 0; i < graph->node_count; i++)
        nodes[i].surplus = nodes[i].outflow = 0;
    for (size_t i = 0; i < graph->edges.count; i++)
        nodes[edges[i].from].outflow += flows[i];
    for (size_t i = 0; i < graph->edges.count; i++) {
        pulls[i] = pull_of(clues[i], flows[i], nodes[edges[i].from].outflow, network->softness);
        nodes[edges[i].from].surplus -= pulls[i].flow;
        nodes[edges[i].to].surplus += pulls[i].flow;
        if (network->edge_wires[i] != NO_INDEX)
            network->conductances[network->edge_wires[i]] += pulls[i].conductance;
    }
    solve(network);
    for (size_t i = 0; i < graph->edges.count; i++) {
        const double drop = nodes[edges[i].from].potential - nodes[edges[i].to].potential;
        flows[i] = fmax(pulls[i].flow + pulls[i].conductance * drop,
                        fmax(flows[i] / fastest_fall, least_flow));
    }
}

bool flow_fit(const struct flow_graph *graph, const struct flow_clue *clues, double *flows)
{
    struct network network = {.nodes = MEMORY_NEW(struct node, graph->node_count),
                              .edge_wires = MEMORY_NEW(uint32_t, graph->edges.count)};
    struct pull *pulls = MEMORY_NEW(struct pull, graph->edges.count);
    const bool is_solvable = plan(&network, graph);

    network.conductances = MEMORY_NEW(double, table_count(&network.wires) + 1);
    for (size_t i = 0; is_solvable && i < graph->edges.count; i++)
        flows[i] = fmax(flows[i], 1);
    for (int round = 0; is_solvable && round < ROUNDS; round++) {
        /* Soft errors let the flows travel, and hard ones make them exact.  */
        network.softness = round < ROUNDS - HARDENING_ROUNDS ? 0.01 : network.softness / 2;
        improve(&network, graph, clues, flows, pulls);
    }

    for (uint32_t i = 0; i < graph->node_count; i++)
        array_free(&network.nodes[i].wires);
    free(network.nodes);
    table_free(&network.wires);
    array_free(&network.order);
    array_free(&network.meshes);
    free(network.edge_wires);
    free(network.conductances);
    free(pulls);
    return is_solvable;
}
