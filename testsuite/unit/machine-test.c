/* Measuring, fitting and pricing, against a machine whose equations are known.  */
#include "lib/model/calibrate/calibration.h"

#include "lib/base/array.h"
#include "testsuite/unit/unit.h"

#include <math.h>
#include <string.h>

enum {
    LINE = 64
};

/* A machine whose points lie on its equations.  */
static tagprof_machine *ideal_machine(void)
{
    tagprof_machine *machine = tagprof_machine_typical();
    const double capacities[] = {32 << 10, 512 << 10, 16 << 20, 4 << 20};

    machine->page = 4096;
    machine->bandwidth = 0; /* It sets no bound.  */
    for (size_t i = 0; i < TAGPROF_LEVEL_COUNT; i++) {
        machine->levels[i].capacity = capacities[i];
        machine->levels[i].line = i == TAGPROF_TLB ? 4096 : LINE;
    }
    for (enum curve_kind kind = 0; kind < CURVE_COUNT; kind++) {
        struct curve *curve = &machine->curves[kind];
        const double first =
            (kind >= CURVE_STRIDE && kind <= CURVE_CACHED_STRIDE) || kind >= CURVE_CURSORS ? 8
                                                                                           : 8192;

        curve->count = kind == CURVE_BRANCH || first == 8 ? 11 : 17;
        for (size_t i = 0; i < curve->count; i++) {
            curve->x[i] = kind == CURVE_BRANCH ? (double)i / 10 : ldexp(first, (int)i);
            curve->ns[i] = machine_equation(machine, kind, curve->x[i]);
        }
    }
    return machine;
}

/* So that only what a test then sets takes time.  */
static void clear_costs(tagprof_machine *machine)
{
    memset(machine->hits, 0, sizeof machine->hits);
    for (size_t i = 0; i < TAGPROF_LEVEL_COUNT; i++)
        memset(machine->levels[i].costs, 0, sizeof machine->levels[i].costs);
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
    assert_float_equal(fitted->followed, truth->curves[CURVE_CURSORS].ns[0], 0.01);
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

static double predicted(const tagprof_machine *machine, enum tagprof_method method,
                        const char *text)
{
    tagprof_pattern *pattern = tagprof_pattern_parse(text, NULL);
    struct tagprof_cost cost;

    assert_true(tagprof_predict(machine, pattern, method, &cost));
    tagprof_pattern_free(pattern);
    return cost.ns;
}

TEST(the_numerical_model_ignores_a_spike)
{
    tagprof_machine *machine = ideal_machine();
    struct curve *curve = &machine->curves[COST_RANDOM];
    const double above = curve_at(curve, 4 << 20);

    curve->ns[8] *= 3; /* At 2 MiB.  */
    machine_build_ladders(machine);
    assert_true(predicted(machine, TAGPROF_NUMERICAL, "rr_acc(n=256K,w=8,r=1e12)") / 1e12 <
                1.001 * above);
    tagprof_machine_free(machine);
}

TEST(a_sweep_takes_the_time_that_was_measured_for_its_stride)
{
    tagprof_machine *machine = ideal_machine();
    static const char cached[] = "rs_trav(n=16K,w=128,u=8,r=1e9/16K)";
    static const char written[] = "s_trav(n=1e9,w=128,u=8,write=1)";

    machine->curves[CURVE_CACHED_STRIDE].ns[4] = 3.25; /* At 128 bytes.  */
    machine->curves[CURVE_WRITE_STRIDE].ns[4] = 17;
    machine->levels[TAGPROF_TLB].costs[COST_RANDOM] = 0;
    machine->overlap.skipping_room = 1;
    machine_build_ladders(machine);
    assert_float_equal(predicted(machine, TAGPROF_NUMERICAL, cached) / 1e9, 3.25, 0.03);
    assert_float_equal(predicted(machine, TAGPROF_NUMERICAL, written) / 1e9, 17, 0.03);
    tagprof_machine_free(machine);
}

/* A column of 2 MiB of lines reaches a sixteenth of the sets, or with a hash all of them.  */
TEST(a_hashed_cache_holds_a_sweep_by_a_power_of_two)
{
    tagprof_machine *machine = ideal_machine();
    static const char column[] = "rs_trav(n=32K,w=1K,u=8,r=1e9/32K)";
    const double miss = machine->levels[TAGPROF_L3].costs[COST_RANDOM];

    for (size_t i = 0; i < TAGPROF_LEVEL_COUNT; i++)
        if (i != TAGPROF_L3)
            memset(machine->levels[i].costs, 0, sizeof machine->levels[i].costs);
    memset(machine->hits, 0, sizeof machine->hits);
    assert_float_equal(predicted(machine, TAGPROF_ANALYTICAL, column) / 1e9, miss, 0.01);
    machine->overlap.is_hashed = true;
    assert_float_equal(predicted(machine, TAGPROF_ANALYTICAL, column) / 1e9, 0, 0.01);
    tagprof_machine_free(machine);
}

TEST(stores_to_one_line_cost_no_more_than_loads)
{
    tagprof_machine *machine = ideal_machine();

    machine->hits[COST_SEQUENTIAL] = 0.25;
    machine->hits[COST_SEQUENTIAL_WRITE] = 1.25;
    assert_float_equal(predicted(machine, TAGPROF_ANALYTICAL, "rs_trav(n=100,w=64,r=1e7,write=1)") /
                           1e9,
                       1.25, 0.001);
    assert_float_equal(predicted(machine, TAGPROF_ANALYTICAL, "rs_trav(n=100,w=8,r=1e7,write=1)") /
                           1e9,
                       (1.25 + 7 * 0.25) / 8, 0.001);
    tagprof_machine_free(machine);
}

TEST(sweeps_hide_behind_work_until_they_use_all_the_bandwidth)
{
    tagprof_machine *machine = ideal_machine();
    static const char sweeps[] = "s_trav(n=1e9,w=64) & s_trav(n=1e9,w=64) & s_trav(n=1e9,w=64) & "
                                 "s_trav(n=1e9,w=64) & work(n=1e9)";

    clear_costs(machine);
    machine->levels[TAGPROF_L3].costs[COST_SEQUENTIAL] = 2;
    machine->instruction = 3;
    assert_float_equal(predicted(machine, TAGPROF_ANALYTICAL, sweeps) / 1e9, 4 * 2, 0.001);
    machine->instruction = 7.5;
    assert_float_equal(predicted(machine, TAGPROF_ANALYTICAL, sweeps) / 1e9,
                       sqrt(7.5 * 7.5 + 4 * 2 * 2), 0.001);
    tagprof_machine_free(machine);
}

TEST(wide_items_cost_as_much_as_their_lines)
{
    tagprof_machine *machine = ideal_machine();

    machine_build_ladders(machine);
    for (enum tagprof_method method = 0; method < 2; method++) {
        const double lines = predicted(machine, method, "s_trav(n=64M,w=64)");

        assert_float_equal(predicted(machine, method, "s_trav(n=32M,w=128)"), lines, lines / 1e4);
        assert_float_equal(predicted(machine, method, "s_trav(n=1M,w=4K)"), lines, lines / 1e4);
        /* Its hits and pages are still at random costs.  All at those, it would take far longer. */
        assert_float_equal(predicted(machine, method, "r_trav(n=4,w=1G)"), lines, lines / 5);
        assert_true(predicted(machine, method, "r_trav(n=64M,w=64,u=8)") > 1.5 * lines);
    }
    tagprof_machine_free(machine);
}

/* 20 MiB are read, of which the lines in use would fit the last cache.  */
TEST(a_prefetcher_fills_the_gaps_of_less_than_two_lines)
{
    tagprof_machine *machine = ideal_machine();
    static const char sweep[] = "rs_trav(n=20M/96,w=96,u=8,r=1e9*96/20M)";

    clear_costs(machine);
    machine->levels[TAGPROF_L3].costs[COST_RANDOM] = 5;
    machine->overlap.skipping_room = 1;
    assert_float_equal(predicted(machine, TAGPROF_ANALYTICAL, sweep) / 1e9, 5, 0.01);
    tagprof_machine_free(machine);
}

TEST(each_kind_of_cursors_takes_the_time_of_its_own_points)
{
    tagprof_machine *machine = ideal_machine();
    static const double lines[] = {
        [CURVE_CURSORS] = 80, [CURVE_READ_TURNS] = 20, [CURVE_WRITE_TURNS] = 30};
    static const struct {
        const char *pattern;
        double ns;
    } cases[] = {
        {"nest(n=1e9,m=16,write=1)", 80.0 / 8},
        {"nest(n=1e9,m=16,write=1,w=32)", 80.0 / 8},
        {"nest(n=1e9,m=16,write=1,order=uni)", 30.0 / 8},
        {"nest(n=1e9,m=1,write=1)", 30.0 / 8},
        {"nest(n=1e9,m=16,order=bi)", 20.0 / 8},
        {"nest(n=1e9,m=1,w=256,u=8)", 40},
    };

    for (enum curve_kind kind = CURVE_CURSORS; kind <= CURVE_WRITE_TURNS; kind++)
        for (size_t i = 0; i < machine->curves[kind].count; i++)
            machine->curves[kind].ns[i] = lines[kind];
    machine->curves[CURVE_STRIDE].ns[5] = 40; /* At 256 bytes.  */
    machine_build_ladders(machine);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_float_equal(predicted(machine, TAGPROF_NUMERICAL, cases[i].pattern) / 1e9,
                           cases[i].ns, cases[i].ns / 20);
    tagprof_machine_free(machine);
}

TEST(a_slow_end_of_the_branch_curve_does_not_bend_the_fit)
{
    tagprof_machine *machine = ideal_machine();
    const double always = machine->branch_rounds[1];
    const struct curve truth = {7, .x = {0, 0.01, 0.03, 0.5, 0.97, 0.99, 1}};
    struct curve *curve = &machine->curves[CURVE_BRANCH];

    *curve = truth;
    for (size_t i = 0; i < curve->count; i++)
        curve->ns[i] = machine_equation(machine, CURVE_BRANCH, curve->x[i]);
    curve->ns[6] *= 2;
    fit_costs(machine);
    assert_float_equal(machine->branch_rounds[1], always, 0.01);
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
    const double capacity = machine->levels[TAGPROF_L3].capacity;

    clear_costs(machine);
    machine->levels[TAGPROF_L3].costs[COST_DEPENDENT] = 100;
    machine->instruction = 0;
    machine->overlap.window[false] = 240;
    for (unsigned instructions = 5; instructions <= 80; instructions *= 4)
        for (unsigned tenths = 1; tenths < 10; tenths += 4) {
            const double wanted = 100 * simulated_stalls(tenths / 10.0, instructions, 240);
            char *text = memory_format("rr_acc(n=%.0f,w=8,r=1e11) & work(n=%ue11)",
                                       capacity / (1 - tenths / 10.0) / 8, instructions);

            assert_float_equal(predicted(machine, TAGPROF_ANALYTICAL, text) / 1e11, wanted,
                               wanted / 30);
            free(text);
        }
    tagprof_machine_free(machine);
}

/* Ten misses are in flight at most, so the nine accesses after a miss wait with it.  */
TEST(further_words_wait_for_a_lone_miss_as_for_a_crowd)
{
    tagprof_machine *machine = ideal_machine();
    const double capacity = machine->levels[TAGPROF_L3].capacity;

    clear_costs(machine);
    machine->levels[TAGPROF_L3].costs[COST_DEPENDENT] = 10;
    machine->overlap.further_word[false] = 3;
    for (unsigned tenths = 1; tenths < 10; tenths += 4) {
        const double wanted = 3 * 10 * simulated_stalls(tenths / 10.0, 1, 9);
        char *text =
            memory_format("rr_acc(n=%.0f,w=16,r=1e11)", capacity / (1 - tenths / 10.0) / 16);

        assert_float_equal(predicted(machine, TAGPROF_ANALYTICAL, text) / 1e11, wanted,
                           wanted / 30);
        free(text);
    }
    /* Nearly all miss the first cache, which has a third of the latency.  */
    machine->levels[TAGPROF_L1].costs[COST_DEPENDENT] = 5;
    assert_float_equal(predicted(machine, TAGPROF_ANALYTICAL, "rr_acc(n=256K,w=16,r=1e11)") / 1e11,
                       1, 0.01);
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
    double ns[TRIAL_COUNT] = {[PICK_READ] = 5,
                              [PICK_WIDE_READ] = 11,
                              [PICK_WRITE] = 4,
                              [PICK_WIDE_WRITE] = 3.9,
                              [PICK_PADDED_READ] = latency / 4,
                              [PICK_PADDED_WRITE] = latency / 10,
                              [TRIAL_DISTRACTED] = 0.5,
                              [TRIAL_UNDISTRACTED] = 0.3,
                              [TRIAL_ALIGNED] = latency,
                              [TRIAL_NEIGHBOURS] = 0.9 * latency,
                              [TRIAL_GAPS] = latency};

    fit_trials(machine, ns, size);
    assert_float_equal(machine->overlap.window[false], 3.5 * PADDED_INSTRUCTIONS, 0.01);
    assert_float_equal(machine->overlap.window[true], 9.5 * PADDED_INSTRUCTIONS, 0.01);
    assert_float_equal(machine->overlap.further_word[false], 2, 0.001);
    assert_float_equal(machine->overlap.further_word[true], 0, 0.001);
    assert_float_equal(machine->overlap.distraction, 16 * 0.4, 0.001);
    assert_false(machine->overlap.is_hashed);
    /* A tenth of the lines on either side came in unused; then all, however far.  */
    assert_float_equal(machine->overlap.skipping_room, 1.2, 0.001);
    ns[TRIAL_ALIGNED] = ns[TRIAL_NEIGHBOURS] = ns[TRIAL_GAPS] = latency / 3;
    fit_trials(machine, ns, size);
    assert_float_equal(machine->overlap.skipping_room, 2, 0.001);
    assert_true(machine->overlap.is_hashed);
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
    struct survey survey = {.sibling = {1e-9}, .measure = twice_x, .context = &runs};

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
        cmocka_unit_test(fitting_finds_the_machine_that_made_the_points),
        cmocka_unit_test(the_numerical_model_passes_through_the_points),
        cmocka_unit_test(the_numerical_model_ignores_a_spike),
        cmocka_unit_test(a_sweep_takes_the_time_that_was_measured_for_its_stride),
        cmocka_unit_test(a_hashed_cache_holds_a_sweep_by_a_power_of_two),
        cmocka_unit_test(stores_to_one_line_cost_no_more_than_loads),
        cmocka_unit_test(sweeps_hide_behind_work_until_they_use_all_the_bandwidth),
        cmocka_unit_test(wide_items_cost_as_much_as_their_lines),
        cmocka_unit_test(a_prefetcher_fills_the_gaps_of_less_than_two_lines),
        cmocka_unit_test(each_kind_of_cursors_takes_the_time_of_its_own_points),
        cmocka_unit_test(a_slow_end_of_the_branch_curve_does_not_bend_the_fit),
        cmocka_unit_test(work_between_random_misses_lessens_their_overlap),
        cmocka_unit_test(further_words_wait_for_a_lone_miss_as_for_a_crowd),
        cmocka_unit_test(trials_give_the_window_and_the_cost_of_words),
        cmocka_unit_test(a_survey_that_is_out_of_time_still_measures_each_point_once),
        cmocka_unit_test(a_core_that_is_never_free_gives_no_round),
        cmocka_unit_test(any_one_disturbance_makes_a_calibration_noisy),
        cmocka_unit_test(damaged_texts_do_no_harm),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
