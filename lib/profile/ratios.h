/* Sampled events for each thing that was counted: cycles an instruction, and any other event that
   is no clock for each call, run or entry.  */
#ifndef TAGPROF_PROFILE_RATIOS_H
#define TAGPROF_PROFILE_RATIOS_H

#include "lib/profile/query.h"

struct ratio {
    double value; /* NAN if it is not known.  */
    double error; /* The standard error of sampling, with a share of the lost samples.  */
};

enum ratio_kind {
    RATIO_NONE,
    RATIO_PER_INSTRUCTION,
    RATIO_PER_COUNT,
};

/* As JSON and CSV have them.  */
extern const char *const ratio_names[];

/* Which ratio METRIC has in PROFILE as a whole, and in one ANSWER.  */
enum ratio_kind ratio_kind_in(const struct profile *profile, uint32_t metric);
enum ratio_kind ratio_kind_of(const struct answer *answer, uint32_t metric);

/* How many samples the kernel dropped for each that was kept.  It does not say whose.  */
double lost_per_sample(const struct profile *profile);

/* Gives ANSWER, which is to these CONDITIONS, what its ratios need.  */
void answer_prepare_ratios(struct profile *profile, const condition_array *conditions,
                           struct answer *answer);

struct ratio row_ratio(const struct answer *answer, const struct row *row, uint32_t metric);

#endif
