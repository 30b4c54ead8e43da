#include "options.h"
#include "support.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_ROWS = 1000000,
    DEFAULT_REPEAT = 30
};

static char *const default_compiler[] = {"gcc", "-O2", "-fplugin=tagprof.so", NULL};

static void print_help(void)
{
    printf("usage: query-engine [OPTION]... PLAN [-- COMPILER [FLAG]...]\n"
           "Compiles the queries in the file PLAN, and runs them on generated sales data.\n"
           "\n"
           "  --rows N      the number of sales (default %d)\n"
           "  --repeat N    run each query N times (default %d)\n"
           "  --print-code  print the generated C, and run nothing\n"
           "  --verify      check each result against an interpreter's\n"
           "  --time        print the time spent in queries on standard error\n"
           "\n"
           "The default compiler is: gcc -O2 -fplugin=tagprof.so\n",
           DEFAULT_ROWS, DEFAULT_REPEAT);
}

static size_t parse_count(const char *option, const char *text)
{
    char *end;

    if (!text)
        fail("%s needs a number", option);
    errno = 0;
    long count = strtol(text, &end, 10);
    if (count < 1 || *end != '\0' || errno != 0)
        fail("%s needs a positive whole number, not '%s'", option, text);
    return count;
}

struct options options_parse(char *const *argv)
{
    struct options options = {
        .compiler = default_compiler,
        .rows = DEFAULT_ROWS,
        .repeat = DEFAULT_REPEAT,
    };

    for (argv++; *argv && strcmp(*argv, "--") != 0; argv++) {
        const char *word = *argv;

        if (strcmp(word, "--rows") == 0) {
            options.rows = parse_count(word, *++argv);
        } else if (strcmp(word, "--repeat") == 0) {
            options.repeat = parse_count(word, *++argv);
        } else if (strcmp(word, "--print-code") == 0) {
            options.print_code = true;
        } else if (strcmp(word, "--verify") == 0) {
            options.verify = true;
        } else if (strcmp(word, "--time") == 0) {
            options.time = true;
        } else if (strcmp(word, "--help") == 0) {
            print_help();
            exit(EXIT_SUCCESS);
        } else if (word[0] == '-' || options.plan_path) {
            fail("unexpected argument '%s'; try --help", word);
        } else {
            options.plan_path = word;
        }
    }

    if (!options.plan_path)
        fail("name a plan file, such as examples/query-engine/sales.plan; try --help");
    if (*argv) {
        options.compiler = argv + 1;
        if (!options.compiler[0])
            fail("a compiler must follow '--'");
    }
    return options;
}
