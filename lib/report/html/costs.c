/* The HTML page's costs.  A cell is a combination of the dimensions' values at one instruction.
   Samples are summed by cell and by slice of time, so a page's size levels off as a run grows.  */
#include "lib/report/html/html.h"

#include <inttypes.h>

enum {
    SLICES = 1000,
    MOST_ACCESSES = 100000,
};

struct cell {
    quantity samples;
    uint64_t instructions;
    uint32_t number;
};

struct summer {
    struct page *page;
    struct time_span span;
    number_array key;
    struct table cell_of_fact;
    struct table slices[SLICES]; /* Samples, by cell.  */
    number_array accesses;
    bool has_timeline; /* The moments have all of the page's metric.  */
    uint64_t accepted;
    uint64_t access_interval;
};

static struct cell *cell_of(struct summer *summer, const struct place *at)
{
    struct page *page = summer->page;
    const uint32_t place[] = {at->code, at->tags, at->thread, at->phase};
    struct cell **known = TABLE_GET(&summer->cell_of_fact, place, struct cell *);

    if (*known)
        return *known;

    const struct code *code = profile_code_at(page->report->profile, at->code);
    const struct compiled_function function = compiled_function_of(code);
    const uint32_t count = table_count(&page->cells);

    summer->key.count = 0;
    ARRAY_EACH (dimension, &page->dimensions)
        array_push(&summer->key, page_value(page, dimension, at));
    array_push(&summer->key,
               (uint32_t)(table_find(&page->function_numbers, &function, sizeof function) + 1));
    array_push(&summer->key, code->address);
    *known = table_get(&page->cells, summer->key.items, summer->key.count * sizeof(uint64_t),
                       sizeof(struct cell));
    if (table_count(&page->cells) > count)
        (*known)->number = count;
    return *known;
}

/* Samples that have times are added as moments.  */
static void add_cost(void *state, const struct fact *fact)
{
    struct summer *summer = state;

    if (fact->metric == summer->page->metric && !summer->has_timeline)
        cell_of(summer, &fact->place)->samples += fact->amount.self;
    if (fact->metric == profile_metric_in(summer->page->report->profile, ROLE_INSTRUCTIONS))
        cell_of(summer, &fact->place)->instructions += (uint64_t)fact->amount.self;
}

static bool has_timeline(const struct page *page)
{
    const struct profile *profile = page->report->profile;
    double samples = 0;

    if (page->metric == NO_INDEX || page->metric != profile_timeline_metric(profile))
        return false;

    const struct metric *metric = &profile->metrics.items[page->metric];
    const uint32_t event = metric->role == ROLE_SAMPLES ? page->metric : metric->twin;
    ARRAY_EACH (moment, &profile->moments)
        samples += moment_amount(profile, moment, event);
    return samples + 1 > (double)profile->metrics.items[event].samples;
}

static void add_moment(struct summer *summer, const struct moment *moment)
{
    const size_t slice = time_span_part(summer->span, moment->time, SLICES);
    const double amount =
        moment_amount(summer->page->report->profile, moment, summer->page->metric);
    struct place place;

    if (slice == SLICES || amount == 0 || !select_moment(&summer->page->selector, moment, &place))
        return;

    struct cell *cell = cell_of(summer, &place);
    cell->samples += amount;
    *TABLE_GET(&summer->slices[slice], cell->number, double) += amount;
    if (moment->access != ACCESS_UNSOUGHT && summer->accepted++ % summer->access_interval == 0) {
        array_push(&summer->accesses, cell->number);
        array_push(&summer->accesses, slice);
        array_push(&summer->accesses, moment->access);
        array_push(&summer->accesses, moment->address);
    }
}

static uint64_t weigh(const struct page *page, quantity amount)
{
    return page->metric == NO_INDEX ? 0 : report_weigh(page->report->profile, page->metric, amount);
}

static void write_numbers(FILE *out, bool is_first, const uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        fprintf(out, i || !is_first ? ",%" PRIu64 : "%" PRIu64, numbers[i]);
}

static void write_cells(const struct page *page)
{
    const struct table *cells = &page->cells;
    FILE *out = page->report->out;

    fputs(",\n\"cells\":[", out);
    for (uint32_t i = 0; i < table_count(cells); i++) {
        const struct cell *cell = table_value(cells, i);

        write_numbers(out, i == 0, table_key(cells, i),
                      table_key_size(cells, i) / sizeof(uint64_t));
        write_numbers(out, false, (uint64_t[]){weigh(page, cell->samples), cell->instructions}, 2);
    }
    putc(']', out);
}

static void write_slice(const struct page *page, const struct table *slice)
{
    for (uint32_t i = 0; i < table_count(slice); i++)
        write_numbers(page->report->out, i == 0,
                      (uint64_t[]){*(const uint32_t *)table_key(slice, i),
                                   weigh(page, *(const double *)table_value(slice, i))},
                      2);
}

static json_t *phase_end_object(const struct profile *profile, const struct phase_end *end)
{
    return json_pack("{so so}", "time", json_count(end->time), "name",
                     json_text(profile_text(profile, end->name)));
}

void page_write_costs(struct page *page)
{
    const struct profile *profile = page->report->profile;
    FILE *out = page->report->out;
    struct summer summer = {page, time_span_of(profile),
                            .access_interval = profile->moments.count / MOST_ACCESSES + 1};

    summer.has_timeline = has_timeline(page);
    for (size_t i = 0; summer.has_timeline && i < profile->moments.count; i++)
        add_moment(&summer, &profile->moments.items[i]);
    select_costs(&page->selector, add_cost, &summer);

    page_write(page, ",\"start\":", json_count(summer.span.start));
    page_write(page, ",\"length\":", json_real(summer.span.length));
    page_write(page, ",\"phaseEnds\":",
               JSON_LIST(end, &profile->run.phase_ends, phase_end_object(profile, end)));
    write_cells(page);
    for (size_t i = 0; i < SLICES; i++) {
        fputs(i ? "],[" : ",\n\"slices\":[[", out);
        write_slice(page, &summer.slices[i]);
        table_free(&summer.slices[i]);
    }
    fprintf(out, "]],\n\"accessInterval\":%" PRIu64 ",\"accesses\":[", summer.access_interval);
    write_numbers(out, true, summer.accesses.items, summer.accesses.count);
    putc(']', out);

    array_free(&summer.key);
    array_free(&summer.accesses);
    table_free(&summer.cell_of_fact);
}
