/* What the formats that are made of JSON share.  */
#ifndef TAGPROF_REPORT_EXPORT_JSON_H
#define TAGPROF_REPORT_EXPORT_JSON_H

#include "lib/output/json.h"
#include "lib/report/report.h"

/* json-parts.c: the members that only some profiles have.  */
json_t *json_measure(const struct profile *profile, uint32_t number);
json_t *json_values(const struct report *report);
void json_write_counters(const struct report *report);

/* Adds to OBJECT how the ranks or threads share ROW, if ANSWER knows that.  */
void json_add_spreads(json_t *object, const struct answer *answer, const struct row *row);

/* The values of ROW, by their keys' names.  */
json_t *json_row_key(const struct answer *answer, const struct row *row);

/* All of the JSON report but its rows.  */
json_t *json_report_head(struct profile *profile, const struct answer *answer);

/* A tag with its parameters, from a set of just those.  */
json_t *json_tag(const struct profile *profile, uint32_t level, uint32_t tags);

#endif
