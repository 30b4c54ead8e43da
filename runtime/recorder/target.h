/* What the recorder can do to a process: map and patch code through its agent, and stop threads
   to read or set their registers through ptrace.  Threads are stopped only when the process is
   ending, or when they are older than its agent.  */
#ifndef TAGPROF_RECORDER_TARGET_H
#define TAGPROF_RECORDER_TARGET_H

#include "runtime/recorder/halt.h"
#include "runtime/recorder/session.h"

/* A process whose agent is waiting for commands.  */
struct target {
    struct session *session;
    uint32_t slab;
    struct slab_entry asker;
    struct message *message;
    struct process *process;
    struct halt *halt;
};

static inline bool target_is_asking(const struct target *target)
{
    return target->message;
}

struct code_patch {
    uint64_t address; /* In the module's file.  */
    struct patch content;
};

typedef ARRAY(struct code_patch) patch_array;

/* These return 0 or an errno.  A thread that is adopted stays in the halt.  */
int target_patch(struct target *target, const struct mapping *mapping, patch_array *patches);
int target_map_code(struct target *target, uint64_t address, const byte_array *code);
int target_adopt_thread(struct target *target, pid_t tid);

/* SIZE free bytes that jumps from MAPPING can reach, or 0.  */
uint64_t target_free_space_near(const struct target *target, const struct mapping *mapping,
                                size_t size);

/* Lets the agent go on.  */
void target_finish(struct target *target);

#endif
