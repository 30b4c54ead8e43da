/* A standstill is a moment at which it is known where every thread of a process stands.  Windows
   of time start and end at one, so that the work in flight can be put on the right side.  */
#ifndef TAGPROF_RECORDER_COUNT_STANDSTILL_H
#define TAGPROF_RECORDER_COUNT_STANDSTILL_H

#include "runtime/recorder/control/target.h"
#include "runtime/recorder/count/harvest.h"

enum stop_force {
    STOP_NONE,
    /* All but the threads in a system call that would lose track of its timeout.  Those are taken
       to be at rest, if they sleep on until the standstill is over.  */
    STOP_UNNOTICED,
    STOP_ALL, /* They are never to go on.  */
};

struct sleeper {
    pid_t tid;
    uint64_t mark;
};

struct seen_thread {
    pid_t tid;
    uint64_t tags;
};

struct standstill {
    const struct target *target;
    debt_array debts;
    ARRAY(struct sleeper) sleepers;
    ARRAY(struct seen_thread) seen;
    /* The sum of the addresses that signals interrupted, and that no thread is going back to.  */
    uint64_t abandoned;
    uint64_t interruptions; /* Those that one is.  */
    bool is_clean;
};

/* The threads that this stops stay in TARGET's halt.  */
struct standstill standstill_begin(const struct target *target, enum stop_force force);

/* Credits the work in flight to the window that ends here, or takes it from the one that starts. */
void standstill_close_window(struct standstill *still, struct harvester *harvester);
void standstill_open_window(struct standstill *still, struct harvester *harvester);

/* Notes in the process's ending whether a signal's handler was left since the window opened.
   Closing the window does that too.  */
void standstill_check_handlers(const struct standstill *still, struct harvester *harvester);

/* Puts each thread in the sheet of its tags, which it has not followed while its sites were off. */
void standstill_seed_threads(const struct standstill *still, struct target *target);

/* False if one has woken.  Otherwise they are free to, from now on.  */
bool standstill_dismiss_sleepers(struct standstill *still);

/* Returns whether every thread was accounted for.  */
bool standstill_end(struct standstill *still);

/* Whether a process made by clone runs in the same memory, without being one of the threads.  */
bool shares_memory(const struct session *session, const struct slab_entry *asker);

#endif
