/* The ways of showing a profile.  */
#ifndef TAGPROF_REPORT_REPORT_H
#define TAGPROF_REPORT_REPORT_H

#include "lib/report/source.h"

#include <stdio.h>

struct report {
    struct profile *profile;
    key_array keys; /* Empty for the format's own choice.  */
    condition_array conditions;
    struct source_shelf *sources; /* Null if their text is not wanted.  */
    FILE *out;
    size_t limit; /* Rows in a table for people; 0 for the usual number.  */
    bool with_colour;
};

struct report_format {
    const char *name;
    void (*write)(const struct report *report);
};

/* Null if there is none of that NAME.  */
const struct report_format *report_format_named(const char *name, struct failure *failure);

/* The rows by the report's keys, or if it has none by symbol.  */
void report_query(const struct report *report, struct answer *answer);

const char *exactness_name(enum exactness counts);

/* Sentences, each to be freed, on the time that samples do not show.  */
typedef ARRAY(char *) advice_array;
advice_array report_advice(const struct profile *profile);

void report_as_text(const struct report *report);
void report_as_json(const struct report *report);
void report_as_csv(const struct report *report);

/* A screen of `tagprof top`, with about as many LINES if that is not 0.  */
void report_rates(const struct report *report, size_t lines);

#endif
