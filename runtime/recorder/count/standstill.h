/* The edge of a window of time: a moment at which it is known where every thread of a process
   stands, so that its work in flight can be put on the right side.  */
#ifndef TAGPROF_RECORDER_COUNT_STANDSTILL_H
#define TAGPROF_RECORDER_COUNT_STANDSTILL_H

#include "runtime/recorder/count/counting.h"

enum edge_force {
    STOP_NONE,
    /* All but the threads in a system call that would lose track of its timeout.  Those are taken
       to be at rest, if they sleep on until the edge is over.  */
    STOP_UNNOTICED,
    STOP_ALL,
};

struct sleeper {
    pid_t tid;
    uint64_t mark;
};

struct edge {
    struct counting *counting;
    const struct target *target;
    debt_array debts;
    ARRAY(struct sleeper) sleepers;
    bool is_clean;
};

/* The threads that this stops stay in COUNTING's halt.  */
struct edge edge_begin(struct counting *counting, const struct target *target,
                       enum edge_force force);

/* Credits the work in flight to the window that ends here, or takes it from the one that starts. */
void edge_close_window(struct edge *edge);
void edge_open_window(struct edge *edge);

/* False if one has woken.  Otherwise they are free to, from now on.  */
bool edge_dismiss_sleepers(struct edge *edge);

/* Returns whether every thread was accounted for.  */
bool edge_end(struct edge *edge);

/* Whether a process made by clone runs in the same memory, without being one of the threads.  */
bool shares_memory(const struct session *session, const struct slab_entry *asker);

#endif
