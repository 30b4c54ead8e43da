/* The agent: the recorder's hands inside a process.  The stub maps it, so it reaches static
   programs as well as dynamic ones, and is absent from processes with no instrumented code.
   Whatever fails in it, the program runs on.  */
#ifndef TAGPROF_AGENT_AGENT_H
#define TAGPROF_AGENT_AGENT_H

#include "lib/abi/channel.h"
#include "runtime/bare/bare.h"

#pragma GCC visibility push(hidden)

/* sandbox.c: the agent's own system calls fail with EPERM where a filter of the program's would
   mind them.  */
long permitted_system_call(long number, long a, long b, long c, long d, long e, long f);
#undef SYSTEM_CALLER
#define SYSTEM_CALLER permitted_system_call

/* Makes one that the program asked for.  */
static inline long program_system_call(long number, const long *arguments)
{
    return system_call(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
                       arguments[5]);
}

/* These stand in for the program's system calls, and return their results.  */
long watch_sandbox(long number, const long *arguments); /* prctl and seccomp */
long change_action(const long *arguments);              /* rt_sigaction */
long lock_all(const long *arguments);                   /* mlockall */

enum {
    SMALLEST_PAGE = 4096,
    WIPE_ON_FORK = 18, /* For madvise, since Linux 4.14.  */
};

struct agent {
    struct control *control;
    uintptr_t fallback; /* The slab that a thread uses when its base is 0.  */
    long pid;           /* 0 once the process is beyond the recorder's reach.  */
    struct anchor *anchor;
    const uint32_t *has_tags; /* The first level in its registry.  */
    uint64_t tick_scale;
    uint64_t last_ticks; /* 0 until the program forbids itself the clock.  */
    uint32_t program;
    uint32_t process;
    uint32_t following; /* See enum following.  */
    uint32_t fallback_slab;
    uint32_t spare; /* A slab that is kept for messages, plus one.  */
    uint32_t is_taking_slab;
    struct interruptions interruptions; /* See signals.c.  */
    bool is_timing;
    bool has_yielded; /* The program uses the register that selects a slab.  */
};

extern struct agent agent;

/* agent.c */
long agent_enter(void *argument, int session);
bool is_agent_memory(uintptr_t address);

/* Closes the ways into the agent that do not ask whether the recorder listens.  */
long restore_program(void);

/* These two are right under a seccomp filter too.  */
long own_pid(void);
long own_tid(void);

/* False in a vfork child, and in a process that is beyond the recorder's reach.  */
static inline bool is_known_process(void)
{
    return agent.pid && own_pid() == agent.pid;
}

static inline bool is_vfork_child(void)
{
    return agent.pid && own_pid() != agent.pid;
}

/* For OPERATION_CHECK_CLOCK.  */
void check_clock(uint64_t ticks);

/* Where reading the clock would be fatal, it stands still.  */
static inline uint64_t own_ticks(void)
{
    if (__builtin_expect(!agent.last_ticks, true))
        return machine_ticks();
    agent.control->has_stopped_clock = true;
    return agent.last_ticks;
}

static inline uint32_t next_number(uint32_t *count)
{
    return __atomic_add_fetch(count, 1, __ATOMIC_RELAXED);
}

/* system-calls.c: called around the program's system calls, and with
   NUMBER as -1 less the operation, for what stubs pass on.  */
void agent_hook(uint64_t *registers, long number);

/* registry.c: the first may be null.  */
struct registry *registry_of_anchor(struct anchor *anchor);
bool share_registry(struct anchor *anchor, int session);

/* Gives the process a registry of its own, with just the tags that it has been given.  No thread
   may be in the stub.  */
void unshare_registry(struct anchor *anchor);

/* slabs.c */
enum {
    NO_SLAB = SLAB_LIMIT
};
bool recorder_listens(void);
void ring_doorbell(void);
uint32_t claim_slab(long tid, void **memory);
void set_slab_state(uint32_t slab, enum slab_state state);
bool map_fallback(int session);
void *slab_memory(uint32_t slab);
struct slab *own_slab(void); /* Null if the thread has none.  */
bool is_own_base(long base);
bool is_slab_memory(uintptr_t address);
void unmap_slabs(void);
void leave_thread_name(void);

/* Gives thread TID a slab and, if wanted, starts sampling it.  Returns the base that selects the
   slab, or a negated errno.  */
long give_slab(long tid);
void take_slab(void); /* For the calling thread.  */

/* For a new thread or process.  It waits for the recorder now and then, so that short ones cannot
   use up the slabs before theirs are recycled.  */
void keep_pace_with_recorder(const uint64_t *registers);

/* Whether address space is limited; and giving back that of SLAB from offset START to END in its
 * room.  */
bool lacks_address_space(void);
void trim_slab(uint32_t slab, size_t start, size_t end);

/* The base that selects the counters at MEMORY, which is negative if there is none.  */
static inline long base_of(const void *memory)
{
    return (long)((uintptr_t)memory - agent.fallback) + MACHINE_BASE_MARK;
}

/* The head that the calling thread's base selects.  */
static inline volatile MACHINE_OWN struct sheet_head *based_head(void)
{
    return machine_own(agent.fallback - sizeof(struct sheet_head));
}

/* Makes the counters at MEMORY a sheet for no tags, of the thread with that SLAB if there is one.
 */
void start_head(void *memory, uint32_t slab);

/* message.c: the request's arguments are in REGISTERS.  Returns the answer, or 0.  */
uint64_t ask_recorder(uint32_t request, const uint64_t *registers);

/* These return a slab or a command's result, or a negated errno.  */
long open_message(void);
void keep_spare_message(void); /* In case none can be mapped later.  */
long obey(const struct message *message);

/* patch.c: these return 0 or a negated errno.  */
long map_code(const struct message *message);
long patch_code(const struct message *message);
long replace_code(uintptr_t address, size_t size, long copy, uint64_t guard);

/* undo.c */
void note_added_code(uintptr_t address, size_t size);
bool is_added_code(uintptr_t address);
void unmap_added_code(void);
bool is_kept_original(uintptr_t address);

/* ORIGINAL is a copy of the code that MESSAGE is about to patch, and is taken over.  */
void note_original(const struct message *message, long original);
void drop_needless_originals(void);
long restore_code(void);

/* follow.c.  The first is called from a site, with a settling_word, and may change the tags.  */
struct site_state {
    uint64_t tags;
    uint64_t pc; /* In the site's detour, at a point where the stack is as it is at the site.  */
    uint64_t sp;
    uint64_t fp;
    uint64_t link; /* The return address, where a register has it.  */
};
void settle(uint32_t word, struct site_state *site);
void follow_set(uint64_t tag);
void follow_enter(uint64_t tag);
long seed_thread(uint32_t slab, uint64_t tags);
long fit_sheets(uint32_t counters);
void prepare_sheets(void); /* Maps what the calling thread's first ones need.  */

/* signals.c */
void watch_signals(bool on);
struct held_signals {
    bool are_held; /* A seccomp filter may forbid it.  */
    uint64_t mask; /* From before.  */
};
struct held_signals hold_signals(void);
void release_signals(struct held_signals held);

void forget_interruptions(void);
void signal_returns(const void *context);

/* sampling.c */
void install_sample_handler(void);
void start_sampling(uint32_t slab, long tid);
void stop_sampling(void);

/* Does rt_sigreturn's work for CONTEXT, but for the registers.  False if that is not allowed.  */
bool restore_signal_state(const void *context);

/* probes.c: called from a probe, whose table is at that address in the fallback slab.  */
void count_value(uint32_t table, uint64_t value) MACHINE_KEEPS_REGISTERS;

/* timers.c: the first is called from a site, with a timing_word, and the last as a thread ends.  */
void time_site(uint32_t word, uintptr_t stack);
/* For tagprof_set, which shares one reading of the clock with the journal.  */
void time_set(uint64_t tag, uint64_t ticks);
void time_call(enum stub_operation operation, uint64_t tag, uintptr_t stack, uint64_t depth);
void end_timing(void);

/* journal.c: what stubs tell the agent.  The first has them report run-time tags as is needed.  */
void watch_tags(bool is_timing, uint32_t following);
void write_journal(enum stub_operation operation, uint64_t tag, uint64_t start, uint64_t size);

/* allocators.c: fills in the addresses of the hooks for each allocator_kind, and then that of
   their wrapper.  */
void list_allocator_hooks(uint64_t *addresses);

/* origins.c: for code that has just been mapped, where other code may have been.  */
void forget_frame_steps(uintptr_t start, size_t size);

/* heap.c.  The first is COMMAND_WATCH_HEAP.  */
long watch_heap(uint64_t watching);
void note_heap_thread(void);
void forget_heap_counts(uint32_t slab); /* For a slab that has a new thread.  */
bool is_heap_memory(uintptr_t address);
void unmap_heap_memory(void);

/* thread-state.c: where a filter forbids asking, both are false.  */
bool is_readable(uintptr_t address);
bool is_unmapped(uintptr_t address);

/* How much of the stack can be read from TOP on, up to LIMIT.  */
size_t readable_stack(uintptr_t top, size_t limit);

/* Fills STATE, and STACK with up to LIMIT bytes.  */
void capture_thread(const uint64_t *registers, struct thread_state *state, uint8_t *stack,
                    size_t limit);

/* From arch/.  */
extern const char machine_hook[], machine_timer_hook[], machine_probe_hook[], machine_settle_hook[];
extern const char machine_wrapper[]; /* See MACHINE_WRAPPER.  */
uint64_t machine_stub_entry(const void *first, const void *second, enum stub_operation operation);
void machine_signal_return(void);
bool machine_base_is_free(void);
bool machine_set_base(long base);
void machine_move_base(long base); /* The same, faster, on a machine that allows it.  */
void machine_site_registers(const struct site_state *site, uint64_t *registers);
bool machine_takes_base(const uint64_t *registers, long number);
void machine_system_arguments(const uint64_t *registers, long number, long *arguments);
void machine_signal_registers(const void *context, uint64_t *registers);

/* Between a stopped sleep and the restart_syscall that resumes it, a thread is in user code for one
   instruction.  If that is where CONTEXT is, this goes there without rt_sigreturn, which would have
   the kernel forget the sleep.  Otherwise it returns.  */
void machine_resume_sleep(const void *context);

#pragma GCC visibility pop

#endif
