/* Stopping a thread ends the system call that it is in.  The kernel starts most calls again, but a
   transfer returns what it has done so far, and some waits forget how long they have waited.

   Such a call gets a sequel: a call for the rest of the bytes or of the time.  The thread makes it
   through a few instructions in the unused end of its vDSO, which then give the program the result
   and the registers of one whole call.  So the thread needs no more help, and the recorder may
   leave or be killed.  */
#ifndef TAGPROF_RECORDER_CONTROL_SEQUEL_H
#define TAGPROF_RECORDER_CONTROL_SEQUEL_H

#include "runtime/recorder/arch/calls.h"
#include "runtime/recorder/kernel/schedule.h"

/* What must be seen before a thread is told to stop.  */
struct call_note {
    struct pending_call pending;
    uint64_t mark; /* That of its sleep.  */
    struct cpu_moment since;
};

struct call_note call_note(pid_t tid);

/* When the thread has stopped: has its call go on as if it had not.  */
void call_continue(pid_t pid, pid_t tid, const struct call_note *note);

/* Before the thread runs again: takes the time that it was held off its sequel's timeout.  */
void call_refresh(pid_t pid, pid_t tid);

/* Changes the REGISTERS of a thread in a sequel to those of its own call.  */
void call_see_through(pid_t tid, uint64_t *registers);

#endif
