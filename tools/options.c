#include "tools/tools.h"

#include "lib/output/grid.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

static void complain_with(const char *format, va_list arguments)
{
    char message[2000];

    vsnprintf(message, sizeof message, format, arguments);
    print_line(stderr, false, STYLE_PLAIN, "tagprof: %s", message);
}

void complain(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    complain_with(format, arguments);
    va_end(arguments);
}

void usage_error(const char *command, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    complain_with(format, arguments);
    va_end(arguments);
    fprintf(stderr, "Try 'tagprof %s%s--help'.\n", command, *command ? " " : "");
    exit(EXIT_USAGE);
}

int next_option(int count, char **arguments, const struct syntax *syntax)
{
    opterr = false;

    int option = getopt_long(count, arguments, syntax->letters, syntax->options, NULL);
    const char *typed = arguments[optind - 1];
    if (option == 'h') {
        fputs(syntax->help, stdout);
        exit(finish_output(stdout, "standard output") ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    if (option == ':')
        usage_error(syntax->command, "option '%s' needs a value", typed);
    if (option == '?' && strncmp(typed, "--", 2) == 0 && (optopt == 0 || strchr(typed, '=')))
        usage_error(syntax->command, "unknown or ambiguous option '%s'", typed);
    if (option == '?')
        usage_error(syntax->command, "unknown option '-%c'", optopt);
    return option;
}

unsigned long positive_argument(const struct syntax *syntax, const char *option, unsigned long most)
{
    char *end;
    unsigned long number = strtoul(optarg, &end, 10);

    if (*end || optarg[0] < '0' || optarg[0] > '9' || number < 1 || number > most)
        usage_error(syntax->command, "%s takes a whole number from 1 to %lu, not '%s'", option,
                    most, optarg);
    return number;
}

void add_pid_arguments(const struct syntax *syntax, index_array *pids)
{
    for (char *rest = optarg; rest;) {
        optarg = strsep(&rest, ",");
        array_push(pids, (uint32_t)positive_argument(syntax, "-p", INT32_MAX));
    }
}

uint64_t seconds_argument(const struct syntax *syntax, const char *option)
{
    char *end;
    double seconds = strtod(optarg, &end);

    if (*end || !(seconds >= 0.001 && seconds <= 1e9))
        usage_error(syntax->command, "%s takes a number of seconds, such as 10 or 0.5, not '%s'",
                    option, optarg);
    return (uint64_t)(seconds * 1e9);
}

/* It is found from this program, so an installation can be moved.  In the build folder the two lie
   side by side.  */
char *find_plugin(struct failure *failure)
{
    static const char *const places[] = {PLUGIN_FROM_BINDIR, "."};
    char *self = realpath("/proc/self/exe", NULL);
    char *plugin = NULL;

    for (size_t i = 0; self && !plugin && i < COUNT_OF(places); i++) {
        char *path =
            memory_format("%.*s/%s/tagprof.so", (int)(strrchr(self, '/') - self), self, places[i]);
        plugin = realpath(path, NULL);
        free(path);
    }
    if (!plugin)
        failure_set(failure, "there is no tagprof.so in %s beside %s; run 'make install' again",
                    PLUGIN_FROM_BINDIR, self ? self : "this program");
    free(self);
    return plugin;
}

char *pair_argument(const struct syntax *syntax, const char *option, const char *form)
{
    if (!strchr(optarg, '='))
        usage_error(syntax->command, "%s takes %s, not '%s'", option, form, optarg);
    return optarg;
}

bool wants_colour(FILE *out)
{
    const char *term = getenv("TERM");
    const char *no_colour = getenv("NO_COLOR");

    return isatty(fileno(out)) && !(no_colour && *no_colour) &&
           !(term && strcmp(term, "dumb") == 0);
}

bool finish_output(FILE *out, const char *name)
{
    if (fflush(out) == 0 && !ferror(out))
        return true;
    complain("cannot write %s: %s", name, strerror(errno));
    return false;
}
