/* The rows of a report as CSV.  doc/formats.md lists the columns.  */
#include "lib/output/csv.h"
#include "lib/profile/balance.h"
#include "lib/profile/ratios.h"
#include "lib/report/report.h"

static void add_whole(struct csv_writer *out, quantity amount)
{
    csv_add_count(out, !isnan(amount), isnan(amount) ? 0 : (uint64_t)amount);
}

static bool has_spreads(const struct answer *answer, enum key_kind key)
{
    return answer->whole.spreads && answer->spread_key == key;
}

/* The position of the key "thread", unless the threads' names are a key too; or SIZE_MAX.  */
static size_t named_key(const struct answer *answer)
{
    size_t found = SIZE_MAX;

    for (size_t i = 0; i < answer->keys.count; i++) {
        if (answer->keys.items[i].kind == KEY_THREAD_NAME)
            return SIZE_MAX;
        found = answer->keys.items[i].kind == KEY_THREAD ? i : found;
    }
    return found;
}

static void write_ratio_headings(struct csv_writer *out, const struct answer *answer)
{
    ARRAY_EACH (number, &answer->profile->roles[ROLE_SAMPLES]) {
        const char *name = ratio_names[ratio_kind_of(answer, *number)];

        for (int is_error = 0; name && is_error < 2; is_error++) {
            char *heading = memory_format("%s%s:%s", name, is_error ? "_error" : "",
                                          answer->profile->metrics.items[*number].event.name);
            csv_add_text(out, heading);
            free(heading);
        }
    }
}

/* Measures are spelled as tagprof reads them.  */
static void write_headings(struct csv_writer *out, const struct answer *answer)
{
    const struct profile *profile = answer->profile;

    ARRAY_EACH (key, &answer->keys)
        csv_add_text(out, key->name);
    csv_add_headings(out, "count,samples,instructions,total_samples");
    ARRAY_EACH (number, &profile->roles[ROLE_SAMPLES])
        csv_add_text(out, profile->metrics.items[*number].name);
    if (answer->has_timings)
        csv_add_headings(out, "wall_ns,cpu_ns,p50_ns,p99_ns,max_ns");
    ARRAY_EACH (number, &profile->roles[ROLE_MEASURE]) {
        const struct metric *metric = &profile->metrics.items[*number];

        for (int is_total = 0; is_total < 2; is_total++) {
            char *heading = memory_format(*metric->unit ? "%s %s (%s)" : "%s %s%s",
                                          is_total ? "total" : "self", metric->name, metric->unit);
            csv_add_text(out, heading);
            free(heading);
        }
    }
    if (has_spreads(answer, KEY_RANK))
        csv_add_headings(out, "rank_min,rank_mean,rank_max,imbalance_percent");
    csv_add_text(out, "counts");
    if (has_spreads(answer, KEY_THREAD))
        csv_add_headings(out, "thread_min,thread_mean,thread_max,imbalance_percent");
    if (named_key(answer) != SIZE_MAX)
        csv_add_text(out, "thread-name");
    write_ratio_headings(out, answer);
    csv_end_row(out);
}

static void write_timing(struct csv_writer *out, const struct answer *answer, const struct row *row)
{
    add_whole(out, answer_amount(answer, row, ROLE_WALL).self);
    add_whole(out, answer_amount(answer, row, ROLE_CPU).self);
    add_whole(out, row->latency ? row->latency->median : NAN);
    add_whole(out, row->latency ? row->latency->percentile_99 : NAN);
    add_whole(out, row->latency ? row->latency->longest : NAN);
}

static void write_spread(struct csv_writer *out, const struct spread *spread)
{
    const bool is_known = spread && spread->having;

    csv_add_amount(out, is_known ? spread->least : NAN);
    csv_add_amount(out, is_known ? spread->mean : NAN);
    csv_add_amount(out, is_known ? spread->most : NAN);
    csv_add_amount(out, is_known ? 100 * spread_imbalance(spread) : NAN);
}

static void write_ratios(struct csv_writer *out, const struct answer *answer, const struct row *row)
{
    ARRAY_EACH (number, &answer->profile->roles[ROLE_SAMPLES]) {
        if (ratio_kind_of(answer, *number) != RATIO_NONE) {
            const struct ratio ratio = row_ratio(answer, row, *number);

            csv_add_amount(out, ratio.value);
            csv_add_amount(out, ratio.error);
        }
    }
}

static void write_row(struct csv_writer *out, const struct answer *answer, const struct row *row)
{
    const struct profile *profile = answer->profile;
    const struct amount samples = report_samples(answer, row);

    for (size_t i = 0; i < answer->keys.count; i++)
        csv_add_text(out, row->values[i]);
    csv_add_count(out, row->has_count, row->count);
    add_whole(out, samples.self);
    add_whole(out, answer_amount(answer, row, ROLE_INSTRUCTIONS).self);
    add_whole(out, samples.total);
    ARRAY_EACH (number, &profile->roles[ROLE_SAMPLES])
        add_whole(out, row->amounts[*number].self);
    if (answer->has_timings)
        write_timing(out, answer, row);
    ARRAY_EACH (number, &profile->roles[ROLE_MEASURE]) {
        csv_add_amount(out, (double)row->amounts[*number].self);
        csv_add_amount(out, (double)row->amounts[*number].total);
    }
    if (has_spreads(answer, KEY_RANK))
        write_spread(out, row->spreads);
    csv_add_text(out, count_verdicts[profile_count_quality(profile)]);
    if (has_spreads(answer, KEY_THREAD))
        write_spread(out, row->spreads);
    if (named_key(answer) != SIZE_MAX)
        csv_add_text(out, row_task_name(answer, row, named_key(answer)));
    write_ratios(out, answer, row);
    csv_end_row(out);
}

void report_as_csv(const struct report *report)
{
    struct csv_writer out = {.out = report->out};
    struct answer answer;

    report_query(report, NULL, &answer);
    write_headings(&out, &answer);
    ARRAY_EACH (row, &answer.rows)
        write_row(&out, &answer, *row);
    answer_free(&answer);
}
