/* `tagprof annotate`: the code that a report's conditions select, with its numbers.  */
#ifndef TAGPROF_REPORT_TEXT_ANNOTATE_H
#define TAGPROF_REPORT_TEXT_ANNOTATE_H

#include "lib/report/report.h"

/* Adds the conditions that select SUBJECT: LEVEL=TAG, or a shell pattern of functions.  Null stands
   for the costliest function.  */
bool annotate_select(struct report *report, const char *subject, struct failure *failure);

/* The condition for the tag that SUBJECT may name.  It has no value if there is none.  */
struct condition annotate_find_tag(const struct profile *profile, const char *subject);

void annotate_source(const struct report *report);

/* The loading must keep code.  */
void annotate_assembly(const struct report *report);

#endif
