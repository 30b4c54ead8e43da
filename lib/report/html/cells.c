/* Writing the HTML page's cells and their amounts, in a form that compresses well.  */
#include "lib/report/html/html.h"

#include "lib/base/units.h"
#include "lib/profile/ratios.h"

#include <inttypes.h>
#include <stdlib.h>

static int compare_cells(const void *left, const void *right, void *state)
{
    const struct page *page = state;
    const uint64_t *a = table_key(&page->cells, *(const uint32_t *)left);
    const uint64_t *b = table_key(&page->cells, *(const uint32_t *)right);
    const size_t columns = page->dimensions.count + 3;
    const size_t first = (size_t)(page_dimension(page, KEY_FUNCTION) - page->dimensions.items);

    for (size_t i = first; i < first + columns; i++)
        if (a[i % columns] != b[i % columns])
            return COMPARE(a[i % columns], b[i % columns]);
    return 0;
}

/* AMOUNTS by cell, in the ORDER of the old numbers.  */
static void reorder_amounts(struct table *amounts, const index_array *order)
{
    struct table sorted = {0};

    for (uint32_t cell = 0; cell < order->count && table_count(&sorted) < table_count(amounts);
         cell++) {
        const double *amount = table_look_up(amounts, &order->items[cell], sizeof cell);

        if (amount)
            *TABLE_GET(&sorted, cell, double) = *amount;
    }
    table_free(amounts);
    *amounts = sorted;
}

static void renumber_times(struct table *times, const uint32_t *numbers)
{
    struct table renumbered = {0};

    for (uint32_t i = 0; i < table_count(times); i++) {
        struct timed_cell timed = *(const struct timed_cell *)table_key(times, i);

        timed.cell = numbers[timed.cell];
        *TABLE_GET(&renumbered, timed, double) = *(const double *)table_value(times, i);
    }
    table_free(times);
    *times = renumbered;
}

/* Puts the cells of the same code side by side, where they compress to a fraction.  */
static void sort_cells(struct page *page)
{
    uint32_t *numbers = MEMORY_NEW(uint32_t, table_count(&page->cells));
    struct table sorted = {0};
    index_array order = {0};

    for (uint32_t i = 0; i < table_count(&page->cells); i++)
        array_push(&order, i);
    if (order.count)
        qsort_r(order.items, order.count, sizeof *order.items, compare_cells, page);
    ARRAY_EACH (cell, &order)
        numbers[*cell] = table_intern(&sorted, table_key(&page->cells, *cell),
                                      table_key_size(&page->cells, *cell));
    ARRAY_EACH (metric, &page->metrics) {
        reorder_amounts(&metric->amounts[BEFORE], &order);
        reorder_amounts(&metric->amounts[AFTER], &order);
        renumber_times(&metric->times, numbers);
    }
    renumber_times(&page->live_bytes, numbers);
    for (size_t i = 0; i < page->accesses.count; i += 4)
        page->accesses.items[i] = numbers[page->accesses.items[i]];
    table_free(&page->cells);
    page->cells = sorted;
    array_free(&order);
    free(numbers);
}

static void write_amount(FILE *out, bool is_first, double amount)
{
    fprintf(out, fabs(amount) >= 1e6 && fabs(amount) < 0x1p63 ? "%s%.0f" : "%s%.7g",
            is_first ? "" : ",", isfinite(amount) ? amount : 0);
}

/* Writes the Nth number of each key of TABLE, less that of the key before: that makes most of them
 * small.  */
static void write_steps(FILE *out, const char *before, const struct table *table, size_t n,
                        size_t size)
{
    int64_t last = 0;

    fprintf(out, "%s[", before);
    for (uint32_t i = 0; i < table_count(table); i++) {
        const int64_t number = size == sizeof(uint64_t)
                                   ? ((const int64_t *)table_key(table, i))[n]
                                   : ((const uint32_t *)table_key(table, i))[n];

        fprintf(out, i ? ",%" PRId64 : "%" PRId64, number - last);
        last = number;
    }
    putc(']', out);
}

/* The keys of AMOUNTS are cells, or are timed ones.  */
static void write_amounts(FILE *out, const char *name, const struct table *amounts, bool are_timed)
{
    fprintf(out, ",\n\"%s\":{", name);
    write_steps(out, "\"cells\":", amounts, are_timed ? 2 : 0, sizeof(uint32_t));
    if (are_timed) {
        write_steps(out, ",\"firsts\":", amounts, 0, sizeof(uint32_t));
        write_steps(out, ",\"lengths\":", amounts, 1, sizeof(uint32_t));
    }
    fputs(",\"amounts\":[", out);
    for (uint32_t i = 0; i < table_count(amounts); i++)
        write_amount(out, i == 0, *(const double *)table_value(amounts, i));
    fputs("]}", out);
}

static json_t *ratio_of(const struct profile *profile, uint32_t number)
{
    const struct sampled_event *event = &profile->metrics.items[number].event;
    const char *kind = ratio_names[ratio_kind_in(profile, number)];

    return kind ? json_pack("{ss so sf sf}", "kind", kind, "event", json_text(event->name),
                            "period", (double)event->period, "lost", lost_per_sample(profile))
                : json_null();
}

static void write_metric(const struct page *page, const struct page_metric *each)
{
    static const char *const kinds[] = {"measure", "samples", "instructions", "timed", "timed"};
    const struct profile *profile = page->report->profile;
    const uint32_t number = each->numbers[AFTER];
    const struct metric *metric = &profile->metrics.items[number];
    const bool is_first_event = number == profile_metric_in(profile, ROLE_SAMPLES);
    bool is_estimate = metric->is_estimated ||
                       (metric->role == ROLE_INSTRUCTIONS && profile->run.counts != QUALITY_EXACT);

    if (page->reports[BEFORE] && metric->role == ROLE_INSTRUCTIONS)
        is_estimate |= page->reports[BEFORE]->profile->run.counts != QUALITY_EXACT;
    page_write(
        page, each == page->metrics.items ? "{\"about\":" : ",\n{\"about\":",
        json_pack("{so ss so sf sb sb sb sb sb so ss?}", "name",
                  json_text(is_first_event ? "samples" : metric->name), "kind", kinds[metric->role],
                  "unit", json_text(unit_nanoseconds(metric->unit) ? "ns" : metric->unit),
                  "sampleTime",
                  metric->role == ROLE_SAMPLES && metric->twin == NO_INDEX
                      ? profile_nanoseconds(profile, number)
                      : 0,
                  "isChosen", number == profile->chosen_metric, "hasStacks", each->has_stacks,
                  "hasOverlaps", each->has_overlaps, "isEstimate", is_estimate, "hasSampledPaths",
                  metric->has_sampled_paths, "ratio", ratio_of(profile, number), "knowsOnly",
                  each->is_by_tags                                                ? "tags"
                  : metric->role == ROLE_INSTRUCTIONS && profile->has_parted_tags ? "code"
                                                                                  : NULL));
    write_amounts(page->out, "after", &each->amounts[AFTER], false);
    write_amounts(page->out, "before", &each->amounts[BEFORE], false);
    write_amounts(page->out, "times", &each->times, true);
    putc('}', page->out);
}

static json_t *phase_end_object(const struct profile *profile, const struct phase_end *end)
{
    return json_pack("{so so}", "time", json_count(end->time), "name",
                     json_text(profile_text(profile, end->name)));
}

void page_write_cells(struct page *page)
{
    const struct profile *profile = page->report->profile;
    FILE *out = page->out;

    sort_cells(page);
    page_write(page, ",\"start\":", json_count(page->span.start));
    page_write(page, ",\"length\":", json_real(page->span.length));
    page_write(page, ",\"slices\":", json_count(SLICES));
    page_write(page, ",\"phaseEnds\":",
               JSON_LIST(end, &profile->run.phase_ends, phase_end_object(profile, end)));
    for (size_t i = 0; i < page->dimensions.count + 3; i++)
        write_steps(out, i ? ",\n" : ",\n\"cells\":[", &page->cells, i, sizeof(uint64_t));
    write_steps(out, "],\n\"callers\":", &page->stacks, 0, sizeof(uint32_t));
    write_steps(out, ",\n\"functions\":", &page->stacks, 1, sizeof(uint32_t));
    fputs(",\n\"metrics\":[", out);
    ARRAY_EACH (metric, &page->metrics)
        write_metric(page, metric);
    putc(']', out);
    write_amounts(out, "liveBytes", &page->live_bytes, true);
    fprintf(out, ",\n\"accessInterval\":%" PRIu64 ",\"accesses\":[", page->access_interval);
    ARRAY_EACH (number, &page->accesses)
        fprintf(out, number == page->accesses.items ? "%" PRIu64 : ",%" PRIu64, *number);
    putc(']', out);
}
