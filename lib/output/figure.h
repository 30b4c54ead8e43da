/* Numbers as people read them.  */
#ifndef TAGPROF_OUTPUT_FIGURE_H
#define TAGPROF_OUTPUT_FIGURE_H

#include <stdint.h>

struct figure {
    char text[32];
};

struct figure figure_of_count(uint64_t count);    /* "1,234,567" */
struct figure figure_of_amount(double amount);    /* "1.23M" */
struct figure figure_of_size(double bytes);       /* "1.25 MiB" */
struct figure figure_of_time(double nanoseconds); /* "1.23 ms" */

/* As a time if UNIT is one of time, and otherwise as a plain number.  NAN is "-".  */
struct figure figure_in_unit(double amount, const char *unit);

#endif
