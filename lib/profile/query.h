/* Summing a profile's facts by keys.  */
#ifndef TAGPROF_PROFILE_QUERY_H
#define TAGPROF_PROFILE_QUERY_H

#include "lib/profile/key.h"

/* A null VALUE selects what has none.  A fact must meet one condition for each key that has any. */
struct condition {
    struct key key;
    const char *value;
};

typedef ARRAY(struct condition) condition_array;

/* Indexes a row's sums.  */
enum {
    SUM_INSTRUCTIONS,
    SUM_FIRST_EVENT
};

struct row {
    const char **values; /* One for each key; null for none.  */
    size_t value_count;
    bool has_count;
    uint64_t count;
    uint64_t *self;
    uint64_t *total; /* With the callees.  */
    size_t last_fact;
};

struct answer {
    key_array keys;
    ARRAY(struct row *) rows; /* The costliest first.  */
    uint64_t *sums;           /* Over all rows.  */
    bool has_instructions;
    bool has_total_instructions;
    bool has_total_samples;
    struct table storage;
};

void query(struct profile *profile, const key_array *keys, const condition_array *conditions,
           struct answer *answer);
void answer_free(struct answer *answer);

#endif
