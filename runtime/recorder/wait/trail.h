/* Where a thread is when a look finds it awake, and there is no news of switches.

   Its latest sample says where, as a rule.  But the timer fires only at the kernel's tick, which a
   thread that runs for microseconds between waits may dodge for seconds.  So a sample stands for a
   few periods of being awake.  After those, such a thread is taken to be where it keeps blocking.
 */

#ifndef TAGPROF_RECORDER_WAIT_TRAIL_H
#define TAGPROF_RECORDER_WAIT_TRAIL_H

#include "runtime/recorder/wait/look.h"

struct trail {
    struct scene last_wait;
    /* How much more time awake the latest sample and the last wait may each stand for.  */
    uint64_t sample_credit;
    uint64_t wait_credit;
    struct scheduled_times times; /* As last read.  */
    bool runs_briefly;            /* In its turns on a CPU up to then.  */
};

/* PERIOD is the CPU time between samples.  */
void trail_note_sample(struct trail *trail, uint64_t period);
void trail_note_wait(struct trail *trail, struct scene scene, uint64_t period);
void trail_spend(struct trail *trail, uint64_t time_awake);

/* The scene has no frame if it is for the samples to say.  */
struct scene trail_guess_awake(struct trail *trail, pid_t tid);

#endif
