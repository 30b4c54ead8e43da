/* The expected frequencies come from walking the graph and counting every edge.  */
#include "lib/flow/flow.h"
#include "testsuite/unit/unit.h"

enum {
    MOST_EDGES = 120
};

/* A ring through all nodes, so that every walk can get home, and random edges across it.  */
static struct flow_graph random_graph(double *costs, uint32_t percent_uncountable)
{
    struct flow_graph graph = {.node_count = 1 + random_below(40)};

    for (uint32_t node = 0; node < graph.node_count; node++)
        array_push(&graph.edges, {node, (node + 1) % graph.node_count, FLOW_TREE});
    for (uint32_t left = random_below(MOST_EDGES - 40); left; left--)
        array_push(&graph.edges,
                   {random_below(graph.node_count), random_below(graph.node_count), FLOW_TREE});
    for (size_t i = 0; i < graph.edges.count; i++)
        costs[i] = random_below(100) < percent_uncountable ? FLOW_UNCOUNTABLE : random_below(10);
    flow_choose_tree(&graph, costs);
    return graph;
}

static void walk(const struct flow_graph *graph, int64_t *visits)
{
    for (uint32_t node = 0, steps = 0; steps < 2000 || node != 0; steps++) {
        uint32_t edge = steps < 2000 ? random_below((uint32_t)graph->edges.count) : node;
        if (graph->edges.items[edge].from == node) {
            visits[edge]++;
            node = graph->edges.items[edge].to;
        }
    }
}

static void check_reconstruction(uint32_t percent_uncountable)
{
    double costs[MOST_EDGES] = {0};
    struct flow_graph graph = random_graph(costs, percent_uncountable);
    int64_t visits[MOST_EDGES] = {0};
    int64_t solved[MOST_EDGES];
    uint64_t counters[MOST_EDGES];
    size_t count = 0;
    struct flow_solver solver;

    walk(&graph, visits);
    for (size_t i = 0; i < graph.edges.count; i++)
        if (graph.edges.items[i].role == FLOW_COUNTED)
            counters[count++] = (uint64_t)visits[i];
    if (percent_uncountable == 0)
        assert_int_equal(count, graph.edges.count - graph.node_count + 1);
    assert_true(flow_solver_init(&solver, &graph));
    flow_solve(&solver, counters, solved);

    for (uint32_t i = 0; i < graph.edges.count; i++) {
        bool added[MOST_EDGES];
        bool subtracted[MOST_EDGES];
        int64_t sum = 0;
        if (!flow_expression(&solver, i, added, subtracted)) {
            assert_true(costs[i] == FLOW_UNCOUNTABLE);
            continue;
        }
        for (size_t c = 0; c < count; c++)
            sum += (added[c] - subtracted[c]) * (int64_t)counters[c];
        assert_int_equal(sum, visits[i]);
        assert_int_equal(solved[i], visits[i]);
    }
    flow_solver_free(&solver);
    array_free(&graph.edges);
}

TEST(random_walks_are_reconstructed_from_the_fewest_counters)
{
    for (int i = 0; i < 500; i++)
        check_reconstruction(0);
}

TEST(only_uncountable_edges_can_be_unknown)
{
    for (int i = 0; i < 500; i++)
        check_reconstruction(40);
}

/* A tree is maximal if no counted edge costs more than a tree edge on its cycle.  */
TEST(the_tree_is_maximal)
{
    for (int round = 0; round < 200; round++) {
        double costs[MOST_EDGES] = {0};
        struct flow_graph graph = random_graph(costs, 0);
        struct flow_solver solver;

        assert_true(flow_solver_init(&solver, &graph));
        for (uint32_t edge = 0; edge < graph.edges.count; edge++) {
            bool added[MOST_EDGES];
            bool subtracted[MOST_EDGES];
            flow_expression(&solver, edge, added, subtracted);
            for (uint32_t chord = 0, c = 0; chord < graph.edges.count; chord++) {
                if (graph.edges.items[chord].role != FLOW_COUNTED)
                    continue;
                assert_false((added[c] || subtracted[c]) && costs[chord] > costs[edge]);
                c++;
            }
        }
        flow_solver_free(&solver);
        array_free(&graph.edges);
    }
}

TEST(a_cycle_of_tree_edges_is_refused)
{
    struct flow_edge edges[] = {{0, 1, FLOW_TREE}, {1, 2, FLOW_TREE}, {2, 1, FLOW_TREE}};
    struct flow_solver solver;

    assert_false(flow_solver_init(&solver, &(struct flow_graph){3, {edges, 3, 3}}));
    flow_solver_free(&solver);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_walks_are_reconstructed_from_the_fewest_counters),
        cmocka_unit_test(only_uncountable_edges_can_be_unknown),
        cmocka_unit_test(the_tree_is_maximal),
        cmocka_unit_test(a_cycle_of_tree_edges_is_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
