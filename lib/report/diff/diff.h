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

/* The sums of the main metric, in one unit.  False unless both have like ones.  */
bool diff_metric_sums(const struct comparison *comparison, double *before, double *after);

/* The instructions that REPORT selects.  */
uint64_t diff_instructions(const struct report *report);

#endif
