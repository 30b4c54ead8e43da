/* The statistics of values that a program reported, such as the sizes of its messages.  TAU calls
   them user events, and reports call them counters.  */
#ifndef TAGPROF_PROFILE_STATISTICS_H
#define TAGPROF_PROFILE_STATISTICS_H

#include "lib/profile/select.h"

struct counter {
    uint32_t name;
    uint32_t code; /* Where they were reported, or NO_INDEX.  */
    uint32_t thread;
    uint32_t phase;
    uint64_t count;
    double minimum;
    double maximum;
    double mean;
    double sum_of_squares; /* Or NAN.  */
};

typedef ARRAY(struct counter) counter_array;

void profile_add_counter(struct profile *profile, struct counter counter);

/* Those that CONDITIONS select: each thread's, or merged.  To be freed.  */
counter_array select_counters(struct profile *profile, const condition_array *conditions,
                              bool by_thread);

double counter_deviation(const struct counter *counter);

/* "NAME : PATH", as TAU has it.  To be freed.  */
char *counter_full_name(struct profile *profile, const struct counter *counter);

#endif
