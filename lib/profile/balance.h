/* How evenly the ranks of a parallel run share each row's cost.  */
#ifndef TAGPROF_PROFILE_BALANCE_H
#define TAGPROF_PROFILE_BALANCE_H

#include "lib/profile/query.h"

/* Of a row's own cost.  A rank that has none of it counts as 0.  */
struct spread {
    double least;
    double mean;
    double most;
    const char *busiest; /* The rank that has the most.  */
    size_t ranks;        /* Those that have any.  */
};

/* How much longer the busiest rank takes than an even share would, as a part of that.  */
static inline double spread_imbalance(const struct spread *spread)
{
    return spread->mean > 0 ? spread->most / spread->mean - 1 : 0;
}

/* Fills in ANSWER's spreads, if it sums several ranks.  */
void answer_add_spreads(struct profile *profile, const condition_array *conditions,
                        struct answer *answer);

#endif
