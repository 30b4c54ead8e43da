#include "runtime/recorder/launch.h"

#include "lib/base/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static const int interruptions[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

bool launch_hold_signals(struct launch *launch, bool has_command, struct failure *failure)
{
    const struct sigaction by_default = {.sa_handler = SIG_DFL};
    sigset_t held;

    sigemptyset(&held);
    sigaddset(&held, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(interruptions); i++)
        sigaddset(&held, interruptions[i]);
    if (has_command)
        relay_add_signals(&held);
    launch->signals = signalfd(-1, &held, SFD_CLOEXEC | SFD_NONBLOCK);
    if (launch->signals < 0)
        return FAIL(failure, "cannot watch for signals: %s", strerror(errno));

    sigaddset(&held, SIGPIPE);
    sigaddset(&held, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &held, &launch->mask);
    sigaction(SIGCHLD, &by_default, &launch->on_child);
    return true;
}

static _Noreturn void run_when_released(const struct launch *launch, int gate, char *const *command)
{
    char go;

    if (read(gate, &go, 1) == 1) {
        sigaction(SIGCHLD, &launch->on_child, NULL);
        sigprocmask(SIG_SETMASK, &launch->mask, NULL);
        execvp(command[0], command);

        int error = errno;
        send(gate, &error, sizeof error, MSG_NOSIGNAL);
    }
    _exit(127);
}

bool launch_prepare(struct launch *launch, char *const *command, const struct session *session,
                    struct failure *failure)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0 || (launch->pid = fork()) < 0)
        return FAIL(failure, "cannot start a process: %s", strerror(errno));
    if (launch->pid == 0) {
        close(ends[0]);
        if (session)
            session_pass_on(session);
        run_when_released(launch, ends[1], command);
    }
    close(ends[1]);
    launch->gate = ends[0];
    relay_start(&launch->relay, launch->pid, launch->gate);
    return true;
}

bool launch_release(struct launch *launch, const char *program, struct failure *failure)
{
    int error = 0;

    /* A successful exec closes the other end.  */
    send(launch->gate, "", 1, MSG_NOSIGNAL);
    if (recv(launch->gate, &error, sizeof error, MSG_WAITALL) != sizeof error) {
        close(launch->gate);
        return true;
    }
    launch_cancel(launch);
    launch->status = error == ENOENT ? 127 : 126;
    if (error == ENOENT && !strchr(program, '/') && access(program, X_OK) == 0)
        return FAIL(failure, "cannot run %s: it is not on the PATH; write ./%s", program, program);
    return FAIL(failure, "cannot run %s: %s", program, strerror(error));
}

void launch_cancel(struct launch *launch)
{
    close(launch->gate);
    waitpid(launch->pid, NULL, 0);
    relay_stop(&launch->relay);
}

bool launch_has_ended(struct launch *launch)
{
    int status;

    relay_attend(&launch->relay, launch->signals);

    /* The others are threads that died while traced, and their processes wait on this.  Asking for
       the usage of each would sum that of all its siblings.  */
    for (siginfo_t ended = {0};
         waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0 && ended.si_pid;
         ended.si_pid = 0) {
        const bool is_command = ended.si_pid == launch->pid;

        if (wait4(ended.si_pid, &status, WNOHANG | __WALL, is_command ? &launch->usage : NULL) <= 0)
            break;
        if (ended.si_pid == launch->relay.witness)
            launch->relay.witness = 0;
        if (is_command && !WIFSTOPPED(status)) {
            launch->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
            relay_stop(&launch->relay);
            return true;
        }
    }
    return false;
}
