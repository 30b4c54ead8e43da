/* `tagprof COMMAND`, which is also installed as tagprof-COMMAND.  */
#include "tools/tools.h"

#include "lib/base/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const struct command {
    const char *name;
    int (*run)(int count, char **arguments);
} commands[] = {
    {"record", record_main}, {"report", report_main},   {"annotate", annotate_main},
    {"diff", diff_main},     {"top", top_main},         {"inspect", inspect_main},
    {"doctor", doctor_main}, {"db", db_main},           {"calibrate", calibrate_main},
    {"model", model_main},   {"explain", explain_main},
};

static const struct syntax syntax = {
    "",
    "+:h",
    (const struct option[]){{"help", no_argument, NULL, 'h'},
                            {"version", no_argument, NULL, 'V'},
                            {"print-plugin", no_argument, NULL, 'P'},
                            {0}},
    "Usage: tagprof COMMAND [ARGUMENT]...\n"
    "Profile C and C++ programs in their own terms, with exact counts.\n"
    "\n"
    "  gcc -O2 -fplugin=\"$(tagprof --print-plugin)\" prog.c -o prog\n"
    "  tagprof record -- ./prog\n"
    "  tagprof report\n"
    "\n"
    "Commands, each with its own --help:\n"
    "  record     record where the time goes in a command, or in a running process\n"
    "  report     show a profile by tag, function, line or other keys\n"
    "  annotate   show a function's or a tag's source, or its assembly, with their numbers\n"
    "  diff       compare two profiles, and fail if instructions grew\n"
    "  top        watch a running process: its time and its calls per second\n"
    "  explain    say why the hottest code is slow, and what to try\n"
    "  calibrate  measure this machine's caches and branch predictor\n"
    "  model      predict the misses and the time of an access pattern or a branch\n"
    "  db         keep profiles in a database, and follow them across runs\n"
    "  inspect    show a binary's dictionary, spanning trees and counters\n"
    "  doctor     check what works on this machine, and say how to cure what does not\n"
    "\n"
    "Options:\n"
    "  --print-plugin   print the GCC plugin's absolute path\n"
    "  --version        print the version\n"
    "  -h, --help       print this\n",
};

static bool print_plugin(void)
{
    struct failure failure;
    char *plugin = find_plugin(&failure);
    const bool is_found = plugin;

    if (is_found)
        puts(plugin);
    else
        complain("%s", failure.message);
    free(plugin);
    return is_found;
}

static const struct command *command_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(commands[i].name, name) == 0)
            return &commands[i];
    return NULL;
}

int main(int count, char **arguments)
{
    const char *suffix = strrchr(program_invocation_short_name, '-');
    const struct command *command = suffix ? command_named(suffix + 1) : NULL;

    if (command)
        return command->run(count, arguments);

    int option = next_option(count, arguments, &syntax);
    if (option != -1) {
        bool printed = option == 'P' ? print_plugin() : puts("tagprof " PACKAGE_VERSION) >= 0;
        return printed && finish_output(stdout, "standard output") ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    if (optind == count) {
        fputs(syntax.help, stderr);
        return EXIT_USAGE;
    }
    command = command_named(arguments[optind]);
    if (!command)
        usage_error("", "unknown command '%s'", arguments[optind]);

    int first = optind;
    optind = 0;
    return command->run(count - first, arguments + first);
}
