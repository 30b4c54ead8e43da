#include "runtime/recorder/attach/attach.h"

#include "runtime/recorder/arch/arch.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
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
    const long mode = proc_status_number(getpid(), "Seccomp");
    const long filters = proc_status_number(getpid(), "Seccomp_filters");
    bool found = false;

    ARRAY_EACH (tid, &threads)
        found |= proc_status_number((pid_t)*tid, "Seccomp") > mode ||
                 proc_status_number((pid_t)*tid, "Seccomp_filters") > filters;
    array_free(&threads);
    return found;
}

const char *attach_obstacle(pid_t pid)
{
    if (has_own_filter(pid))
        return "it has a seccomp filter, which might kill it for the system calls that counting "
               "needs";
    if (!shares_pid_namespace(pid))
        return "it is in another pid namespace; run tagprof in its container";
    return NULL;
}

static long yama_scope(void)
{
    FILE *file = fopen("/proc/sys/kernel/yama/ptrace_scope", "re");
    int digit = file ? getc(file) : '0';

    if (file)
        fclose(file);
    return digit - '0';
}

static const char *cure_for_refusal(pid_t pid)
{
    if (geteuid() != 0 && proc_status_number(pid, "Uid") != (long)geteuid())
        return "it is another user's; run tagprof as that user, or as root";
    if (yama_scope() == 3)
        return "kernel.yama.ptrace_scope is 3, which forbids that until the next boot; start the "
               "program with 'tagprof record --paused' instead";
    if (geteuid() != 0 && yama_scope() > 0)
        return "the kernel lets only a process's ancestors do that; run tagprof as root, or "
               "'sudo sysctl kernel.yama.ptrace_scope=0'";
    return "ptrace is denied; run tagprof as root or, in a container, with the capability "
           "SYS_PTRACE";
}

bool attach_halt(const struct remote *remote, struct failure *failure)
{
    const long tracer = proc_status_number(remote->pid, "TracerPid");
    const int error = halt_process(remote->halt, remote->pid);

    if (error == ETIMEDOUT)
        return FAIL(failure, "one of its threads does not stop, as when it waits for a disk");
    if (error && tracer)
        return FAIL(failure, "process %ld traces it already; leave the debugger first", tracer);
    if (error)
        return FAIL(failure, "%s", cure_for_refusal(remote->pid));
    return remote_thread(remote) || FAIL(failure, "it has ended");
}

static void close_remote(const struct remote *remote, int descriptor)
{
    remote_system_call(remote, SYS_close, (uint64_t[6]){(uint64_t)descriptor}, NULL);
}

/* Made by the process, since it may have no right to open a file of the recorder's.  */
int attach_session(const struct remote *remote, struct session *session, struct failure *failure)
{
    const int64_t theirs = remote_system_call(remote, SYS_memfd_create,
                                              (uint64_t[6]){0, MFD_CLOEXEC}, ATTACHED_SESSION_NAME);

    if (theirs < 0) {
        failure_set(failure, "it cannot make the memory to share: %s", strerror((int)-theirs));
        return -1;
    }

    char *path = memory_format("/proc/%d/fd/%d", (int)remote_thread(remote), (int)theirs);
    bool is_made = session_adopt(session, open(path, O_RDWR | O_CLOEXEC), failure);
    free(path);
    if (!is_made)
        close_remote(remote, (int)theirs);
    return is_made ? (int)theirs : -1;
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
    close_remote(remote, descriptor);
    return agent < 0 ? agent : remote_call_agent(remote, (uint64_t)agent, OPERATION_OPEN, 0);
}

bool attach_agent(struct counting *counting, const struct remote *remote, int descriptor,
                  bool is_paused, struct failure *failure)
{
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
    target.process = process_of_slab(counting, &target.asker);
    journal_recall(&counting->sampler->attributor->journal, remote->pid, remote_thread(remote),
                   remote_survey(remote).anchor);
    greet_all_modules(counting, &target);
    switch_process(counting, &target, is_paused);
    session_set_slab_state(session, target.slab, SLAB_RETIRED);
    return true;
}
