/* perf.data, by way of `perf script`, which alone knows all its versions and finds its symbols.  */
#include "lib/import/common/importers.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* What perf has for descriptors, each a file in memory.  */
enum stream {
    STREAM_DATA,
    STREAM_SCRIPT,
    STREAM_COMPLAINTS,
    STREAMS
};

static bool recognises(const struct contents *head)
{
    return contents_start_with(head, "PERFILE2", 8) || contents_start_with(head, "2ELIFREP", 8);
}

static bool write_all(int descriptor, const byte_array *bytes)
{
    ssize_t written = 0;

    for (size_t done = 0; done < bytes->count && written >= 0; done += (size_t)written)
        written = write(descriptor, bytes->items + done, bytes->count - done);
    return written >= 0 && lseek(descriptor, 0, SEEK_SET) == 0;
}

static void run_perf(struct import *import, const int streams[STREAMS])
{
    static const char *const arguments[] = {"perf", "script", "--header", "--ns",       "-F",
                                            "+pid", "-f",     "-i",       "/dev/stdin", NULL};
    posix_spawn_file_actions_t actions;
    char complaint[512] = {0};
    pid_t child;
    int status = 0;

    posix_spawn_file_actions_init(&actions);
    for (int stream = 0; stream < STREAMS; stream++)
        posix_spawn_file_actions_adddup2(&actions, streams[stream], stream);

    const int error =
        posix_spawnp(&child, arguments[0], &actions, NULL, (char **)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error) {
        import_fail(
            import,
            "reading perf.data takes perf (%s); install it, or give the output of 'perf script'",
            strerror(error));
        return;
    }
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    if (status != 0 && pread(streams[STREAM_COMPLAINTS], complaint, sizeof complaint - 1, 0) >= 0)
        import_fail(import, "'perf script' cannot read it: %.*s",
                    (int)strcspn(trimmed(complaint), "\n"), trimmed(complaint));
}

static void read_data(struct import *import)
{
    int streams[STREAMS];
    bool is_ready = true;
    struct stat status;

    /* perf takes the date from the file, and is given a copy.  */
    if (stat(import->path, &status) == 0)
        import_date(import, (double)status.st_mtime);
    for (int stream = 0; stream < STREAMS; stream++)
        is_ready &= (streams[stream] = memfd_create("perf", MFD_CLOEXEC)) >= 0;
    if (is_ready && write_all(streams[STREAM_DATA], &import->contents.bytes))
        run_perf(import, streams);
    else
        import_fail(import, "it cannot be handed to perf: %s", strerror(errno));
    if (!import->has_failed) {
        char *path = memory_format("/proc/self/fd/%d", streams[STREAM_SCRIPT]);
        const struct import outer = import_enter(import, path, false);

        import->path = outer.path;
        import_contents(import, &perf_script_importer);
        import_leave(import, &outer);
        free(path);
    }
    for (int stream = 0; stream < STREAMS; stream++)
        if (streams[stream] >= 0)
            close(streams[stream]);
}

const struct importer perf_data_importer = {"perf-data", .recognises = recognises,
                                            .read_bytes = read_data};
