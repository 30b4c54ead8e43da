/* Callgrind's format: each line's own costs, and the calls whose number is known, with their
   inclusive costs.  */
#include "lib/base/units.h"
#include "lib/output/escape.h"
#include "lib/profile/call-edges.h"
#include "lib/report/report.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

/* Strings of the profile, and a line.  */
struct position {
    uint32_t module;
    uint32_t home;
    uint32_t symbol;
    uint32_t file;
    uint32_t line;
};

struct writer {
    struct profile *profile;
    FILE *out;
    index_array metrics;
    struct table positions; /* With a sum for each of the profile's metrics.  */
    struct table named;     /* The strings that have been given a number in each space.  */
    struct position last;
};

static struct position position_of(struct profile *profile, uint32_t number)
{
    const struct code *code = profile_code_at(profile, number);
    const struct code *outermost = profile_outermost(profile, code);
    const uint32_t home =
        outermost->home == NO_INDEX ? profile_file_of(profile, outermost) : outermost->home;

    return (struct position){code->module, home, profile_symbol_label(profile, code),
                             code->file == NO_INDEX ? home : code->file, code->line};
}

static void add_cost(void *state, const struct fact *fact)
{
    struct writer *writer = state;
    const struct position position = position_of(writer->profile, fact->place.code);
    quantity *sums = table_get(&writer->positions, &position, sizeof position,
                               writer->profile->metrics.count * sizeof *sums);

    sums[fact->metric] += fact->amount.self;
}

/* With a number before it, a name may start with anything.  */
static void write_name(struct writer *writer, const char *key, char space, uint32_t string)
{
    const uint32_t id[] = {(uint32_t)space, string};
    const uint32_t known = table_count(&writer->named);
    const uint32_t number = table_intern(&writer->named, id, sizeof id);

    fprintf(writer->out, "%s=(%u)", key, number + 1);
    if (number == known) {
        putc(' ', writer->out);
        print_escaped(writer->out,
                      string == NO_INDEX ? "???" : profile_text(writer->profile, string), "");
    }
    putc('\n', writer->out);
}

static void write_sums(const struct writer *writer, const quantity *sums)
{
    ARRAY_EACH (metric, &writer->metrics)
        fprintf(writer->out, " %" PRIu64, report_weigh(writer->profile, *metric, sums[*metric]));
    putc('\n', writer->out);
}

static void write_head(const struct writer *writer)
{
    const struct profile *profile = writer->profile;
    const char *command = profile_metadata_value(profile, "command");

    fprintf(writer->out,
            "# callgrind format\nversion: 1\ncreator: tagprof " PACKAGE_VERSION
            "\ndesc: Counts: %s\ncmd: ",
            count_verdicts[profile_count_quality(profile)]);
    print_escaped(writer->out, command ? command : "", "");
    fprintf(writer->out, "\npositions: line\nevents:%s", writer->metrics.count ? "" : " Ir");
    ARRAY_EACH (number, &writer->metrics) {
        const struct metric *metric = &profile->metrics.items[*number];
        const bool is_ir =
            metric->role == ROLE_INSTRUCTIONS && profile_find_measure(profile, "Ir") == NO_INDEX;

        fputs(metric->role == ROLE_SAMPLES ? " Samples_" : " ", writer->out);
        for (const char *c = is_ir                          ? "Ir"
                             : metric->role == ROLE_SAMPLES ? metric->event.name
                                                            : metric->name;
             *c; c++)
            putc(isalnum((unsigned char)*c) ? *c : '_', writer->out);
        if (unit_nanoseconds(metric->unit))
            fputs("_(ns)", writer->out);
    }
    putc('\n', writer->out);
}

/* Names what differs from the last position.  */
static void move_to(struct writer *writer, struct position position)
{
    const bool is_new = !table_count(&writer->named) ||
                        memcmp(&position, &writer->last, offsetof(struct position, file)) != 0;

    if (is_new) {
        write_name(writer, "ob", 'o', position.module);
        write_name(writer, "fl", 'f', position.home);
        write_name(writer, "fn", 's', position.symbol);
    }
    if (position.file != (is_new ? position.home : writer->last.file))
        write_name(writer, "fi", 'f', position.file);
    writer->last = position;
}

static void write_call(struct writer *writer, const struct call_edge *edge)
{
    const struct position site = position_of(writer->profile, edge->site);
    const struct position callee = position_of(writer->profile, edge->callee);

    move_to(writer, site);
    write_name(writer, "cob", 'o', callee.module);
    if (callee.home != site.file)
        write_name(writer, "cfi", 'f', callee.home);
    write_name(writer, "cfn", 's', callee.symbol);
    fprintf(writer->out, "calls=%" PRIu64 " %u\n%u", edge->calls, callee.line, site.line);
    write_sums(writer, edge->costs);
}

/* Its readers rank by the first event.  That is Ir, unless a metric was chosen or is a measure.  */
static index_array order_metrics(const struct profile *profile)
{
    const uint32_t instructions = profile_metric_in(profile, ROLE_INSTRUCTIONS);
    index_array metrics = report_weights(profile);

    for (size_t i = metrics.count; i-- > 1;) {
        if (metrics.items[i] == instructions && profile->chosen_metric == NO_INDEX &&
            profile->metrics.items[metrics.items[i - 1]].role == ROLE_SAMPLES) {
            metrics.items[i] = metrics.items[i - 1];
            metrics.items[i - 1] = instructions;
        }
    }
    return metrics;
}

void report_as_callgrind(const struct report *report)
{
    struct profile *profile = report->profile;
    struct writer writer = {profile, report->out, .metrics = order_metrics(profile)};
    struct selector selector = {profile, .conditions = &report->conditions};
    quantity *totals = MEMORY_NEW(quantity, profile->metrics.count);
    struct table edges = {0};

    select_costs(&selector, add_cost, &writer);
    select_call_edges(&selector, &edges);
    write_head(&writer);
    for (uint32_t i = 0; i < table_count(&writer.positions); i++) {
        const quantity *sums = table_value(&writer.positions, i);

        move_to(&writer, *(const struct position *)table_key(&writer.positions, i));
        fprintf(report->out, "%u", writer.last.line);
        write_sums(&writer, sums);
        ARRAY_EACH (metric, &writer.metrics)
            totals[*metric] += report_weigh(profile, *metric, sums[*metric]);
    }
    for (uint32_t i = 0; i < table_count(&edges); i++)
        write_call(&writer, table_value(&edges, i));
    fputs("totals:", report->out);
    ARRAY_EACH (metric, &writer.metrics)
        fprintf(report->out, " %.0Lf", totals[*metric]);
    putc('\n', report->out);

    free(totals);
    selector_free(&selector);
    array_free(&writer.metrics);
    table_free(&edges);
    table_free(&writer.positions);
    table_free(&writer.named);
}
