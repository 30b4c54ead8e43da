/* Summing a profile's facts by keys.  */
#ifndef TAGPROF_PROFILE_QUERY_H
#define TAGPROF_PROFILE_QUERY_H

#include "lib/profile/select.h"

/* Indexes a row's sums.  */
enum {
    SUM_INSTRUCTIONS,
    SUM_FIRST_EVENT
};

/* For a metric that is a cost.  */
static inline size_t sum_of_metric(uint32_t metric)
{
    return metric == METRIC_INSTRUCTIONS ? SUM_INSTRUCTIONS
                                         : SUM_FIRST_EVENT + metric - METRIC_FIRST_EVENT;
}

/* The parameters that are shown with a tag.  */
enum detail {
    DETAIL_ID,
    DETAIL_AT,
    DETAIL_COUNT
};

extern const char *const detail_names[DETAIL_COUNT];

/* In nanoseconds.  */
struct row_timing {
    uint64_t wall;
    uint64_t cpu;
    uint64_t total_wall;
    uint64_t median;
    uint64_t percentile_99;
    uint64_t longest;
    ARRAY(struct duration) durations; /* While they are summed.  */
};

struct row {
    const char **values; /* One for each key; null for none.  */
    size_t value_count;
    double cost; /* These two rank it: the main metric's amounts, or 0.  */
    double total_cost;
    const char *(*details)[DETAIL_COUNT]; /* For each key; null unless the whole row agrees.  */
    struct row_timing *timing;            /* Null if it was not timed.  */
    bool has_count;
    bool overlaps; /* Other rows have its time too.  */
    uint64_t count;
    uint64_t subroutines; /* The calls that it made, as far as they are known.  */
    uint64_t *self;
    uint64_t *total;        /* With the callees.  */
    struct amount *amounts; /* For each of the profile's metrics.  */
    struct spread *spreads; /* Null, or one for each of the answer's names.  */
    size_t last_fact;
};

struct answer {
    key_array keys;
    ARRAY(struct row *) rows; /* The costliest first: by wall time, and then by samples.  */
    uint64_t *sums;           /* Over all rows.  */
    struct amount *amounts;   /* The same.  */
    struct row_timing timing; /* The same, without percentiles.  */
    /* These three are answer_add_spreads'.  */
    size_t rank_count;
    string_array spread_names;
    struct spread *spreads;
    bool has_timings;
    bool has_entries; /* Its counts are entries to tags, from counters=source.  */
    bool has_shares;  /* Some cost was divided among parents at one of its levels.  */
    bool has_instructions;
    bool has_total_instructions;
    bool has_total_samples;
    struct table storage;
};

void query(struct profile *profile, const key_array *keys, const condition_array *conditions,
           struct answer *answer);
void answer_sort_by_samples(struct answer *answer);
void answer_free(struct answer *answer);

#endif
