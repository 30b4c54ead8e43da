/* The cache model against a simulated LRU cache, the branch model against a simulated counter, and
   the fitting against points from known equations.  */
#include "lib/model/calibration.h"
#include "lib/model/misses.h"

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

/* A machine whose points lie on its equations.  */
static tagprof_machine *ideal_machine(void)
{
    tagprof_machine *machine = tagprof_machine_typical();
    const double capacities[] = {32 << 10, 512 << 10, 16 << 20, 4 << 20};

    machine->page = 4096;
    for (size_t i = 0; i < TAGPROF_LEVEL_COUNT; i++) {
        machine->levels[i].capacity = capacities[i];
        machine->levels[i].line = i == TAGPROF_TLB ? 4096 : LINE;
    }
    for (enum curve_kind kind = 0; kind < CURVE_COUNT; kind++) {
        struct curve *curve = &machine->curves[kind];
        const double first = kind == CURVE_STRIDE || kind == CURVE_CURSORS ? 8 : 8192;

        curve->count = kind == CURVE_BRANCH || first == 8 ? 11 : 17;
        for (size_t i = 0; i < curve->count; i++) {
            curve->x[i] = kind == CURVE_BRANCH ? (double)i / 10 : ldexp(first, (int)i);
            curve->ns[i] = machine_equation(machine, kind, curve->x[i]);
        }
    }
    return machine;
}

TEST(fitting_finds_the_machine_that_made_the_points)
{
    tagprof_machine *truth = ideal_machine();
    tagprof_machine *fitted = MEMORY_NEW(tagprof_machine, 1);

    memcpy(fitted->curves, truth->curves, sizeof truth->curves);
    fitted->page = truth->page;
    for (size_t i = 0; i < TAGPROF_LEVEL_COUNT; i++)
        fitted->levels[i].line = truth->levels[i].line;
    fit_capacities(fitted, &truth->curves[COST_DEPENDENT], CACHE_COUNT);
    fit_costs(fitted);
    for (size_t i = 0; i < TAGPROF_LEVEL_COUNT; i++) {
        assert_int_equal(fitted->levels[i].capacity, truth->levels[i].capacity);
        assert_float_equal(fitted->levels[i].costs[COST_DEPENDENT],
                           truth->levels[i].costs[COST_DEPENDENT], 0.01);
        assert_float_equal(fitted->levels[i].costs[COST_RANDOM],
                           truth->levels[i].costs[COST_RANDOM], 0.01);
    }
    assert_int_equal(fitted->states, truth->states);
    assert_int_equal(fitted->streams, truth->streams);
    assert_float_equal(fitted->penalty, truth->penalty, 0.01);
    free(fitted);
    tagprof_machine_free(truth);
}

TEST(the_numerical_model_passes_through_the_points)
{
    tagprof_machine *machine = ideal_machine();
    struct curve *curve = &machine->curves[COST_RANDOM];

    for (size_t i = 1; i < curve->count; i++)
        curve->ns[i] *= 1 + (double)i / 20;
    machine_build_ladders(machine);
    for (size_t i = 0; i < curve->count; i++) {
        const struct tagprof_basic picks = {TAGPROF_RR_ACC, .n = curve->x[i] / 8, .r = 1e12};
        tagprof_pattern *pattern = tagprof_pattern_new(&picks, NULL);
        struct tagprof_cost cost;

        assert_true(tagprof_predict(machine, pattern, TAGPROF_NUMERICAL, &cost));
        assert_float_equal(cost.ns / picks.r, curve->ns[i], curve->ns[i] / 500);
        tagprof_pattern_free(pattern);
    }
    tagprof_machine_free(machine);
}

/* A core that runs on for a window of instructions past a miss, and then waits for all in it.  */
static double simulated_stalls(double miss_rate, unsigned instructions, double window)
{
    const unsigned accesses = 200000;
    double stalls = 0;
    double covered = -1;

    for (unsigned i = 0; i < accesses; i++)
        if (random_below(1000) < 1000 * miss_rate && (double)i * instructions > covered) {
            stalls++;
            covered = (double)i * instructions + window;
        }
    return stalls / accesses;
}

TEST(work_between_random_misses_lessens_their_overlap)
{
    tagprof_machine *machine = ideal_machine();
    const struct machine_level last = machine->levels[TAGPROF_L3];

    /* Only the wait for memory is left to take time.  */
    memset(machine->hits, 0, sizeof machine->hits);
    for (size_t i = 0; i < TAGPROF_LEVEL_COUNT; i++)
        memset(machine->levels[i].costs, 0, sizeof last.costs);
    machine->levels[TAGPROF_L3].costs[COST_DEPENDENT] = 100;
    machine->instruction = 0;
    machine->overlap.window[false] = 240;
    for (unsigned instructions = 5; instructions <= 80; instructions *= 4)
        for (unsigned tenths = 1; tenths < 10; tenths += 4) {
            const double wanted = 100 * simulated_stalls(tenths / 10.0, instructions, 240);
            char *text = memory_format("rr_acc(n=%.0f,w=8,r=1e11) & work(n=%ue11)",
                                       last.capacity / (1 - tenths / 10.0) / 8, instructions);
            tagprof_pattern *pattern = tagprof_pattern_parse(text, NULL);
            struct tagprof_cost cost;

            assert_true(tagprof_predict(machine, pattern, TAGPROF_ANALYTICAL, &cost));
            assert_float_equal(cost.ns / 1e11, wanted, wanted / 30);
            tagprof_pattern_free(pattern);
            free(text);
        }
    tagprof_machine_free(machine);
}

TEST(trials_give_the_window_and_the_cost_of_words)
{
    tagprof_machine *machine = ideal_machine();
    const double size = 128 << 20;
    const double latency =
        curve_at(&machine->curves[COST_DEPENDENT], size) - machine->hits[COST_DEPENDENT];
    /* A quarter and a tenth of the latency: three more misses are in flight, and nine.  The
       first is so for any window from three picks up to four.  */
    const double ns[TRIAL_COUNT] = {[PICK_READ] = 5,
                                    [PICK_WIDE_READ] = 11,
                                    [PICK_WRITE] = 4,
                                    [PICK_WIDE_WRITE] = 3.9,
                                    [PICK_PADDED_READ] = latency / 4,
                                    [PICK_PADDED_WRITE] = latency / 10,
                                    [TRIAL_DISTRACTED] = 0.5,
                                    [TRIAL_UNDISTRACTED] = 0.3};

    fit_trials(machine, ns, size);
    assert_float_equal(machine->overlap.window[false], 3.5 * PADDED_INSTRUCTIONS, 0.01);
    assert_float_equal(machine->overlap.window[true], 9.5 * PADDED_INSTRUCTIONS, 0.01);
    assert_float_equal(machine->overlap.further_word[false], 2, 0.001);
    assert_float_equal(machine->overlap.further_word[true], 0, 0.001);
    assert_float_equal(machine->overlap.distraction, 16 * 0.4, 0.001);
    tagprof_machine_free(machine);
}

static double twice_x(void *runs, const struct survey_point *point, double part)
{
    assert_true(part >= 0);
    ++*(int *)runs;
    return 2 * point->x;
}

TEST(a_survey_that_is_out_of_time_still_measures_each_point_once)
{
    int runs = 0;
    double ns[5] = {0};
    struct survey survey = {.measure = twice_x, .context = &runs};

    for (size_t i = 0; i < COUNT_OF(ns); i++)
        array_push(&survey.points, {.x = (double)i + 1, .quantile = 0.25, .ns = &ns[i]});
    assert_in_range(survey_run(&survey, 0).rounds, 0, 1);
    assert_int_equal(runs, COUNT_OF(ns));
    for (size_t i = 0; i < COUNT_OF(ns); i++)
        assert_int_equal(ns[i], 2 * (i + 1));
}

TEST(a_core_that_is_never_free_gives_no_round)
{
    int runs = 0;
    double ns = 0;
    /* No look can be as low as this.  */
    struct survey survey = {.company = {1e-9}, .measure = twice_x, .context = &runs};

    array_push(&survey.points, {.x = 4, .quantile = 0.25, .ns = &ns});

    const struct survey_quality quality = survey_run(&survey, seconds_now() + 0.01);
    assert_int_equal(quality.rounds, 0);
    assert_float_equal(quality.shared, 1, 0);
    assert_int_equal(ns, 8);
}

TEST(any_one_disturbance_makes_a_calibration_noisy)
{
    static const struct survey_quality calm = {.rounds = 6, .shared = 0.24, .spread = 0.03};
    static const struct survey_quality disturbed[] = {
        {.rounds = 4},
        {.rounds = 6, .shared = 0.54},
        {.rounds = 6, .spread = 0.16},
        {.rounds = 6, .unsteady = 0.25},
    };

    assert_false(calibration_is_noisy(&(struct calibration){.quality = calm}));
    assert_true(calibration_is_noisy(&(struct calibration){.quality = calm, .waiting = 0.25}));
    for (size_t i = 0; i < sizeof disturbed / sizeof *disturbed; i++)
        assert_true(calibration_is_noisy(&(struct calibration){.quality = disturbed[i]}));
}

/* Any text gives either an error within it, or finite costs.  */
TEST(damaged_texts_do_no_harm)
{
    static const char sound[] =
        "(s_trav(A,n=1e6,w=96,u=8) ; rr_trav(A,r=2)) & nest(n=4K*9,m=70,order=bi) ; "
        "chase(n=1e3,r=0.5) & rr_acc(n=1e15,w=1,r=1e17) & branch(n=9,p=0.1)";
    static const char letters[] = "0123456789e.()&;,=nwurA*/- ";
    tagprof_machine *machine = ideal_machine();

    machine_build_ladders(machine);
    for (int i = 0; i < 5000; i++) {
        struct tagprof_model_error error;
        struct tagprof_cost cost;
        char text[sizeof sound];

        memcpy(text, sound, sizeof sound);
        text[random_below(sizeof text - 1)] = letters[random_below(sizeof letters)];

        tagprof_pattern *pattern = tagprof_pattern_parse(text, &error);
        if (!tagprof_predict(machine, pattern, i % 2, &cost))
            assert_in_range(error.offset, 0, strlen(text));
        else if (!(cost.ns >= 0 && isfinite(cost.ns + cost.misses[0] + cost.misses[TAGPROF_TLB])))
            fail_msg("%s: %g ns", text, cost.ns);
        tagprof_pattern_free(pattern);
    }
    tagprof_machine_free(machine);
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
        cmocka_unit_test(fitting_finds_the_machine_that_made_the_points),
        cmocka_unit_test(the_numerical_model_passes_through_the_points),
        cmocka_unit_test(work_between_random_misses_lessens_their_overlap),
        cmocka_unit_test(trials_give_the_window_and_the_cost_of_words),
        cmocka_unit_test(a_survey_that_is_out_of_time_still_measures_each_point_once),
        cmocka_unit_test(a_core_that_is_never_free_gives_no_round),
        cmocka_unit_test(any_one_disturbance_makes_a_calibration_noisy),
        cmocka_unit_test(damaged_texts_do_no_harm),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
