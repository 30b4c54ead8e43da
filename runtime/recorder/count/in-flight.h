/* The work that a thread has in flight, which its counters do not show yet.

   A block belongs to the window of time in which it was entered.  So at a window's end, each live
   frame is owed the rest of its block, with the site there if that is still to come; a way out of
   its function, so that the flow balances; and the rounds of the counted loops that it is in.  At
   a window's start the same is taken off.  A frame that stands in a call that may not return has
   a way out already, and is at rest.  */
#ifndef TAGPROF_RECORDER_COUNT_IN_FLIGHT_H
#define TAGPROF_RECORDER_COUNT_IN_FLIGHT_H

#include "runtime/recorder/process/unwind.h"

/* What is owed to one number of a function's reading; see dictionary.h.  */
struct debt {
    pid_t tid;
    struct module *module;
    const struct dictionary_function *function;
    size_t index;
    uint64_t amount;
    uint64_t tags; /* Of its sheet, or 0 if the process does not follow them.  */
};

typedef ARRAY(struct debt) debt_array;

/* Adds to DEBTS those of thread TID, as COPY shows it, and to INTERRUPTIONS what the signal
   handlers that it is in have added to the agent's sum.  Returns the tags that the thread is under;
   or 0, with none added, if it stands where they cannot be told: a moment later it will be
   somewhere else.  */
uint64_t flight_measure(struct process *process, pid_t tid, const struct stack_copy *copy,
                        debt_array *debts, uint64_t *interruptions);

/* Whether the counts are right for a thread that never goes on from the instruction at PC, as with
   -fnon-call-exceptions.  */
bool flight_may_end_at(const struct process *process, uint64_t pc);

#endif
