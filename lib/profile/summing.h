/* What the parts of a query share.  */
#ifndef TAGPROF_PROFILE_SUMMING_H
#define TAGPROF_PROFILE_SUMMING_H

#include "lib/profile/query.h"

struct summing {
    struct profile *profile;
    const condition_array *conditions;
    struct answer *answer;
    struct selector selector;
    bool uses[KEY_KIND_COUNT];  /* As a key.  */
    bool tests[KEY_KIND_COUNT]; /* In a condition.  */
    index_array values;
    index_array details;     /* The parameter for each detail of each key.  */
    uint32_t divided;        /* The tags of the fact whose parts are being added.  */
    size_t serial;           /* Tells facts apart.  */
    struct table executions; /* Of struct block_in_row.  */
};

/* query.c: the row that FACT belongs to, and whether a key or condition is of such a kind.  */
struct row *row_of(struct summing *summing, const struct fact *fact);
bool involves(const struct summing *summing, enum key_kind first, enum key_kind last);

/* query-measured.c */
struct amount *new_amounts(struct summing *summing);
void add_measurements(struct summing *summing);

/* The level that KEY is, or is a parameter of; or NO_INDEX.  */
uint32_t level_of(const struct profile *profile, const struct key *key);

/* entries.c: counts the entries to the tags of the last level among the keys.  */
void add_entries(struct summing *summing);

#endif
