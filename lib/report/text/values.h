/* What the reports show of a profile's values.  */
#ifndef TAGPROF_REPORT_TEXT_VALUES_H
#define TAGPROF_REPORT_TEXT_VALUES_H

#include "lib/report/export/json.h"

/* A table of the LIMIT busiest statements, if there are any.  */
void print_values(const struct report *report, size_t limit);

json_t *json_values(const struct report *report);

#endif
