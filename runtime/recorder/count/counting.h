/* The recorder's dealings with agents: switching sites on, collecting slabs, and judging whether
   the counts in them are exact.  */
#ifndef TAGPROF_RECORDER_COUNT_COUNTING_H
#define TAGPROF_RECORDER_COUNT_COUNTING_H

#include "runtime/recorder/control/target.h"
#include "runtime/recorder/count/in-flight.h"
#include "runtime/recorder/count/latency.h"
#include "runtime/recorder/count/selection.h"
#include "runtime/recorder/process/sources.h"
#include "runtime/recorder/sample/sampler.h"

/* The frequencies follow from the counters only if the work in flight is known; see flight.h.  So
   counts are exact if, when their process was about to end, each of its threads had ended or was
   seen where it stood, and counted no further.  */
struct ending {
    bool has_counted;
    bool was_seen;
    bool handles_signals;
    bool cancels_threads;
    bool made_long_jump; /* Or ended a thread, which may also be done from a handler.  */
    bool was_cancellable;
};

struct slab_history {
    bool is_sealed;
    uint64_t checksum;      /* When it was sealed.  */
    number_array frozen;    /* If it was read ahead of its harvest.  */
    number_array collected; /* Its counters when it was last harvested.  */
    struct table credits;   /* By function, a number_array: what its next reading gains.  */
};

struct counting {
    struct session *session;
    struct processes *processes;
    struct sampler *sampler;
    bool with_counters;
    struct table endings;   /* By the agent's number for a process.  */
    struct table histories; /* By slab.  */
    struct selection selection;
    struct latency latency;
    struct sources sources;
    pid_t held_at_exit; /* A process that must not end before its recording is whole.  */
    struct target held; /* Once it is waiting for that.  */
    struct halt halt;
    uint64_t halted_at; /* When a process that was ending last had its threads stopped.  */
    number_array counters;
    ARRAY(struct module *) greeted;
};

static inline bool has_sites(const struct counting *counting)
{
    return counting->with_counters || counting->latency.level;
}

/* counting.c: answers the agents, and collects the slabs of threads that have ended.  */
void counting_attend(struct counting *counting);

/* Collects every slab, whoever still uses it.  */
void counting_finish(struct counting *counting);
void counting_free(struct counting *counting);

/* Handles all that happened before now, which an agent's request may be about to change.  */
void catch_up(struct counting *counting);
struct process *process_of_slab(struct counting *counting, const struct slab_entry *entry);

/* For a process whose modules were loaded before there was a recorder.  */
void greet_all_modules(struct counting *counting, struct target *target);

/* Afterwards, so that their process need not wait for it.  */
void write_greeted_modules(struct counting *counting);

/* prepare.c */
void prepare_program(struct counting *counting, struct target *target);

/* sites.c */
void write_counting(struct module *module, struct output *output);
void module_loaded(struct counting *counting, struct target *target, const struct mapping *mapping);

/* Switches all off for good: with the program's own value in that register, a site would write
   into the program's data.  */
void yield_slab_base(struct counting *counting, struct target *target);
void switch_module(struct counting *counting, struct target *target, struct loaded_module *loaded,
                   bool on);

/* timers.c: returns whether MODULE has any for the level that is timed.  */
bool choose_timers(struct counting *counting, struct module *module);

/* calls.c: adds the PATCHES of timers and probes, and returns 0 or an errno.  */
int switch_calls(struct target *target, struct loaded_module *loaded, bool on,
                 patch_array *patches);

/* values.c: the second is given a probe's TABLE, and its GAINS since the last harvest.  */
void choose_probes(struct module *module);
void harvest_probe(struct counting *counting, const struct slab_entry *owner, struct module *module,
                   const struct probe *probe, const uint64_t *table, const uint64_t *gains);

/* windows.c */
void visit_slabs(struct counting *counting, const struct target *target,
                 void (*visit)(struct counting *, uint32_t slab));
void switch_process(struct counting *counting, struct target *target, bool is_paused);

/* The same as pausing, for a process whose code is about to be restored.  */
void close_window(struct counting *counting, struct target *target);

/* Records all that has been counted up to now.  */
void collect_window(struct counting *counting, struct target *target);
void end_phase(struct counting *counting, struct target *target, const char *name);

/* harvest.c */
void seal_slab(struct counting *counting, uint32_t slab);

/* A frozen slab is harvested as it was then.  Skipping discards what it has gained since, and
   freezes it again.  */
void freeze_slab(struct counting *counting, uint32_t slab);
void skip_slab(struct counting *counting, uint32_t slab);
void thaw_slab(struct counting *counting, uint32_t slab);

void credit_slab(struct counting *counting, uint32_t slab, const struct debt *debt,
                 uint64_t amount);

/* Records what has been counted since the last harvest.  */
void harvest_slab(struct counting *counting, uint32_t slab);
void forget_slab(struct counting *counting, uint32_t slab);

/* ending.c */
struct ending *ending_of(struct counting *counting, uint32_t process);
void witness_ending(struct counting *counting, struct target *target);
void judge_endings(struct counting *counting);

#endif
