/* What the parts of the report for people share.  */
#ifndef TAGPROF_REPORT_TEXT_H
#define TAGPROF_REPORT_TEXT_H

#include "lib/report/grid.h"
#include "lib/report/report.h"

#define SAY(report, ...) print_line((report)->out, (report)->with_colour, __VA_ARGS__)

/* text-head.c: what ran, and how far to trust the numbers.  */
void describe_run(const struct report *report);

/* text-keys.c: the cells that say what a row is of.  */
void add_key_headings(struct grid *grid, const struct answer *answer);
void add_value(struct grid *grid, const struct report *report, const struct answer *answer,
               const struct row *row, size_t key, int indent);

/* These end the row, with its source text if there is any.  The first adds all its values before
 * that.  */
void add_values(struct grid *grid, const struct report *report, const struct answer *answer,
                const struct row *row);
void add_source(struct grid *grid, const struct report *report, const struct answer *answer,
                const struct row *row);

/* Prints GRID, and says how many rows were LEFT_OUT.  */
void finish_table(struct grid *grid, const struct report *report, size_t left_out);

/* text-latency.c */
void print_latency(const struct report *report, const struct answer *answer, size_t limit);

#endif
