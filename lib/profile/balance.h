/* How evenly the ranks of a job, or the threads of a run, share each row's cost.  */
#ifndef TAGPROF_PROFILE_BALANCE_H
#define TAGPROF_PROFILE_BALANCE_H

#include "lib/profile/query.h"

/* Of a row's own cost.  A rank or thread that has none of it counts as 0.  */
struct spread {
    double least;
    double mean;
    double most;
    const char *busiest; /* The one that has the most.  */
    size_t having;       /* How many have an amount.  */
};

/* How much longer the busiest takes than an even share would, as a part of that.  */
static inline double spread_imbalance(const struct spread *spread)
{
    return spread->mean > 0 ? spread->most / spread->mean - 1 : 0;
}

/* Spreads ANSWER's metric and its instructions over the ranks that CONDITIONS select, or if there
   are not several, over those threads of one run that have any cost.  */
void answer_add_spreads(struct profile *profile, const condition_array *conditions,
                        struct answer *answer);

/* What JSON and the text call the Nth of those metrics.  */
const char *answer_spread_name(const struct answer *answer, size_t n);

#endif
