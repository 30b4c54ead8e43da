/* `tagprof diff`: two profiles side by side, with rows matched by their names.  */
#ifndef TAGPROF_REPORT_DIFF_DIFF_H
#define TAGPROF_REPORT_DIFF_DIFF_H

#include "lib/report/report.h"

/* The two reports have keys and conditions of the same names.  The second has the output.  */
struct comparison {
    const struct report *before;
    const struct report *after;
};

void diff_describe(const struct comparison *comparison);
void diff_as_text(const struct comparison *comparison);
void diff_as_json(const struct comparison *comparison);
void diff_as_html(const struct comparison *comparison); /* It has no keys.  */

/* What --fail-above judges: the sums of a METRIC in one unit, or if that is null of instructions.
 */
struct gated {
    const char *metric;
    quantity before;
    quantity after;
};

/* A failure's message continues a sentence about the gate.  */
bool diff_find_gated(const struct comparison *comparison, struct gated *gated,
                     struct failure *failure);

#endif
