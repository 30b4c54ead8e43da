/* The gate of `tagprof db check`, on made-up histories and on simulated noise.  */
#include "testsuite/unit/unit.h"

#include "lib/db/check/baseline.h"

#include <math.h>

enum {
    RUNS = 4000,
    LONGEST = 200
};

/* What a check allows each value when it judges just one, at the usual confidence.  */
#define FALSE_ALARMS 0.01

static bool fails(const double *values, size_t last, enum noise_kind noise)
{
    return judge_series(&(struct series){values, last, .noise = noise, .tolerance = 0.05,
                                         .risk = FALSE_ALARMS / 2})
               .change > 0;
}

/* VALUES end with 0.  EXPECTED has an x for each that must fail.  */
static void expect_of_counts(const double *values, const char *expected)
{
    char found[LONGEST] = ".";

    for (size_t i = 1; values[i]; i++)
        found[i] =
            fails(values, i, seems_noise_free(values, i) ? NOISE_NONE : NOISE_COUNTED) ? 'x' : '.';
    assert_string_equal(found, expected);
}

TEST(no_step_in_exact_counts_is_taken_for_noise)
{
    expect_of_counts((double[]){100, 112, 112, 125, 140, 157, 104, 0}, ".xxxxx.");
    expect_of_counts((double[]){100, 90, 80, 70, 60, 50, 85, 0}, "......x");
    expect_of_counts((double[]){100, 103, 106, 109, 0}, "..xx");
    expect_of_counts((double[]){100, 150, 100, 150, 100, 150, 100, 120, 0}, ".x.x.x.x");
    expect_of_counts((double[]){1000, 1001, 999, 1002, 700, 701, 1190, 1191, 702, 760, 0},
                     "......xx.x");
}

/* By the method of Box and Muller.  */
static double normal(void)
{
    return sqrt(-2 * log(1 - drand48())) * cos(2 * M_PI * drand48());
}

struct history {
    size_t last;
    double deviation; /* As a part of the mean.  */
    size_t step;      /* From this value on, */
    double height;    /* the mean is this and not 1.  */
};

static double failure_rate(struct history history)
{
    double values[LONGEST + 1];
    double failures = 0;

    for (int run = 0; run < RUNS; run++) {
        for (size_t i = 0; i <= history.last; i++)
            values[i] =
                (i < history.step ? 1 : history.height) * (1 + history.deviation * normal());
        failures += fails(values, history.last, NOISE_TIMED);
    }
    print_message("# %zu trials, noise %.0f%%, times %.2f from trial %zu: %.2f%% fail\n",
                  history.last, 100 * history.deviation, history.height, history.step,
                  100 * failures / RUNS);
    return failures / RUNS;
}

TEST(noise_alone_raises_few_alarms)
{
    /* Three standard errors of the simulation.  */
    const double most = FALSE_ALARMS + 3 * sqrt(FALSE_ALARMS / RUNS);
    static const size_t lengths[] = {10, 20, 50, LONGEST};

    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        assert_true(failure_rate((struct history){lengths[i], 0.02, 0, 1}) < most);
        assert_true(failure_rate((struct history){lengths[i], 0.1, 0, 1}) < most);
    }
    assert_true(failure_rate((struct history){50, 0.05, 25, 0.7}) < most);
}

TEST(a_regression_beyond_the_noise_goes_on_failing)
{
    static const size_t lasts[] = {10, 11, 15, LONGEST};

    for (size_t i = 0; i < COUNT_OF(lasts); i++)
        assert_true(failure_rate((struct history){lasts[i], 0.02, 10, 1.16}) > 0.99);
}

TEST(a_noisy_speed_up_becomes_the_baseline_once_it_is_confirmed)
{
    assert_false(fails((double[]){100, 101, 99, 100, 102, 70, 100}, 6, NOISE_TIMED));
    assert_true(fails((double[]){100, 101, 99, 100, 102, 70, 71, 100}, 7, NOISE_TIMED));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_step_in_exact_counts_is_taken_for_noise),
        cmocka_unit_test(noise_alone_raises_few_alarms),
        cmocka_unit_test(a_regression_beyond_the_noise_goes_on_failing),
        cmocka_unit_test(a_noisy_speed_up_becomes_the_baseline_once_it_is_confirmed),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
