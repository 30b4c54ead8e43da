/* `record --waits`: where all of each thread's time goes.

   The kernel reports every switch to and from a CPU, which gives the lengths of the waits but not
   their places.  So about once a sampling period the recorder also looks at a few of the threads
   that are blocked (look.h), and ledger.h puts the two together.  Where perf events are denied
   there is no news of switches, and each look stands for the time around it (trail.h).  */

#ifndef TAGPROF_RECORDER_WAIT_WAITS_H
#define TAGPROF_RECORDER_WAIT_WAITS_H

#include "runtime/recorder/sample/sampler.h"
#include "runtime/recorder/wait/ledger.h"

struct watched_thread;

struct waits {
    struct sampler *sampler;
    struct session *session;
    struct onlooker *onlooker; /* Null unless waits are recorded.  */
    struct ledger_book book;
    struct table by_tid; /* Of pointers, which are null once their threads have ended.  */
    ARRAY(struct watched_thread *) threads;
    struct table set_tags; /* The recording's number for each program's short tags.  */
    uint64_t period;       /* Between looks, at the least.  */
    uint64_t pause;
    uint64_t spent;      /* On looks, in CPU time.  */
    uint64_t usual_cost; /* Of a round of them.  */
    uint64_t look_due;
    uint64_t settling_due;
};

/* This comes before the sampler is opened.  WAITS must not move afterwards.  */
void waits_start(struct waits *waits, struct sampler *sampler, struct session *session,
                 uint64_t period);

/* Does what is due, and returns the time when more will be.  */
uint64_t waits_attend(struct waits *waits);

/* Records all the time up to END, which the sampler must have caught up with.  Nothing later is. */
void waits_finish(struct waits *waits, uint64_t end);

#endif
