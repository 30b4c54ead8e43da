/* What the recorder can do to a process through its agent: map and patch code, and give slabs.  */
#ifndef TAGPROF_RECORDER_CONTROL_TARGET_H
#define TAGPROF_RECORDER_CONTROL_TARGET_H

#include "runtime/recorder/control/remote.h"
#include "runtime/recorder/control/session.h"

/* A process.  Its agent takes commands if one of its threads is asking, or if all are stopped.  */
struct target {
    struct session *session;
    uint32_t slab;
    struct slab_entry asker;
    struct message *message;
    struct process *process;
    struct halt *halt;
    const struct remote *remote; /* If all are stopped.  */
};

static inline bool target_is_asking(const struct target *target)
{
    return target->message && !target->remote;
}

struct code_patch {
    uint64_t address; /* In the module's file.  */
    struct patch content;
};

typedef ARRAY(struct code_patch) patch_array;

/* These return 0 or an errno.  A thread that is adopted stays in the halt.  */
int target_patch(struct target *target, const struct mapping *mapping, const patch_array *patches,
                 bool undoes);
int target_map_code(struct target *target, uint64_t address, const byte_array *code);
int target_adopt_thread(struct target *target, pid_t tid);
int target_time_run_time_tags(struct target *target, bool on);

/* SIZE free bytes that jumps from MAPPING can reach, or 0.  */
uint64_t target_free_space_near(const struct target *target, const struct mapping *mapping,
                                size_t size);

/* Lets the agent go on.  */
void target_finish(struct target *target);

#endif
