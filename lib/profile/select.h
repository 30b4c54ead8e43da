/* Choosing facts, and dividing those of code that has several parents.  */
#ifndef TAGPROF_PROFILE_SELECT_H
#define TAGPROF_PROFILE_SELECT_H

#include "lib/profile/key.h"

/* A null VALUE selects what has none.  A fact must meet one condition for each key that has any. */
struct condition {
    struct key key;
    const char *value;
};

typedef ARRAY(struct condition) condition_array;

/* Adds a condition on the key KIND, which is a symbol, function or caller, for each name that a
   shell PATTERN matches.  Returns whether there was any.  */
bool conditions_add_matches(condition_array *conditions, const struct profile *profile,
                            enum key_kind kind, const char *pattern);

/* Zeroed but for its first two members, it is ready.  */
struct selector {
    struct profile *profile;
    const condition_array *conditions;
    struct key_cache cache;
    struct table shared; /* For each set and metric, the sum that has been divided so far.  */
};

static inline bool fact_is_cost(const struct fact *fact)
{
    return fact->metric == METRIC_INSTRUCTIONS || fact->metric >= METRIC_FIRST_EVENT;
}

/* A fact of no value, for what keys and conditions make of PLACE.  */
static inline struct fact fact_at(struct measured_place place)
{
    return (struct fact){place.code, place.thread, NO_INDEX, place.tags, place.phase, 0, 0};
}

bool selector_accepts(struct selector *selector, const struct fact *fact);

typedef void fact_visitor(void *state, const struct fact *fact);

/* Visits FACT, or if it has shares, each of those: with an equal part of a cost, or the whole of a
 * count.  */
void selector_divide(struct selector *selector, const struct fact *fact, fact_visitor *visit,
                     void *state);

/* Visits the samples and instructions that are accepted, divided.  */
void select_costs(struct selector *selector, fact_visitor *visit, void *state);

/* Makes FACT that of MOMENT alone, and returns whether it is accepted.  */
bool select_moment(struct selector *selector, const struct sample_moment *moment,
                   struct fact *fact);

void selector_free(struct selector *selector);

#endif
