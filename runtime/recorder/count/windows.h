/* The windows of time in which a process is counted: starting and stopping, the ends of phases, and
   the process's own end.  */
#ifndef TAGPROF_RECORDER_COUNT_WINDOWS_H
#define TAGPROF_RECORDER_COUNT_WINDOWS_H

#include "runtime/recorder/count/counting.h"

/* Switches the target's sites, and puts its work in flight on the right side of that moment.  */
void switch_process(struct counting *counting, struct target *target, bool is_paused);

/* The same as pausing, for a process whose code is about to be restored.  */
void close_window(struct counting *counting, struct target *target);

/* Records all that has been counted up to now.  */
void collect_window(struct counting *counting, struct target *target);
void end_phase(struct counting *counting, struct target *target, const char *name);

/* For a target that is about to exit or exec.  At an exit its other threads stay in its halt:
   resumed, they could see the interruption in their last moments.  */
void close_last_window(struct counting *counting, struct target *target);

#endif
