/* The agent's start, and its view of the threads and processes that follow.  */
#include "runtime/agent/agent.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/sched.h>
#include <sys/mman.h>
#include <sys/stat.h>

struct agent agent;

extern char image_variables[] __attribute__((visibility("hidden")));
extern char image_end[] __attribute__((visibility("hidden")));

static uint32_t next_number(uint32_t *count)
{
    return __atomic_add_fetch(count, 1, __ATOMIC_RELAXED);
}

static void take_slab(void)
{
    long base = give_slab(SYSTEM(gettid));

    if (failed(base))
        next_number(&agent.control->slabless);
    else
        machine_set_base(base);
}

/* The recorder must be able to name this process by the pid that it reports.  */
static bool shares_pid_namespace(void)
{
    struct stat status = {.st_ino = agent.control->pid_namespace};

    SYSTEM(newfstatat, AT_FDCWD, "/proc/self/ns/pid", &status, 0);
    return status.st_ino == agent.control->pid_namespace;
}

/* Moves the registry into the session's file, with the tags that it has already.  */
static bool share_registry(struct anchor *anchor, int session)
{
    const struct registry *own = (const struct registry *)((char *)anchor + STUB_PAGE);
    long shared = SYSTEM(mmap, 0, REGISTRY_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, session,
                         registry_offset(agent.program));

    if (failed(shared))
        return false;
    if (own->text_used && own->text_used <= REGISTRY_TEXT_SIZE)
        copy_bytes((void *)shared, own, sizeof *own + own->text_used);
    return !failed(
        SYSTEM(mremap, shared, REGISTRY_SIZE, REGISTRY_SIZE, MREMAP_MAYMOVE | MREMAP_FIXED, own));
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
    if (!recorder_listens() || !shares_pid_namespace())
        return;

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
        anchor->agent = machine_stub_entry;
        anchor->journal = write_journal;
    }
}

/* Closes the ways into the agent that do not ask whether the recorder listens.  */
static long restore(void)
{
    if (agent.anchor)
        agent.anchor->journal = NULL;
    watch_tags(false, 0);
    stop_sampling();
    return restore_code();
}

static long release(void)
{
    unmap_added_code();
    unmap_slabs();
    SYSTEM(munmap, agent.control, sizeof(struct control));
    agent.control = NULL;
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
        return restore();
    case OPERATION_OWNS_BASE:
        return is_own_base((long)argument);
    default:
        return release();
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

static uint64_t clone_flags(const uint64_t *registers, long number)
{
    uint64_t argument = registers[MACHINE_FIRST_ARGUMENT];

    /* A new thread's parent has run on, and the arguments on its stack are gone.  */
    if (number == SYS_clone3)
        return SYSTEM(gettid) != SYSTEM(getpid) ? CLONE_VM | CLONE_THREAD | CLONE_SETTLS
                                                : ((const struct clone_args *)argument)->flags;
    if (number == SYS_clone)
        return argument;
    return number == MACHINE_VFORK ? CLONE_VM | CLONE_VFORK : 0;
}

/* Runs in the new thread or process, before any of the program's code.  */
static void born(uint64_t *registers, uint64_t flags)
{
    next_number(&agent.control->births);

    /* Its parent waits meanwhile, so the two can share a slab.  */
    if ((flags & (CLONE_VM | CLONE_VFORK)) == (CLONE_VM | CLONE_VFORK))
        return;
    if (MACHINE_OWN_BASE & flags)
        machine_set_base(0);

    /* With the recorder gone, no slab would ever be recycled.  */
    if (!recorder_listens())
        return;

    if (!(flags & CLONE_VM)) {
        bool reachable = agent.pid && SYSTEM(getppid) != 0;
        agent.pid = reachable ? SYSTEM(getpid) : 0;
        agent.process = next_number(&agent.control->processes);
    } else if (passes_check(registers[MACHINE_TAGS])) {
        /* Whether the parent's tags get this far depends on the C library.  They never do.  */
        registers[MACHINE_TAGS] = 0;
    }
    if ((flags & CLONE_VM) && (~flags & MACHINE_OWN_BASE))
        next_number(&agent.control->slabless);
    else
        take_slab();
}

static bool makes_task(long number)
{
    return number == SYS_clone || number == SYS_clone3 || number == MACHINE_FORK ||
           number == MACHINE_VFORK;
}

/* With the program's own value in the register, a site would write into the program's data.  */
static void yield_base(const uint64_t *registers)
{
    watch_tags(false, 0);
    ask_recorder(REQUEST_TAKING_BASE, registers);
    if (!agent.pid || !recorder_listens())
        restore_code();
}

static void end_thread(void)
{
    end_timing();
    if (agent.pid && agent.control && agent.control->wants_names)
        leave_thread_name();
}

void agent_hook(uint64_t *registers, long number)
{
    if (number >= 0 && makes_task(number))
        born(registers, clone_flags(registers, number));
    else if (machine_takes_base(registers, number))
        yield_base(registers);
    else if (number == SYS_exit)
        end_thread();
    else if (SYSTEM(getpid) != agent.pid)
        return; /* A vfork child.  */
    else if (number < 0)
        ask_recorder((uint32_t)~number, registers);
    else if (number == SYS_exit_group)
        ask_recorder(REQUEST_EXITING, registers);
    else if (number == SYS_execve || number == SYS_execveat)
        ask_recorder(REQUEST_EXECUTING, registers);
}
