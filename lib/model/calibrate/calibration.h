/* Measuring the machine that this runs on.  */
#ifndef TAGPROF_MODEL_CALIBRATE_CALIBRATION_H
#define TAGPROF_MODEL_CALIBRATE_CALIBRATION_H

#include "lib/base/failure.h"
#include "lib/model/calibrate/microbenchmarks.h"
#include "lib/model/calibrate/survey.h"

struct calibration {
    tagprof_machine machine;
    double measured_lines[TAGPROF_LEVEL_COUNT]; /* Twice the line, if lines are fetched in pairs. */
    struct survey_quality quality;
    double waiting; /* The part of the time in which something else had the processor.  */
    double seconds;
};

/* Single measurements.  The first are those of each kind of pick, in memory.  */
enum trial {
    TRIAL_DISTRACTED = PICK_BESIDE_SWEEP, /* In the second cache, as is the next.  */
    TRIAL_UNDISTRACTED = PICK_BESIDE_HITS,
    TRIAL_ALIGNED,    /* A chain through the first line of many pages.  */
    TRIAL_NEIGHBOURS, /* Loads just beside the lines that a sweep with gaps has read.  */
    TRIAL_GAPS,       /* And as far from them as can be.  */
    TRIAL_CYCLE,
    TRIAL_INSTRUCTION,
    TRIAL_COUNT,
};

typedef void progress_function(const char *task, double part);

/* Binds the calling thread to one processor.  */
bool calibrate(struct calibration *calibration, progress_function *show_progress,
               struct failure *failure);

/* Whether the circumstances make its figures unfit to trust.  */
bool calibration_is_noisy(const struct calibration *calibration);

/* Fills in what hwloc reports of the caches of the processor that the thread is now bound to, and
   what the system says of itself.  */
void describe_machine(tagprof_machine *machine);

/* Finds so many CACHES in the steps of LATENCY, a curve of dependent accesses that the TLB does not
   disturb, and the TLB in the machine's own curves.  */
void fit_capacities(tagprof_machine *machine, const struct curve *latency, size_t caches);

/* Fits the equations to the curves, given the capacities.  */
void fit_costs(tagprof_machine *machine);

/* Derives the figures of the core from the time of each trial, in NS.  Those in memory
   were of this SIZE.  */
void fit_trials(tagprof_machine *machine, const double *ns, double size);

/* The median distance of a curve's points from its equation, as a part of them.  */
double fit_error(const tagprof_machine *machine, enum curve_kind kind);

/* Sorts VALUES, and returns the one that has a PART of them below it.  */
double quantile_of(double *values, size_t count, double part);

#endif
