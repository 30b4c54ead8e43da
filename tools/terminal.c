#include "tools/terminal.h"

#include "lib/base/memory.h"
#include "lib/output/grid.h"
#include "tools/tools.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    NARROWEST_TERMINAL = 40
};

void fit_terminal(FILE *out)
{
    const char *stated = getenv("COLUMNS");
    struct winsize size = {0};

    ioctl(fileno(out), TIOCGWINSZ, &size);

    const long columns =
        stated && *stated && out == stdout ? strtol(stated, NULL, 10) : size.ws_col;
    fit_text_to(columns <= 0                   ? 0
                : columns < NARROWEST_TERMINAL ? NARROWEST_TERMINAL
                                               : (size_t)columns);
}

/* As git has it, less shows colours, and leaves at once if all fits on the screen.  */
FILE *start_pager(void)
{
    const char *pager = getenv("TAGPROF_PAGER") ? getenv("TAGPROF_PAGER") : getenv("PAGER");
    const char *term = getenv("TERM");
    struct winsize size = {0};

    /* A terminal without a size has no screen to fill.  */
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 ||
        (pager ? !*pager : !size.ws_row || !term || strcmp(term, "dumb") == 0))
        return NULL;
    setenv("LESS", "FRX", false);

    /* NOLINTNEXTLINE(cert-env33-c): the variable is a command for the shell.  */
    FILE *stream = popen(pager ? pager : "command -v less >/dev/null && exec less; exec cat", "we");

    /* Ctrl-C is for the pager, which must be gone before the shell prompts again.  */
    if (stream) {
        signal(SIGPIPE, SIG_IGN);
        signal(SIGINT, SIG_IGN);
    }
    return stream;
}

const char *make_temporary_page(void)
{
    static char *path;
    const char *folder = getenv("TMPDIR");

    path = memory_format("%s/tagprof-XXXXXX.html", folder && *folder ? folder : P_tmpdir);

    const int descriptor = mkstemps(path, strlen(".html"));
    if (descriptor < 0) {
        complain("cannot create %s: %s; name a file with -o", path, strerror(errno));
        return NULL;
    }
    close(descriptor);
    return path;
}

bool show_in_browser(const char *path)
{
    char *whole = realpath(path, NULL);
    char *arguments[] = {"sh", "-c", "exec ${BROWSER:-xdg-open} \"$1\"", "sh", whole, NULL};
    int status = -1;
    pid_t child;

    if (whole && posix_spawn(&child, "/bin/sh", NULL, NULL, arguments, environ) == 0)
        waitpid(child, &status, 0);
    if (status)
        complain("no browser could be started; set BROWSER, or open %s yourself", path);
    free(whole);
    return !status;
}
