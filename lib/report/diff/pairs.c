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

double compared_amount(const struct row *row, uint32_t metric)
{
    const struct amount amount = row ? row_amount(row, metric) : NO_AMOUNT;

    /* A whole that lacks the metric is not known.  */
    if (amount_is_absent(amount))
        return row && !row->values ? NAN : 0;
    return (double)amount_own(amount);
}

/* Samples are taken to be Poisson's.  Nothing tells a metric's noise.  */
static void fill_side(const struct pairing *pairing, struct pair *pair, enum side side,
                      const struct row *row)
{
    const struct answer *answer = &pairing->answers[side];

    pair->rows[side] = row;
    pair->lacks_instructions |= row->lacks_counts;
    if (pair->lacks_instructions)
        pair->instructions[BEFORE] = pair->instructions[AFTER] = 0;
    else if (pairing->has_instructions)
        pair->instructions[side] = (uint64_t)answer_amount(answer, row, ROLE_INSTRUCTIONS).self;
    if (!pairing->has_costs)
        return;
    pair->cost[side] = pairing->weights[side] * compared_amount(row, pairing->metrics[side]);
    if (pairing->sampled[side] != NO_INDEX)
        pair->samples[side] = (uint64_t)row->amounts[pairing->sampled[side]].self;
    if (pair->samples[side])
        pair->noise = hypot(pair->noise, NOISE_DEVIATIONS * pair->cost[side] /
                                             sqrt((double)pair->samples[side]));
}

static void add_row(struct pairing *pairing, enum side side, const struct row *row)
{
    byte_array name = {0};

    for (size_t i = 0; i < pairing->answers[side].keys.count; i++)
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
    const char *names[SIDES] = {0};
    double times[SIDES];

    for (enum side side = BEFORE; side < SIDES; side++) {
        const struct profile *profile = pairing->reports[side]->profile;
        uint32_t number = profile_main_metric(profile);

        if (number == profile_metric_in(profile, ROLE_INSTRUCTIONS))
            number = profile->chosen_metric == NO_INDEX ? profile_metric_in(profile, ROLE_SAMPLES)
                                                        : NO_INDEX;
        pairing->metrics[side] = pairing->sampled[side] = number;
        times[side] = profile_nanoseconds(profile, number);
        if (number == NO_INDEX)
            continue;

        const struct metric *metric = &profile->metrics.items[number];
        const bool are_samples = metric->role == ROLE_SAMPLES;
        pairing->sampled[side] = are_samples ? number : metric->twin;
        pairing->weights[side] = are_samples ? (double)metric->event.period : 1;
        names[side] = are_samples ? metric->event.name : metric->name;
    }
    pairing->is_time = times[BEFORE] && times[AFTER];
    pairing->has_costs = pairing->is_time || (names[BEFORE] && names[AFTER] &&
                                              strcmp(names[BEFORE], names[AFTER]) == 0);
    for (enum side side = BEFORE; side < SIDES && pairing->is_time; side++)
        pairing->weights[side] = times[side];
}

void pairing_make(struct pairing *pairing, const struct comparison *comparison)
{
    *pairing = (struct pairing){.reports = {comparison->before, comparison->after}};
    for (enum side side = BEFORE; side < SIDES; side++)
        profile_query(pairing->reports[side]->profile, &pairing->reports[side]->keys,
                      &pairing->reports[side]->conditions, &pairing->answers[side]);
    pairing->has_instructions = answer_has_instructions(&pairing->answers[BEFORE]) &&
                                answer_has_instructions(&pairing->answers[AFTER]);
    weigh_costs(pairing);
    for (enum side side = BEFORE; side < SIDES; side++) {
        ARRAY_EACH (row, &pairing->answers[side].rows)
            add_row(pairing, side, *row);
        fill_side(pairing, &pairing->total, side, &pairing->answers[side].whole);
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

enum quality joint_exactness(const struct comparison *comparison)
{
    const enum quality before = profile_count_quality(comparison->before->profile);
    const enum quality after = profile_count_quality(comparison->after->profile);

    return before == QUALITY_UNKNOWN || after == QUALITY_UNKNOWN ? QUALITY_UNKNOWN
           : before == after                                     ? before
                                                                 : QUALITY_ESTIMATED;
}
