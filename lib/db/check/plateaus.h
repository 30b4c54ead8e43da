/* Telling the steps in a history of values from its noise.

   A history is taken to be flat stretches, called plateaus, with noise in proportion to their
   heights.  The deviation of all the values would take a step for noise, and so hide every later
   one.  A first estimate of the noise therefore comes from the differences between neighbours,
   where a step shows only once, as an outlier.  The history is cut at those outliers, and then
   wherever the means of two parts differ by a t test, which finds smaller steps.  */
#ifndef TAGPROF_DB_CHECK_PLATEAUS_H
#define TAGPROF_DB_CHECK_PLATEAUS_H

#include "lib/base/array.h"

#include <stdbool.h>

/* The noise is learnt from so many of the latest values.  */
enum {
    NOISE_WINDOW = 50
};

enum noise_kind {
    NOISE_NONE,    /* Counts of a program that always does the same.  */
    NOISE_COUNTED, /* Other counts.  */
    NOISE_TIMED    /* It depends on the machine, and may come in bursts.  */
};

/* One quantity in a series of trials.  */
struct series {
    const double *values; /* The earlier ones, and after them the one that is to be judged.  */
    size_t count;         /* Of the earlier ones; at least 1.  */
    size_t start;         /* The last that was accepted, or 0.  A plateau starts there.  */
    enum noise_kind noise;
    double period;    /* What one sample is worth, or 0 if the values are not sampled.  */
    double tolerance; /* The change that is allowed whatever the noise: 0.05 for 5%.  */
    double risk;      /* The chance of a false alarm that is allowed.  */
};

struct plateau {
    size_t first;
    size_t count;
    double mean;
};

typedef ARRAY(struct plateau) plateau_array;

struct noise {
    double relative; /* The standard deviation, as a part of the mean.  */
    size_t degrees;  /* Of freedom; 0 if nothing is known.  */
};

/* Whether counts, which VALUES holds as a series does, seem to have no noise: they come back to
   exactly the same numbers, or hardly ever turn from rising to falling, as noise would.  */
bool seems_noise_free(const double *values, size_t count);

/* Cuts the earlier values of SERIES into plateaus, in order.  Free the array.  */
plateau_array find_plateaus(const struct series *series);

/* The noise within the latest PLATEAUS.  */
struct noise noise_within(const struct series *series, const plateau_array *plateaus);

/* How far apart NOISE puts the means of BEFORE and AFTER, but for a chance of RISK.  */
double noise_limit(const struct series *series, struct noise noise, struct plateau before,
                   struct plateau after, double risk);

/* Whether the means of BEFORE and AFTER differ by more than noise and drift explain.  */
bool is_step(const struct series *series, struct noise noise, struct plateau before,
             struct plateau after, double risk);

/* Whether AFTER is a step up from BEFORE, or so high that a single value there raises an alarm.  */
bool is_above(const struct series *series, struct noise noise, struct plateau before,
              struct plateau after);

#endif
