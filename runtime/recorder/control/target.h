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

/* Applies PATCHES to MAPPING's module.  With UNDOES, they put back what was there.  */
bool target_patch(struct target *target, const struct mapping *mapping, patch_array *patches,
                  bool undoes, struct failure *failure);

/* Takes out of PATCHES each site that has an unwanted one first, and returns whether there were
 * any.  */
bool drop_sites(patch_array *patches,
                bool (*is_unwanted)(const void *state, const struct code_patch *patch),
                const void *state);

/* Fills CODE with an annex that would work at ADDRESS.  It may be left empty, if none is needed. */
typedef bool annex_maker(void *state, uint64_t address, byte_array *code, struct failure *failure);

/* Maps an annex of up to SIZE bytes where jumps from MAPPING can reach it.  MAKE may be called
   several times; the last address is the one that is used.  */
bool target_add_annex(struct target *target, const struct mapping *mapping, size_t size,
                      annex_maker *make, void *state, struct failure *failure);

/* Gives thread TID a slab, and leaves it in the halt.  Failing that, it uses the fallback slab,
   which shows at the harvest if it counts anything.  */
void target_adopt_thread(struct target *target, pid_t tid);
void target_time_run_time_tags(struct target *target, bool on);
void target_watch_signals(struct target *target);
void target_yield_base(struct target *target);
bool target_watch_heap(struct target *target, unsigned watching); /* False if it cannot.  */

/* These are COMMAND_FIT_SHEETS and the next two.  A thread that is given TAGS must be the asker, or
   be in the halt.  */
uint32_t target_fit_sheets(struct target *target, uint64_t counters);
void target_follow_tags(struct target *target, uint32_t following);
void target_seed_thread(struct target *target, uint32_t slab, uint64_t tags);

/* Lets its stopped threads go on, unless all are stopped for remote calls.  */
void target_release_threads(struct target *target);

/* Lets the agent go on.  */
void target_finish(struct target *target);

/* As halt_add, for a thread of the target that is to go on later.  */
bool target_halt_thread(const struct target *target, pid_t tid);

/* Loops over the slabs of the target's threads.  */
#define SLAB_EACH(slab, target)                                           \
    for (uint32_t slab = target_next_slab(target, 0); (slab) != NO_INDEX; \
         (slab) = target_next_slab(target, (slab) + 1))
uint32_t target_next_slab(const struct target *target, uint32_t first);

/* The process that owns the slab with this ENTRY, with its program and registry up to date.  */
struct process *process_of_slab(struct session *session, struct processes *processes,
                                const struct slab_entry *entry);

/* Without news of forks, a child is first seen when it asks, or has been sampled.  By then its
   parent may have changed or ended.  This finds those that still run the asker's program.  */
void target_find_children(const struct target *target, struct processes *processes);

/* For PATCHES that replace several instructions: stops the process's other threads, and has any
   that has begun those finish them.  They stay stopped until they are released.  */
bool target_clear_the_way(struct target *target, const struct mapping *mapping,
                          const patch_array *patches, struct failure *failure);

#endif
