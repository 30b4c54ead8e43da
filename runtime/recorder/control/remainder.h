/* What is left of a system call that a stop has ended early; see sequel.h.  Each CALL is that of
   the stopped thread TID, in process PID.  */
#ifndef TAGPROF_RECORDER_CONTROL_REMAINDER_H
#define TAGPROF_RECORDER_CONTROL_REMAINDER_H

#include "lib/base/array.h"
#include "runtime/recorder/arch/calls.h"

struct remainder {
    enum {
        REMAINDER_OF_BYTES,
        REMAINDER_IN_PLACE,    /* Its result is the whole call's.  */
        REMAINDER_AFTER_CALL,  /* It only waits, and the original's result stands.  */
        REMAINDER_BEFORE_CALL, /* It waits until the original can be made without waiting.  */
    } kind;
    struct system_call call;
    byte_array data;       /* What its arguments point to, which the caller frees.  */
    int64_t timed_out;     /* The call's result, if the wait before it ends at its deadline.  */
    uint64_t data_address; /* Where that belongs, in the thread's free stack.  */
};

/* False unless CALL has moved fewer bytes than it would have, left alone.  */
bool remainder_of_transfer(pid_t pid, pid_t tid, const struct system_call *call,
                           struct remainder *rest);

/* Whether CALL waits for io_uring, and has the result that it has both when a stop ends that wait
   and when it is over.  */
bool may_have_cut_wait(const struct system_call *call);

/* Whether a call of this NUMBER can have a timeout that starts anew when the call does.  */
bool may_forget_timeout(long number);

/* That timeout, in nanoseconds; or 0.  */
uint64_t timeout_of(pid_t pid, pid_t tid, const struct system_call *call);

/* For a CALL with such a timeout, which is to end at DEADLINE by monotonic_time; or one whose wait
   may have been cut, which may have NO_DEADLINE.  */
#define NO_DEADLINE UINT64_MAX
bool remainder_of_wait(pid_t tid, const struct system_call *call, uint64_t deadline,
                       struct remainder *rest);

#endif
