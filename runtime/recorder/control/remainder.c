/* The rest of a wait.  transfers.c has the rest of the bytes.  */
#include "runtime/recorder/control/remainder.h"

#include "runtime/recorder/control/transfers.h"
#include "runtime/recorder/kernel/proc.h"

#include <errno.h>
#include <limits.h>
#include <linux/io_uring.h>
#include <poll.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    SECOND = 1000000000,
    MILLISECOND = 1000000,
};

/* A call with a timeout among its arguments, which the kernel does not count down.  */
static const struct wait {
    long number;
    int argument;
    bool in_milliseconds; /* Or else it points to a struct timespec.  */
} waits[] = {
#ifdef SYS_epoll_wait
    {SYS_epoll_wait, 3, true},
#endif
    {SYS_epoll_pwait, 3, true}, {SYS_epoll_pwait2, 3, false}, {SYS_rt_sigtimedwait, 2, false},
    {SYS_semtimedop, 3, false}, {SYS_io_getevents, 4, false}, {SYS_io_pgetevents, 4, false},
};

static const struct wait *wait_of(long number)
{
    for (size_t i = 0; i < COUNT_OF(waits); i++)
        if (waits[i].number == number)
            return &waits[i];
    return NULL;
}

/* The arguments of io_uring_enter, and two of its flags that old headers lack.  */
enum {
    URING_SUBMISSIONS = 1,
    URING_COMPLETIONS,
    URING_FLAGS,
    URING_EXTRAS,
    URING_ABSOLUTE_TIME = 1 << 5,
    URING_REGISTERED_EXTRAS = 1 << 6,
};

bool may_have_cut_wait(const struct system_call *call)
{
    const uint64_t *arguments = call->arguments;

    return call->number == SYS_io_uring_enter &&
           call->result == (uint32_t)arguments[URING_SUBMISSIONS] &&
           (uint32_t)arguments[URING_COMPLETIONS] &&
           (arguments[URING_FLAGS] & (IORING_ENTER_GETEVENTS | URING_REGISTERED_EXTRAS)) ==
               IORING_ENTER_GETEVENTS;
}

/* They are all zeros unless they can hold a relative timeout.  */
static struct io_uring_getevents_arg uring_extras(pid_t tid, const struct system_call *call)
{
    const uint64_t kind = call->arguments[URING_FLAGS] &
                          (IORING_ENTER_EXT_ARG | URING_ABSOLUTE_TIME | URING_REGISTERED_EXTRAS);
    struct io_uring_getevents_arg extras = {0};

    if (kind == IORING_ENTER_EXT_ARG)
        read_whole(tid, call->arguments[URING_EXTRAS], &extras, sizeof extras);
    return extras;
}

/* It submits nothing, and waits for as long as is LEFT, if that is not null.  */
static void remainder_of_uring(pid_t tid, const struct system_call *call,
                               const struct timespec *left, struct remainder *rest)
{
    struct io_uring_getevents_arg extras = uring_extras(tid, call);

    *rest = (struct remainder){call->result < 0 ? REMAINDER_IN_PLACE : REMAINDER_AFTER_CALL,
                               .call = *call};
    rest->call.arguments[URING_SUBMISSIONS] = 0;

    uint8_t *data = reserve(rest, sizeof extras + sizeof *left);
    if (left) {
        extras.ts = rest->data_address + sizeof extras;
        memcpy(mempcpy(data, &extras, sizeof extras), left, sizeof *left);
        rest->call.arguments[URING_EXTRAS] = rest->data_address;
    }
}

bool may_forget_timeout(long number)
{
    return wait_of(number) || transfer_of(number) || number == SYS_io_uring_enter;
}

static uint64_t timeout_of_transfer(pid_t pid, const struct system_call *call, short direction)
{
    const int descriptor = borrow_descriptor(pid, (int)call->arguments[0]);
    const uint64_t timeout = socket_timeout(descriptor, direction);

    close(descriptor);
    return timeout;
}

uint64_t timeout_of(pid_t pid, pid_t tid, const struct system_call *call)
{
    const struct transfer *transfer = transfer_of(call->number);
    const struct wait *wait = wait_of(call->number);
    const uint64_t argument = wait                                 ? call->arguments[wait->argument]
                              : call->number == SYS_io_uring_enter ? uring_extras(tid, call).ts
                                                                   : 0;
    struct timespec time;

    if (transfer)
        return timeout_of_transfer(pid, call, transfer->direction);
    if (wait && wait->in_milliseconds)
        return (int)argument > 0 ? (uint64_t)(int)argument * MILLISECOND : 0;
    return argument && read_whole(tid, argument, &time, sizeof time) && time.tv_sec < INT_MAX
               ? (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec
               : 0;
}

bool remainder_of_wait(pid_t tid, const struct system_call *call, uint64_t deadline,
                       struct remainder *rest)
{
    const struct transfer *transfer = transfer_of(call->number);
    const struct wait *wait = wait_of(call->number);
    const uint64_t now = monotonic_time();
    const uint64_t left = deadline > now ? deadline - now : 0;
    const struct {
        struct timespec time;
        struct pollfd watched;
    } data = {{(time_t)(left / SECOND), (long)(left % SECOND)},
              {(int)call->arguments[0], transfer ? transfer->direction : 0, 0}};

    if (call->number == SYS_io_uring_enter) {
        /* A request of IORING_OP_TIMEOUT ends a wait for several, but not one that begins later. */
        if (deadline == NO_DEADLINE && (uint32_t)call->arguments[URING_COMPLETIONS] > 1)
            return false;
        remainder_of_uring(tid, call, deadline == NO_DEADLINE ? NULL : &data.time, rest);
        return true;
    }
    /* A filter that lets the program's own call pass might not let ppoll.  */
    if (!wait && (!transfer || thread_confinement(tid) > thread_confinement(getpid())))
        return false;
    *rest = (struct remainder){wait ? REMAINDER_IN_PLACE : REMAINDER_BEFORE_CALL, *call,
                               .timed_out = call->number == SYS_connect ? -EINPROGRESS : -EAGAIN};
    memcpy(reserve(rest, sizeof data), &data, sizeof data);
    if (wait)
        rest->call.arguments[wait->argument] =
            wait->in_milliseconds ? (left + MILLISECOND - 1) / MILLISECOND : rest->data_address;
    else
        rest->call = (struct system_call){
            {rest->data_address + sizeof data.time, 1, rest->data_address}, .number = SYS_ppoll};
    return true;
}
