/* Measuring many points on a machine that others use too.  */
#ifndef TAGPROF_MODEL_CALIBRATE_SURVEY_H
#define TAGPROF_MODEL_CALIBRATE_SURVEY_H

#include "lib/base/array.h"
#include "lib/model/calibrate/sibling-thread.h"

enum {
    SURVEY_ROUNDS = 13
};

struct survey_run {
    double ns;
    double sibling; /* The higher of the looks before and after it.  */
};

struct survey_point {
    size_t series;
    double x;
    double quantile;    /* Of its runs, which it gets.  */
    bool is_difference; /* Of two times, so that its spread says nothing of noise.  */
    double *ns;
    ARRAY(struct survey_run) runs;
};

struct survey {
    ARRAY(struct survey_point) points;
    struct sibling sibling;

    /* The caller's.  PART tells how much of the survey is done.  */
    double (*measure)(void *context, const struct survey_point *point, double part);
    void *context;
};

struct survey_quality {
    unsigned rounds; /* That each point had with the core to itself.  */
    double shared;   /* The part of all runs that did not.  */
    double spread;   /* Of the middle half of a typical point's runs, as a part of it.  */
    double unsteady; /* The part of the points whose runs differed widely.  */
};

/* Sets the time of every point, and frees them.  It ends at the DEADLINE, by seconds_now, unless a
   point has then had no run at all.  */
struct survey_quality survey_run(struct survey *survey, double deadline);

#endif
