#include "runtime/recorder/control/remainder.h"

#include "lib/abi/channel.h"
#include "runtime/recorder/kernel/memory.h"
#include "runtime/recorder/kernel/proc.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/io_uring.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum {
    SECOND = 1000000000,
    MILLISECOND = 1000000,
    MEMORY_DEVICES = 1, /* The major number of /dev/zero and /dev/urandom.  */
};

/* A call that waits for the descriptor in its first argument.  */
static const struct transfer {
    long number;
    short direction;
    enum {
        NO_BYTES,
        BUFFER,  /* Its second argument, with the size in the third.  */
        VECTORS, /* The same, for an array of struct iovec.  */
        MESSAGE,
        OTHER_FILE, /* The size is its fourth argument.  */
    } shape;
    int flags; /* Which argument has the MSG_ flags, or 0.  */
} transfers[] = {
    {SYS_write, POLLOUT, BUFFER, 0},        {SYS_writev, POLLOUT, VECTORS, 0},
    {SYS_sendto, POLLOUT, BUFFER, 3},       {SYS_sendmsg, POLLOUT, MESSAGE, 2},
    {SYS_sendfile, POLLOUT, OTHER_FILE, 0}, {SYS_read, POLLIN, BUFFER, 0},
    {SYS_readv, POLLIN, VECTORS, 0},        {SYS_recvfrom, POLLIN, BUFFER, 3},
    {SYS_recvmsg, POLLIN, MESSAGE, 2},
#ifdef SYS_accept
    {SYS_accept, POLLIN, NO_BYTES, 0},
#endif

    {SYS_accept4, POLLIN, NO_BYTES, 0},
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

static const struct transfer *transfer_of(long number)
{
    for (size_t i = 0; i < COUNT_OF(transfers); i++)
        if (transfers[i].number == number)
            return &transfers[i];
    return NULL;
}

static const struct wait *wait_of(long number)
{
    for (size_t i = 0; i < COUNT_OF(waits); i++)
        if (waits[i].number == number)
            return &waits[i];
    return NULL;
}

static bool read_whole(pid_t tid, uint64_t address, void *to, size_t size)
{
    return thread_read_memory(tid, address, to, size) == size;
}

/* Gives REST room for SIZE bytes of data, and returns that.  */
static uint8_t *reserve(struct remainder *rest, size_t size)
{
    rest->data_address = (rest->call.sp - MACHINE_RED_ZONE - size) & -16ULL;
    return array_extend(&rest->data, size);
}

static bool is_stream_socket(int descriptor)
{
    int type = 0;

    getsockopt(descriptor, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type});
    return type == SOCK_STREAM;
}

/* Whether nothing but an error or a signal ends such a call before its last byte.  */
static bool moves_everything(pid_t pid, const struct system_call *call,
                             const struct transfer *transfer)
{
    const uint64_t flags = transfer->flags ? call->arguments[transfer->flags] : 0;
    const int descriptor = borrow_descriptor(pid, (int)call->arguments[0]);
    struct stat status;
    bool does = false;

    if (fstat(descriptor, &status) != 0)
        return false;
    if (S_ISCHR(status.st_mode) && major(status.st_rdev) == MEMORY_DEVICES)
        does = transfer->direction == POLLIN;
    else if ((fcntl(descriptor, F_GETFL) & O_NONBLOCK) || (flags & MSG_DONTWAIT))
        does = false;
    else if (is_stream_socket(descriptor))
        does = transfer->direction == POLLOUT || (flags & MSG_WAITALL);
    else if (transfer->direction == POLLOUT && transfer->shape != OTHER_FILE)
        does = S_ISFIFO(status.st_mode) || isatty(descriptor);
    close(descriptor);
    return does;
}

/* Gives REST, after HEAD bytes of other data, what is left of the COUNT vectors at ADDRESS. Returns
   how many that is.  */
static size_t skip_vectors(pid_t tid, uint64_t address, size_t count, size_t head,
                           struct remainder *rest)
{
    struct iovec vectors[IOV_MAX];
    size_t done = (size_t)rest->call.result;
    size_t first = 0;

    if (count > IOV_MAX || !read_whole(tid, address, vectors, count * sizeof *vectors))
        return 0;
    while (first < count && vectors[first].iov_len <= done)
        done -= vectors[first++].iov_len;
    if (first == count)
        return 0;
    vectors[first] =
        (struct iovec){(char *)vectors[first].iov_base + done, vectors[first].iov_len - done};

    const size_t size = (count - first) * sizeof *vectors;
    memcpy(reserve(rest, head + size) + head, vectors + first, size);
    return count - first;
}

/* Ancillary data goes with a message's first byte, and ends a reception.  */
static bool skip_in_message(pid_t tid, short direction, struct remainder *rest)
{
    struct msghdr message;

    if (!read_whole(tid, rest->call.arguments[1], &message, sizeof message) ||
        (direction == POLLIN && message.msg_controllen))
        return false;

    const size_t count =
        skip_vectors(tid, (uint64_t)message.msg_iov, message.msg_iovlen, sizeof message, rest);
    if (!count)
        return false;
    message = (struct msghdr){.msg_iov = (void *)(rest->data_address + sizeof message),
                              .msg_iovlen = count};
    memcpy(rest->data.items, &message, sizeof message);
    rest->call.arguments[1] = rest->data_address;
    return true;
}

/* Takes the bytes that are done off REST's arguments.  False if none are left.  */
static bool skip_bytes(pid_t tid, const struct transfer *transfer, struct remainder *rest)
{
    uint64_t *arguments = rest->call.arguments;
    const uint64_t done = (uint64_t)rest->call.result;

    reserve(rest, 0);
    switch (transfer->shape) {
    case BUFFER:
        arguments[1] += done;
        return arguments[2] > done && (arguments[2] -= done);
    case VECTORS:
        arguments[2] = skip_vectors(tid, arguments[1], arguments[2], 0, rest);
        arguments[1] = rest->data_address;
        return arguments[2];
    case MESSAGE:
        return skip_in_message(tid, transfer->direction, rest);
    case OTHER_FILE:
        return arguments[3] > done && (arguments[3] -= done);
    default:
        return false;
    }
}

bool remainder_of_transfer(pid_t pid, pid_t tid, const struct system_call *call,
                           struct remainder *rest)
{
    const struct transfer *transfer = transfer_of(call->number);
    const uint64_t done = (uint64_t)call->result;

    *rest = (struct remainder){REMAINDER_OF_BYTES, *call, {0}, 0};
    if (call->number == SYS_getrandom) {
        reserve(rest, 0);
        rest->call.arguments[0] += done;
        return (rest->call.arguments[1] -= done);
    }
    if (!transfer || !skip_bytes(tid, transfer, rest) || !moves_everything(pid, call, transfer)) {
        array_free(&rest->data);
        return false;
    }
    /* A look at the bytes has not taken them.  */
    if (transfer->flags && (call->arguments[transfer->flags] & MSG_PEEK)) {
        rest->kind = REMAINDER_IN_PLACE;
        rest->call = *call;
    }
    return true;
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

    *rest = (struct remainder){
        call->result < 0 ? REMAINDER_IN_PLACE : REMAINDER_AFTER_CALL, *call, {0}, 0};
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

static uint64_t socket_timeout(pid_t pid, const struct system_call *call, short direction)
{
    const int descriptor = borrow_descriptor(pid, (int)call->arguments[0]);
    struct timeval time = {0};

    getsockopt(descriptor, SOL_SOCKET, direction == POLLIN ? SO_RCVTIMEO : SO_SNDTIMEO, &time,
               &(socklen_t){sizeof time});
    close(descriptor);
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_usec * 1000;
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
        return socket_timeout(pid, call, transfer->direction);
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
    *rest = (struct remainder){wait ? REMAINDER_IN_PLACE : REMAINDER_BEFORE_CALL, *call, {0}, 0};
    memcpy(reserve(rest, sizeof data), &data, sizeof data);
    if (wait)
        rest->call.arguments[wait->argument] =
            wait->in_milliseconds ? (left + MILLISECOND - 1) / MILLISECOND : rest->data_address;
    else
        rest->call = (struct system_call){
            {rest->data_address + sizeof data.time, 1, rest->data_address}, .number = SYS_ppoll};
    return true;
}
