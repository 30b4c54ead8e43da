/* Telling whether another hardware thread is at work on this core.  In a virtual machine it may be
   a stranger's, which no clock or load average shows; yet it halves the accesses that can be in
   flight, and so can double a time.  */
#ifndef TAGPROF_MODEL_CALIBRATE_SIBLING_THREAD_H
#define TAGPROF_MODEL_CALIBRATE_SIBLING_THREAD_H

#include <stdbool.h>

struct sibling {
    double least; /* Of the steady looks so far, or 0.  */
};

/* Returns a figure that rises with the other thread's work.  It takes some 30 microseconds.  */
double sibling_look(struct sibling *sibling);

/* Whether a LOOK was as low as any so far.  */
bool sibling_was_idle(const struct sibling *sibling, double look);

/* By the monotonic clock.  */
double seconds_now(void);

#endif
