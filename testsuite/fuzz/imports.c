/* The input is a byte that chooses the report, and another profiler's file.  What follows a line
   of scissors is the file beside it, under each name that a format looks for.  */
#include "lib/base/memory.h"
#include "testsuite/fuzz/fuzz.h"

#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const commands[] = {
    "report %",
    "report --format json --by thread,path % %",
    "report --format csv --by group,function,line %",
    "report --by phase,module,caller,block --derive x=calls/2 %",
    "report --format html %",
    "report --format folded %",
    "report --format pprof %",
    "report --format callgrind %",
    "report --format trace %",
    "report --format timeline %",
    "report --format tau -o imported/tau %",
    "diff --fail-above 1 % %",
    "diff --format json % %",
};

static void write_file(const char *path, const void *data, size_t size)
{
    FILE *file = fopen(path, "wb");

    fwrite(data, 1, size, file);
    fclose(file);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char scissors[] = "\n-8<-\n";
    static const char *const beside[] = {"imported/profile.db", "imported/run.pcf",
                                         "imported/1.a-1-2-b-3-0.metric-db"};
    const uint8_t *cut = size ? memmem(data + 1, size - 1, scissors, strlen(scissors)) : NULL;

    /* That format is perf's to read.  */
    if (!size || memmem(data, size, "PERFILE2", strlen("PERFILE2")))
        return 0;
    mkdir("imported", S_IRWXU);
    write_file("imported/run.prv", data + 1, (cut ? (size_t)(cut - data) : size) - 1);
    for (size_t i = 0; cut && i < COUNT_OF(beside); i++)
        write_file(beside[i], cut + strlen(scissors),
                   (size_t)(data + size - cut) - strlen(scissors));
    run_command(commands[*data % COUNT_OF(commands)], "imported/run.prv");
    nftw("imported", remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    return 0;
}
