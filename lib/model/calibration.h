/* Measuring the machine that this runs on.  */
#ifndef TAGPROF_MODEL_CALIBRATION_H
#define TAGPROF_MODEL_CALIBRATION_H

#include "lib/base/failure.h"
#include "lib/model/machine.h"

struct calibration {
    tagprof_machine machine;
    double measured_lines[TAGPROF_LEVEL_COUNT]; /* Twice the line, if lines are fetched in pairs. */
    double waiting;  /* The part of the time in which something else had the processor.  */
    double unsteady; /* The part of the points whose runs differed widely.  */
    unsigned rounds;
    double seconds;
};

typedef void progress_function(const char *task, double part);

/* Binds the calling thread to one processor.  */
bool calibrate(struct calibration *calibration, progress_function *show_progress,
               struct failure *failure);

/* Fills in what hwloc reports of the caches of the processor that the thread is now bound to, and
   what the system says of itself.  */
void describe_machine(tagprof_machine *machine);

/* Finds so many CACHES in the steps of LATENCY, a curve of dependent accesses that the TLB does not
   disturb, and the TLB in the machine's own curves.  */
void fit_capacities(tagprof_machine *machine, const struct curve *latency, size_t caches);

/* Fits all else to the curves, given the capacities.  */
void fit_costs(tagprof_machine *machine);

/* The median distance of a curve's points from its equation, as a part of them.  */
double fit_error(const tagprof_machine *machine, enum curve_kind kind);

/* Sorts VALUES, and returns the one that has a PART of them below it.  */
double quantile_of(double *values, size_t count, double part);

#endif
