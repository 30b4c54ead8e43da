/* The cache model against a simulated LRU cache, and the branch model against a simulated counter.
 */
#include "lib/model/cache/machine.h"
#include "lib/model/cache/misses.h"

#include "lib/base/array.h"
#include "testsuite/unit/unit.h"

#include <math.h>
#include <string.h>

enum {
    LINE = 64,
    PLACES = 256,
    REGION = 1 << 24, /* The distance between two in the simulation.  */
};

/* The most recent first.  */
static uint64_t lines[PLACES];
static double misses;

static void touch(unsigned region, uint64_t offset)
{
    const uint64_t line = ((uint64_t)region * REGION + offset) / LINE + 1;
    size_t place = 0;

    while (place < PLACES - 1 && lines[place] != line)
        place++;
    misses += lines[place] != line;
    memmove(lines + 1, lines, place * sizeof *lines);
    lines[0] = line;
}

static void sweep(unsigned region, uint32_t count, uint32_t width, bool backwards)
{
    for (uint32_t i = 0; i < count; i++)
        touch(region, (uint64_t)(backwards ? count - 1 - i : i) * width);
}

static void pick(unsigned region, uint32_t count, uint32_t width, uint32_t picks)
{
    while (picks--)
        touch(region, (uint64_t)random_below(count) * width);
}

static void sweep_at_random(unsigned region, uint32_t count, uint32_t width, unsigned laps)
{
    uint32_t *order = MEMORY_NEW(uint32_t, count);

    for (uint32_t i = 0; i < count; i++) {
        const uint32_t other = random_below(i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    for (uint32_t i = 0; i < count * laps; i++)
        touch(region, (uint64_t)order[i % count] * width);
    free(order);
}

/* The model must be within a PERCENTAGE of what was simulated since the last call.  */
static void agrees(const char *text, double percentage)
{
    tagprof_pattern *pattern = tagprof_pattern_parse(text, NULL);
    struct schedule schedule;
    double each[8] = {0};
    double sum = 0;

    assert_non_null(pattern);
    assert_true(schedule_init(&schedule, pattern));
    schedule_misses(&schedule, (struct cache_shape){PLACES * LINE, LINE, 1, false}, each);
    for (size_t i = 0; i < COUNT_OF(each); i++)
        sum += each[i];
    schedule_free(&schedule);
    tagprof_pattern_free(pattern);
    memset(lines, 0, sizeof lines);

    const double simulated = misses;
    misses = 0;
    if (!(fabs(sum - simulated) <= simulated * percentage / 100 + 0.01))
        fail_msg("%s: %.1f misses, and %.0f in the simulation", text, sum, simulated);
}

TEST(sweeps_in_order_are_exact)
{
    sweep(0, 10000, 24, false);
    agrees("s_trav(n=1e4,w=24,u=8)", 0);
    sweep(0, 1000, 200, false);
    agrees("s_trav(n=1000,w=200,u=8)", 0);
    for (int i = 0; i < 1000; i++) {
        touch(0, i * 200ULL);
        touch(0, i * 200ULL + 23);
    }
    agrees("s_trav(n=1000,w=200,u=24)", 0);
    for (int lap = 0; lap < 5; lap++)
        sweep(0, PLACES, LINE, false);
    agrees("rs_trav(n=256,w=64,r=5)", 0);
    for (int lap = 0; lap < 5; lap++)
        sweep(0, PLACES + 1, LINE, false);
    agrees("rs_trav(n=257,w=64,r=5)", 0);
    for (int lap = 0; lap < 5; lap++)
        sweep(0, 400, LINE, lap % 2);
    agrees("rs_trav(n=400,w=64,r=5,order=bi)", 0);
}

TEST(random_patterns_are_close)
{
    sweep_at_random(0, 8000, 8, 1);
    agrees("r_trav(n=8000,w=8)", 2);
    for (int lap = 0; lap < 20; lap++)
        sweep_at_random(0, 500, LINE, 1);
    agrees("rr_trav(n=500,w=64,u=8,r=20)", 2);
    pick(0, 4000, 8, 50000);
    agrees("rr_acc(n=4000,w=8,r=50000)", 2);
    pick(0, 1000, 8, 50000);
    agrees("rr_acc(n=1000,w=8,r=50000)", 0);
    sweep_at_random(0, 300, LINE, 20);
    agrees("chase(n=300,w=64,u=8,r=20)", 0);
    sweep_at_random(0, 2000, 16, 20);
    agrees("chase(n=2000,w=16,u=8,r=20)", 3);
}

static void partition(uint32_t cursors, uint32_t count, enum tagprof_order order)
{
    uint32_t *written = MEMORY_NEW(uint32_t, cursors);

    for (uint32_t i = 0; i < count; i++) {
        const bool is_returning = order == TAGPROF_BOTH_WAYS && i / cursors % 2;
        const uint32_t cursor = order == TAGPROF_AT_RANDOM ? random_below(cursors)
                                : is_returning             ? cursors - 1 - i % cursors
                                                           : i % cursors;
        touch(cursor, 8ULL * written[cursor]++);
    }
    free(written);
}

TEST(cursors_are_close)
{
    partition(100, 80000, TAGPROF_ONE_WAY);
    agrees("nest(n=80000,w=8,m=100,order=uni)", 0);
    partition(400, 80000, TAGPROF_ONE_WAY);
    agrees("nest(n=80000,w=8,m=400,order=uni)", 0);
    partition(400, 80000, TAGPROF_BOTH_WAYS);
    agrees("nest(n=80000,w=8,m=400,order=bi)", 0.1);
    partition(PLACES, 80000, TAGPROF_AT_RANDOM);
    agrees("nest(n=80000,w=8,m=256)", 4);
}

TEST(a_stream_pushes_a_table_out)
{
    for (uint32_t i = 0; i < 40000; i++) {
        touch(0, i * 4ULL);
        pick(1, 240, LINE, 1);
    }
    agrees("s_trav(n=40000,w=4) & rr_acc(n=240,w=64,u=8,r=40000)", 3);
    for (uint32_t i = 0; i < 40000; i++) {
        touch(0, i * 64ULL);
        pick(1, 128, LINE, 1);
    }
    agrees("s_trav(n=40000,w=64) ⊙ rr_acc(n=128,w=64,u=8,r=40000)", 2);
    for (uint32_t i = 0; i < 20000; i++) {
        touch(i / 10000, i % 10000 * 64ULL);
        pick(2, 200, LINE, 1);
    }
    agrees("(s_trav(n=1e4,w=64) ; s_trav(n=1e4,w=64)) & rr_acc(n=200,w=64,r=2e4)", 2);
}

TEST(patterns_of_one_region_share_its_lines)
{
    sweep(0, 8000, 8, false);
    agrees("s_trav(A,n=8000) & s_trav(A,write=1)", 0);
    pick(0, 512, LINE, 40000);
    agrees("rr_acc(A,n=512,w=64,r=2e4) & rr_acc(A,r=2e4)", 2);
}

TEST(what_fits_stays_for_the_next_pattern)
{
    sweep(0, 100, LINE, false);
    sweep(1, 100, LINE, false);
    sweep(0, 100, LINE, false);
    pick(1, 100, LINE, 1000);
    agrees("s_trav(A,n=100,w=64) ; s_trav(B,n=100,w=64) ; s_trav(A) ⊕ rr_acc(B,r=1000)", 0);
    sweep(0, 100, LINE, false);
    sweep(1, 300, LINE, false);
    sweep(0, 100, LINE, false);
    agrees("s_trav(A,n=100,w=64) ; s_trav(n=300,w=64) ; s_trav(A)", 0);
    sweep(0, 300, LINE, false);
    sweep(0, 300, LINE, false);
    agrees("s_trav(A,n=300,w=64) ; s_trav(A)", 0);
    sweep(0, 300, LINE, false);
    sweep_at_random(0, 300, LINE, 1);
    agrees("s_trav(A,n=300,w=64) ; r_trav(A)", 4);
    sweep(0, 100, LINE, false);
    sweep(1, 100, LINE, false);
    agrees("s_trav(n=100,w=64) ; s_trav(n=100,w=64)", 0);
    sweep_at_random(0, 300, LINE, 2);
    agrees("chase(A,n=300,w=64,u=8) ; chase(A,u=8)", 0);
    sweep_at_random(0, 200, LINE, 2);
    agrees("chase(A,n=200,w=64,u=8) ; chase(A,u=8)", 0);
    sweep(0, 300, LINE, false);
    sweep_at_random(0, 300, LINE, 1);
    agrees("s_trav(A,n=300,w=64) ; chase(A,u=8)", 4);
}

TEST(the_counter_misses_as_a_simulated_one_does)
{
    const unsigned runs = 400000;

    for (unsigned states = 2; states <= 8; states += 2)
        for (unsigned percent = 0; percent <= 100; percent += 10) {
            unsigned visits[8] = {0};
            unsigned wrong = 0;
            double shares[8];

            for (unsigned run = 0, now = 0; run < runs; run++) {
                const bool is_taken = random_below(100) < percent;
                visits[now]++;
                wrong += is_taken != (now >= states / 2);
                now = is_taken ? now + (now + 1 < states) : now - (now > 0);
            }
            tagprof_branch_distribution(percent / 100.0, states, shares);
            for (unsigned i = 0; i < states; i++)
                assert_true(fabs(shares[i] - (double)visits[i] / runs) < 0.01);
            assert_true(fabs(tagprof_branch_miss_rate(percent / 100.0, states) -
                             (double)wrong / runs) < 0.004);
        }
    assert_true(isnan(tagprof_branch_miss_rate(1.5, 4)));
    assert_true(isnan(tagprof_branch_miss_rate(0.5, 1)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sweeps_in_order_are_exact),
        cmocka_unit_test(random_patterns_are_close),
        cmocka_unit_test(cursors_are_close),
        cmocka_unit_test(a_stream_pushes_a_table_out),
        cmocka_unit_test(patterns_of_one_region_share_its_lines),
        cmocka_unit_test(what_fits_stays_for_the_next_pattern),
        cmocka_unit_test(the_counter_misses_as_a_simulated_one_does),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
