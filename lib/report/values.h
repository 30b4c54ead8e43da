/* What the reports show of a profile's values.  */
#ifndef TAGPROF_REPORT_VALUES_H
#define TAGPROF_REPORT_VALUES_H

#include "lib/report/json.h"

/* A table of the LIMIT busiest statements, if there are any.  */
void print_values(const struct report *report, size_t limit);

json_t *json_values(const struct report *report);

#endif
