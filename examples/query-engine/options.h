/* The command line. */

#ifndef OPTIONS_H
#define OPTIONS_H

#include <stdbool.h>
#include <stddef.h>

struct options {
    const char *plan_path;
    char *const *compiler; /* A null-terminated command. */
    size_t rows;
    size_t repeat;
    bool print_code;
    bool verify;
    bool time;
};

/* Returns the options, or exits: with status 0 after --help, and with 1 after a mistake. */
struct options options_parse(char *const *argv);

#endif
