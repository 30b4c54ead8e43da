/* The parts of the JSON report that show metrics, counters and the balance of ranks.  */
#include "lib/profile/balance.h"
#include "lib/report/export/json.h"

/* pprof's files call a metric "samples" too.  */
void json_add_amounts(json_t *object, const struct profile *profile, const struct amount *amounts,
                      bool is_total)
{
    for (size_t i = 0; i < profile->measured.metrics.count; i++) {
        const char *name = profile->measured.metrics.items[i].name;
        const double amount = is_total ? amounts[i].inclusive : amounts[i].exclusive;
        const json_t *known = json_object_get(object, name);

        if (!known || !isnan(amount))
            json_set_member(object, name, json_figure(amount + json_number_value(known)));
    }
}

json_t *json_metrics(const struct profile *profile)
{
    json_t *list = json_array();

    ARRAY_EACH (metric, &profile->measured.metrics)
        json_array_append_new(list,
                              json_pack("{so so sb sb}", "name", json_text(metric->name), "unit",
                                        json_text(metric->unit), "derived", metric->is_derived,
                                        "main", metric == profile_main_metric(profile)));
    return list;
}

json_t *json_spreads(const struct answer *answer, const struct spread *spreads)
{
    json_t *object = json_object();

    for (size_t i = 0; i < answer->spread_names.count; i++)
        if (spreads[i].ranks)
            json_set_member(object, answer->spread_names.items[i],
                            json_pack("{so so so so so}", "min", json_figure(spreads[i].least),
                                      "mean", json_figure(spreads[i].mean), "max",
                                      json_figure(spreads[i].most), "max_rank",
                                      json_text(spreads[i].busiest), "imbalance",
                                      json_figure(spread_imbalance(&spreads[i]))));
    return object;
}

void json_write_counters(const struct report *report)
{
    struct profile *profile = report->profile;
    counter_array counters = report_counters(report, true);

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
