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
    double cost[SIDES]; /* Samples in the unit of their event, or the main metric.  */
    double noise;
};

struct pairing {
    const struct report *reports[SIDES];
    struct answer answers[SIDES];
    double weights[SIDES];
    bool has_instructions;
    bool has_samples; /* Of like events, or like metrics.  */
    bool is_time;
    const struct profile_metric *metrics[SIDES]; /* They stand in for samples, unless null.  */
    struct table by_name;
    ARRAY(struct pair *) pairs; /* Those that differ most come first.  */
    struct pair total;
    struct row wholes[SIDES]; /* Its rows.  */
};

void pairing_make(struct pairing *pairing, const struct comparison *comparison);
void pairing_free(struct pairing *pairing);

double pair_growth(const struct pair *pair); /* In instructions.  */
bool pair_is_beyond_noise(const struct pair *pair);

/* ROW's exclusive amount, or the inclusive one where a file has only that.  ROW may be null.  */
double compared_amount(const struct profile *profile, const struct row *row, uint32_t metric);

enum exactness joint_exactness(const struct comparison *comparison);

#endif
