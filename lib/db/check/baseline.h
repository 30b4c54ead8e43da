/* Judging a value by the best that its history has held.

   The baseline starts as the plateau of the first value, or of the last that was accepted.  A later
   plateau that is clearly lower replaces it, and one that is alike joins it.  One that is higher
   never becomes part of it, so a regression goes on failing however long it lasts.  */
#ifndef TAGPROF_DB_CHECK_BASELINE_H
#define TAGPROF_DB_CHECK_BASELINE_H

#include "lib/db/check/plateaus.h"

struct judgement {
    struct plateau baseline; /* Its values need not be next to each other.  */
    double deviation;        /* Of one value at that height; NAN if that is not known.  */
    double allowance;        /* How far from the baseline a value is the same.  */
    int change;              /* 1 above that, -1 below it, and else 0.  */
    size_t since;            /* The first of the values above it that lead up to the judged one.  */
};

struct judgement judge_series(const struct series *series);

#endif
