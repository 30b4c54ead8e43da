/* The rows of two profiles, matched by their names.  */
#ifndef TAGPROF_REPORT_DIFF_PAIRS_H
#define TAGPROF_REPORT_DIFF_PAIRS_H

#include "lib/report/diff/diff.h"

enum {
    NOISE_DEVIATIONS = 3
};

enum side {
    BEFORE,
    AFTER,
    SIDES
};

struct pair {
    const struct row *rows[SIDES]; /* One may be null.  */
    uint64_t instructions[SIDES];
    uint64_t samples[SIDES];
    double cost[SIDES]; /* In the common unit.  */
    double noise;
    bool lacks_instructions; /* They are unknown on a side, and 0 here.  */
};

struct pairing {
    const struct report *reports[SIDES];
    struct answer answers[SIDES];
    uint32_t metrics[SIDES]; /* The costs that are compared beside instructions, or NO_INDEX.  */
    uint32_t sampled[SIDES]; /* The samples that those come from, or NO_INDEX.  */
    double weights[SIDES];   /* What 1 of each cost is in their common unit.  */
    bool has_instructions;
    bool has_costs; /* They are alike.  */
    bool is_time;
    struct table by_name;
    ARRAY(struct pair *) pairs; /* Those that differ most come first.  */
    struct pair total;
};

void pairing_make(struct pairing *pairing, const struct comparison *comparison);
void pairing_free(struct pairing *pairing);

double pair_growth(const struct pair *pair); /* In instructions.  */
bool pair_is_beyond_noise(const struct pair *pair);

/* ROW's own amount of METRIC.  A row that a profile lacks, which is null, has none.  */
double compared_amount(const struct row *row, uint32_t metric);

enum quality joint_exactness(const struct comparison *comparison);

#endif
