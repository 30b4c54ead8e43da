/* Summing a profile's values for each statement.  */
#ifndef TAGPROF_PROFILE_VALUES_H
#define TAGPROF_PROFILE_VALUES_H

#include "lib/profile/select.h"

struct frequent_value {
    uint64_t count;
    const char *text;
};

/* No value occurred more than ERROR times beyond its count, which is 0 if it is not listed.  */
struct value_site {
    uint64_t executions;
    uint64_t error;
    const char *kind;
    const char *function;
    const char *line;
    ARRAY(struct frequent_value) values; /* The most frequent first.  */
};

typedef ARRAY(struct value_site) value_site_array;

/* The busiest first.  */
value_site_array value_sites_of(struct profile *profile, const condition_array *conditions);
void value_sites_free(value_site_array *sites);

#endif
