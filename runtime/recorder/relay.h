/* Passing signals on to the command, so that it gets each of them once.

   The recorder stands where the command would have stood, in the command's process group.  A signal
   for the recorder alone, such as a session leader's hang-up, is meant for the command; one for the
   group has reached the command already.  Nothing in a signal tells which it was.  So the group
   gets a third member, the witness: an idle process that blocks all signals, and answers whether it
   has one pending.  */
#ifndef TAGPROF_RECORDER_RELAY_H
#define TAGPROF_RECORDER_RELAY_H

#include "lib/base/array.h"

#include <signal.h>
#include <sys/signalfd.h>

struct delayed_signal {
    uint64_t due;
    struct signalfd_siginfo received;
};

struct relay {
    pid_t command;
    pid_t witness; /* 0 if there is none.  */
    int socket;    /* To the witness, or -1.  */
    ARRAY(struct delayed_signal) delayed;
};

/* Adds to SIGNALS those that are passed on, which the caller is to block.  */
void relay_add_signals(sigset_t *signals);

/* The witness closes the descriptor UNSHARED.  If it cannot be made, a signal that a process sends
   to the group is passed on too.  */
void relay_start(struct relay *relay, pid_t command, int unshared);

/* Has the witness tell the user, if the recorder is killed, that its recording is at PATH.  */
void relay_leave_word(const struct relay *relay, const char *path);

/* Takes in what the signalfd SIGNALS has, and passes on what is due.  Call it at every tick.  */
void relay_attend(struct relay *relay, int signals);
void relay_stop(struct relay *relay);

#endif
