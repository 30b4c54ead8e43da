/* Letting a target's stopped threads go on.  On its way back into a call that the stop has cut, a
   thread must not get a sample from the agent's timer: any handler would end the call.  */
#ifndef TAGPROF_RECORDER_CONTROL_RELEASE_H
#define TAGPROF_RECORDER_CONTROL_RELEASE_H

#include "runtime/recorder/control/target.h"

/* Does nothing while all are stopped for remote calls.  */
void release_threads(struct target *target);

/* The last of those calls, before halt_release.  */
void release_prepare(struct target *target);

#endif
