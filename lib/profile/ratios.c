#include "lib/profile/ratios.h"

#include <string.h>

const char *const ratio_names[] = {NULL, "per_instruction", "per_count"};

/* Only an event of cycles has a pace.  */
static uint32_t metric_of_cycles(const struct profile *profile)
{
    ARRAY_EACH (number, &profile->roles[ROLE_SAMPLES])
        if (profile->metrics.items[*number].paced_units > 0)
            return *number;
    return NO_INDEX;
}

enum ratio_kind ratio_kind_in(const struct profile *profile, uint32_t metric)
{
    const struct metric *sampled = &profile->metrics.items[metric];

    /* Other profilers' files may add samples without counts, or counts without samples.  */
    if (sampled->role != ROLE_SAMPLES || sampled->twin != NO_INDEX ||
        profile->run.timed_count != profile->run.count)
        return RATIO_NONE;
    if (metric == metric_of_cycles(profile))
        return RATIO_PER_INSTRUCTION;
    return strcmp(sampled->event.unit, "ns") != 0 ? RATIO_PER_COUNT : RATIO_NONE;
}

enum ratio_kind ratio_kind_of(const struct answer *answer, uint32_t metric)
{
    const enum ratio_kind kind = ratio_kind_in(answer->profile, metric);

    return kind == RATIO_PER_INSTRUCTION && !answer_has_instructions(answer) ? RATIO_NONE : kind;
}

double lost_per_sample(const struct profile *profile)
{
    double kept = 0;

    ARRAY_EACH (number, &profile->roles[ROLE_SAMPLES])
        kept += (double)profile->metrics.items[*number].samples;
    return kept > 0 ? (double)profile->run.lost_samples / kept : 0;
}

/* A row's samples may be in libraries and in the kernel, whose instructions are not counted.  */
void answer_prepare_ratios(struct profile *profile, const condition_array *conditions,
                           struct answer *answer)
{
    const uint32_t metric = metric_of_cycles(profile);
    const size_t size = answer->keys.count * sizeof(const char *);
    struct table above = {0}; /* The values of its rows, in their order.  */
    key_array keys = {0};
    struct answer parts;

    if (metric == NO_INDEX || ratio_kind_of(answer, metric) != RATIO_PER_INSTRUCTION)
        return;
    ARRAY_EACH (key, &answer->keys)
        array_push(&keys, *key);
    array_push(&keys, key_of_kind(KEY_SYMBOL));
    profile_query(profile, &keys, conditions, &parts);
    ARRAY_EACH (row, &answer->rows)
        table_intern(&above, (*row)->values, size);
    ARRAY_EACH (part, &parts.rows) {
        const uint32_t row = table_find(&above, (*part)->values, size);

        if (row != NO_INDEX && answer_amount(&parts, *part, ROLE_INSTRUCTIONS).self > 0 &&
            (*part)->amounts[metric].self > 0)
            answer->rows.items[row]->counted_cycles += (double)(*part)->amounts[metric].self;
    }
    table_free(&above);
    answer_free(&parts);
    array_free(&keys);
}

struct ratio row_ratio(const struct answer *answer, const struct row *row, uint32_t metric)
{
    const enum ratio_kind kind = ratio_kind_of(answer, metric);
    const double period = (double)answer->profile->metrics.items[metric].event.period;
    const double samples =
        kind == RATIO_PER_INSTRUCTION ? row->counted_cycles : (double)row->amounts[metric].self;
    const double things = kind == RATIO_PER_INSTRUCTION
                              ? (double)answer_amount(answer, row, ROLE_INSTRUCTIONS).self
                              : (double)row->count;

    if (kind == RATIO_NONE || !(samples > 0 && things > 0))
        return (struct ratio){NAN, NAN};

    /* Each event was sampled by a chance of one in PERIOD.  */
    const double events = samples * period;
    const double error =
        hypot(sqrt(events * (period - 1)), events * lost_per_sample(answer->profile));

    return (struct ratio){events / things, error / things};
}
