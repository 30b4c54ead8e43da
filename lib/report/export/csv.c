/* RFC 4180, with an empty field for what is not known.  */
#include "lib/profile/balance.h"
#include "lib/output/escape.h"
#include "lib/report/report.h"

#include <inttypes.h>
#include <string.h>

static void write_text(FILE *out, const char *prefix, const char *text)
{
    char *valid = escape_to_unicode(text ? text : "");
    /* Quotes alone do not keep a spreadsheet from running a formula.  */
    bool is_formula = !*prefix && *valid && strchr("=+-@\t\r", valid[strspn(valid, " ")]);
    const char *quote = is_formula || strpbrk(valid, ",;\t\"\r\n") ? "\"" : "";

    fprintf(out, "%s%s%s", quote, is_formula ? "'" : "", prefix);
    for (const char *c = valid; *c; c++) {
        if (*c == '"')
            putc('"', out);
        putc(*c, out);
    }
    fprintf(out, "%s,", quote);
    free(valid);
}

static void write_number(FILE *out, bool is_known, uint64_t number)
{
    if (is_known)
        fprintf(out, "%" PRIu64, number);
    putc(',', out);
}

static void write_timing(FILE *out, const struct row_timing *timing)
{
    const struct row_timing *known = timing ? timing : &(struct row_timing){0};
    const uint64_t times[] = {known->wall, known->cpu, known->median, known->percentile_99,
                              known->longest};

    for (size_t i = 0; i < COUNT_OF(times); i++)
        write_number(out, timing, times[i]);
}

static void write_amount(FILE *out, double amount)
{
    if (!isnan(amount))
        fprintf(out, amount == floor(amount) && fabs(amount) < 0x1p63 ? "%.0f" : "%.15g", amount);
    putc(',', out);
}

/* They are spelled as tagprof reads them.  */
static void write_metric_headings(FILE *out, const struct profile *profile,
                                  const struct answer *answer)
{
    ARRAY_EACH (metric, &profile->measured.metrics) {
        for (int is_total = 0; is_total < 2; is_total++) {
            char *heading = memory_format(*metric->unit ? "%s %s (%s)" : "%s %s%s",
                                          is_total ? "total" : "self", metric->name, metric->unit);
            write_text(out, "", heading);
            free(heading);
        }
    }
    if (answer->spreads)
        fputs("rank_min,rank_mean,rank_max,imbalance_percent,", out);
}

static void write_metrics(FILE *out, const struct profile *profile, const struct answer *answer,
                          const struct row *row)
{
    const struct spread *spread = row->spreads && row->spreads->ranks ? row->spreads : NULL;

    for (size_t i = 0; i < profile->measured.metrics.count; i++) {
        write_amount(out, row->amounts[i].exclusive);
        write_amount(out, row->amounts[i].inclusive);
    }
    if (!answer->spreads)
        return;
    write_amount(out, spread ? spread->least : NAN);
    write_amount(out, spread ? spread->mean : NAN);
    write_amount(out, spread ? spread->most : NAN);
    write_amount(out, spread ? 100 * spread_imbalance(spread) : NAN);
}

void report_as_csv(const struct report *report)
{
    const struct profile *profile = report->profile;
    const bool has_samples = profile->events.count || !profile_is_imported(profile);
    const char *counts = exactness_name(profile_exactness(profile));
    FILE *out = report->out;
    struct answer answer;

    report_query(report, &answer);
    ARRAY_EACH (key, &answer.keys)
        write_text(out, "", key->name);
    fputs("count,samples,instructions,total_samples,", out);
    ARRAY_EACH (event, &profile->events)
        write_text(out, "event:", event->name);
    fputs(answer.has_timings ? "wall_ns,cpu_ns,p50_ns,p99_ns,max_ns," : "", out);
    write_metric_headings(out, profile, &answer);
    fputs("counts\n", out);

    ARRAY_EACH (each, &answer.rows) {
        const struct row *row = *each;
        for (size_t i = 0; i < answer.keys.count; i++)
            write_text(out, "", row->values[i]);
        write_number(out, row->has_count, row->count);
        write_number(out, has_samples, row->self[SUM_FIRST_EVENT]);
        write_number(out, answer.has_instructions, row->self[SUM_INSTRUCTIONS]);
        write_number(out, has_samples && answer.has_total_samples, row->total[SUM_FIRST_EVENT]);
        for (size_t i = 0; i < profile->events.count; i++)
            write_number(out, true, row->self[SUM_FIRST_EVENT + i]);
        if (answer.has_timings)
            write_timing(out, row->timing);
        write_metrics(out, profile, &answer, row);
        fprintf(out, "%s\n", counts);
    }
    answer_free(&answer);
}
