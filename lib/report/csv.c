/* RFC 4180, with an empty field for what is not known.  */
#include "lib/report/escape.h"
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

void report_as_csv(const struct report *report)
{
    const struct profile *profile = report->profile;
    FILE *out = report->out;
    struct answer answer;

    report_query(report, &answer);
    ARRAY_EACH (key, &answer.keys)
        write_text(out, "", key->name);
    fputs("count,samples,instructions,total_samples,", out);
    ARRAY_EACH (event, &profile->events)
        write_text(out, "event:", event->name);
    fputs(answer.has_timings ? "wall_ns,cpu_ns,p50_ns,p99_ns,max_ns,counts\n" : "counts\n", out);

    ARRAY_EACH (each, &answer.rows) {
        const struct row *row = *each;
        for (size_t i = 0; i < answer.keys.count; i++)
            write_text(out, "", row->values[i]);
        write_number(out, row->has_count, row->count);
        write_number(out, true, row->self[SUM_FIRST_EVENT]);
        write_number(out, answer.has_instructions, row->self[SUM_INSTRUCTIONS]);
        write_number(out, answer.has_total_samples, row->total[SUM_FIRST_EVENT]);
        for (size_t i = 0; i < profile->events.count; i++)
            write_number(out, true, row->self[SUM_FIRST_EVENT + i]);
        if (answer.has_timings)
            write_timing(out, row->timing);
        fprintf(out, "%s\n", exactness_name(profile->counts));
    }
    answer_free(&answer);
}
