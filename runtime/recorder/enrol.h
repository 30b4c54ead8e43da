/* Starting to record processes that are running already: those that the user named, the members of
   a control group, and the descendants of both.  */
#ifndef TAGPROF_RECORDER_ENROL_H
#define TAGPROF_RECORDER_ENROL_H

#include "runtime/recorder/run.h"

/* Fails if one that was named cannot be recorded.  Any other then gets a notice.  */
bool enrol_all(struct recorder *recorder, struct failure *failure);

/* Those that have come into the control group from outside it.  False if the group is gone.  */
bool enrol_newcomers(struct recorder *recorder);

/* A process that has started the recorder, and loads the agent itself; see runtime/start.  */
bool enrol_caller(struct recorder *recorder, pid_t pid, struct failure *failure);

#endif
