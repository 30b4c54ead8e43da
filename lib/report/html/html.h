/* What the writers of the HTML page's data share.  page/data.d.ts describes that data.  */
#ifndef TAGPROF_REPORT_HTML_HTML_H
#define TAGPROF_REPORT_HTML_HTML_H

#include "lib/profile/listing.h"
#include "lib/report/export/json.h"

/* Something that the page groups and selects by.  */
struct dimension {
    struct key key;
    bool is_plan;        /* Its values are the sets of tags that flows join, not strings.  */
    struct table values; /* The first is NO_INDEX.  */
};

struct page {
    const struct report *report;
    struct selector selector;
    uint32_t metric; /* What the page calls samples, or NO_INDEX.  */
    ARRAY(struct dimension) dimensions;
    hot_function_array functions;
    struct table function_numbers;
    struct table cells;
    size_t run_numbers; /* How many page_add_runs has used.  */
};

void page_add_dimensions(struct page *page);
/* The number of PLACE's value.  */
uint32_t page_value(struct page *page, struct dimension *dimension, const struct place *place);

/* These write members of the data, each after a comma.  The last knows only the values that
   the others have used.  */
void page_write_costs(struct page *page);
void page_write_code(struct page *page);
void page_write_dimensions(struct page *page);

/* Whether the page has counts for each value of DIMENSION, and not just for the whole.  */
bool page_counts_follow(const struct page *page, const struct dimension *dimension);

/* Gives HOT's LISTING its counts for each combination of such values, while there is room.  */
void page_add_runs(struct page *page, const struct hot_function *hot, json_t *listing);

/* Writes BEFORE, and then VALUE in a way that cannot end a script element.  Frees VALUE.  */
void page_write(const struct page *page, const char *before, json_t *value);

#endif
