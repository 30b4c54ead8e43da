#include "lib/report/diff/pairs.h"

#include "lib/format/codec.h"

#include <string.h>

double pair_growth(const struct pair *pair)
{
    return (double)pair->instructions[AFTER] - (double)pair->instructions[BEFORE];
}

bool pair_is_beyond_noise(const struct pair *pair)
{
    const double rounding = 1e-12;

    return fabs(pair->cost[AFTER] - pair->cost[BEFORE]) >
           pair->noise + rounding * fabs(pair->cost[AFTER]);
}

double compared_amount(const struct profile *profile, const struct row *row, uint32_t metric)
{
    const struct amount amount =
        row && metric < profile->measured.metrics.count ? row->amounts[metric] : NO_AMOUNT;

    /* A row that a profile lacks has none; a whole that lacks the metric is not known.  */
    if (amount_is_absent(amount))
        return row && !row->values ? NAN : 0;
    return isnan(amount.exclusive) ? amount.inclusive : amount.exclusive;
}

/* Samples are taken to be Poisson's.  Nothing tells a metric's noise.  */
static void fill_side(const struct pairing *pairing, struct pair *pair, enum side side,
                      const struct row *row)
{
    const struct profile *profile = pairing->reports[side]->profile;
    const bool has_samples = pairing->has_samples && !pairing->metrics[side];
    const double weight = pairing->weights[side];

    pair->rows[side] = row;
    pair->instructions[side] = pairing->has_instructions ? row->self[SUM_INSTRUCTIONS] : 0;
    pair->samples[side] = has_samples ? row->self[SUM_FIRST_EVENT] : 0;
    pair->cost[side] = weight * (pairing->metrics[side]
                                     ? compared_amount(profile, row, profile->measured.main_metric)
                                     : (double)pair->samples[side]);
    pair->noise =
        NOISE_DEVIATIONS *
        sqrt((double)pair->samples[BEFORE] * pairing->weights[BEFORE] * pairing->weights[BEFORE] +
             (double)pair->samples[AFTER] * pairing->weights[AFTER] * pairing->weights[AFTER]);
}

static void add_row(struct pairing *pairing, enum side side, const struct row *row)
{
    byte_array name = {0};

    for (size_t i = 0; i < row->value_count; i++)
        put_string(&name, row->values[i] ? row->values[i] : "");

    struct pair *pair = table_get(&pairing->by_name, name.items, name.count, sizeof *pair);
    if (!pair->rows[BEFORE])
        array_push(&pairing->pairs, pair);
    fill_side(pairing, pair, side, row);
    array_free(&name);
}

static int most_changed_first(const void *left, const void *right)
{
    const struct pair *a = *(struct pair *const *)left;
    const struct pair *b = *(struct pair *const *)right;
    int order = COMPARE(pair_is_beyond_noise(b) * fabs(b->cost[AFTER] - b->cost[BEFORE]),
                        pair_is_beyond_noise(a) * fabs(a->cost[AFTER] - a->cost[BEFORE]));

    if (!order)
        order = COMPARE(fabs(pair_growth(b)), fabs(pair_growth(a)));
    return order ? order : COMPARE(b->cost[AFTER], a->cost[AFTER]);
}

/* Times can be compared whatever measured them, and other costs if they have one name.  */
static void weigh_costs(struct pairing *pairing)
{
    const char *names[SIDES];
    double times[SIDES];

    for (enum side side = BEFORE; side < SIDES; side++) {
        const struct profile *profile = pairing->reports[side]->profile;
        const struct profile_metric *metric = profile_main_metric(profile);

        /* Samples have a noise, so they are preferred to a metric that just weighs them.  */
        if (metric && profile->events.count &&
            strcmp(metric->name, profile->events.items->name) == 0)
            metric = NULL;
        pairing->metrics[side] = metric;
        names[side] = metric                  ? metric->name
                      : profile->events.count ? profile->events.items->name
                                              : NULL;
        times[side] = metric ? unit_nanoseconds(metric->unit) : profile_sample_time(profile);
        pairing->weights[side] = metric || !names[side] ? 1 : (double)profile->events.items->period;
    }
    pairing->is_time = times[BEFORE] && times[AFTER];
    pairing->has_samples = pairing->is_time || (names[BEFORE] && names[AFTER] &&
                                                strcmp(names[BEFORE], names[AFTER]) == 0);
    for (enum side side = BEFORE; side < SIDES; side++)
        pairing->weights[side] = pairing->is_time       ? times[side]
                                 : pairing->has_samples ? pairing->weights[side]
                                                        : 0;
}

void pairing_make(struct pairing *pairing, const struct comparison *comparison)
{
    *pairing = (struct pairing){.reports = {comparison->before, comparison->after}};
    for (enum side side = BEFORE; side < SIDES; side++)
        report_query(pairing->reports[side], &pairing->answers[side]);
    pairing->has_instructions =
        pairing->answers[BEFORE].has_instructions && pairing->answers[AFTER].has_instructions;
    weigh_costs(pairing);
    for (enum side side = BEFORE; side < SIDES; side++) {
        ARRAY_EACH (row, &pairing->answers[side].rows)
            add_row(pairing, side, *row);
        pairing->wholes[side] = (struct row){.self = pairing->answers[side].sums,
                                             .amounts = pairing->answers[side].amounts};
        fill_side(pairing, &pairing->total, side, &pairing->wholes[side]);
    }
    array_sort(&pairing->pairs, most_changed_first);
}

void pairing_free(struct pairing *pairing)
{
    for (enum side side = BEFORE; side < SIDES; side++)
        answer_free(&pairing->answers[side]);
    table_free(&pairing->by_name);
    array_free(&pairing->pairs);
}

enum exactness joint_exactness(const struct comparison *comparison)
{
    const enum exactness before = profile_exactness(comparison->before->profile);
    const enum exactness after = profile_exactness(comparison->after->profile);

    return before == COUNTS_NONE || after == COUNTS_NONE ? COUNTS_NONE
           : before == after                             ? before
                                                         : COUNTS_APPROXIMATE;
}
