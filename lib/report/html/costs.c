/* The HTML page's costs.  A cell is a combination of the dimensions' values at one instruction.
   Samples are summed by cell and by slice of time, so a page's size levels off as a run grows.  */
#include "lib/report/html/html.h"

#include <inttypes.h>

enum {
    SLICES = 1000,
    MOST_ACCESSES = 100000,
};

struct cell {
    uint64_t samples;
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
    uint64_t accepted;
    uint64_t access_interval;
};

static struct cell *cell_of(struct summer *summer, const struct fact *fact)
{
    struct page *page = summer->page;
    const uint32_t place[] = {fact->code, fact->tags, fact->thread, fact->phase};
    struct cell **known = TABLE_GET(&summer->cell_of_fact, place, struct cell *);

    if (*known)
        return *known;

    const struct code *code = profile_code_at(page->report->profile, fact->code);
    const struct compiled_function function = compiled_function_of(code);
    const uint32_t count = table_count(&page->cells);

    summer->key.count = 0;
    ARRAY_EACH (dimension, &page->dimensions)
        array_push(&summer->key, page_value(page, dimension, fact));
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
    const struct profile *profile = ((struct summer *)state)->page->report->profile;

    if (fact->metric == METRIC_FIRST_EVENT && profile->import_count && !profile->moments.count)
        cell_of(state, fact)->samples += fact->value;
    if (fact->metric == METRIC_INSTRUCTIONS)
        cell_of(state, fact)->instructions += fact->value;
}

static void add_moment(struct summer *summer, const struct sample_moment *moment)
{
    const size_t slice = time_span_part(summer->span, moment->time, SLICES);
    struct fact fact;

    if (slice == SLICES || !select_moment(&summer->page->selector, moment, &fact))
        return;

    struct cell *cell = cell_of(summer, &fact);
    cell->samples++;
    ++*TABLE_GET(&summer->slices[slice], cell->number, uint64_t);
    if (moment->access != ACCESS_UNSOUGHT && summer->accepted++ % summer->access_interval == 0) {
        array_push(&summer->accesses, cell->number);
        array_push(&summer->accesses, slice);
        array_push(&summer->accesses, moment->access);
        array_push(&summer->accesses, moment->address);
    }
}

static void write_numbers(FILE *out, bool is_first, const uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        fprintf(out, i || !is_first ? ",%" PRIu64 : "%" PRIu64, numbers[i]);
}

static void write_cells(FILE *out, const struct table *cells)
{
    fputs(",\n\"cells\":[", out);
    for (uint32_t i = 0; i < table_count(cells); i++) {
        const struct cell *cell = table_value(cells, i);

        write_numbers(out, i == 0, table_key(cells, i),
                      table_key_size(cells, i) / sizeof(uint64_t));
        write_numbers(out, false, (uint64_t[]){cell->samples, cell->instructions}, 2);
    }
    putc(']', out);
}

static void write_slice(FILE *out, const struct table *slice)
{
    for (uint32_t i = 0; i < table_count(slice); i++)
        write_numbers(out, i == 0,
                      (uint64_t[]){*(const uint32_t *)table_key(slice, i),
                                   *(const uint64_t *)table_value(slice, i)},
                      2);
}

static json_t *phase_ends(const struct profile *profile)
{
    json_t *list = json_array();

    ARRAY_EACH (end, &profile->phase_ends)
        json_array_append_new(list, json_pack("{so so}", "time", json_count(end->time), "name",
                                              json_text(profile_text(profile, end->name))));
    return list;
}

void page_write_costs(struct page *page)
{
    const struct profile *profile = page->report->profile;
    FILE *out = page->report->out;
    struct summer summer = {page, time_span_of(profile),
                            .access_interval = profile->moments.count / MOST_ACCESSES + 1};

    ARRAY_EACH (moment, &profile->moments)
        add_moment(&summer, moment);
    select_costs(&page->selector, add_cost, &summer);

    page_write(page, ",\"start\":", json_count(summer.span.start));
    page_write(page, ",\"length\":", json_real(summer.span.length));
    page_write(page, ",\"phaseEnds\":", phase_ends(profile));
    write_cells(out, &page->cells);
    for (size_t i = 0; i < SLICES; i++) {
        fputs(i ? "],[" : ",\n\"slices\":[[", out);
        write_slice(out, &summer.slices[i]);
        table_free(&summer.slices[i]);
    }
    fprintf(out, "]],\n\"accessInterval\":%" PRIu64 ",\"accesses\":[", summer.access_interval);
    write_numbers(out, true, summer.accesses.items, summer.accesses.count);
    putc(']', out);

    array_free(&summer.key);
    array_free(&summer.accesses);
    table_free(&summer.cell_of_fact);
}
