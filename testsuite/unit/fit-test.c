/* The true flows are worked out by hand.  The graph is a loop around a choice, and then a loop.  */
#include "lib/flow/fit.h"
#include "testsuite/unit/unit.h"

#include <math.h>

enum {
    ENTRY,
    HEAD,
    LEFT,
    RIGHT,
    TAIL,
    BACK,
    ONWARD,
    SECOND,
    SECOND_BACK,
    EXIT,
    EDGES
};

static struct flow_edge edges[EDGES] = {
    [ENTRY] = {0, 1, FLOW_TREE},  [HEAD] = {1, 2, FLOW_TREE},   [LEFT] = {2, 3, FLOW_TREE},
    [RIGHT] = {2, 3, FLOW_TREE},  [TAIL] = {3, 4, FLOW_TREE},   [BACK] = {4, 1, FLOW_TREE},
    [ONWARD] = {4, 5, FLOW_TREE}, [SECOND] = {5, 6, FLOW_TREE}, [SECOND_BACK] = {6, 5, FLOW_TREE},
    [EXIT] = {6, 0, FLOW_TREE}};

struct problem {
    struct flow_clue clues[EDGES];
    double flows[EDGES];
};

/* With guesses alone.  */
static struct problem guessed(void)
{
    static const double shares[EDGES] = {1, 1, 0.5, 0.5, 1, 0.9, 0.1, 1, 0.75, 0.25};
    struct problem problem = {.flows = {1, 10, 5, 5, 10, 9, 1, 4, 3, 1}};

    for (int i = 0; i < EDGES; i++)
        problem.clues[i] = (struct flow_clue){CLUE_SHARE, shares[i]};
    return problem;
}

static void fit(struct problem *problem)
{
    assert_true(
        flow_fit(&(struct flow_graph){7, {edges, EDGES, EDGES}}, problem->clues, problem->flows));
}

static void assert_near(double flow, double expected)
{
    if (fabs(flow - expected) > 0.02 * expected + 0.5)
        fail_msg("%g is not near %g", flow, expected);
}

static void counts_decide_and_guesses_fill_in(void **state)
{
    struct problem problem = guessed();

    (void)state;
    problem.clues[ENTRY] = (struct flow_clue){CLUE_FIRM, 1000};
    problem.clues[HEAD] = (struct flow_clue){CLUE_FIRM, 5e9};
    problem.clues[LEFT] = (struct flow_clue){CLUE_LOOSE, 1e9};
    fit(&problem);
    assert_near(problem.flows[RIGHT], 4e9);
    assert_near(problem.flows[ONWARD], 1000);
    assert_near(problem.flows[SECOND], 4000);
}

static void a_count_that_is_too_low_is_outvoted(void **state)
{
    struct problem problem = guessed();

    (void)state;
    problem.clues[ENTRY] = (struct flow_clue){CLUE_FIRM, 100};
    problem.clues[HEAD] = (struct flow_clue){CLUE_LOOSE, 0};
    problem.clues[TAIL] = (struct flow_clue){CLUE_FIRM, 1e6};
    problem.clues[LEFT] = (struct flow_clue){CLUE_FIRM, 0};
    fit(&problem);
    assert_near(problem.flows[HEAD], 1e6);
    assert_near(problem.flows[LEFT], 0);
}

static void no_flow_falls_below_zero(void **state)
{
    struct problem problem = guessed();

    (void)state;
    problem.clues[HEAD] = (struct flow_clue){CLUE_LOOSE, 500};
    problem.clues[LEFT] = (struct flow_clue){CLUE_FIRM, 9000};
    fit(&problem);
    assert_near(problem.flows[HEAD], 9000);
    assert_true(problem.flows[RIGHT] > 0 && problem.flows[RIGHT] < 90);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_decide_and_guesses_fill_in),
        cmocka_unit_test(a_count_that_is_too_low_is_outvoted),
        cmocka_unit_test(no_flow_falls_below_zero),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
