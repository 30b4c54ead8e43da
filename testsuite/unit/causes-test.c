/* Dividing a loop's time among its causes, from samples that are given rather than taken.  The loop
   is `if (values[i] < limit) chosen[found++] = values[i]`, with a counter after the store.  */
#include "lib/model/explain/routine.h"

#include "testsuite/unit/unit.h"

enum {
    TEST_BLOCK,
    STORE_BLOCK,
    JOIN_BLOCK,
    BLOCKS,

    COUNTER = 5,
    STEPS = 9,
    ROUNDS = 1000000,
};

static const uint32_t block_of[STEPS] = {TEST_BLOCK,  TEST_BLOCK,  TEST_BLOCK,
                                         STORE_BLOCK, STORE_BLOCK, STORE_BLOCK,
                                         JOIN_BLOCK,  JOIN_BLOCK,  JOIN_BLOCK};

static void add_blocks(struct routine *routine, int64_t stored)
{
    struct listing *listing = &routine->listing;
    const struct listed_edge storing = {TEST_BLOCK, STORE_BLOCK, .count = stored};
    const struct listed_edge skipping = {TEST_BLOCK, JOIN_BLOCK, .count = ROUNDS - stored};

    array_push(&listing->blocks, {ROUNDS, .taken = 1 - (double)stored / ROUNDS});
    array_push(&listing->blocks, {stored, .taken = -1});
    array_push(&listing->blocks, {ROUNDS, .taken = -1});
    array_push(&listing->edges, 2 * stored > ROUNDS ? storing : skipping);
    array_push(&listing->edges, 2 * stored > ROUNDS ? skipping : storing);
    for (size_t i = 0; i < BLOCKS; i++)
        routine->blocks[i].runs = (double)listing->blocks.items[i].count;
    routine->blocks[TEST_BLOCK].edges.items = listing->edges.items;
    routine->blocks[TEST_BLOCK].edges.count = 2;
    routine->blocks[STORE_BLOCK].has_counter = true;
}

/* The part of the time that is put down to a CAUSE, on a core of 3.7 GHz that loses 6 ns to a
   misprediction.  NS has the time of a round at each instruction.  The first reads a variable that
   stays in one place.  */
static double part_of(enum cause cause, int percent, const double *ns)
{
    const tagprof_machine machine = {
        .cycle = 0.27, .instruction = 0.04, .penalty = 6, .states = 12, .page = 4096};
    struct step steps[STEPS] = {0};
    struct block blocks[BLOCKS] = {0};
    struct routine routine = {.steps = steps, .blocks = blocks};
    struct stretch stretch = {.is_loop = true,
                              .is_counted = true,
                              .rounds = ROUNDS,
                              .counting = ROUNDS * ns[COUNTER + 1]};
    struct loop loop = {.stretch = &stretch};

    add_blocks(&routine, (int64_t)ROUNDS / 100 * percent);
    for (uint32_t i = 0; i < STEPS; i++) {
        steps[i] = (struct step){.ns = ROUNDS * ns[i], .use = NO_INDEX};
        stretch.breakdown.ns += steps[i].ns;
        array_push(&routine.listing.instructions, {.is_added = i == COUNTER});
        if (i != COUNTER)
            array_push(&blocks[block_of[i]].steps, i);
    }
    steps[0].effect.place = (struct data_operand){true, .base = NO_REGISTER, .index = NO_REGISTER};
    for (uint32_t i = 0; i < BLOCKS; i++)
        array_push(&loop.blocks, i);
    array_push(&routine.loops, loop);
    assert_true(stretch.breakdown.ns > 0);
    split_time(&routine, 0, &machine);

    for (size_t i = 0; i < BLOCKS; i++)
        array_free(&blocks[i].steps);
    array_free(&loop.blocks);
    array_free(&routine.loops);
    array_free(&stretch.branches);
    listing_free(&routine.listing);
    return stretch.breakdown.causes[cause] / stretch.breakdown.ns;
}

/* This and the next are as sampled on a Zen 4 beside a busy sibling thread, where a counter takes
   seven cycles.  */
TEST(the_wait_for_a_slow_counter_is_no_misprediction)
{
    static const double sorted[STEPS] = {0, 0.29, 0.15, 0, 0.005, 0, 0.83, 0.04, 0};

    assert_float_equal(part_of(CAUSE_MISPREDICTIONS, 45, sorted), 0, 0);
}

TEST(nor_is_it_where_the_counter_is_on_the_usual_way)
{
    static const struct {
        int percent;
        double ns[STEPS];
    } sorted[] = {
        {55, {0, 0.38, 0.06, 0, 0.01, 0, 1.20, 0.04, 0}},
        {65, {0, 0.21, 0.10, 0, 0.01, 0, 1.36, 0.07, 0}},
        {75, {0, 0.16, 0.04, 0.01, 0, 0, 1.44, 0.04, 0}},
        {85, {0, 0.07, 0.04, 0, 0.01, 0, 1.53, 0.01, 0.01}},
        {95, {0, 0.04, 0.01, 0.01, 0.01, 0, 1.98, 0, 0}},
    };

    for (size_t i = 0; i < COUNT_OF(sorted); i++)
        assert_float_equal(part_of(CAUSE_MISPREDICTIONS, sorted[i].percent, sorted[i].ns), 0, 0);
}

TEST(a_random_branch_is_blamed_wherever_its_samples_land)
{
    /* As sampled on that core; and as if they came first in each way, one right after the counter.
     */
    static const double late[STEPS] = {0, 1.02, 0.17, 0, 1.73, 0, 0.27, 0.9, 0};
    static const double early[STEPS] = {0, 0.3, 0.1, 1.35, 0, 0, 1.6, 0.1, 0};

    assert_true(part_of(CAUSE_MISPREDICTIONS, 45, late) > 0.5);
    assert_true(part_of(CAUSE_MISPREDICTIONS, 45, early) > 0.5);
    assert_true(part_of(CAUSE_MISPREDICTIONS, 55, early) > 0.5);
}

TEST(a_long_wait_for_one_place_is_not_the_instructions)
{
    static const double shared[STEPS] = {0, 16, 0.1, 0, 0, 0, 0.2, 0.1, 0};
    static const double own[STEPS] = {0, 1.5, 0.1, 0, 0, 0, 0.2, 0.1, 0};

    assert_true(part_of(CAUSE_UNEXPLAINED, 100, shared) > 0.9);
    assert_float_equal(part_of(CAUSE_UNEXPLAINED, 100, own), 0, 1e-9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_wait_for_a_slow_counter_is_no_misprediction),
        cmocka_unit_test(nor_is_it_where_the_counter_is_on_the_usual_way),
        cmocka_unit_test(a_random_branch_is_blamed_wherever_its_samples_land),
        cmocka_unit_test(a_long_wait_for_one_place_is_not_the_instructions),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
