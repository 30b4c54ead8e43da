/* What the formats that are made of JSON share.  */
#ifndef TAGPROF_REPORT_EXPORT_JSON_H
#define TAGPROF_REPORT_EXPORT_JSON_H

#include "lib/output/json.h"
#include "lib/report/report.h"

/* json-measured.c.  An amount that is not known is null.  */
void json_add_amounts(json_t *object, const struct profile *profile, const struct amount *amounts,
                      bool is_total);
json_t *json_metrics(const struct profile *profile);
json_t *json_spreads(const struct answer *answer, const struct spread *spreads);
void json_write_counters(const struct report *report);

/* All of the JSON report but its rows.  */
json_t *json_report_head(const struct profile *profile, const struct answer *answer);
json_t *json_report_row(const struct report *report, const struct answer *answer,
                        const struct row *row);

/* A tag with its parameters, from a set of just those.  */
json_t *json_tag(const struct profile *profile, uint32_t level, uint32_t tags);

#endif
