#include "runtime/recorder/relay.h"

#include "runtime/recorder/kernel/proc.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* timeout(1) and systemd signal their child first, and then all processes.  The first is held back
   for this many nanoseconds, so that the two merge as they would in the command.  */
static const uint64_t delay = 20000000;

enum {
    WITNESS_PATIENCE_MS = 100
};

void relay_add_signals(sigset_t *signals)
{
    static const int passed_on[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGABRT,   SIGUSR1, SIGUSR2,
                                    SIGALRM, SIGTERM, SIGCONT, SIGURG,    SIGXCPU, SIGVTALRM,
                                    SIGPROF, SIGIO,   SIGPWR,  SIGSTKFLT, SIGWINCH};

    for (size_t i = 0; i < COUNT_OF(passed_on); i++)
        sigaddset(signals, passed_on[i]);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        sigaddset(signals, number);
}

/* Discards one pending signal of this NUMBER.  Returns its sender, 0 for the kernel, or -1.  */
static pid_t take_pending(int number)
{
    sigset_t wanted;
    siginfo_t taken;

    sigemptyset(&wanted);
    sigaddset(&wanted, number);
    return sigtimedwait(&wanted, &taken, &(struct timespec){0}) == number ? taken.si_pid : -1;
}

static _Noreturn void be_witness(int socket)
{
    char path[PATH_MAX] = "";
    sigset_t all;

    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);

    /* `pkill tagprof` is for the recorder alone, and must not find this process.  */
    prctl(PR_SET_NAME, "signal-witness");
    memset(program_invocation_name, '-', strlen(program_invocation_name));

    /* The recorder sends a signal's number; or 0, and then a path.  */
    for (uint8_t number; recv(socket, &number, 1, 0) == 1;) {
        if (!number) {
            recv(socket, path, sizeof path, MSG_WAITALL);
            continue;
        }

        const pid_t sender = take_pending(number);
        const bool has_it = sender >= 0 && sender != getppid();
        send(socket, &has_it, 1, MSG_NOSIGNAL);
    }
    if (*path)
        dprintf(STDERR_FILENO, "tagprof: the recorder was killed; what it had recorded is in %s\n",
                path);
    _exit(0);
}

void relay_leave_word(const struct relay *relay, const char *path)
{
    char message[1 + PATH_MAX] = "";

    snprintf(message + 1, PATH_MAX, "%s", path);
    send(relay->socket, message, sizeof message, MSG_NOSIGNAL);
}

void relay_start(struct relay *relay, pid_t command, int unshared)
{
    int ends[2];

    *relay = (struct relay){.command = command, .socket = -1};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return;

    const pid_t witness = fork();
    if (witness == 0) {
        close(unshared);
        close(ends[0]);
        be_witness(ends[1]);
    }
    close(ends[1]);
    relay->socket = ends[0];
    relay->witness = witness > 0 ? witness : 0;
}

/* Whether the witness had a signal of this NUMBER, which it then forgets.  */
static bool ask_witness(const struct relay *relay, uint8_t number)
{
    bool has_it = false;

    if (!relay->witness || send(relay->socket, &number, 1, MSG_NOSIGNAL) != 1)
        return false;
    /* The group may have been stopped, and only the recorder continued.  */
    while (poll(&(struct pollfd){relay->socket, POLLIN, 0}, 1, WITNESS_PATIENCE_MS) == 0)
        kill(relay->witness, SIGCONT);
    return recv(relay->socket, &has_it, 1, 0) == 1 && has_it;
}

/* Only real-time signals queue.  Of the others, the witness's one may stand for a second that the
   recorder has got meanwhile, or for an earlier one that it has delayed.  */
static void merge_repeats(struct relay *relay, int number)
{
    size_t kept = 0;

    if (number >= SIGRTMIN)
        return;
    while (take_pending(number) >= 0 && ask_witness(relay, (uint8_t)number))
        continue;
    ARRAY_EACH (each, &relay->delayed)
        if (each->received.ssi_signo != (uint32_t)number)
            relay->delayed.items[kept++] = *each;
    relay->delayed.count = kept;
}

/* For a signal that went to the recorder's group, which the command may have left.  Had it been the
   leader, as it would without the recorder, the group that it has made would be this one.  */
static void follow_command(const struct relay *relay, const struct signalfd_siginfo *received)
{
    const pid_t group = getpgid(relay->command);

    if (group == getpgrp())
        return;
    if (group == relay->command && getpgrp() == getpid())
        kill(-group, (int)received->ssi_signo);
    else if (received->ssi_code != SI_KERNEL)
        kill(relay->command, (int)received->ssi_signo);
}

/* The kernel's other signals are about the recorder's own doings, such as its CPU time.  An alarm
   was set before its exec, by someone who meant the command.  */
static bool is_for_command(const struct relay *relay, const struct signalfd_siginfo *received)
{
    const uint32_t number = received->ssi_signo;

    return received->ssi_code <= SI_USER
               ? received->ssi_pid != (uint32_t)relay->command
               : number == SIGHUP || number == SIGCONT || number == SIGALRM;
}

static void pass_on(const struct relay *relay, const struct signalfd_siginfo *received)
{
    if (received->ssi_code == SI_QUEUE)
        sigqueue(relay->command, (int)received->ssi_signo,
                 (union sigval){.sival_ptr = (void *)(uintptr_t)received->ssi_ptr});
    else if (ask_witness(relay, (uint8_t)received->ssi_signo))
        follow_command(relay, received);
    else
        kill(relay->command, (int)received->ssi_signo);
}

void relay_attend(struct relay *relay, int signals)
{
    struct signalfd_siginfo received;
    size_t kept = 0;

    while (read(signals, &received, sizeof received) == sizeof received) {
        if (received.ssi_signo == SIGCHLD)
            continue;
        if (received.ssi_code != SI_QUEUE && ask_witness(relay, (uint8_t)received.ssi_signo)) {
            merge_repeats(relay, (int)received.ssi_signo);
            follow_command(relay, &received);
        } else if (is_for_command(relay, &received)) {
            array_push(&relay->delayed, {monotonic_time() + delay, received});
        }
    }

    const uint64_t now = monotonic_time();
    ARRAY_EACH (each, &relay->delayed) {
        if (each->due <= now)
            pass_on(relay, &each->received);
        else
            relay->delayed.items[kept++] = *each;
    }
    relay->delayed.count = kept;
}

void relay_stop(struct relay *relay)
{
    if (relay->witness && kill(relay->witness, SIGKILL) == 0)
        waitpid(relay->witness, NULL, 0);
    if (relay->socket >= 0)
        close(relay->socket);
    array_free(&relay->delayed);
}
