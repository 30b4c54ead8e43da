/* The rows of a report as CSV.  doc/formats.md lists the columns.  */
#include "lib/output/csv.h"
#include "lib/profile/balance.h"
#include "lib/report/report.h"

static void write_timing(struct csv_writer *out, const struct row_timing *timing)
{
    const struct row_timing *known = timing ? timing : &(struct row_timing){0};
    const uint64_t times[] = {known->wall, known->cpu, known->median, known->percentile_99,
                              known->longest};

    for (size_t i = 0; i < COUNT_OF(times); i++)
        csv_add_count(out, timing, times[i]);
}

/* They are spelled as tagprof reads them.  */
static void write_metric_headings(struct csv_writer *out, const struct profile *profile,
                                  const struct answer *answer)
{
    ARRAY_EACH (metric, &profile->measured.metrics) {
        for (int is_total = 0; is_total < 2; is_total++) {
            char *heading = memory_format(*metric->unit ? "%s %s (%s)" : "%s %s%s",
                                          is_total ? "total" : "self", metric->name, metric->unit);
            csv_add_text(out, heading);
            free(heading);
        }
    }
    if (answer->spreads)
        csv_add_headings(out, "rank_min,rank_mean,rank_max,imbalance_percent");
}

static void write_metrics(struct csv_writer *out, const struct profile *profile,
                          const struct answer *answer, const struct row *row)
{
    const struct spread *spread = row->spreads && row->spreads->ranks ? row->spreads : NULL;

    for (size_t i = 0; i < profile->measured.metrics.count; i++) {
        csv_add_amount(out, row->amounts[i].exclusive);
        csv_add_amount(out, row->amounts[i].inclusive);
    }
    if (!answer->spreads)
        return;
    csv_add_amount(out, spread ? spread->least : NAN);
    csv_add_amount(out, spread ? spread->mean : NAN);
    csv_add_amount(out, spread ? spread->most : NAN);
    csv_add_amount(out, spread ? 100 * spread_imbalance(spread) : NAN);
}

void report_as_csv(const struct report *report)
{
    const struct profile *profile = report->profile;
    const bool has_samples = profile->events.count || !profile_is_imported(profile);
    const char *counts = exactness_name(profile_exactness(profile));
    struct csv_writer *out = &(struct csv_writer){.out = report->out};
    struct answer answer;

    report_query(report, &answer);
    ARRAY_EACH (key, &answer.keys)
        csv_add_text(out, key->name);
    csv_add_headings(out, "count,samples,instructions,total_samples");
    ARRAY_EACH (event, &profile->events) {
        char *heading = memory_format("event:%s", event->name);
        csv_add_text(out, heading);
        free(heading);
    }
    if (answer.has_timings)
        csv_add_headings(out, "wall_ns,cpu_ns,p50_ns,p99_ns,max_ns");
    write_metric_headings(out, profile, &answer);
    csv_add_text(out, "counts");
    csv_end_row(out);

    ARRAY_EACH (each, &answer.rows) {
        const struct row *row = *each;
        for (size_t i = 0; i < answer.keys.count; i++)
            csv_add_text(out, row->values[i]);
        csv_add_count(out, row->has_count, row->count);
        csv_add_count(out, has_samples, row->self[SUM_FIRST_EVENT]);
        csv_add_count(out, answer.has_instructions, row->self[SUM_INSTRUCTIONS]);
        csv_add_count(out, has_samples && answer.has_total_samples, row->total[SUM_FIRST_EVENT]);
        for (size_t i = 0; i < profile->events.count; i++)
            csv_add_count(out, true, row->self[SUM_FIRST_EVENT + i]);
        if (answer.has_timings)
            write_timing(out, row->timing);
        write_metrics(out, profile, &answer, row);
        csv_add_text(out, counts);
        csv_end_row(out);
    }
    answer_free(&answer);
}
