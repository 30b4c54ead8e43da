#include "runtime/recorder/attach/attach.h"

#include "runtime/recorder/count/following.h"
#include "runtime/recorder/count/windows.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool shares_pid_namespace(pid_t pid)
{
    char *own = proc_link(getpid(), "ns/pid");
    char *theirs = proc_link(pid, "ns/pid");
    bool is_shared = !own || !theirs || strcmp(own, theirs) == 0;

    free(own);
    free(theirs);
    return is_shared;
}

/* A filter that the recorder has too lets the agent's system calls pass.  */
static bool has_own_filter(pid_t pid)
{
    index_array threads = proc_list(pid, "task");
    const long own = thread_confinement(getpid());
    bool found = false;

    ARRAY_EACH (tid, &threads)
        found |= thread_confinement((pid_t)*tid) > own;
    array_free(&threads);
    return found;
}

bool attach_is_safe(pid_t pid, struct failure *failure)
{
    if (has_own_filter(pid))
        return FAIL(failure, "it has a seccomp filter, which might kill it for the system calls "
                             "that counting needs");
    return shares_pid_namespace(pid) ||
           FAIL(failure, "it is in another pid namespace; run tagprof in its container");
}

bool attach_halt(const struct remote *remote, struct failure *failure)
{
    return halt_process(remote->halt, remote->pid, failure) &&
           (remote_thread(remote) || FAIL(failure, "it has ended"));
}

/* Made by the process, since it may have no right to open a file of the recorder's.  */
static bool make_session(const struct remote *remote, struct session *session, int *descriptor,
                         struct failure *failure)
{
    const int64_t theirs = remote_system_call(remote, SYS_memfd_create,
                                              (uint64_t[6]){0, MFD_CLOEXEC}, ATTACHED_SESSION_NAME);

    if (theirs < 0)
        return FAIL(failure, "it cannot make the memory to share: %s", strerror((int)-theirs));

    char *path = memory_format("/proc/%d/fd/%d", (int)remote_thread(remote), (int)theirs);
    bool is_made = session_adopt(session, open(path, O_RDWR | O_CLOEXEC), failure);
    free(path);
    if (!is_made)
        remote_close(remote, (int)theirs);
    *descriptor = (int)theirs;
    return is_made;
}

bool attach_session(const struct remote *remote, struct session *session, int *descriptor,
                    struct failure *failure)
{
    if (!session->control)
        return make_session(remote, session, descriptor, failure);

    /* Each program locks a byte, and the lock lasts as long as its own opening of the file.  */
    char *path = memory_format("/proc/self/fd/%d", session->descriptor);
    const int opened = open(path, O_RDWR | O_CLOEXEC);
    *descriptor = remote_give_descriptor(remote, opened);
    close(opened);
    free(path);
    return *descriptor >= 0 ||
           FAIL(failure, "it cannot be given the memory to share: %s", strerror(-*descriptor));
}

static bool any_base_is_taken(const struct remote *remote)
{
    ARRAY_EACH (thread, &remote->halt->threads)
        if (thread->pid == remote->pid && !MACHINE_BASE_IS_FREE(arch_slab_base(thread->tid)))
            return true;
    return false;
}

/* Returns the slab of a message from it, or a negated errno.  */
static int64_t start_agent(struct session *session, const struct remote *remote, int descriptor)
{
    const int64_t agent =
        remote_system_call(remote, SYS_mmap,
                           (uint64_t[6]){0, AGENT_SIZE, PROT_READ | PROT_EXEC, MAP_PRIVATE,
                                         (uint64_t)descriptor, AGENT_OFFSET},
                           NULL);

    if (any_base_is_taken(remote))
        session->control->wants_slabs = false;
    if (agent >= 0)
        remote_call_agent(remote, (uint64_t)agent, descriptor, remote_survey(remote).anchor);
    /* A thread may have made it fatal to read the clock, and only the thread itself can tell.  */
    if (agent >= 0 && prctl(PR_GET_TSC, &(int){0}) == 0)
        remote_call_agent_in_all(remote, (uint64_t)agent, OPERATION_CHECK_CLOCK, machine_ticks());
    remote_close(remote, descriptor);
    return agent < 0 ? agent : remote_call_agent(remote, (uint64_t)agent, OPERATION_OPEN, 0);
}

bool attach_agent(struct agents *agents, const struct remote *remote, int descriptor,
                  bool is_paused, struct failure *failure)
{
    struct counting *counting = agents->counting;
    struct session *session = counting->session;
    const int64_t slab = start_agent(session, remote, descriptor);
    struct message *message =
        slab >= 0 && slab < SLAB_LIMIT ? session_slab(session, (uint32_t)slab) : NULL;

    if (!message)
        return FAIL(failure, "its agent did not start: %s",
                    strerror(slab < 0 ? (int)-slab : ENOMEM));

    struct target target = {session, (uint32_t)slab, session->control->slabs[slab],
                            message, NULL,           remote->halt,
                            remote};
    target.process = process_of_slab(session, remote->processes, &target.asker);
    journal_recall(&counting->sampler->attributor->journal, remote->pid, remote_thread(remote),
                   remote_survey(remote).anchor);
    if (remote_survey(remote).has_two_anchors)
        output_notice(remote->processes->output, NOTICE_INEXACT,
                      "some of the process's tags are in code that tagprof 0.1 built, and may be "
                      "mistaken for others; build that again, or record it from its start");
    agents_greet_modules(agents, &target);
    if (counting->heap.attributor)
        output_notice(remote->processes->output, 0,
                      "allocations from before the recording are unknown, so the peak and the "
                      "bytes never freed are of later ones only");
    if (counting->sites.with_tag_counts || counting->heap.attributor)
        recall_tags(remote->processes, &target);
    switch_process(counting, &target, is_paused);
    session_set_slab_state(session, target.slab, SLAB_RETIRED);
    return true;
}
