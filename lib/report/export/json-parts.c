/* The parts of the JSON report that only some profiles have.  */
#include "lib/profile/balance.h"
#include "lib/profile/statistics.h"
#include "lib/profile/values.h"
#include "lib/report/export/json.h"

json_t *json_measure(const struct profile *profile, uint32_t number)
{
    const struct metric *metric = &profile->metrics.items[number];

    return json_pack("{so so sb sb}", "name", json_text(metric->name), "unit",
                     json_text(metric->unit), "derived", metric->is_derived, "main",
                     number == profile_main_metric(profile));
}

void json_add_spreads(json_t *object, const struct answer *answer, const struct row *row)
{
    const bool are_ranks = answer->spread_key == KEY_RANK;
    json_t *spreads = row->spreads ? json_object() : NULL;

    if (!spreads)
        return;
    if (row == &answer->whole)
        json_set_member(object, are_ranks ? "rank_count" : "thread_count",
                        json_count(answer->spread_count));
    json_set_member(object, are_ranks ? "ranks" : "threads", spreads);
    for (size_t i = 0; i < answer->spread_metrics.count; i++) {
        const struct spread *spread = &row->spreads[i];

        if (spread->having)
            json_set_member(spreads, answer_spread_name(answer, i),
                            json_pack("{so so so so so}", "min", json_figure(spread->least), "mean",
                                      json_figure(spread->mean), "max", json_figure(spread->most),
                                      are_ranks ? "max_rank" : "max_thread",
                                      json_text(spread->busiest), "imbalance",
                                      json_figure(spread_imbalance(spread))));
    }
}

void json_write_counters(const struct report *report)
{
    struct profile *profile = report->profile;
    counter_array counters = select_counters(profile, &report->conditions, true);

    fputs(",\n \"counters\": [", report->out);
    ARRAY_EACH (counter, &counters) {
        char *name = counter_full_name(profile, counter);
        const uint32_t thread =
            counter->thread == NO_INDEX ? NO_INDEX : profile_thread_label(profile, counter->thread);

        json_write(report->out, counter == counters.items ? "\n  " : ",\n  ",
                   json_pack("{so so so so so so so so}", "name", json_text(name), "thread",
                             json_text(profile_text(profile, thread)), "count",
                             json_count(counter->count), "min", json_figure(counter->minimum),
                             "max", json_figure(counter->maximum), "mean",
                             json_figure(counter->mean), "sum_of_squares",
                             json_figure(counter->sum_of_squares), "deviation",
                             json_figure(counter_deviation(counter))),
                   0);
        free(name);
    }
    putc(']', report->out);
    array_free(&counters);
}

static json_t *json_site(const struct value_site *site)
{
    json_t *values = JSON_LIST(
        value, &site->values,
        json_pack("{so so}", "value", json_text(value->text), "count", json_count(value->count)));

    return json_pack("{ss so so so so so}", "kind", site->kind, "line", json_text(site->line),
                     "function", json_text(site->function), "count", json_count(site->executions),
                     "error", json_count(site->error), "values", values);
}

json_t *json_values(const struct report *report)
{
    value_site_array sites = value_sites_of(report->profile, &report->conditions);
    json_t *list = JSON_LIST(site, &sites, json_site(site));

    value_sites_free(&sites);
    return list;
}
