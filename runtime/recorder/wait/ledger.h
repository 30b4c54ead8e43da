/* One thread's time, in pieces that are yet to be recorded.

   Each piece's length is known, but few have been seen.  One that has not is taken to be like the
   last that was, among those that were blocked for about as long and with its tag from tagprof_set.
   Within such a class, all had the same chance of being seen, so that gives each scene its due.
   Time on a CPU, and waiting for one after being preempted, are a class of their own, which samples
   show.

   On a busy machine, how much of a wait was blocked may be in doubt.  Such a wait is taken to be
   like the last one of its whole length that was in no doubt, whether that was seen or not.  */

#ifndef TAGPROF_RECORDER_WAIT_LEDGER_H
#define TAGPROF_RECORDER_WAIT_LEDGER_H

#include "runtime/recorder/wait/look.h"

struct time_piece {
    uint64_t start;
    uint64_t end;
    uint64_t wait;  /* The length of the wait that it is part of, with its delay; or 0.  */
    uint64_t delay; /* The part at its end that was spent waiting for a CPU.  */
    bool may_have_delay;
    bool is_in_doubt;  /* A long delay was divided among it and others, by a guess.  */
    bool is_unique;    /* It stands for no other.  */
    uint32_t set_tags; /* The recording's number for the set of just the tag from tagprof_set.  */
    struct scene scene;
};

typedef ARRAY(struct time_piece) piece_array;

struct ledger {
    pid_t pid;
    pid_t tid;
    piece_array pieces;
    size_t measured;     /* So many of those have their delays.  */
    struct table scenes; /* The last one seen in each class.  */
    uint64_t runnable;   /* How much of the kernel's sum of such time is accounted for.  */
    uint64_t usual_delay;
};

/* What ledgers share.  */
struct ledger_book {
    struct attributor *attributor;
    struct table scenes; /* As in a ledger, for all the threads of one name and program.  */
    struct table sure;   /* The last wait that was in no doubt, by its length with its delay.  */
};

/* Finds the delays of the latest pieces.  The more often that is done, the truer each one's is.  */
void ledger_find_delays(struct ledger *ledger);

/* Records the pieces, and empties the ledger.  */
void ledger_settle(struct ledger *ledger, struct ledger_book *book);
void ledger_free(struct ledger *ledger);

#endif
