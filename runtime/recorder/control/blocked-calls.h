/* Stopping a thread ends the system call that it is in.  The kernel starts most calls again, but a
   transfer returns what it has done so far, and some waits fail with EINTR or forget how long they
   have waited.  Such a call gets sequels (sequel.h) for the rest of its bytes and of its time.  */
#ifndef TAGPROF_RECORDER_CONTROL_BLOCKED_CALLS_H
#define TAGPROF_RECORDER_CONTROL_BLOCKED_CALLS_H

#include "runtime/recorder/arch/calls.h"
#include "runtime/recorder/kernel/sleep-time.h"

struct call_note {
    /* These must be seen before a thread is told to stop.  */
    struct sleep sleep;
    struct latest_sleep latest;
    bool ends_at_handler; /* Its call has been set to start again, unless a handler runs.  */
};

struct call_note call_note(pid_t tid);

/* When the thread has stopped: has its call go on as if it had not.  That uses up NOTE's sleep.  */
void call_continue(pid_t pid, pid_t tid, struct call_note *note);

/* Whether a stopped thread is in a call that will start again, unless a handler ends it.  */
bool call_is_cut(pid_t tid);

/* Before the thread runs again: lets its call see the time and the signals that came meanwhile.  */
void call_refresh(pid_t pid, pid_t tid, const struct call_note *note);

/* Changes the REGISTERS of a thread in a sequel to those of its own call.  */
void call_see_through(pid_t tid, uint64_t *registers);

#endif
