/* What -ltagprof adds to a program.  If TAGPROF_OUTPUT names a file, it starts a recorder for its
   own process, and loads that recorder's agent.  */
#include "lib/abi/channel.h"
#include "runtime/stub/stub.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define OUTPUT_VARIABLE "TAGPROF_OUTPUT"

enum {
    ANSWER_SIZE = 128
};

/* Returns 0 or an errno.  The recorder writes its pid and its session's address to PIPE_END.  */
static int spawn_recorder(char *output, int pipe_end)
{
    char pid[16];
    char *arguments[] = {"tagprof", "record", "--for-caller", "-o", output, "-p", pid, NULL};
    posix_spawn_file_actions_t actions;
    pid_t child;

    snprintf(pid, sizeof pid, "%d", (int)getpid());
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, pipe_end, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDWR, 0);

    int error = posix_spawnp(&child, access(INSTALLED_TOOL, X_OK) == 0 ? INSTALLED_TOOL : "tagprof",
                             &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    while (!error && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
    return error;
}

/* Fills ANSWER, unless there is no recorder.  One that fails says why itself.  */
static void start_recorder(char *output, char answer[ANSWER_SIZE])
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) != 0)
        return;

    const int error = spawn_recorder(output, ends[1]);
    close(ends[1]);
    if (error)
        dprintf(STDERR_FILENO,
                "tagprof: cannot record to %s: running " INSTALLED_TOOL
                " or tagprof on the PATH: %s\n",
                output, strerror(error));
    while (read(ends[0], answer, ANSWER_SIZE - 1) < 0 && errno == EINTR)
        continue;
    close(ends[0]);
}

/* Children then join this recording, rather than each write over it.  */
static void pass_session_on(const char *session)
{
    static char entry[sizeof SESSION_VARIABLE + ANSWER_SIZE];

    snprintf(entry, sizeof entry, SESSION_VARIABLE "=%s", session);
    for (char **each = environ; *each; each++)
        if (strncmp(*each, OUTPUT_VARIABLE "=", sizeof OUTPUT_VARIABLE) == 0)
            *each = entry;
}

static void record_self(void)
{
    char *output = secure_getenv(OUTPUT_VARIABLE);
    const int saved_errno = errno;
    char answer[ANSWER_SIZE] = "";
    char *session;

    if (!output || !*output || getenv(SESSION_VARIABLE))
        return;

    struct anchor *anchor = find_anchor(NULL);
    if (anchor && anchor->agent)
        return;
    start_recorder(output, answer);

    const long recorder = strtol(answer, &session, 10);
    if (anchor && recorder) {
        struct session_name name;

        prctl(PR_SET_PTRACER, recorder);
        pass_session_on(++session);
        name_session(&name, session);
        load_agent(anchor, &name);
    }
    if (anchor && anchor->agent)
        anchor->agent(NULL, NULL, (enum stub_operation)REQUEST_JOINING);
    errno = saved_errno;
}

/* After the stub's constructor, and before any of the program's.  */
static void (*const constructor)(void)
    __attribute__((used, section(".init_array.00001"))) = record_self;
