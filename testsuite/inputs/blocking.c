/* Threads that block in calls which a stop would cut short or start again.  The program prints
   "ready", takes a snapshot for each line that it reads, and at the end of its input lets the
   transfers finish and prints what each call returned.  A wait that times out prints how many
   tenths of its timeout it took.  */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <tagprof.h>
#include <time.h>
#include <unistd.h>

enum {
    SIZE = 3 << 20,
    SECONDS = 4,
};

static unsigned char pattern[SIZE];

struct call {
    const char *name;
    long (*make)(int descriptor);
    enum {
        WRITES_TO_PIPE,
        WRITES,
        READS,
        WAITS
    } kind;
    int ends[2];
    long result;
    pthread_t thread;
};

static long by_write(int descriptor)
{
    return write(descriptor, pattern, SIZE);
}

static long by_send(int descriptor)
{
    return send(descriptor, pattern, SIZE, 0);
}

static struct iovec *thirds(unsigned char *bytes, struct iovec *vectors)
{
    vectors[0] = (struct iovec){bytes, 10};
    vectors[1] = (struct iovec){bytes + 10, SIZE / 2};
    vectors[2] = (struct iovec){bytes + 10 + SIZE / 2, SIZE / 2 - 10};
    return vectors;
}

static long by_writev(int descriptor)
{
    return writev(descriptor, thirds(pattern, (struct iovec[3]){0}), 3);
}

static long by_sendmsg(int descriptor)
{
    return sendmsg(
        descriptor,
        &(struct msghdr){.msg_iov = thirds(pattern, (struct iovec[3]){0}), .msg_iovlen = 3}, 0);
}

static long checked(const unsigned char *bytes, long size)
{
    return size > 0 && memcmp(bytes, pattern, (size_t)size) == 0 ? size : -1;
}

static long by_recv(int descriptor)
{
    static unsigned char bytes[SIZE];

    return checked(bytes, recv(descriptor, bytes, SIZE, MSG_WAITALL));
}

static long by_recvmsg(int descriptor)
{
    static unsigned char bytes[SIZE];
    struct msghdr message = {.msg_iov = thirds(bytes, (struct iovec[3]){0}), .msg_iovlen = 3};

    return checked(bytes, recvmsg(descriptor, &message, MSG_WAITALL));
}

static long by_epoll(int descriptor)
{
    (void)descriptor;
    return epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, SECONDS * 1000) == 0;
}

static long by_sigtimedwait(int descriptor)
{
    sigset_t none;

    (void)descriptor;
    sigemptyset(&none);
    return sigtimedwait(&none, NULL, &(struct timespec){SECONDS, 0}) < 0 && errno == EAGAIN;
}

static long by_timed_read(int descriptor)
{
    const struct timeval timeout = {SECONDS, 0};

    setsockopt(descriptor, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    return read(descriptor, &(char){0}, 1) < 0 && errno == EAGAIN;
}

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void *make_call(void *state)
{
    struct call *call = state;
    const double start = now();

    call->result = call->make(call->ends[1]);
    if (call->kind == WAITS)
        call->result *= (long)((now() - start) * 10 / SECONDS + 0.01);
    close(call->ends[1]);
    return NULL;
}

static void finish(struct call *call)
{
    static unsigned char bytes[SIZE + 1];
    long size = 0;

    if (call->kind == READS)
        send(call->ends[0], pattern + 100, SIZE - 100, MSG_NOSIGNAL);
    for (long got = 1; call->kind <= WRITES && got > 0; size += got)
        got = read(call->ends[0], bytes + size, sizeof bytes - (size_t)size);
    pthread_join(call->thread, NULL);
    printf("%s=%ld\n", call->name,
           call->kind <= WRITES && checked(bytes, size) != call->result ? -1 : call->result);
}

int main(void)
{
    static struct call calls[] = {{"write", by_write, .kind = WRITES_TO_PIPE},
                                  {"writev", by_writev, .kind = WRITES_TO_PIPE},
                                  {"send", by_send, .kind = WRITES},
                                  {"sendmsg", by_sendmsg, .kind = WRITES},
                                  {"recv", by_recv, .kind = READS},
                                  {"recvmsg", by_recvmsg, .kind = READS},
                                  {"epoll_wait", by_epoll, .kind = WAITS},
                                  {"read", by_timed_read, .kind = WAITS},
                                  {"sigtimedwait", by_sigtimedwait, .kind = WAITS}};
    const struct call *const end = calls + sizeof calls / sizeof *calls;
    char line[16];

    for (size_t i = 0; i < SIZE; i++)
        pattern[i] = (unsigned char)(i % 251);
    for (struct call *call = calls; call < end; call++) {
        if (call->kind == WRITES_TO_PIPE ? pipe(call->ends)
                                         : socketpair(AF_UNIX, SOCK_STREAM, 0, call->ends))
            return 1;
        if (call->kind == READS)
            send(call->ends[0], pattern, 100, 0);
        pthread_create(&call->thread, NULL, make_call, call);
    }
    puts("ready");
    fflush(stdout);
    while (fgets(line, sizeof line, stdin))
        tagprof_snapshot("line");
    for (struct call *call = calls; call < end; call++)
        finish(call);
    return 0;
}
