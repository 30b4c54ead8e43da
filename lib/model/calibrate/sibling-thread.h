/* Telling whether another hardware thread is at work on this core.  In a virtual machine it may be
   a stranger's, which no clock or load average shows; yet it halves the accesses that can be in
   flight, and so can double a time.  */
#ifndef TAGPROF_MODEL_CALIBRATE_SIBLING_THREAD_H
#define TAGPROF_MODEL_CALIBRATE_SIBLING_THREAD_H

#include <stdbool.h>

struct company {
    double least; /* Of the steady looks so far, or 0.  */
};

/* Returns a figure that rises with the other thread's work.  It takes some 30 microseconds.  */
double company_look(struct company *company);

/* Whether a LOOK was as low as any so far.  */
bool company_was_absent(const struct company *company, double look);

/* By the monotonic clock.  */
double seconds_now(void);

#endif
