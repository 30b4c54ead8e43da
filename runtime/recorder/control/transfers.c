#include "runtime/recorder/control/transfers.h"

#include "runtime/recorder/kernel/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/aio_abi.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <termios.h>
#include <unistd.h>

enum {
    MEMORY_DEVICES = 1, /* The major number of /dev/zero and /dev/urandom.  */
};

static const uint64_t everything = UINT64_MAX;

static const struct transfer transfers[] = {
    {SYS_write, POLLOUT, BUFFER, 0},        {SYS_writev, POLLOUT, VECTORS, 0},
    {SYS_pwritev2, POLLOUT, VECTORS, 0},    {SYS_sendto, POLLOUT, BUFFER, 3},
    {SYS_sendmsg, POLLOUT, MESSAGE, 2},     {SYS_sendmmsg, POLLOUT, MESSAGES, 3},
    {SYS_sendfile, POLLOUT, OTHER_FILE, 0}, {SYS_connect, POLLOUT, NO_BYTES, 0},
    {SYS_read, POLLIN, BUFFER, 0},          {SYS_readv, POLLIN, VECTORS, 0},
    {SYS_preadv2, POLLIN, VECTORS, 0},      {SYS_recvfrom, POLLIN, BUFFER, 3},
    {SYS_recvmsg, POLLIN, MESSAGE, 2},      {SYS_recvmmsg, POLLIN, MESSAGES, 3},
#ifdef SYS_accept
    {SYS_accept, POLLIN, NO_BYTES, 0},
#endif

    {SYS_accept4, POLLIN, NO_BYTES, 0},
};

const struct transfer *transfer_of(long number)
{
    for (size_t i = 0; i < COUNT_OF(transfers); i++)
        if (transfers[i].number == number)
            return &transfers[i];
    return NULL;
}

static int socket_option(int descriptor, int name)
{
    int value = 0;

    getsockopt(descriptor, SOL_SOCKET, name, &value, &(socklen_t){sizeof value});
    return value;
}

uint64_t socket_timeout(int descriptor, short direction)
{
    struct timeval time = {0};

    getsockopt(descriptor, SOL_SOCKET, direction == POLLIN ? SO_RCVTIMEO : SO_SNDTIMEO, &time,
               &(socklen_t){sizeof time});
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_usec * 1000;
}

static bool has_more_messages(int descriptor, const struct system_call *call, uint64_t flags)
{
    /* A stream may have taken only a part of the last one, and no other must follow that.  */
    if (call->number == SYS_sendmmsg)
        return socket_option(descriptor, SO_TYPE) != SOCK_STREAM;
    if (flags & MSG_WAITFORONE)
        return false;

    /* Some kernels keep the interruption as the next call's error.  Asking clears it.  */
    const int error = socket_option(descriptor, SO_ERROR);
    return error ? error == EINTR || error == -RESTART_ANYWAY
                 : !call->arguments[4] && !socket_timeout(descriptor, POLLIN);
}

static uint64_t least_from_terminal(int descriptor)
{
    struct termios modes;

    return tcgetattr(descriptor, &modes) == 0 && !(modes.c_lflag & ICANON) && !modes.c_cc[VTIME] &&
                   ioctl(descriptor, TIOCGPTN, &(unsigned){0}) != 0 /* A master ignores them.  */
               ? modes.c_cc[VMIN]
               : 0;
}

/* How much CALL waits for, unless an error or a signal ends it.  */
static uint64_t least_moved(int descriptor, const struct system_call *call,
                            const struct transfer *transfer)
{
    const uint64_t flags = transfer->flags ? call->arguments[transfer->flags] : 0;
    const bool has_own_flags = call->number == SYS_pwritev2 || call->number == SYS_preadv2;
    const bool is_output = transfer->direction == POLLOUT;
    struct stat status;

    if (fstat(descriptor, &status) != 0)
        return 0;
    if (S_ISCHR(status.st_mode) && major(status.st_rdev) == MEMORY_DEVICES)
        return is_output ? 0 : everything;
    if ((fcntl(descriptor, F_GETFL) & O_NONBLOCK) || (flags & MSG_DONTWAIT) ||
        (has_own_flags && (call->arguments[5] & RWF_NOWAIT)))
        return 0;
    if (transfer->shape == MESSAGES)
        return has_more_messages(descriptor, call, flags) ? everything : 0;
    if (socket_option(descriptor, SO_TYPE) == SOCK_STREAM)
        return is_output || (flags & MSG_WAITALL)
                   ? everything
                   : (uint64_t)socket_option(descriptor, SO_RCVLOWAT);
    if (!is_output)
        return least_from_terminal(descriptor);
    return transfer->shape != OTHER_FILE && (S_ISFIFO(status.st_mode) || isatty(descriptor))
               ? everything
               : 0;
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
    case MESSAGES:
        arguments[1] += done * sizeof(struct mmsghdr);
        return MIN((uint32_t)arguments[2], IOV_MAX) > done &&
               (arguments[2] = MIN((uint32_t)arguments[2], IOV_MAX) - done);
    case OTHER_FILE:
        return arguments[3] > done && (arguments[3] -= done);
    default:
        return false;
    }
}

/* For the calls that have no descriptor.  */
static bool skip_others(struct remainder *rest)
{
    uint64_t *arguments = rest->call.arguments;
    const uint64_t done = (uint64_t)rest->call.result;

    if (rest->call.number == SYS_getrandom && arguments[1] > done) {
        arguments[0] += done;
        arguments[1] -= done;
    } else if ((rest->call.number == SYS_io_getevents || rest->call.number == SYS_io_pgetevents) &&
               arguments[1] > done && !arguments[4]) {
        arguments[1] -= done;
        arguments[2] -= done;
        arguments[3] += done * sizeof(struct io_event);
    } else {
        return false;
    }
    reserve(rest, 0);
    return true;
}

/* REST is for all that CALL had room for, and is cut down to what it would have waited for.  */
static bool is_awaited(pid_t pid, const struct system_call *call, const struct transfer *transfer,
                       struct remainder *rest)
{
    const int descriptor = borrow_descriptor(pid, (int)call->arguments[0]);
    const uint64_t least = least_moved(descriptor, call, transfer);
    const uint64_t done = (uint64_t)call->result;

    close(descriptor);
    if (least <= done || transfer->shape != BUFFER)
        return least == everything;
    rest->call.arguments[2] = MIN(rest->call.arguments[2], least - done);
    return true;
}

bool remainder_of_transfer(pid_t pid, pid_t tid, const struct system_call *call,
                           struct remainder *rest)
{
    const struct transfer *transfer = transfer_of(call->number);

    *rest = (struct remainder){REMAINDER_OF_BYTES, .call = *call};
    if (!transfer)
        return skip_others(rest);
    if (!skip_bytes(tid, transfer, rest) || !is_awaited(pid, call, transfer, rest)) {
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
