/* Keeping counts in no more detail than a view asks for.

   Counters give a number for each block in each thread, which for a server of a thousand processes
   is tens of millions.  A view by function needs a few thousand of them.  So threads that the view
   does not tell apart put their counts on one of them, and lines put theirs on their function.
   Thousands of tags multiply the numbers in the same way, and are folded too.  */
#ifndef TAGPROF_PROFILE_FOLD_H
#define TAGPROF_PROFILE_FOLD_H

#include "lib/profile/profile.h"

/* A reading is the counts of one function in one thread.  Up to so many are always kept by thread,
   so that any report can give the threads' imbalance in instructions.  */
enum {
    MOST_UNFOLDED_READINGS = 100000,
    MOST_UNFOLDED_TAG_SETS = 500,
};

/* An input says how many READINGS it has before it adds their counts.  */
void profile_expect_readings(struct profile *profile, size_t readings);

/* The thread that is to have THREAD's counts.  THREAD must have its name, host and rank.  */
uint32_t profile_fold_thread(struct profile *profile, uint32_t thread);

/* The tags under which to keep the counts of code that ran under TAGS.  If the profile has parted
   tags, that is none, and the loader must add the instructions at an EXTENT_TAGS too.  Otherwise
   the tags that the view does not select have one of them to stand for all, unless the code or a
   link MAY_ADD some.  */
uint32_t profile_fold_tags(struct profile *profile, uint32_t tags, bool may_add);

/* Whether the threads in METRIC's facts may stand for others too.  */
bool profile_folds_threads_of(const struct profile *profile, uint32_t metric);

/* Makes PLACE as coarse as it may be for a count in ROLE.  False if that count is not needed.  */
bool profile_fold_code(struct profile *profile, struct place *place, enum role role);

/* Whether the counts of lines, blocks and branches are kept.  */
bool profile_counts_lines(const struct profile *profile);

/* The same for the calls along each edge.  */
bool profile_counts_edges(const struct profile *profile);

#endif
