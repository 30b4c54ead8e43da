/* Bringing an agent into a process that is running already, and taking it out again.  */
#ifndef TAGPROF_RECORDER_ATTACH_ATTACH_H
#define TAGPROF_RECORDER_ATTACH_ATTACH_H

#include "runtime/recorder/count/counting.h"

/* The name of a session's file, while the process has a descriptor for it.  */
#define ATTACHED_SESSION_NAME SESSION_NAME " attached"

/* attach.c: why no agent can be put in the process safely, or null.  */
const char *attach_obstacle(pid_t pid);

/* Stops its threads.  A failure has the cure for the kernel's refusal.  */
bool attach_halt(const struct remote *remote, struct failure *failure);

/* Makes the session in the process, and returns the descriptor that it has there, or -1.  */
int attach_session(const struct remote *remote, struct session *session, struct failure *failure);

/* Starts the agent, closes DESCRIPTOR, and readies every module to count.  */
bool attach_agent(struct counting *counting, const struct remote *remote, int descriptor,
                  bool is_paused, struct failure *failure);

/* withdraw.c: clears away what a recorder has left.  Fails if that one is still at work.  */
bool withdraw_leftovers(const struct remote *remote, struct failure *failure);

/* Ends the counting in process PID and all that it has forked, and lets them go.  */
void withdraw_all(struct counting *counting, pid_t pid);

/* One thread of each process that has slabs and has not ended.  */
typedef ARRAY(struct slab_entry) owner_array;
owner_array living_owners(const struct session *session);

#endif
