#include "lib/profile/ratios.h"

#include <string.h>

/* Only an event of cycles has a pace.  */
static uint32_t metric_of_cycles(const struct profile *profile)
{
    ARRAY_EACH (number, &profile->roles[ROLE_SAMPLES])
        if (profile->metrics.items[*number].paced_units > 0)
            return *number;
    return NO_INDEX;
}

enum ratio_kind ratio_kind_of(const struct answer *answer, uint32_t metric)
{
    const struct profile *profile = answer->profile;

    /* Other profilers' files may add samples without counts, or counts without samples.  */
    if (profile->run.timed_count != profile->run.count ||
        profile->metrics.items[metric].twin != NO_INDEX)
        return RATIO_NONE;
    if (metric == metric_of_cycles(profile))
        return answer_has_instructions(answer) ? RATIO_PER_INSTRUCTION : RATIO_NONE;
    return strcmp(profile->metrics.items[metric].event.unit, "ns") != 0 ? RATIO_PER_COUNT
                                                                        : RATIO_NONE;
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
    return (struct ratio){samples * period / things,
                          sqrt(samples * period * (period - 1)) / things};
}
