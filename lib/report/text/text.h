/* What the parts of the report for people share.  */
#ifndef TAGPROF_REPORT_TEXT_TEXT_H
#define TAGPROF_REPORT_TEXT_TEXT_H

#include "lib/output/buffer.h"
#include "lib/output/grid.h"
#include "lib/report/report.h"

#define SAY(report, ...) print_line((report)->out, (report)->with_colour, __VA_ARGS__)

/* head.c: what ran, and how far to trust the numbers.  */
void describe_run(const struct report *report);

/* keys.c: the cells that say what a row is of.  */
void add_key_headings(struct grid *grid, const struct answer *answer);
void add_value(struct grid *grid, const struct report *report, const struct answer *answer,
               const struct row *row, size_t key, int indent);

/* A function's NAME, shortened if it is long and the report allows.  To be freed.  */
char *name_for_people(const struct report *report, const char *name);

/* These end the row, with its source text if there is any.  The first adds all its values before
 * that.  */
void add_values(struct grid *grid, const struct report *report, const struct answer *answer,
                const struct row *row);
void add_source(struct grid *grid, const struct report *report, const struct answer *answer,
                const struct row *row);

/* Prints GRID, and says how many rows were LEFT_OUT.  */
void finish_table(struct grid *grid, const struct report *report, size_t left_out);

/* A cell for a count that IS_KNOWN, marked if the profile's counts are not exact.  */
void add_count(struct grid *grid, const struct profile *profile, bool is_known, quantity count);

/* A cell for an AMOUNT of METRIC.  */
void add_amount(struct grid *grid, const struct profile *profile, uint32_t metric, quantity amount);

/* metrics.c: the lines of the head on balance and on metrics, and the table of counters.  */

/* Whether there are so few samples for each thread that chance makes their imbalance.  */
bool is_spread_by_chance(const struct answer *answer);
void describe_spreads(const struct report *report);
void describe_metrics(const struct report *report);
void print_counters(const struct report *report, size_t limit);

/* values.c: a table of the LIMIT busiest statements, if there are any.  */
void print_values(const struct report *report, size_t limit);

/* resources.c: tables of the first LIMIT rows by KEYS.  The first divides their wall time, and the
   second has only what is blocked.  */
void print_time_split(const struct report *report, const key_array *keys, size_t limit);
void print_wait_places(const struct report *report, const key_array *keys, size_t limit);
void print_heap(const struct report *report, const key_array *keys, size_t limit);

/* strips.c: the timelines of each thread's state, and of the live bytes by KEYS.  */
enum {
    TIMELINE_COLUMNS = 64
};

size_t timeline_columns(void); /* That many, or fewer in a narrow terminal.  */
void print_thread_states(const struct report *report, size_t limit);
void print_live_bytes(const struct report *report, const key_array *keys, size_t limit);

/* Cells for a timeline's heading, and for a strip whose AMOUNTS are darkest at MOST.  */
void add_time_axis(struct grid *grid, struct time_span span);
void add_strip(struct grid *grid, const double *amounts, double most);

/* latency.c: a table of the first LIMIT rows that were timed.  */
void print_latency(const struct report *report, const struct answer *answer, size_t limit);

#endif
