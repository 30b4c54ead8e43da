/* Derived metrics.  A formula has numbers, + - * /, brackets, and the names of earlier metrics,
   in quotes unless they are made of letters, digits and _ . : #.  It may also use "calls",
   "samples", "instructions" and "event:NAME".  A ratio of sums is not a sum of ratios, so it is
   worked out for each row of a query.  */
#ifndef TAGPROF_PROFILE_FORMULA_H
#define TAGPROF_PROFILE_FORMULA_H

#include "lib/profile/query.h"

/* Adds the metric that DEFINITION, as NAME=FORMULA, describes.  */
bool profile_derive_metric(struct profile *profile, const char *definition,
                           struct failure *failure);

/* Fills in ROW's derived amounts.  */
void formulas_apply(const struct profile *profile, struct row *row);

#endif
