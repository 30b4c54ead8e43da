/* What the parts of a query share: query.c sums costs, counts.c counts, and inclusive.c adds the
   instructions of callees.  */
#ifndef TAGPROF_PROFILE_SUMMING_H
#define TAGPROF_PROFILE_SUMMING_H

#include "lib/profile/query.h"

struct tag_entries {
    struct place place;
    size_t serial;
    uint64_t count;
};

struct summing {
    struct profile *profile;
    const key_array *keys;
    struct answer *answer;
    struct selector selector;
    unsigned uses;     /* The kinds of its keys, as bits.  */
    unsigned involves; /* And those of its conditions too.  */
    bool selects_code;
    bool follows_tags;
    bool has_inclusive; /* Instructions.  */
    bool wants_role[ROLE_COUNT];
    uint32_t level;            /* The last among its keys, or NO_INDEX.  */
    index_array other_levels;  /* Among its keys and conditions.  */
    index_array nested_levels; /* Those of its keys whose tags enclose others.  */
    bool is_enclosing;         /* The place at hand has such a tag in the stead of its own.  */
    index_array details;       /* The parameter for each detail of each key.  */
    struct table with_paths;   /* By caller, the struct flat_key of each path.  */
    struct table functions;    /* That have stated amounts, with whether a total is unknown.  */

    index_array values;
    fact_array facts;
    size_t serial; /* Tells facts apart.  */
    struct table executions;
    ARRAY(struct tag_entries) entries;
};

static inline bool summing_involves(const struct summing *summing, enum key_kind first,
                                    enum key_kind last)
{
    return summing->involves & key_range(first, last);
}

/* Whether each row lies within one function, so that stated totals and calls add up in it.  */
static inline bool summing_is_by_function(const struct summing *summing)
{
    return summing_involves(summing, KEY_SYMBOL, KEY_FUNCTION) ||
           summing_involves(summing, KEY_LINE, KEY_BLOCK) ||
           summing_involves(summing, KEY_PATH, KEY_PATH);
}

/* The row that PLACE belongs to, which is added if it is new.  */
struct row *summing_row(struct summing *summing, const struct place *place);

/* Decides which roles the keys leave room for.  */
void counts_choose(struct summing *summing);

/* Adds a FACT in a wanted role that is no cost.  The parts of a divided one have the same SERIAL.
 */
void counts_add(struct summing *summing, const struct fact *fact, size_t serial);
void counts_finish(struct summing *summing);
void counts_find_latencies(struct summing *summing);

/* The second comes after all places have been summed.  */
bool inclusive_is_wanted(const struct summing *summing);
void inclusive_add(struct summing *summing);

#endif
