#include "lib/db/check/baseline.h"

#include <math.h>

/* The chance that noise alone makes a plateau seem a speed-up.  It is small because such a
   mistake would fail every later trial.  */
#define SPEED_UP_RISK 0.002

static struct plateau find_baseline(const struct series *series, const plateau_array *plateaus,
                                    struct noise noise)
{
    struct plateau baseline = {0};

    ARRAY_EACH (next, plateaus) {
        const double rise = next->mean - baseline.mean;

        if (next->first <= series->start) {
            baseline = *next;
        } else if (rise < 0 &&
                   is_step(series, noise, baseline, *next, SPEED_UP_RISK * series->risk)) {
            /* One fast run on a noisy machine may be luck.  */
            if (next->count > 1 || series->noise != NOISE_TIMED || noise.relative == 0)
                baseline = *next;
        } else if (!is_above(series, noise, baseline, *next)) {
            baseline.count += next->count;
            baseline.mean += rise * (double)next->count / (double)baseline.count;
        }
    }
    return baseline;
}

struct judgement judge_series(const struct series *series)
{
    plateau_array plateaus = find_plateaus(series);
    const struct noise noise = noise_within(series, &plateaus);
    const struct plateau baseline = find_baseline(series, &plateaus, noise);
    const struct plateau judged = {series->count, 1, series->values[series->count]};
    const struct plateau *latest = array_last(&plateaus);
    const double tolerance = series->tolerance * fabs(baseline.mean);
    const double rise = latest->mean - baseline.mean;
    double limit = noise_limit(series, noise, baseline, judged, series->risk);

    /* While a regression stands, a lucky retry must not pass: it has to be nearer the baseline.  */
    if (judged.mean > baseline.mean && rise > tolerance &&
        is_above(series, noise, baseline, *latest))
        limit = fmin(limit, rise / 2);

    struct judgement judgement = {baseline,
                                  noise.degrees ? noise.relative * fabs(baseline.mean) : NAN,
                                  fmax(limit, tolerance), .since = series->count};
    if (fabs(judged.mean - baseline.mean) > judgement.allowance)
        judgement.change = COMPARE(judged.mean, baseline.mean);
    while (judgement.since > baseline.first &&
           series->values[judgement.since - 1] > baseline.mean + judgement.allowance)
        judgement.since--;
    array_free(&plateaus);
    return judgement;
}
