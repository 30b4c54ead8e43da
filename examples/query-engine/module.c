#include "module.h"
#include "support.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ; /* NOLINT(readability-redundant-declaration): only _GNU_SOURCE declares it */

static char folder[PATH_MAX];
static void *library;

/* The compiler's flags may have left more files than ours. With --coverage, closing the library
   writes one too, so that comes first. */
static void clean_up(void)
{
    if (library)
        dlclose(library);

    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing))
        if (entry->d_name[0] != '.')
            unlinkat(dirfd(listing), entry->d_name, 0);
    closedir(listing);
    rmdir(folder);
}

static void join_path(char path[PATH_MAX], const char *parent, const char *name)
{
    if (snprintf(path, PATH_MAX, "%s/%s", parent, name) >= PATH_MAX)
        fail("the path %s is too long; set TMPDIR to another", parent);
}

static void make_folder(void)
{
    const char *parent = getenv("TMPDIR");

    if (!parent || !*parent)
        parent = "/tmp";
    join_path(folder, parent, "query-engine.XXXXXX");
    if (!mkdtemp(folder))
        fail("cannot make a folder in %s: %s", parent, strerror(errno));
    atexit(clean_up);
}

static void write_source(const struct plan *plan, const char *path)
{
    FILE *file = fopen(path, "w");

    if (!file)
        fail("cannot create %s: %s", path, strerror(errno));
    codegen_write(plan, file);
    if (ferror(file) || fclose(file) != 0)
        fail("cannot write %s: %s", path, strerror(errno));
}

static void run_command(char *const *command)
{
    pid_t child;
    int status;
    int error = posix_spawnp(&child, command[0], NULL, NULL, command, environ);

    if (error != 0)
        fail("cannot run %s: %s", command[0], strerror(error));
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR)
            fail("cannot wait for %s: %s", command[0], strerror(errno));
    if (!WIFEXITED(status) || WEXITSTATUS(status) != 0)
        fail("%s could not compile the queries; give another command after '--'", command[0]);
}

static void compile(char *const *compiler, char *source, char *output)
{
    char *added[] = {"-shared", "-fPIC", source, "-o", output, NULL};
    size_t count = 0;

    while (compiler[count])
        count++;

    char **command = allocate(count + COUNT_OF(added), sizeof *command);
    memcpy(command, compiler, count * sizeof *command);
    memcpy(command + count, added, sizeof added);
    run_command(command);
    free(command);
}

query_function *const *module_load(const struct plan *plan, char *const *compiler)
{
    char source[PATH_MAX];
    char output[PATH_MAX];

    make_folder();
    join_path(source, folder, "queries.c");
    join_path(output, folder, "queries.so");
    write_source(plan, source);
    compile(compiler, source, output);

    library = dlopen(output, RTLD_NOW);
    if (!library)
        fail("%s (was the engine linked with -rdynamic?)", dlerror());

    query_function *const *functions = dlsym(library, QUERIES_SYMBOL);
    if (!functions)
        fail("%s", dlerror());
    return functions;
}
