/* Bringing an agent into a process that is running already, and taking it out again.  */
#ifndef TAGPROF_RECORDER_ATTACH_ATTACH_H
#define TAGPROF_RECORDER_ATTACH_ATTACH_H

#include "runtime/recorder/count/agents.h"

/* The name of a session's file, while the process has a descriptor for it.  */
#define ATTACHED_SESSION_NAME SESSION_NAME " attached"

/* attach.c: whether an agent can be put in the process without harm.  */
bool attach_is_safe(pid_t pid, struct failure *failure);

/* Stops its threads.  A failure has the cure for the kernel's refusal.  */
bool attach_halt(const struct remote *remote, struct failure *failure);

/* Gives the process the session, making that if there is none.  Sets the DESCRIPTOR that it has
   there.  */
bool attach_session(const struct remote *remote, struct session *session, int *descriptor,
                    struct failure *failure);

/* Starts the agent, closes DESCRIPTOR, and readies every module to count.  */
bool attach_agent(struct agents *agents, const struct remote *remote, int descriptor,
                  bool is_paused, struct failure *failure);

/* withdraw.c: clears away what a recorder has left.  Fails if that one is still at work.  */
bool withdraw_leftovers(const struct remote *remote, struct failure *failure);

/* The same for what this one has left, when it has failed to attach.  False if some stays.  */
bool withdraw_agent(const struct remote *remote);

/* Ends the counting in these processes and all that they have forked, and lets them go.  */
void withdraw_all(struct agents *agents, const index_array *pids);

/* One thread of each process that has slabs and has not ended.  */
typedef ARRAY(struct slab_entry) owner_array;
owner_array living_owners(const struct session *session);

#endif
