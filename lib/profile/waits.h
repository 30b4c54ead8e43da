/* What a profile of `record --waits` says of where the threads' time went.  The kind of each wait
   is the parameter "thread.wait" of its place.  */

#ifndef TAGPROF_PROFILE_WAITS_H
#define TAGPROF_PROFILE_WAITS_H

#include "lib/format/recording.h"
#include "lib/profile/query.h"

/* What reports call each.  */
extern const char *const activity_names[STATE_COUNT];

/* The set of just that parameter, for a STATE of being blocked.  */
uint32_t profile_wait_tags(struct profile *profile, enum thread_activity state);

struct key wait_key(struct profile *profile);

static inline bool profile_has_waits(const struct profile *profile)
{
    return profile_resource(profile, RESOURCE_BLOCKED) != NO_INDEX;
}

/* The state that an amount of METRIC at PLACE is of, or STATE_COUNT if that is no such time.  */
enum thread_activity activity_at(struct profile *profile, const struct place *place,
                                 uint32_t metric);

/* A row's time, in nanoseconds.  */
struct time_split {
    const struct row *row; /* It has the values of the keys.  */
    double states[STATE_COUNT];
    double wall; /* These two leave out the time of being idle.  */
    double blocked;
};

struct time_splits {
    struct answer answer;          /* By the keys, and then the kind of wait.  */
    ARRAY(struct time_split) rows; /* The longest first.  */
    struct time_split whole;
};

/* With BY_BLOCKED, the rows are ordered by that, and not by their wall time.  */
void profile_split_time(struct profile *profile, const key_array *keys,
                        const condition_array *conditions, bool by_blocked,
                        struct time_splits *splits);
void time_splits_free(struct time_splits *splits);

/* The state of being blocked, and not idle, that SPLIT has most of.  */
enum thread_activity longest_wait(const struct time_split *split);

#endif
