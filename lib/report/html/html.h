/* What the writers of the HTML page's data share.  page/data.d.ts describes that data.

   A page of differences has two profiles.  They share the page's dimensions and cells, whose values
   are known by name, and each metric has amounts from both.  */

#ifndef TAGPROF_REPORT_HTML_HTML_H
#define TAGPROF_REPORT_HTML_HTML_H

#include "lib/output/json.h"
#include "lib/profile/listing.h"
#include "lib/report/diff/pairs.h"
#include "lib/report/report.h"
#include "lib/report/export/json.h"

enum {
    SLICES = 1000 /* The equal parts that the time is cut into.  */
};

/* Something that the page groups and selects by.  */
struct dimension {
    struct key key;
    const char *kind;    /* As the page calls it.  */
    bool is_plan;        /* Its values are the sets of tags that flows join, and not names.  */
    struct table values; /* The first stands for none.  */
    index_array numbers; /* Of the values that have been met, by the profile's strings; plus one. */
};

/* An amount in a cell, which arose in LENGTH slices of time from the FIRST on.  It has no padding.
 */
struct timed_cell {
    uint32_t first;
    uint32_t length;
    uint32_t cell;
};

struct page_metric {
    uint32_t numbers[SIDES];     /* In each profile.  */
    double scales[SIDES];        /* What 1 of those is on the page.  */
    struct table amounts[SIDES]; /* By cell.  */
    struct table times;          /* By struct timed_cell.  */
    bool is_by_tags;             /* It has the instructions of a profile with parted tags again.  */
    bool has_stacks;
    bool has_overlaps; /* Some amounts are with callees, for want of others.  */
};

struct page {
    const struct report *reports[SIDES]; /* BEFORE is null unless the page is of differences.  */
    const struct report *report;         /* The one that is being read.  */
    FILE *out;
    struct selector selector;
    ARRAY(struct page_metric) metrics;
    ARRAY(struct dimension) dimensions;
    hot_function_array functions;
    struct table function_numbers;
    struct table cells;
    struct table stacks; /* Each is a caller's number plus one, and a function's value.  */
    struct time_span span;
    struct table live_bytes; /* By struct timed_cell.  */
    number_array accesses;
    uint64_t access_interval;
    size_t run_numbers; /* How many page_add_runs has used.  */
};

/* dimensions.c.  The first is called once, and the second before reading either profile.  */
void page_add_dimensions(struct page *page);
void page_turn_to(struct page *page, enum side side);

/* The one of that KIND, which is not a level.  */
struct dimension *page_dimension(const struct page *page, enum key_kind kind);

/* The number of PLACE's value, or of the one that has this NAME, which may be null.  */
uint32_t page_value(struct page *page, struct dimension *dimension, const struct place *place);
uint32_t page_value_named(struct dimension *dimension, const char *name);

/* ROW's totals in the page's metrics that have no stacks to work them out from.  */
json_t *page_stated_totals(const struct page *page, const struct row *row);

/* These write members of the data, each after a comma.  The last knows only the values that
   the others have used.  */
void page_write_costs(struct page *page);
void page_write_code(struct page *page);
void page_write_compared_sources(struct page *page);
void page_write_calls(struct page *page);
void page_write_timings(struct page *page);
void page_write_dimensions(struct page *page);

/* cells.c: for page_write_costs, once it has summed them.  */
void page_write_cells(struct page *page);

/* Whether the page has counts for each value of DIMENSION, and not just for the whole.  */
bool page_counts_follow(const struct page *page, const struct dimension *dimension);

/* Gives HOT's LISTING its counts for each combination of such values, while there is room.  */
void page_add_runs(struct page *page, const struct hot_function *hot, json_t *listing);

/* Writes BEFORE, and then VALUE in a way that cannot end a script element.  Frees VALUE.  */
void page_write(const struct page *page, const char *before, json_t *value);

/* data.c: writes all the data to OUT.  BEFORE may be null.  */
void page_write_data(const struct report *before, const struct report *after, FILE *out);

#endif
