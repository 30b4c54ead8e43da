#include "lib/base/units.h"
#include "lib/report/diff/pairs.h"
#include "lib/report/export/json.h"

enum {
    JSON_DIFF_VERSION = 1
};

static json_t *change_object(double before, double after)
{
    return json_pack("{so so so}", "before", json_figure(before), "after", json_figure(after),
                     "change", json_figure(after - before));
}

/* Each metric that both have, in the unit that it has after.  */
static json_t *metrics_object(const struct pairing *pairing, const struct pair *pair)
{
    const struct profile *before = pairing->reports[BEFORE]->profile;
    const struct profile *after = pairing->reports[AFTER]->profile;
    json_t *object = json_object();

    ARRAY_EACH (number, &after->roles[ROLE_MEASURE]) {
        const struct metric *metric = &after->metrics.items[*number];
        const uint32_t old = profile_find_measure(before, metric->name);
        const char *unit = old == NO_INDEX ? "" : before->metrics.items[old].unit;
        const double scale = unit_convert(1, unit, metric->unit);

        if (old != NO_INDEX && !isnan(scale))
            json_set_member(object, metric->name,
                            change_object(scale * compared_amount(pair->rows[BEFORE], old),
                                          compared_amount(pair->rows[AFTER], *number)));
    }
    return object;
}

static json_t *pair_object(const struct pairing *pairing, const struct pair *pair)
{
    json_t *object = json_object();

    if (pairing->has_instructions && !pair->lacks_instructions)
        json_object_set_new(
            object, "instructions",
            json_pack("{so so so}", "before", json_count(pair->instructions[BEFORE]), "after",
                      json_count(pair->instructions[AFTER]), "change",
                      json_count(pair->instructions[AFTER] - pair->instructions[BEFORE])));
    if (pairing->reports[AFTER]->profile->roles[ROLE_MEASURE].count)
        json_set_member(object, "metrics", metrics_object(pairing, pair));
    if (pairing->is_time && (pairing->metrics[BEFORE] != pairing->sampled[BEFORE] ||
                             pairing->metrics[AFTER] != pairing->sampled[AFTER]))
        json_set_member(object, "time_ns", change_object(pair->cost[BEFORE], pair->cost[AFTER]));
    if (pairing->has_costs && pairing->sampled[BEFORE] != NO_INDEX &&
        pairing->sampled[AFTER] != NO_INDEX)
        json_object_set_new(object, "samples",
                            json_pack("{so so sb}", "before", json_count(pair->samples[BEFORE]),
                                      "after", json_count(pair->samples[AFTER]), "beyond_noise",
                                      pair_is_beyond_noise(pair)));
    return object;
}

void diff_as_json(const struct comparison *comparison)
{
    FILE *out = comparison->after->out;
    struct pairing pairing;

    pairing_make(&pairing, comparison);
    json_write(out, "{",
               json_pack("{si ss so}", "version", JSON_DIFF_VERSION, "counts",
                         count_verdicts[joint_exactness(comparison)], "totals",
                         pair_object(&pairing, &pairing.total)),
               JSON_EMBED);
    fputs(",\n \"rows\": [", out);
    ARRAY_EACH (each, &pairing.pairs) {
        const enum side side = (*each)->rows[AFTER] ? AFTER : BEFORE;
        json_t *object =
            json_pack("{so}", "key", json_row_key(&pairing.answers[side], (*each)->rows[side]));

        json_object_update_new(object, pair_object(&pairing, *each));
        json_write(out, each == pairing.pairs.items ? "\n  " : ",\n  ", object, 0);
    }
    fputs("]}\n", out);
    pairing_free(&pairing);
}
