/* Starting the command, in two steps so that it can be watched from its first instruction.  */
#ifndef TAGPROF_RECORDER_LAUNCH_H
#define TAGPROF_RECORDER_LAUNCH_H

#include "lib/base/failure.h"
#include "runtime/recorder/control/session.h"
#include "runtime/recorder/relay.h"

#include <signal.h>
#include <sys/resource.h>

struct launch {
    pid_t pid;
    int signals; /* Readable when launch_has_ended has something to do.  */
    int gate;
    int status;
    struct rusage usage;
    sigset_t mask; /* What the command gets, as it would have without the recorder.  */
    struct sigaction on_child;
    struct relay relay;
};

/* From here on, no signal from the terminal, a pipe or a file-size limit ends the recorder; nor,
   if there is to be a command, does any that can be passed on to it.  */
bool launch_hold_signals(struct launch *launch, bool has_command, struct failure *failure);

/* Makes the command's process, which can find SESSION unless that is null.  */
bool launch_prepare(struct launch *launch, char *const *command, const struct session *session,
                    struct failure *failure);

/* Lets it run.  If it cannot, the status is a shell's: 126 or 127.  */
bool launch_release(struct launch *launch, const char *program, struct failure *failure);
void launch_cancel(struct launch *launch);

/* Passes on the signals that were sent to the recorder, and collects the command's status.  */
bool launch_has_ended(struct launch *launch);

#endif
