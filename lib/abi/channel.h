/* The memory that the recorder shares with its agents: one sparse file, holding in turn the
   session's header, the agent's code, the control block, the slabs and the registries.

   An agent keeps no descriptor, starts no thread and sends no signal.  It claims slabs by
   compare-and-swap, and talks to the recorder through a slab and two futexes.  Both sides come
   from one release, so unlike lib/abi/stub.h this may change freely.  The exception is what a
   recorder needs to clear up after another: a change to that takes a new SESSION_NAME.  */
#ifndef TAGPROF_ABI_CHANNEL_H
#define TAGPROF_ABI_CHANNEL_H

#include "lib/abi/sheet.h"
#include "lib/abi/stub.h"
#include "machine.h" /* From arch/.  */
#include "lib/abi/timing.h"

#include <stdint.h>

#define SESSION_NAME "tagprof-1"
#define PATCHED_CODE_NAME \
    "tagprof-code" /* Of the files that stand in for some of a module's code.  */

enum {
    AGENT_OFFSET = STUB_PAGE,
    AGENT_SIZE = 896 << 10,                /* With its variables.  */
    AGENT_ERRAND = AGENT_SIZE - STUB_PAGE, /* Where the recorder puts code that calls it.  */
    CONTROL_OFFSET = 1 << 20,
    SLAB_SIZE = 16 << 20,
    /* Each slab starts with this much that is never shared but for a sheet's head at its end.  */
    SLAB_PREFACE = 128 << 10,
    SLAB_ROOM = SLAB_SIZE - SLAB_PREFACE,
    SLAB_LIMIT = 16384,
    PROGRAM_LIMIT = 1 << 22,
    STACK_COPY = 8192,           /* The least that a sample copies of its stack, */
    LARGE_STACK_COPY = 64 << 10, /* and the most.  */
    THREAD_NAME_SIZE = 16,
};

static inline uint64_t preface_offset(uint32_t slab)
{
    return (slab + 1ULL) * SLAB_SIZE;
}

static inline uint64_t slab_offset(uint32_t slab)
{
    return preface_offset(slab) + SLAB_PREFACE;
}

static inline uint64_t registry_offset(uint32_t program)
{
    return preface_offset(SLAB_LIMIT) + (uint64_t)program * REGISTRY_SIZE;
}

enum slab_state {
    SLAB_FREE,
    SLAB_CLAIMED, /* Its owner is filling in the entry.  */
    SLAB_THREAD,
    SLAB_FALLBACK,    /* Used by the threads that have none of their own.  */
    SLAB_ASKING,      /* A message, and it is the recorder's turn.  */
    SLAB_ANSWERED,    /* A message, and it is the agent's turn.  */
    SLAB_RETIRED,     /* For the recorder to clear.  */
    SLAB_SHEETS,      /* Those of the thread whose list it is in.  */
    SLAB_SPARE,       /* Kept for its process's next message.  */
    SLAB_HEAP_COUNTS, /* These two are in lib/abi/heap.h.  */
    SLAB_HEAP_LOG,
};

/* A program is what one exec started; the processes forked from it share its registry and its
   numbering of counters.  Both are numbered by the control block, unlike pids never twice.  */
struct slab_entry {
    uint32_t state;
    int32_t pid;
    int32_t tid;
    uint32_t program;
    uint32_t process;
    uint32_t sheets; /* The next slab in a thread's list of those with its sheets, plus one.  */
    /* In counters: that of each sheet in this one; that of a thread's, or 0 if it has room for all;
       or in a fallback, as many as the program uses.  */
    uint32_t capacity;
};

/* A call of tagprof_set, by thread START, or of tagprof_map_code.  The recorder reads these in step
   with the samples.  */
struct journal_entry {
    uint64_t ticks;
    uint64_t start;
    uint32_t size;
    int32_t pid;
    uint32_t tag;    /* A short one.  */
    uint32_t number; /* Its position plus one.  It is written last.  */
};

enum {
    JOURNAL_SIZE = 1 << 16,
    CODE_JOURNAL = 6, /* The rings before it share the threads.  */
    JOURNAL_RINGS
};

struct journal_ring {
    _Alignas(64) uint64_t written;
    _Alignas(64) struct journal_entry entries[JOURNAL_SIZE];
};

static inline uint32_t journal_of_thread(uint64_t tid)
{
    return (uint32_t)tid % CODE_JOURNAL;
}

/* The kernel's numbers for the clocks that each thread has.  */
enum thread_clock {
    THREAD_USER_TIME = 5,
    THREAD_CPU_TIME = 6,
};

static inline int thread_clock_id(long tid, enum thread_clock clock)
{
    return (int)(~(unsigned)tid << 3 | clock);
}

struct control {
    /* A robust mutex, which the recorder holds for as long as it listens.  */
    _Alignas(64) uint32_t listener[16];
    char path[64];          /* Of this file, under an emulator.  */
    uint64_t sample_period; /* In nanoseconds, or 0 if the agent is not to take samples.  */
    char timed_level[256];
    uint64_t tick_scale; /* See time_of_ticks; 0 if no level is timed.  */
    uint32_t untimed;    /* The steps of threads with no slab, or that interrupted another step.  */
    uint32_t wants_slabs;
    uint32_t doorbell;
    uint32_t programs;
    uint32_t processes;
    uint32_t births;     /* The threads and processes that came through the agent's hook.  */
    uint32_t slabless;   /* Those of them that had to share their parent's slab.  */
    uint32_t slabs_used; /* No entry past these has ever been claimed.  */
    struct slab_entry slabs[SLAB_LIMIT];
    uint32_t wants_names; /* There are no perf events to report the names of threads.  */
    /* Each agent locks the byte of this file that has its program's number.  The lock belongs to
     * the open file, and so lasts until no process has a mapping of that.  */
    uint32_t lacks_locks;   /* One could not.  */
    uint32_t can_move_base; /* Without a system call.  */
    uint32_t
        is_confined; /* A program's seccomp filter has forbidden something that its agent needed. */
    uint32_t touchy_filters; /* How many forbid a call that a stopped thread may go on with.  */
    uint32_t has_other_namespace; /* Of pids: an agent could not start in it.  */
    uint32_t has_stopped_clock;   /* An agent needed the time, and its program forbade that.  */
    uint32_t has_missed_allocations;
    uint64_t tick; /* How often the kernel checks CPU-time timers.  At most the sample period.  */
    uint32_t is_behind;    /* New threads and processes are to wait for the recorder.  */
    uint32_t exits;        /* The requests to exit since the recorder last answered all.  */
    uint32_t sample_clock; /* A thread_clock.  */
    uint32_t lacks_base;   /* The kernel knows nothing of the register that selects a slab.  */
    struct journal_ring journal[JOURNAL_RINGS];
    /* If names are wanted, a thread leaves its own under its slab's number as it ends.  */
    char last_names[SLAB_LIMIT][THREAD_NAME_SIZE];
};

/* A thread's registers, in DWARF's order, and the top of its stack.  */
struct thread_state {
    uint64_t registers[MACHINE_REGISTERS];
    uint64_t stack_size;
};

struct agent_sample {
    uint64_t ticks;
    uint32_t periods; /* That have passed since the last one.  */
    uint32_t cpu;
    struct thread_state state;
    uint8_t stack[LARGE_STACK_COPY]; /* The next sample follows the part that is used.  */
};

/* The room that a sample takes in its ring, with this much of its stack.  */
static inline uint64_t agent_sample_size(uint64_t stack_size)
{
    return sizeof(struct agent_sample) - LARGE_STACK_COPY + (stack_size + 7) / 8 * 8;
}

/* The signal of the agent's timers.  glibc keeps it for itself, so no program blocks it or resets
   its action.  */
#define SAMPLE_SIGNAL 33

enum {
    SAMPLE_RING = 800 << 10, /* In bytes.  */
    SLAB_COUNTERS = (15 << 20) / 8,
    TIMED_SLAB_COUNTERS = (7 << 20) / 8,
};

struct slab {
    union {
        uint64_t counters[SLAB_COUNTERS];
        struct {
            uint64_t fewer_counters[TIMED_SLAB_COUNTERS];
            struct timing timing;
        };
    };
    /* A sample is in one piece, so the last may run over the ring's end.  */
    uint8_t samples[SAMPLE_RING + sizeof(struct agent_sample)];
    /* In the fallback, a bit for each short tag that had some of its work counted without it.  */
    uint8_t uncounted[(REGISTER_LEVELS << FIELD_BITS) / 8];
    uint64_t set_tag; /* The thread's short tag from tagprof_set.  */
    uint64_t written; /* These two count the bytes of samples.  */
    uint64_t read;
    uint64_t lost;
    uint64_t stack_top; /* A little above its outermost frame, or 0.  */
};

static inline struct agent_sample *slab_sample(struct slab *slab, uint64_t position)
{
    return (struct agent_sample *)(slab->samples + position % SAMPLE_RING);
}

/* What the hook gets in place of a system call's number, at an instruction that sets the register
   which selects a slab.  */
enum {
    HOOK_TAKING_BASE = 0x7fff
};

/* An agent's request is a stub_operation, or one of these.  */
enum {
    REQUEST_EXITING = 256, /* The process is about to end.  */
    REQUEST_EXECUTING,     /* It is about to try to become another program.  */
    REQUEST_TAKING_BASE,   /* A thread is about to set the register that selects its slab.  */
    REQUEST_JOINING, /* It has started the recorder itself, and has modules loaded already.  */
    REQUEST_MAPPED,  /* The dynamic linker has mapped code at ADDRESS.  */
    REQUEST_HEAP,    /* Read the heap's events, and answer with the frame_step at ADDRESS.  */

    /* The rest come from a thread that has no work in flight.  */
    REQUEST_ROOM,    /* For more sheets.  ADDRESS is 1 if it has none left; see enum room.  */
    REQUEST_OFFSETS, /* It changes sheets so often that moving its base is too slow.  */
    REQUEST_TAGS,    /* Answer with the nearest tags in its stack, or 0 if they are unknown.  */
    REQUEST_PAUSE,   /* For nothing: it is answered once ended threads have been collected.  */
};

enum room {
    ROOM_NONE,
    ROOM_MORE,
    ROOM_CLEARED, /* Its sheets have been harvested and zeroed.  */
};

/* A recorder that attaches calls the agent's entry itself, with an argument in the anchor's place
   and one of these in the session's.  From the third on, they work in an agent that never started.
 */
enum agent_operation {
    OPERATION_OPEN = -1,      /* Makes a message, and returns its slab.  */
    OPERATION_OBEY = -2,      /* Carries out the command in the message of that slab.  */
    OPERATION_IS_ORPHAN = -3, /* Whether no recorder listens.  */
    OPERATION_RESTORE = -4,   /* Puts back all code as it was, and stops sampling.  */
    OPERATION_OWNS_CODE = -5, /* Whether the agent mapped that address.  */
    OPERATION_OWNS_BASE = -6, /* Whether that base selects one of its slabs.  */
    OPERATION_RELEASE =
        -7, /* Unmaps all but the agent itself.  With 1, drops other processes' tags.  */
    OPERATION_CHECK_CLOCK =
        -8, /* Stops its clock at those ticks, if this thread may not read it. */
};

/* The recorder answers a request with commands, until it is done.  RESULT is each command's
   result, or a negated errno.  */
enum command {
    COMMAND_DONE,
    COMMAND_MAP_CODE,  /* Map SIZE bytes of CODE at ADDRESS, which is free.  */
    COMMAND_PATCH,     /* Apply COUNT patches to the SIZE bytes at ADDRESS, from PATH at OFFSET.  */
    COMMAND_GIVE_SLAB, /* Make a slab for thread COUNT, and tell the base that selects it.  */
    COMMAND_TIME,      /* Time run-time tags, or if COUNT is 0 do not.  */
    /* Have new sheets hold COUNT counters, and tell the least that any sheet in use holds.  */
    COMMAND_FIT_SHEETS,
    COMMAND_FOLLOW_TAGS, /* As the bits of enum following in COUNT say.  */
    /* Give the thread of slab COUNT the sheet for the tags ADDRESS, and tell the base that it
       needs. If ADDRESS is 0, have the thread ask when it next checks.  */
    COMMAND_SEED,
    COMMAND_YIELD_BASE,    /* Leave the register that selects a slab to the program.  */
    COMMAND_WATCH_SIGNALS, /* Their system calls have been hooked.  */
    COMMAND_WATCH_HEAP,    /* As the bits of enum heap_watching in COUNT say.  */
};

enum following {
    FOLLOWING_ON = 1,
    FOLLOWING_BY_BASE = 2,
    FOLLOWING_BY_OFFSET = 4,  /* Every site that is on reads it.  */
    FOLLOWING_MAY_CHANGE = 8, /* To offsets, at the agent's request.  */
};

enum heap_watching {
    HEAP_FREES = 1, /* Once given, this and the last stay.  */
    HEAP_ALLOCATIONS = 2,
    HEAP_HAS_THREADS = 4,
};

/* The agent has a hook for each kind of an allocator's functions.  It gets their four arguments,
   then what runs the original function, and for operator new the function that allocates in its
   place.  */
enum allocator_kind {
    ALLOCATOR_MALLOC,
    ALLOCATOR_MEMALIGN,
    ALLOCATOR_CALLOC,
    ALLOCATOR_POSIX_MEMALIGN,
    ALLOCATOR_REALLOC,
    ALLOCATOR_FREE,
    ALLOCATOR_NEW,
    ALLOCATOR_ALIGNED_NEW,
    ALLOCATOR_KINDS
};

struct patch {
    uint32_t offset;
    uint8_t size;
    uint8_t bytes[11];
};

enum {
    PATCH_LIMIT = 1000000,
    CODE_LIMIT = 15 << 20,
    EXIT_STACK_COPY = 64 << 10
};

/* The code that signals have interrupted, and that their handlers have not returned to.  */
enum {
    FAULT_PLACES = 256
};
struct interruptions {
    uint64_t sum; /* Of its addresses.  */
    struct fault_place {
        uint64_t pc;
        uint64_t count;
    } faults[FAULT_PLACES]; /* The part of that at instructions that have faulted.  */
};

struct message {
    uint32_t request;
    uint32_t command;
    int64_t result;
    uint64_t answer;  /* The recorder's, with COMMAND_DONE.  */
    uint64_t agent;   /* Its address.  */
    uint64_t hook;    /* The address of the agent's system-call hook.  */
    uint64_t timer;   /* And of those for timers' sites, */
    uint64_t probe;   /* for probes, */
    uint64_t settler; /* and for sites that need a sheet.  */
    uint64_t allocators[ALLOCATOR_KINDS + 1];
    uint64_t counters;      /* Where a site finds counter 0, or 0 if the agent cannot count.  */
    uint64_t fallback;      /* The number of that slab.  */
    uint64_t interruptions; /* The sum that runtime/agent/signals.c keeps, and its address.  */
    uint64_t interruptions_at;
    uint64_t signal_entry; /* What the kernel calls in place of the program's handlers.  */
    uint64_t address;
    uint64_t size;
    uint64_t offset;
    uint64_t count;
    uint64_t inode;  /* Of the file at PATH.  */
    uint64_t undoes; /* The patches put back what was there.  */
    uint64_t guard;  /* The code has this protection too.  */
    char path[4096];
    char texts[2][2048]; /* The arguments of a snapshot or of metadata.  */
    struct thread_state state;
    union {
        uint8_t stack[EXIT_STACK_COPY];
        uint8_t code[CODE_LIMIT];
        struct patch patches[PATCH_LIMIT];
    };
};

_Static_assert(sizeof(struct slab) <= SLAB_ROOM && sizeof(struct message) <= SLAB_ROOM,
               "each must fit in a slab");
_Static_assert(CONTROL_OFFSET + sizeof(struct control) <= SLAB_SIZE,
               "it must end before the first");

#endif
