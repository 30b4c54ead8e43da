#include "runtime/recorder/wait/cause.h"

#include "lib/base/memory.h"
#include "runtime/recorder/kernel/memory.h"
#include "runtime/recorder/kernel/proc.h"

#include <linux/futex.h>
#include <linux/net.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <sys/syscall.h>

enum {
    MOST_DESCRIPTORS = 16, /* That are looked at, of those that one call waits for.  */
};

/* The calls whose number says it all.  */
static const struct {
    long number;
    struct wait_cause cause;
} plain_calls[] = {
#define CALL(name, state, idleness)        \
    {                                      \
        SYS_##name,                        \
        {                                  \
            STATE_##state, IDLE_##idleness \
        }                                  \
    }
#ifdef SYS_open
    CALL(open, FILE, NEVER),
    CALL(rename, FILE, NEVER),
    CALL(unlink, FILE, NEVER),
    CALL(mkdir, FILE, NEVER),
    CALL(vfork, CHILD, NEVER),
    CALL(pause, SLEEP, UNLESS_TAGGED),
#endif
#ifdef SYS_semop
    CALL(semop, LOCK, IF_UNTAGGED),
#endif
#ifdef SYS_accept
    CALL(accept, NETWORK, UNLESS_TAGGED),
#endif
    CALL(flock, LOCK, NEVER),
    CALL(fcntl, LOCK, NEVER),
    CALL(semtimedop, LOCK, IF_UNTAGGED),
    CALL(openat, FILE, NEVER),
    CALL(newfstatat, FILE, NEVER),
    CALL(statx, FILE, NEVER),
    CALL(getdents64, FILE, NEVER),
    CALL(renameat, FILE, NEVER),
    CALL(unlinkat, FILE, NEVER),
    CALL(mkdirat, FILE, NEVER),
    CALL(execve, FILE, NEVER),
    CALL(close, FILE, NEVER),
    CALL(fsync, FILE, NEVER),
    CALL(fdatasync, FILE, NEVER),
#ifdef SYS_sync_file_range
    CALL(sync_file_range, FILE, NEVER),
#else
    CALL(sync_file_range2, FILE, NEVER),
#endif
    CALL(syncfs, FILE, NEVER),
    CALL(sync, FILE, NEVER),
    CALL(msync, FILE, NEVER),
    CALL(fallocate, FILE, NEVER),
    CALL(ftruncate, FILE, NEVER),
    CALL(copy_file_range, FILE, NEVER),
    CALL(io_getevents, FILE, IF_UNTAGGED),
    CALL(accept4, NETWORK, UNLESS_TAGGED),
    CALL(connect, NETWORK, NEVER),
    CALL(recvfrom, NETWORK, IF_UNTAGGED),
    CALL(recvmsg, NETWORK, IF_UNTAGGED),
    CALL(recvmmsg, NETWORK, IF_UNTAGGED),
    CALL(sendto, NETWORK, NEVER),
    CALL(sendmsg, NETWORK, NEVER),
    CALL(sendmmsg, NETWORK, NEVER),
    CALL(msgrcv, PIPE, IF_UNTAGGED),
    CALL(msgsnd, PIPE, NEVER),
    CALL(mq_timedreceive, PIPE, IF_UNTAGGED),
    CALL(mq_timedsend, PIPE, NEVER),
    CALL(nanosleep, SLEEP, IF_UNTAGGED),
    CALL(clock_nanosleep, SLEEP, IF_UNTAGGED),
    CALL(rt_sigsuspend, SLEEP, UNLESS_TAGGED),
    CALL(rt_sigtimedwait, SLEEP, UNLESS_TAGGED),
    CALL(wait4, CHILD, IF_UNTAGGED),
    CALL(waitid, CHILD, IF_UNTAGGED),
    CALL(clone, CHILD, NEVER),
    CALL(clone3, CHILD, NEVER),
    CALL(io_uring_enter, OTHER, IF_UNTAGGED),
#undef CALL
};

static enum thread_activity state_of_descriptor(pid_t tid, int descriptor)
{
    char *path = memory_format("/proc/%d/fd/%d", (int)tid, descriptor);
    struct stat status;
    const bool is_open = stat(path, &status) == 0;

    free(path);
    if (!is_open)
        return STATE_OTHER;
    if (S_ISSOCK(status.st_mode))
        return STATE_NETWORK;
    return S_ISREG(status.st_mode) || S_ISBLK(status.st_mode) ? STATE_FILE : STATE_PIPE;
}

/* One socket among the DESCRIPTORS makes it a wait for the network.  This frees them.  */
static enum thread_activity state_of_any(pid_t tid, index_array descriptors)
{
    enum thread_activity state = STATE_SLEEP;

    ARRAY_EACH (descriptor, &descriptors)
        if (state != STATE_NETWORK)
            state = state_of_descriptor(tid, (int)*descriptor);
    array_free(&descriptors);
    return state;
}

static index_array polled_descriptors(pid_t tid, const uint64_t *arguments)
{
    struct pollfd polled[MOST_DESCRIPTORS];
    const size_t wanted = arguments[1] < MOST_DESCRIPTORS ? arguments[1] : MOST_DESCRIPTORS;
    const size_t size = thread_read_memory(tid, arguments[0], polled, wanted * sizeof *polled);
    index_array descriptors = {0};

    for (size_t i = 0; i < size / sizeof *polled; i++)
        if (polled[i].fd >= 0)
            array_push(&descriptors, (uint32_t)polled[i].fd);
    return descriptors;
}

static index_array selected_descriptors(pid_t tid, const uint64_t *arguments)
{
    const int limit = (int)arguments[0] < FD_SETSIZE ? (int)arguments[0] : FD_SETSIZE;
    index_array descriptors = {0};

    for (size_t kind = 1; kind <= 2 && limit > 0; kind++) {
        fd_set set;

        FD_ZERO(&set);
        thread_read_memory(tid, arguments[kind], &set, (size_t)(limit + 7) / 8);
        for (int i = 0; i < limit && descriptors.count < MOST_DESCRIPTORS; i++)
            if (FD_ISSET(i, &set))
                array_push(&descriptors, (uint32_t)i);
    }
    return descriptors;
}

static index_array descriptors_in_epoll(pid_t tid, int epoll)
{
    char *name = memory_format("fdinfo/%d", epoll);
    FILE *file = proc_open(tid, name);
    index_array descriptors = {0};
    char line[256];
    unsigned descriptor;

    while (file && descriptors.count < MOST_DESCRIPTORS && fgets(line, sizeof line, file))
        if (sscanf(line, "tfd: %u", &descriptor) == 1)
            array_push(&descriptors, descriptor);
    if (file)
        fclose(file);
    free(name);
    return descriptors;
}

/* The C library's locks, condition variables and joins differ in the value that they wait on.  */
static struct wait_cause cause_of_futex(pid_t pid, const uint64_t *arguments)
{
    const uint32_t operation = (uint32_t)arguments[1] & FUTEX_CMD_MASK;
    const pid_t value = (pid_t)arguments[2];
    const pid_t contended = 2;

    if (operation != FUTEX_WAIT_BITSET && (operation != FUTEX_WAIT || value == contended))
        return (struct wait_cause){STATE_LOCK, IDLE_NEVER};
    if (!(arguments[1] & FUTEX_PRIVATE_FLAG) && value > contended && !thread_is_gone(pid, value))
        return (struct wait_cause){STATE_CHILD, IDLE_IF_UNTAGGED};
    return (struct wait_cause){STATE_LOCK, value ? IDLE_IF_UNTAGGED : IDLE_UNLESS_TAGGED};
}

/* The call that the kernel has taken up again after a stop.  */
static long restarted_call(pid_t tid)
{
    FILE *file = proc_open(tid, "wchan");
    char function[64] = "";

    if (file && !fgets(function, sizeof function, file))
        function[0] = '\0';
    if (file)
        fclose(file);
    return strstr(function, "futex")   ? SYS_futex
           : strstr(function, "poll")  ? SYS_ppoll
           : strstr(function, "sleep") ? SYS_nanosleep
                                       : SYS_restart_syscall;
}

/* On some machines the C library makes these through two calls that take the kind as an argument.
 */
static long call_meant_by(const struct blockage *blockage)
{
#ifdef SYS_socketcall
    const long sockets[] = {
        [SYS_CONNECT] = SYS_connect, [SYS_ACCEPT] = SYS_accept4,   [SYS_ACCEPT4] = SYS_accept4,
        [SYS_RECV] = SYS_recvmsg,    [SYS_RECVFROM] = SYS_recvmsg, [SYS_RECVMSG] = SYS_recvmsg,
        [SYS_RECVMMSG] = SYS_recvmsg};
    const uint16_t kind = (uint16_t)blockage->arguments[0];
    const uint16_t message_send = 11, message_receive = 12; /* See <linux/ipc.h>.  */

    if (blockage->system_call == SYS_socketcall)
        return kind < COUNT_OF(sockets) && sockets[kind] ? sockets[kind] : SYS_sendmsg;
    if (blockage->system_call == SYS_ipc)
        return kind == message_send      ? SYS_msgsnd
               : kind == message_receive ? SYS_msgrcv
                                         : SYS_semtimedop;
#endif
    return blockage->system_call;
}

static struct wait_cause cause_outside_call(pid_t tid)
{
    char *state = proc_status(tid, "State");
    const bool is_stopped = !state || strchr("TtZX", state[0]);

    free(state);
    return (struct wait_cause){is_stopped ? STATE_OTHER : STATE_PAGE_FAULT, IDLE_NEVER};
}

static struct wait_cause cause_of_reading(pid_t tid, int descriptor)
{
    const enum thread_activity state = state_of_descriptor(tid, descriptor);

    return (struct wait_cause){state, state == STATE_FILE ? IDLE_NEVER : IDLE_IF_UNTAGGED};
}

/* The kernel lists all of an epoll's descriptors, which may be thousands, to tell any.  */
static struct wait_cause cause_of_epoll(pid_t tid, int epoll, uint32_t path, struct table *known)
{
    enum thread_activity *state = TABLE_GET(known, path, enum thread_activity);

    if (*state != STATE_NETWORK)
        *state = state_of_any(tid, descriptors_in_epoll(tid, epoll));
    return (struct wait_cause){*state, IDLE_UNLESS_TAGGED};
}

struct wait_cause find_wait_cause(pid_t pid, pid_t tid, const struct blockage *blockage,
                                  uint32_t path, struct table *known)
{
    const uint64_t *arguments = blockage->arguments;
    const long number = blockage->system_call == SYS_restart_syscall ? restarted_call(tid)
                                                                     : call_meant_by(blockage);

    for (size_t i = 0; i < COUNT_OF(plain_calls); i++)
        if (plain_calls[i].number == number)
            return plain_calls[i].cause;

    switch (number) {
    case -1:
        return cause_outside_call(tid);
    case SYS_futex:
        return cause_of_futex(pid, arguments);
    case SYS_read:
    case SYS_readv:
    case SYS_pread64:
    case SYS_preadv:
    case SYS_preadv2:
    case SYS_splice:
        return cause_of_reading(tid, (int)arguments[0]);
    case SYS_write:
    case SYS_writev:
    case SYS_pwrite64:
    case SYS_pwritev:
    case SYS_pwritev2:
    case SYS_sendfile:
        return (struct wait_cause){state_of_descriptor(tid, (int)arguments[0]), IDLE_NEVER};
#ifdef SYS_poll
    case SYS_poll:
#endif
    case SYS_ppoll:
        return (struct wait_cause){state_of_any(tid, polled_descriptors(tid, arguments)),
                                   IDLE_IF_UNTAGGED};
#ifdef SYS__newselect
    case SYS__newselect:
#endif
#ifdef SYS_select
    case SYS_select:
#endif
    case SYS_pselect6:
        return (struct wait_cause){state_of_any(tid, selected_descriptors(tid, arguments)),
                                   IDLE_IF_UNTAGGED};
#ifdef SYS_epoll_wait
    case SYS_epoll_wait:
#endif
#ifdef SYS_epoll_pwait2
    case SYS_epoll_pwait2:
#endif
    case SYS_epoll_pwait:
        return cause_of_epoll(tid, (int)arguments[0], path, known);
    default:
        return (struct wait_cause){STATE_OTHER, IDLE_NEVER};
    }
}
