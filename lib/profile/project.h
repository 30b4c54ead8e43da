/* Measurements as facts, for the formats that know only stacks with whole numbers.  */
#ifndef TAGPROF_PROFILE_PROJECT_H
#define TAGPROF_PROFILE_PROJECT_H

#include "lib/profile/profile.h"

/* Makes an event of each metric that can be summed, the main one first, with times in nanoseconds.
   Its facts have each exclusive amount once, on the longest path that is known.  A profile that has
   facts keeps just those.  */
void profile_project_measurements(struct profile *profile);

#endif
