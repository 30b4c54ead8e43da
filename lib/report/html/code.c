/* The HTML page's machine code, flow graphs and source text.  */
#include "lib/report/html/html.h"
#include "lib/report/text/text.h"
#include "lib/profile/costs.h"

enum {
    MOST_INSTRUCTIONS = 40000, /* No further function is begun after so many.  */
    CONTEXT_LINES = 3,
    MOST_COMPARED = 300, /* The functions whose source a page of differences has.  */
};

struct source_position {
    uint32_t file;
    uint32_t line;
};

static json_t *json_index(uint32_t index)
{
    return index == NO_INDEX ? json_integer(-1) : json_count(index);
}

static json_t *instruction_row(struct page *page, const struct listed_instruction *listed)
{
    const struct place place = {.code = listed->code, .tags = listed->tags};
    json_t *values = json_array();

    ARRAY_EACH (dimension, &page->dimensions)
        if (dimension <= page_dimension(page, KEY_BLOCK))
            json_array_append_new(values, json_count(page_value(page, dimension, &place)));
    return json_pack("[o o o o I f b o o]", json_count(listed->address), json_text(listed->text),
                     json_index(listed->block),
                     json_count(profile_code_at(page->report->profile, listed->code)->frame),
                     (json_int_t)listed->count, listed->taken, listed->is_added, values,
                     json_index(listed->edge));
}

/* The value of each wanted position is where it is physically.  */
static void want_source(struct table *wanted, const struct code *code)
{
    for (int offset = -CONTEXT_LINES; code->file != NO_INDEX && offset <= CONTEXT_LINES; offset++) {
        const struct source_position position = {code->file, code->line + (uint32_t)offset};

        if ((int64_t)code->line + offset > 0)
            *TABLE_GET(wanted, position, struct source_position) = (struct source_position){
                code->physical_file, code->physical_line + (uint32_t)offset};
    }
}

/* An amalgamation names files that are not there, and has their text itself.  */
static const char *text_at(const struct report *report, const struct source_position *named,
                           const struct source_position *physical)
{
    const char *file = profile_text(report->profile, named->file);
    const bool is_there = source_line(report->sources, file, 1);
    const struct source_position *used = is_there || physical->file == NO_INDEX ? named : physical;

    return source_line(report->sources, profile_text(report->profile, used->file), used->line);
}

static json_t *listing_object(struct page *page, const struct hot_function *hot,
                              const struct listing *listing, struct table *wanted)
{
    const struct profile *profile = page->report->profile;
    json_t *instructions = json_array();
    json_t *blocks = json_array();
    json_t *edges = json_array();

    ARRAY_EACH (listed, &listing->instructions) {
        json_array_append_new(instructions, instruction_row(page, listed));
        want_source(wanted, profile_code_at(profile, listed->code));
    }
    ARRAY_EACH (block, &listing->blocks)
        json_array_append_new(blocks, json_pack("[I o f]", (json_int_t)block->count,
                                                json_index(block->counter), block->trips));
    ARRAY_EACH (edge, &listing->edges)
        json_array_append_new(edges, json_pack("[o o I o b i b]", json_count(edge->from),
                                               json_count(edge->to), (json_int_t)edge->count,
                                               json_index(edge->counter), edge->leads_back,
                                               edge->number, edge->is_branch));
    char *symbol = name_for_people(page->report, profile_text(profile, hot->label));
    json_t *object =
        json_pack("{so so so so so so}", "symbol", json_text(symbol), "module",
                  json_text(profile_text(profile, hot->function.module)), "absence",
                  json_text(listing->instructions.count ? NULL : listing_absence(profile)),
                  "instructions", instructions, "blocks", blocks, "edges", edges);

    free(symbol);
    return object;
}

static json_t *source_lines(const struct report *report, const struct table *wanted)
{
    json_t *files = json_array();
    struct table lines_of_file = {0};

    for (uint32_t i = 0; i < table_count(wanted); i++) {
        const struct source_position *position = table_key(wanted, i);
        const char *file =
            profile_text(report->profile, profile_file_label(report->profile, position->file));
        json_t **lines = TABLE_GET(&lines_of_file, position->file, json_t *);
        const char *text = text_at(report, position, table_value(wanted, i));

        if (!*lines) {
            *lines = json_array();
            json_array_append_new(files, json_pack("[oo]", json_text(file), *lines));
        }
        if (text)
            json_array_append_new(*lines,
                                  json_pack("[oo]", json_count(position->line), json_text(text)));
    }
    table_free(&lines_of_file);
    return files;
}

void page_write_code(struct page *page)
{
    const struct report *report = page->report;
    struct table wanted = {0};
    size_t instructions = 0;

    fputs(",\n\"listings\":[null", page->out);
    ARRAY_EACH (hot, &page->functions) {
        struct listing listing = {0};
        const bool has_room = instructions < MOST_INSTRUCTIONS;

        if (has_room)
            listing_make(&listing, report->profile, &report->conditions, hot);
        instructions += listing.instructions.count;

        json_t *object = listing_object(page, hot, &listing, &wanted);
        if (has_room)
            page_add_runs(page, hot, object);
        else
            json_object_set_new(
                object, "absence",
                json_text(
                    "the page has only the hottest functions' code; 'tagprof annotate' shows any"));
        page_write(page, ",\n", object);
        listing_free(&listing);
    }
    page_write(page, "],\n\"sources\":", source_lines(report, &wanted));
    table_free(&wanted);
}

/* The lines of the functions that differ most, which are the keys of a table.  */
struct changed_lines {
    struct page *page;
    struct table functions;
    struct table wanted;
};

static void want_if_changed(void *state, const struct fact *fact)
{
    struct changed_lines *lines = state;
    struct profile *profile = lines->page->report->profile;
    const struct code *code = profile_code_at(profile, fact->place.code);

    if (table_find_string(&lines->functions, profile_function_text(profile, code)) != NO_INDEX)
        want_source(&lines->wanted, code);
}

void page_write_compared_sources(struct page *page)
{
    struct key function = key_of_kind(KEY_FUNCTION);
    struct report reports[SIDES] = {*page->reports[BEFORE], *page->reports[AFTER]};
    struct changed_lines lines = {.page = page};
    struct pairing pairing;

    reports[BEFORE].keys = reports[AFTER].keys = (key_array){&function, 1, 1};
    pairing_make(&pairing, &(struct comparison){&reports[BEFORE], &reports[AFTER]});
    for (size_t i = 0; i < pairing.pairs.count && i < MOST_COMPARED; i++) {
        const struct pair *pair = pairing.pairs.items[i];
        const char *name = pair->rows[pair->rows[AFTER] ? AFTER : BEFORE]->values[0];

        table_intern_string(&lines.functions, name ? name : "");
    }
    pairing_free(&pairing);
    for (enum side side = BEFORE; side < SIDES; side++) {
        page_turn_to(page, side);
        select_costs(&page->selector, want_if_changed, &lines);
        page_write(page, side == BEFORE ? ",\n\"sourcesBefore\":" : ",\n\"sourcesAfter\":",
                   source_lines(page->report, &lines.wanted));
        table_free(&lines.wanted);
    }
    table_free(&lines.functions);
}
