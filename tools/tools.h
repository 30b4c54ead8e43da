/* What the subcommands share.  Each takes the arguments from its own name on.  */
#ifndef TAGPROF_TOOLS_TOOLS_H
#define TAGPROF_TOOLS_TOOLS_H

#include "lib/base/array.h"

#include "lib/base/failure.h"

#include <getopt.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum {
    EXIT_USAGE = 2,
    USUAL_FREQUENCY = 1000,
    HIGHEST_FREQUENCY = 100000,
};

#define DEFAULT_RECORDING "tagprof.data"

int record_main(int count, char **arguments);
int report_main(int count, char **arguments);
int annotate_main(int count, char **arguments);
int diff_main(int count, char **arguments);
int top_main(int count, char **arguments);
int inspect_main(int count, char **arguments);
int doctor_main(int count, char **arguments);
int db_main(int count, char **arguments);
int calibrate_main(int count, char **arguments);
int model_main(int count, char **arguments);
int explain_main(int count, char **arguments);

/* The plugin's absolute path, to be freed; or null.  */
char *find_plugin(struct failure *failure);

/* Prints a line on standard error, after the program's name.  */
void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The same, with a pointer to COMMAND's help; then exits.  */
_Noreturn void usage_error(const char *command, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

struct syntax {
    const char *command;
    const char *letters;
    const struct option *options;
    const char *help;
};

/* getopt_long, which deals with -h, --help and mistakes itself.  LETTERS start with ':'.  */
int next_option(int count, char **arguments, const struct syntax *syntax);

/* The option's argument, which must be a whole number from 1 to MOST.  */
unsigned long positive_argument(const struct syntax *syntax, const char *option,
                                unsigned long most);

/* The option's argument, a positive number of seconds, in nanoseconds.  */
uint64_t seconds_argument(const struct syntax *syntax, const char *option);
void add_pid_arguments(const struct syntax *syntax, index_array *pids); /* As in -p 7,8.  */

/* The option's argument, which must have an '=' as in FORM.  */
char *pair_argument(const struct syntax *syntax, const char *option, const char *form);

/* Whether OUT is a terminal whose user has not declined colour.  */
bool wants_colour(FILE *out);

/* Flushes OUT, and complains if anything written to it was lost.  */
bool finish_output(FILE *out, const char *name);

#endif
