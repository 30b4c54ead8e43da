/* The recorder's picture of the command's processes and threads.  */
#ifndef TAGPROF_RECORDER_PROCESS_PROCESS_H
#define TAGPROF_RECORDER_PROCESS_PROCESS_H

#include "lib/abi/registry.h"
#include "runtime/recorder/kernel/schedule.h"
#include "runtime/recorder/process/generated.h"
#include "runtime/recorder/arch/entries.h"

struct mapping {
    uint64_t start;
    uint64_t end;
    uint64_t bias;
    struct module *module;
};

/* An instrumented module in a process.  */
struct loaded_module {
    struct mapping mapping;
    bool is_present;
    bool is_early;         /* It is counted already, and has yet to announce itself.  */
    uint64_t silent_inode; /* If it did not announce its coming, and so may go unannounced.  */
    uint64_t counters;     /* Where its sites find its first counter.  */
    uint64_t tables;       /* And its probes their first table, or 0.  */
    uint32_t capacity;     /* What it needs of a sheet, if some are too small for it; or 0.  */
    uint32_t ways;         /* Those that every sheet has.  */
    /* The code added beside it for the sites that are not inline, in each form that they have had.
     */
    struct {
        uint64_t address;
        size_t size;
    } annexes[FORM_COUNT];
    uint64_t call_annex; /* The same, for its timers and probes.  */
    size_t call_annex_size;
};

struct counted_module {
    uint64_t first_slot;
    struct module *module;
    bool has_tables; /* After its counters, one for each probe.  */
};

enum {
    HOOK_ANNEX_SIZE = MACHINE_HOOK_ROOM
};

/* What one exec started, if an agent runs in it; see lib/abi/channel.h.  */
typedef ARRAY(struct mapping) mapping_array;

struct program {
    uint32_t number;
    bool is_prepared;
    bool has_ended;
    bool is_hooked;
    bool uses_slab_base;
    bool watches_heap;
    uint64_t agent;            /* Its address.  */
    uint64_t interruptions_at; /* See struct message for these two.  */
    uint64_t signal_entry;
    number_array hook_annexes;       /* The addresses of those for threads and signals.  */
    stand_in_array call_ends;        /* Of the system calls in those.  */
    const struct registry *registry; /* Mapped while processes use it.  */
    uint32_t users;
    ARRAY(struct counted_module) counted;
    uint64_t slots_used;
    ARRAY(struct module *) tagged; /* Those whose tags its counts follow.  */
    struct table
        last_mappings; /* By pid, the mapping_array of each process with probes that has left it. */
};

struct process {
    pid_t pid;
    uint32_t threads;
    mapping_array mappings; /* Of code, by address.  */
    ARRAY(struct loaded_module) loaded;
    region_array generated; /* From tagprof_map_code, with short tags.  */
    struct sampled_code sampled_code;
    stand_in_array stand_ins; /* For its allocator, by address.  */
    enum {
        PROCESS_AS_STARTED,
        PROCESS_RECORDED,
        PROCESS_PAUSED
    } state;
    bool is_left_out; /* It is followed, but none of its costs are recorded.  */
    bool was_over;    /* At the last sweep.  */
    enum site_form form;
    struct program *program;
    const struct module *executable; /* Or null if that is not known.  */
    struct table announced; /* For each instrumented module, whether its stub has called in.  */
};

struct thread {
    pid_t pid;
    pid_t creator;   /* The thread of its process that made it, or 0.  */
    uint32_t number; /* In the recording, once it is used there.  */
    uint64_t born;   /* 0 if it is not known to be alive.  */
    uint64_t ended;
    struct scheduled_times scheduled; /* When the timekeeper last looked.  */
    struct cpu_times modes;           /* Those of its process, if it is the first thread.  */
    char name[THREAD_NAME_SIZE];
    uint32_t tag;            /* A short one, from tagprof_set.  */
    uint64_t tag_position;   /* In its ring of the journal, plus one.  */
    bool is_hooked_birth;    /* It is one of those in struct processes.  */
    bool was_over;           /* At the last sweep.  */
    uint32_t finely_sampled; /* A bit for each event; see sample/brief-threads.h.  */
};

/* Something that changes what a thread's time goes to.  */
struct thread_news {
    enum news_kind {
        NEWS_BORN,
        NEWS_FOUND, /* It is older than the recording.  This follows NEWS_BORN.  */
        NEWS_ENDED,
        NEWS_SWITCHED_IN,
        NEWS_PREEMPTED,
        NEWS_BLOCKED,
        NEWS_SETTING_TAG, /* Its tag is still the earlier one.  */
        NEWS_SAMPLED,
        NEWS_ASKING,        /* It waits for the recorder, until TIME.  */
        NEWS_TURNING_POINT, /* Its whole process is about to end a phase, or to stop or start.  */
    } kind;
    pid_t pid;
    pid_t tid;
    uint64_t time;
    uint32_t frame; /* These two are a sample's, as the recording numbers them.  */
    uint32_t tag_set;
};

struct listener {
    void (*hear)(void *state, const struct thread_news *news);
    void *state;
};

struct processes {
    struct output *output;
    struct module_cache modules;
    struct table by_pid;
    struct table threads;
    struct table programs;
    const char *why_uncounted; /* What can keep a module from being counted; null if all are off. */
    bool start_paused;
    bool leaves_children;
    uint64_t hooked_births; /* Those that an agent's hook should have seen.  */
    uint64_t thread_time;   /* The lifetimes of the threads that have ended.  */
    ARRAY(struct listener) listeners;
};

static inline void processes_tell(const struct processes *processes, struct thread_news news)
{
    ARRAY_EACH (listener, &processes->listeners)
        listener->hear(listener->state, &news);
}

struct process *process_of(struct processes *processes, pid_t pid);
struct program *program_of(struct processes *processes, uint32_t number);
struct thread *thread_of(struct processes *processes, pid_t pid, pid_t tid);
uint32_t thread_number(struct processes *processes, pid_t pid, pid_t tid);

const struct mapping *process_mapping(const struct process *process, uint64_t address);

/* The same, as it was while process PID ran PROGRAM.  */
const struct mapping *program_mapping(struct processes *processes, struct program *program,
                                      pid_t pid, uint64_t address);

/* The one at ADDRESS, or null.  */
const struct stand_in *process_stand_in(const struct process *process, uint64_t address);

/* Whether ADDRESS is in the agent, or in the code that leads to it from timers.  */
bool process_is_in_agent(const struct process *process, uint64_t address);

/* Whether a thread at ADDRESS has been given a signal, and has yet to run any code for it.  */
static inline bool process_is_at_signal_entry(const struct process *process, uint64_t address)
{
    return process->program && address == process->program->signal_entry;
}

/* Whether it is in the code that leads to the agent from the system calls of threads and signals.
 */
bool process_is_in_hook(const struct process *process, uint64_t address);

/* Where a thread at ADDRESS would be without that code, if it is in a system call there.  Otherwise
   ADDRESS itself.  */
uint64_t process_unhooked_address(const struct process *process, uint64_t address);

static inline bool process_is_paused(const struct processes *processes,
                                     const struct process *process)
{
    return process->is_left_out ||
           (process->state == PROCESS_AS_STARTED ? processes->start_paused
                                                 : process->state == PROCESS_PAUSED);
}

/* What the kernel reports.  */
void process_forked(struct processes *processes, struct process *child,
                    const struct process *parent);
void process_mapped(struct processes *processes, pid_t pid, const struct mapped_file *mapped);
void process_executed(struct processes *processes, pid_t pid);
void thread_born(struct processes *processes, pid_t pid, pid_t tid, pid_t parent_pid,
                 pid_t parent_tid, uint64_t time);
void thread_named(struct processes *processes, pid_t pid, pid_t tid, const char *name);
void thread_ended(struct processes *processes, pid_t pid, pid_t tid, uint64_t time);

/* Reads a thread's name from /proc, if it is still there.  */
void thread_refresh_name(struct processes *processes, pid_t pid, pid_t tid);

/* Reads the mappings from /proc, through thread TID.  */
void process_refresh(struct processes *processes, pid_t pid, pid_t tid);

/* For a fork that the kernel did not report.  TID is one of the CHILD's threads.  */
void process_found_forked(struct processes *processes, struct process *child,
                          const struct process *parent, pid_t tid);

/* What an agent reports.  */
void process_join(struct processes *processes, struct process *process, struct program *program);
void process_announce(struct process *process, struct module *module);

/* Frees what is known of a program that no process runs, once its slabs have been harvested.  */
void program_ended(struct processes *processes, struct program *program);

/* Names the modules that have gone uncounted so far.  Those that come later are not missed.  */
void processes_end_counting(struct processes *processes);

/* idle-modules.c: does nothing until many files have been opened.  */
void processes_close_idle_modules(struct processes *processes);

/* Writes the symbols of the code that was sampled.  */
void processes_write_symbols(struct processes *processes);

/* For a new recording, which defines its threads and modules afresh.  */
void processes_forget_numbers(struct processes *processes);

/* Lets go of all that is still alive, and writes the symbols.  */
void processes_finish(struct processes *processes);
void processes_free(struct processes *processes);

#endif
