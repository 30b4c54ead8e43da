/* Every point is measured once in each of several rounds, so that a disturbance of a second or two
   spoils few of its runs.  Only runs that had the core to themselves count.  The others make rounds
   of their own, which serve if some point never did: a curve must not mix the two.  */
#include "lib/model/calibrate/survey.h"

#include "lib/model/calibrate/calibration.h"

#include <math.h>

#define WIDE_SPREAD 0.35

typedef ARRAY(double) figure_array;

static figure_array times_of(const struct survey *survey, const struct survey_point *point,
                             bool only_alone)
{
    figure_array times = {0};

    ARRAY_EACH (run, &point->runs)
        if (!only_alone || sibling_was_idle(&survey->sibling, run->sibling))
            array_push(&times, run->ns);
    return times;
}

static unsigned rounds_alone(const struct survey *survey)
{
    size_t least = SURVEY_ROUNDS;

    ARRAY_EACH (point, &survey->points) {
        figure_array times = times_of(survey, point, true);

        least = times.count < least ? times.count : least;
        array_free(&times);
    }
    return (unsigned)least;
}

static bool has_every_point(const struct survey *survey)
{
    ARRAY_EACH (point, &survey->points)
        if (!point->runs.count)
            return false;
    return true;
}

static void make_runs(struct survey *survey, double deadline)
{
    const size_t count = survey->points.count;
    const double start = seconds_now();
    size_t next[2] = {0}; /* Beside a busy sibling, and alone.  */
    double part = 0;

    for (unsigned rounds = 0;
         rounds < SURVEY_ROUNDS && (seconds_now() < deadline || !has_every_point(survey));) {
        const double before = sibling_look(&survey->sibling);
        const bool is_alone =
            sibling_was_idle(&survey->sibling, before) && seconds_now() < deadline;
        struct survey_point *point = &survey->points.items[next[is_alone] % count];
        const double ns = survey->measure(survey->context, point, part);
        const struct survey_run run = {ns, fmax(before, sibling_look(&survey->sibling))};

        array_push(&point->runs, run);
        next[is_alone] += !is_alone || sibling_was_idle(&survey->sibling, run.sibling);
        if (is_alone && next[true] % count == 0)
            rounds = rounds_alone(survey);
        part = fmax(part, fmax((double)rounds / SURVEY_ROUNDS,
                               (seconds_now() - start) / fmax(1, deadline - start)));
    }
}

struct survey_quality survey_run(struct survey *survey, double deadline)
{
    make_runs(survey, deadline);

    struct survey_quality quality = {.rounds = rounds_alone(survey)};
    figure_array spreads = {0};
    double runs = 0;

    ARRAY_EACH (point, &survey->points) {
        figure_array times = times_of(survey, point, quality.rounds > 0);
        const double spread = quantile_of(times.items, times.count, 0.75) -
                              quantile_of(times.items, times.count, 0.25);

        *point->ns = quantile_of(times.items, times.count, quality.rounds ? point->quantile : 0.5);
        if (!point->is_difference)
            array_push(&spreads, spread / quantile_of(times.items, times.count, 0.5));
        ARRAY_EACH (run, &point->runs)
            quality.shared += !sibling_was_idle(&survey->sibling, run->sibling);
        runs += (double)point->runs.count;
        array_free(&times);
        array_free(&point->runs);
    }
    quality.shared /= runs;
    quality.spread = quantile_of(spreads.items, spreads.count, 0.5);
    ARRAY_EACH (spread, &spreads)
        quality.unsteady += (*spread > WIDE_SPREAD) / (double)spreads.count;
    array_free(&spreads);
    array_free(&survey->points);
    return quality;
}
