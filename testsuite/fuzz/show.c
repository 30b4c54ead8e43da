#include "testsuite/fuzz/fuzz.h"

#include "lib/base/memory.h"
#include "tools/tools.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* % stands for the file.  */
static const char *const commands[] = {
    "report %",
    "report --limit 3 % %",
    "report --by path,cpu %",
    "report --by thread,process,block --where phase= %",
    "report --format json %",
    "report --format json --by function,line,module % %",
    "report --format csv --by phase,host,rank,symbol %",
    "report --format csv --by operator --where function=main %",
    "report --by task,operator,task.id,physical-line %",
    "report --format json --by request,thread %",
    "report --format html % %",
    "report --format timeline --time ..1 %",
    "report --format folded %",
    "report --format pprof %",
    "report --format callgrind %",
    "report --format lcov %",
    "report --format feedback %",
    "report --format trace %",
    "report --callers m* %",
    "report --callees m* %",
    "report --tree %",
    "report --by wait,user-line --metric blocked_ns %",
    "annotate * %",
    "annotate --asm * %",
    "diff --fail-above 1 % %",
    "diff --format html % %",
    "inspect %",
    "inspect --ranges %",
    "inspect % m*",
};

static const struct {
    const char *name;
    int (*run)(int count, char **arguments);
} tools[] = {{"annotate", annotate_main},
             {"diff", diff_main},
             {"inspect", inspect_main},
             {"report", report_main}};

FILE *new_recording(void)
{
    return fdopen(memfd_create("recording", 0), "wb");
}

void run_command(const char *text, const char *path)
{
    char *command = memory_format("%s", text);
    char *arguments[16] = {0};
    int count = 0;

    for (char *rest = command, *word; (word = strsep(&rest, " ")); count++)
        arguments[count] = *word == '%' ? (char *)path : word;
    optind = 0;
    for (size_t i = 0; i < COUNT_OF(tools); i++)
        if (count && strcmp(arguments[0], tools[i].name) == 0)
            tools[i].run(count, arguments);
    free(command);
}

void show_recording(FILE *file, unsigned way)
{
    char *path = memory_format("/proc/self/fd/%d", fileno(file));

    fflush(file);
    run_command(commands[way % COUNT_OF(commands)], path);
    fclose(file);
    free(path);
}
