/* The agent's start and its end.  */
#include "runtime/agent/agent.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

struct agent agent;

extern char image_variables[] __attribute__((visibility("hidden")));
extern char image_end[] __attribute__((visibility("hidden")));

long own_pid(void)
{
    const long pid = SYSTEM(getpid);

    return failed(pid) ? agent.pid : pid;
}

long own_tid(void)
{
    const long tid = SYSTEM(gettid);
    const uint32_t slab = failed(tid) && own_slab() ? based_head()->owner - 1U : NO_SLAB;

    return !failed(tid) ? tid : slab < SLAB_LIMIT ? agent.control->slabs[slab].tid : agent.pid;
}

bool is_agent_memory(uintptr_t address)
{
    const uintptr_t registry = agent.anchor ? (uintptr_t)registry_of_anchor(agent.anchor) : 0;

    return address - (uintptr_t)agent_enter < AGENT_SIZE ||
           address - (uintptr_t)agent.control < sizeof *agent.control ||
           (registry && address - registry < REGISTRY_SIZE) || is_slab_memory(address) ||
           is_kept_original(address) || is_heap_memory(address);
}

/* The recorder must be able to name this process by the pid that it reports.  The session was
   opened through the recorder's /proc, so that has the recorder's numbers.  */
static bool shares_pid_namespace(void)
{
    char name[16] = "";
    long number = 0;

    SYSTEM(readlinkat, AT_FDCWD, "/proc/self", name, sizeof name - 1);
    for (const char *digit = name; *digit; digit++)
        number = number * 10 + *digit - '0';
    return !number || number == SYSTEM(getpid);
}

/* Lets the recorder tell when the last process of this program has gone.  */
static void lock_program(int session)
{
    const struct flock lock = {.l_type = F_RDLCK, .l_start = agent.program, .l_len = 1};

    if (failed(SYSTEM(fcntl, session, F_OFD_SETLK, &lock)))
        agent.control->lacks_locks = true;
}

/* A process that the recorder attaches to may have no ANCHOR.  */
static void start(struct anchor *anchor, int session)
{
    if (failed(SYSTEM(mmap, image_variables, image_end - image_variables, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1)))
        return;

    long control = SYSTEM(mmap, 0, sizeof(struct control), PROT_READ | PROT_WRITE, MAP_SHARED,
                          session, CONTROL_OFFSET);
    if (failed(control))
        return;
    SYSTEM(madvise, control, sizeof(struct control), MADV_DONTDUMP);
    agent.control = (struct control *)control;
    if (!recorder_listens())
        return;
    if (!shares_pid_namespace()) {
        agent.control->has_other_namespace = true;
        return;
    }

    agent.program = next_number(&agent.control->programs);
    agent.process = next_number(&agent.control->processes);
    if (agent.program >= PROGRAM_LIMIT || (anchor && !share_registry(anchor, session)))
        return;

    lock_program(session);
    agent.pid = SYSTEM(getpid);
    if (agent.control->wants_slabs && machine_base_is_free() && map_fallback(session)) {
        install_sample_handler();
        take_slab();
    }
    agent.anchor = anchor;
    agent.tick_scale = agent.control->tick_scale;
    if (anchor) {
        agent.has_tags = registry_of_anchor(anchor)->levels;
        anchor->agent = machine_stub_entry;
        anchor->journal = write_journal;
    }
}

long restore_program(void)
{
    if (agent.anchor)
        agent.anchor->journal = NULL;
    watch_tags(false, 0);
    stop_sampling();
    watch_signals(false);
    watch_heap(0);
    return restore_code();
}

static long release(bool knows_own_tags)
{
    if (agent.anchor && knows_own_tags)
        unshare_registry(agent.anchor);
    unmap_added_code();
    unmap_heap_memory();
    unmap_slabs();
    /* The next recorder may find this half done, and ask whether the agent is an orphan.  */
    SYSTEM(munmap, __atomic_exchange_n(&agent.control, NULL, __ATOMIC_RELAXED),
           sizeof(struct control));
    return 0;
}

static long operate(enum agent_operation operation, uintptr_t argument)
{
    if (operation == OPERATION_IS_ORPHAN)
        return !agent.control || !recorder_listens();
    if (operation == OPERATION_OWNS_CODE)
        return argument - (uintptr_t)agent_enter < AGENT_SIZE || is_added_code(argument);
    if (!agent.control)
        return operation == OPERATION_OPEN ? -ENOMEM : 0;

    switch (operation) {
    case OPERATION_OPEN:
        return open_message();
    case OPERATION_OBEY:
        return obey(slab_memory((uint32_t)argument));
    case OPERATION_RESTORE:
        return restore_program();
    case OPERATION_OWNS_BASE:
        return is_own_base((long)argument);
    case OPERATION_CHECK_CLOCK:
        check_clock(argument);
        return 0;
    default:
        return release(argument);
    }
}

/* An agent_entry, and more.  */
IMAGE_ENTRY long agent_enter(void *argument, int session)
{
    if (session < 0)
        return operate(session, (uintptr_t)argument);
    start(argument, session);
    return 0;
}
