/* Tagging a profile after the fact.  */
#ifndef TAGPROF_PROFILE_RULES_H
#define TAGPROF_PROFILE_RULES_H

#include "lib/format/rules.h"
#include "lib/profile/profile.h"

/* Each fact gets, at the levels where it has no tag, that of the innermost function on its call
   path that a rule covers.  */
void profile_apply_rules(struct profile *profile, const struct rules *rules);

#endif
