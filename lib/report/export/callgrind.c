/* Callgrind's format, with each line's own costs.  It has no calls, since it would need their
   counts for each pair of functions, and counters do not give those.  */
#include "lib/output/escape.h"
#include "lib/report/report.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

/* Strings of the profile.  */
struct place {
    uint32_t module;
    uint32_t home;
    uint32_t symbol;
    uint32_t file;
    uint32_t line;
};

struct writer {
    const struct profile *profile;
    FILE *out;
    size_t sums; /* Of instructions, and of each event.  */
    struct table places;
    struct table named; /* The strings that have been given a number in each space.  */
};

static void add_cost(void *state, const struct fact *fact)
{
    struct writer *writer = state;
    const struct code *code = profile_code_at(writer->profile, fact->code);
    const struct code *outermost = code;

    while (outermost->frame && outermost->caller != NO_INDEX)
        outermost = profile_code_at(writer->profile, outermost->caller);

    const struct place place = {code->module, outermost->home, code->symbol, code->file,
                                code->line};
    uint64_t *sums = table_get(&writer->places, &place, sizeof place, writer->sums * sizeof *sums);
    sums[sum_of_metric(fact->metric)] += fact->value;
}

static void write_line(FILE *out, const char *before, const char *text)
{
    char *safe = escape_for_terminal(text);

    fprintf(out, "%s%s\n", before, safe);
    free(safe);
}

/* With a number before it, a name may start with anything.  */
static void write_name(struct writer *writer, const char *key, char space, uint32_t string)
{
    const uint32_t id[] = {(uint32_t)space, string};
    const uint32_t known = table_count(&writer->named);
    const uint32_t number = table_intern(&writer->named, id, sizeof id);

    fprintf(writer->out, "%s=(%u)", key, number + 1);
    write_line(writer->out, number == known ? " " : "",
               number < known       ? ""
               : string == NO_INDEX ? "???"
                                    : profile_text(writer->profile, string));
}

static size_t first_sum(const struct profile *profile)
{
    return profile->counts == COUNTS_NONE && profile->events.count ? SUM_FIRST_EVENT
                                                                   : SUM_INSTRUCTIONS;
}

static void write_sums(const struct writer *writer, const uint64_t *sums)
{
    for (size_t i = first_sum(writer->profile); i < writer->sums; i++)
        fprintf(writer->out, " %" PRIu64, sums[i]);
    putc('\n', writer->out);
}

static void write_head(const struct writer *writer)
{
    const struct profile *profile = writer->profile;
    const char *command = profile_metadata_value(profile, "command");

    fprintf(writer->out,
            "# callgrind format\nversion: 1\ncreator: tagprof " PACKAGE_VERSION
            "\ndesc: Counts: %s\n",
            exactness_name(profile->counts));
    write_line(writer->out, "cmd: ", command ? command : "");
    fprintf(writer->out, "positions: line\nevents:%s",
            first_sum(profile) == SUM_INSTRUCTIONS ? " Ir" : "");
    ARRAY_EACH (event, &profile->events) {
        fputs(profile->measured.is_projected ? " " : " Samples_", writer->out);
        for (const char *c = event->name; *c; c++)
            putc(isalnum((unsigned char)*c) ? *c : '_', writer->out);
        if (profile->measured.is_projected && strcmp(event->unit, "ns") == 0)
            fputs("_(ns)", writer->out);
    }
    putc('\n', writer->out);
}

void report_as_callgrind(const struct report *report)
{
    struct writer writer = {report->profile, report->out,
                            .sums = SUM_FIRST_EVENT + report->profile->events.count};
    struct selector selector = {.profile = report->profile, .conditions = &report->conditions};
    uint64_t *totals = MEMORY_NEW(uint64_t, writer.sums);
    const struct place *last = NULL;

    select_costs(&selector, add_cost, &writer);
    write_head(&writer);
    for (uint32_t i = 0; i < table_count(&writer.places); i++) {
        const struct place *place = table_key(&writer.places, i);
        const uint64_t *sums = table_value(&writer.places, i);
        const bool is_new = !last || memcmp(place, last, offsetof(struct place, file)) != 0;

        if (is_new) {
            write_name(&writer, "ob", 'o', place->module);
            write_name(&writer, "fl", 'f', place->home);
            write_name(&writer, "fn", 's', place->symbol);
        }
        if (place->file != (is_new ? place->home : last->file))
            write_name(&writer, "fi", 'f', place->file);
        fprintf(report->out, "%u", place->line);
        write_sums(&writer, sums);
        for (size_t sum = 0; sum < writer.sums; sum++)
            totals[sum] += sums[sum];
        last = place;
    }
    fputs("totals:", report->out);
    write_sums(&writer, totals);

    free(totals);
    selector_free(&selector);
    table_free(&writer.places);
    table_free(&writer.named);
}
