#include "lib/report/text/annotate.h"

#include "lib/format/source.h"
#include "lib/profile/listing.h"
#include "lib/report/text/text.h"

#include <inttypes.h>
#include <string.h>

enum {
    USUAL_PARTS = 5, /* Files, or functions.  */
    CONTEXT_LINES = 2,
    LONG_LISTING = 60, /* In rows.  One that is longer starts with its hottest parts.  */
    HOT_PARTS = 3,
};

static bool select_hottest(struct report *report, struct failure *failure)
{
    struct selector selector = {.profile = report->profile, .conditions = &report->conditions};
    hot_function_array functions = find_hot_functions(&selector);
    const struct hot_function *chosen = functions.items;

    /* One that has code of the program's own, if any has.  */
    for (size_t i = functions.count; i--;)
        if (functions.items[i].function.copy != NO_INDEX)
            chosen = &functions.items[i];
    if (chosen)
        array_push(&report->conditions, {key_of_kind(KEY_SYMBOL),
                                         .value = profile_text(report->profile, chosen->label)});

    const bool is_found = chosen;
    array_free(&functions);
    selector_free(&selector);
    return is_found || FAIL(failure, "there is nothing to annotate: no function has any cost");
}

static bool is_tag(const struct profile *profile, uint32_t level, const char *name)
{
    const uint32_t string = table_find_string(&profile->strings, name);

    for (uint32_t set = 0; string != NO_INDEX && set < table_count(&profile->tag_sets); set++)
        if (profile_tag_at(profile, set, level) == string)
            return true;
    return false;
}

struct condition annotate_find_tag(const struct profile *profile, const char *subject)
{
    ARRAY_EACH (level, &profile->levels) {
        const struct key key = {profile_text(profile, *level), KEY_LEVEL, *level};
        const size_t length = strlen(key.name);
        const char *name = strncmp(subject, key.name, length) == 0 && subject[length] == '='
                               ? subject + length + 1
                               : subject;

        if (is_tag(profile, *level, name))
            return (struct condition){key, .value = name};
    }
    return (struct condition){0};
}

bool annotate_select(struct report *report, const char *subject, struct failure *failure)
{
    struct profile *profile = report->profile;
    struct condition symbol = {key_of_kind(KEY_SYMBOL), subject, .is_pattern = true};
    struct condition function = {key_of_kind(KEY_FUNCTION), subject, .is_pattern = true};

    if (!subject)
        return select_hottest(report, failure);

    const bool is_symbol = condition_prepare(profile, &symbol);
    const bool is_function = condition_prepare(profile, &function);
    if (symbol.fit < FIT_QUALIFIED && function.fit < FIT_QUALIFIED) {
        const struct condition tag = annotate_find_tag(profile, subject);

        if (tag.value) {
            array_push(&report->conditions, tag);
            return true;
        }
    }
    if (!is_symbol && !is_function) {
        condition_describe_miss(profile, &function, failure);
        return FAIL(failure, "no function or tag is called '%s'%s", subject,
                    strchrnul(failure->message, ';'));
    }

    /* A function that is inlined somewhere, or counted as it is written, is more than its symbol.
     */
    const uint32_t name = table_find_string(&profile->strings, subject);
    const bool is_more = function.fit > symbol.fit ||
                         table_look_up(&profile->inlined, &name, sizeof name) ||
                         profile->roles[ROLE_COMPILED_EXECUTIONS].count;
    array_push(&report->conditions, is_function && (is_more || !is_symbol) ? function : symbol);
    condition_note_candidates(profile, array_last(&report->conditions));
    return true;
}

/* A table of code, whose first columns are of one metric.  */
struct annotation {
    const struct report *report;
    struct grid grid;
    uint32_t metric;
    quantity whole;
};

/* The first four cells of a row, which are empty where there is nothing to say.  */
static void add_costs(struct annotation *table, quantity cost, int64_t runs)
{
    const struct profile *profile = table->report->profile;
    const double time = (double)cost * profile_nanoseconds(profile, table->metric);
    struct grid *grid = &table->grid;

    if (cost > 0) {
        grid_add_share(grid, (double)cost, (double)table->whole);
        add_amount(grid, profile, table->metric, cost);
    } else {
        grid_add_blanks(grid, 2);
    }
    if (runs >= 0)
        add_count(grid, profile, true, runs);
    else
        grid_add_blanks(grid, 1);
    grid_add_number(grid, STYLE_PLAIN, "%s",
                    time > 0 && runs > 0 ? figure_of_time(time / (double)runs).text : "");
}

static const char *metric_heading(const struct profile *profile, uint32_t metric)
{
    return metric == profile_metric_in(profile, ROLE_SAMPLES) ? "samples"
                                                              : profile->metrics.items[metric].name;
}

static void start_table(struct annotation *table, const char *number, const char *text)
{
    GRID_ADD_HEADINGS(&table->grid, "share", metric_heading(table->report->profile, table->metric),
                      "runs", "time/run", number);
    grid_add_text(&table->grid, STYLE_HEADING, "%s", text);
    grid_end_row(&table->grid);
}

struct counted_line {
    uint64_t number;
    const struct row *row;
};

typedef ARRAY(struct counted_line) line_array;

/* Returns whether its text was found.  Without a ROW, it is shown only then.  */
static bool add_line(struct annotation *table, const char *file, struct counted_line line)
{
    struct grid *grid = &table->grid;
    const char *text = source_line(table->report->sources, file, line.number);

    if (!text && !line.row)
        return false;
    add_costs(table, line.row ? row_amount(line.row, table->metric).self : 0,
              line.row && line.row->has_count ? (int64_t)line.row->count : UNKNOWN_COUNT);
    grid_add_number(grid, STYLE_FAINT, "%" PRIu64, line.number);
    if (text)
        grid_add_source(grid, line.row ? STYLE_PLAIN : STYLE_FAINT, text);
    grid_end_row(grid);
    return text;
}

static void add_gap(struct grid *grid)
{
    grid_add_blanks(grid, 4);
    grid_add_number(grid, STYLE_FAINT, "...");
    grid_end_row(grid);
}

static int compare_costs(const void *left, const void *right, void *metric)
{
    const quantity a =
        row_amount(((const struct counted_line *)left)->row, *(const uint32_t *)metric).self;
    const quantity b =
        row_amount(((const struct counted_line *)right)->row, *(const uint32_t *)metric).self;

    return a > b ? -1 : a < b ? 1 : array_compare_keys(left, right);
}

/* Each of the costliest LINES among its neighbours.  They are in order, and stay so.  */
static void print_hottest_lines(struct annotation *table, const char *file, const line_array *lines,
                                uint32_t metric)
{
    line_array ranked = {0};
    uint64_t shown[HOT_PARTS] = {0};
    size_t parts = 0;

    ARRAY_EACH (line, lines)
        if (row_amount(line->row, metric).self > 0)
            array_push(&ranked, *line);
    if (!ranked.count)
        return;
    qsort_r(ranked.items, ranked.count, sizeof *ranked.items, compare_costs, &metric);
    start_table(table, "line", phrase(table->report->profile, "the hottest of %s", basename(file)));
    for (const struct counted_line *hot = ranked.items;
         hot < ranked.items + ranked.count && parts < HOT_PARTS; hot++) {
        bool is_shown = false;

        for (size_t i = 0; i < parts; i++)
            is_shown |= hot->number + CONTEXT_LINES - shown[i] <= 2ULL * CONTEXT_LINES;
        if (is_shown)
            continue;
        if (parts)
            add_gap(&table->grid);
        shown[parts++] = hot->number;
        for (uint64_t number = hot->number > CONTEXT_LINES ? hot->number - CONTEXT_LINES : 1;
             number <= hot->number + CONTEXT_LINES; number++) {
            const struct counted_line *near = array_floor(lines, number);

            add_line(
                table, file,
                (struct counted_line){number, near && near->number == number ? near->row : NULL});
        }
    }
    finish_table(&table->grid, table->report, 0);
    array_free(&ranked);
}

static void print_file(struct annotation *table, const char *file, line_array *lines)
{
    const struct report *report = table->report;
    uint64_t next = 0;
    bool has_text = false;

    array_sort(lines, array_compare_keys);
    if (lines->count > LONG_LISTING / 2 &&
        array_last(lines)->number - lines->items->number > LONG_LISTING)
        print_hottest_lines(table, file, lines,
                            table->whole > 0
                                ? table->metric
                                : profile_metric_in(report->profile, ROLE_INSTRUCTIONS));
    start_table(table, "line", file);
    ARRAY_EACH (line, lines) {
        const uint64_t first = line->number > CONTEXT_LINES ? line->number - CONTEXT_LINES : 1;

        if (first > next + 1 && next && has_text)
            add_gap(&table->grid);
        for (next = first > next + 1 || !next ? first : next; next < line->number; next++)
            add_line(table, file, (struct counted_line){next, NULL});
        has_text |= add_line(table, file, *line);
        for (next = line->number + 1; next <= line->number + CONTEXT_LINES &&
                                      (line == array_last(lines) || next < line[1].number);
             next++)
            add_line(table, file, (struct counted_line){next, NULL});
    }
    finish_table(&table->grid, report, 0);
    if (report->sources->too_large && strcmp(report->sources->too_large, file) == 0)
        SAY(report, STYLE_WARM, "  %s is larger than %d MB, so its text is not shown.", file,
            LARGEST_SOURCE >> 20);
    else if (!has_text)
        SAY(report, STYLE_WARM,
            "  %s is missing, or has changed; --source-map finds a moved file, and --physical "
            "ignores #line, and --asm needs none.",
            file);
}

/* Whether the report selects symbols that are the user's own.  Then what they have inlined from the
   system's headers is shown at the lines that asked for it.  */
static bool is_of_users_symbol(const struct report *report)
{
    struct profile *profile = report->profile;
    condition_array symbols = conditions_of_kinds(&report->conditions, 1u << KEY_SYMBOL);
    struct selector selector = {profile, .conditions = &symbols};
    bool is_users = symbols.count;

    for (uint32_t i = 0; is_users && i < table_count(&profile->codes); i++) {
        const struct code *own = profile_code_at(profile, profile_user_code(profile, i));

        is_users = (own->symbol == profile_code_at(profile, i)->symbol && own->copy != NO_INDEX) ||
                   !selector_accepts(&selector, &(struct place){.code = i});
    }
    selector_free(&selector);
    array_free(&symbols);
    return is_users;
}

void annotate_source(const struct report *report)
{
    const size_t limit = report_limit(report, USUAL_PARTS);
    struct key key = report->keys.count
                         ? report->keys.items[0]
                         : key_of_kind(is_of_users_symbol(report) ? KEY_USER_LINE : KEY_LINE);
    struct table files = {0};
    struct answer answer;

    describe_run(report);
    profile_query(report->profile, &(key_array){&key, 1, 1}, &report->conditions, &answer);

    /* Runs say more than instructions do, unless those were asked for.  */
    const bool is_of_runs = report->profile->chosen_metric == NO_INDEX &&
                            answer.metric == profile_metric_in(report->profile, ROLE_INSTRUCTIONS);
    const uint32_t metric =
        is_of_runs ? profile_metric_in(report->profile, ROLE_SAMPLES) : answer.metric;
    struct annotation table = {report, .metric = metric, row_amount(&answer.whole, metric).self};
    ARRAY_EACH (row, &answer.rows) {
        const quantity cost = row_amount(*row, metric).self;
        size_t line;
        char *file = split_position((*row)->values[0], &line);

        if (file && ((*row)->has_count || cost > 0))
            array_push((line_array *)table_get(&files, file, strlen(file) + 1, sizeof(line_array)),
                       {line, *row});
        else if (!file && cost > 0)
            SAY(report, STYLE_PLAIN, "Note     %s of these %s %s are in code that has no lines%s",
                figure_in_unit((double)cost, "").text, figure_in_unit((double)table.whole, "").text,
                metric_heading(report->profile, metric),
                report->profile->modules.count ? "; see --asm" : "");
        free(file);
    }
    for (uint32_t i = 0; i < table_count(&files); i++) {
        if (i < limit)
            print_file(&table, table_key(&files, i), table_value(&files, i));
        array_free((line_array *)table_value(&files, i));
    }
    print_values(report, SIZE_MAX);
    if (table_count(&files) > limit)
        SAY(report, STYLE_FAINT, "  ... and %zu more files; --limit shows them",
            table_count(&files) - limit);
    table_free(&files);
    answer_free(&answer);
}

struct sampled_addresses {
    struct annotation table;
    struct table samples; /* By struct sampled_address.  */
};

struct sampled_address {
    uint64_t address;
    uint32_t module;
    uint32_t copy;
};

static uint64_t *samples_at(struct sampled_addresses *sampled, uint32_t place)
{
    const struct code *code = profile_code_at(sampled->table.report->profile, place);
    const struct sampled_address key = {code->address, code->module, code->copy};

    return TABLE_GET(&sampled->samples, key, uint64_t);
}

static void add_samples(void *state, const struct fact *fact)
{
    struct sampled_addresses *sampled = state;

    if (fact->metric == sampled->table.metric) {
        *samples_at(sampled, fact->place.code) += (uint64_t)fact->amount.self;
        sampled->table.whole += fact->amount.self;
    }
}

static void add_remark(struct grid *grid, enum style style, const char *text)
{
    grid_add_blanks(grid, 5);
    grid_add_source(grid, style, text);
    grid_end_row(grid);
}

/* Says where LISTED is, in what it differs from the instruction before.  */
static void add_place(struct grid *grid, const struct report *report, const struct listing *listing,
                      const struct listed_instruction *listed)
{
    struct profile *profile = report->profile;
    const struct listed_instruction *last =
        listed > listing->instructions.items ? listed - 1 : NULL;
    const struct code *code = profile_code_at(profile, listed->code);
    const struct code *last_code = last ? profile_code_at(profile, last->code) : NULL;

    if (listed->block != NO_INDEX && (!last || last->block != listed->block)) {
        const double trips = listing->blocks.items[listed->block].trips;
        add_remark(grid, STYLE_HEADING,
                   trips ? phrase(profile, "block %u: a loop of %.1f rounds", listed->block, trips)
                         : phrase(profile, "block %u:", listed->block));
    }
    if (code->file == NO_INDEX || (last && last_code->file == code->file &&
                                   last_code->line == code->line && last->tags == listed->tags))
        return;

    const char *file = profile_text(profile, code->file);
    const char *text = source_line(report->sources, file, code->line);
    text_buffer remark = {0};

    buffer_add(&remark, "", "; %s:%u", basename(file), code->line);
    ARRAY_EACH (level, &profile->levels) {
        const char *name = profile_text(profile, profile_tag_at(profile, listed->tags, *level));
        if (name)
            buffer_add(&remark, " ", "[%s=%s]", profile_text(profile, *level), name);
    }
    buffer_add(&remark, "  ", "%s", text ? text + strspn(text, " ") : "");
    add_remark(grid, STYLE_FAINT, remark.items);
    array_free(&remark);
}

/* Only what never or always happens is 0% or 100%.  */
static struct figure figure_of_chance(double chance)
{
    struct figure figure;

    if (chance > 0 && chance < 0.001)
        return (struct figure){"<0.1%"};
    if (chance > 0.999 && chance < 1)
        return (struct figure){">99.9%"};
    snprintf(figure.text, sizeof figure.text, "%.1f%%", 100 * chance);
    return figure;
}

static void add_instructions(struct sampled_addresses *sampled, const struct listing *listing)
{
    const struct report *report = sampled->table.report;
    struct grid *grid = &sampled->table.grid;

    ARRAY_EACH (listed, &listing->instructions) {
        const enum style style = listed->is_added ? STYLE_FAINT : STYLE_PLAIN;

        add_place(grid, report, listing, listed);
        add_costs(&sampled->table, *samples_at(sampled, listed->code), listed->count);
        grid_add_number(grid, STYLE_FAINT, "%" PRIx64, listed->address);
        grid_add_source(grid, style,
                        listed->taken >= 0
                            ? phrase(report->profile, "  %s   ; taken %s", listed->text,
                                     figure_of_chance(listed->taken).text)
                            : phrase(report->profile, "  %s%s", listed->text,
                                     listed->is_added ? "   ; tagprof's" : ""));
        grid_end_row(grid);
    }
}

/* The instructions around the one with the most samples or, without any, with the most runs.  */
static void print_hottest_instructions(struct sampled_addresses *sampled,
                                       const struct listing *listing, const char *name)
{
    const size_t reach = 12;
    struct listing part = *listing;
    size_t hottest = 0;

    for (size_t i = 1; i < listing->instructions.count; i++) {
        const struct listed_instruction *each = &listing->instructions.items[i];
        const uint64_t most = *samples_at(sampled, listing->instructions.items[hottest].code);

        if (*samples_at(sampled, each->code) > most ||
            (!most && each->count > listing->instructions.items[hottest].count))
            hottest = i;
    }

    const size_t first = hottest > reach ? hottest - reach : 0;
    part.instructions.items += first;
    part.instructions.count =
        (hottest + reach < listing->instructions.count ? hottest + reach
                                                       : listing->instructions.count) -
        first;
    start_table(&sampled->table, "address",
                phrase(sampled->table.report->profile, "the hottest of %s", name));
    add_instructions(sampled, &part);
    finish_table(&sampled->table.grid, sampled->table.report, 0);
}

static void print_listing(struct sampled_addresses *sampled, const struct listing *listing,
                          uint32_t label)
{
    const struct report *report = sampled->table.report;
    const struct profile *profile = report->profile;
    char *name = name_for_people(report, profile_text(profile, label));

    if (listing->instructions.count > 2ULL * LONG_LISTING)
        print_hottest_instructions(sampled, listing, name);
    start_table(&sampled->table, "address", name);
    add_instructions(sampled, listing);
    finish_table(&sampled->table.grid, report, 0);
    free(name);
    if (!listing->instructions.count)
        SAY(report, STYLE_WARM, "  %s.", listing_absence(profile));
}

void annotate_assembly(const struct report *report)
{
    const size_t limit = report_limit(report, USUAL_PARTS);
    struct selector selector = {.profile = report->profile, .conditions = &report->conditions};
    struct sampled_addresses sampled = {
        .table = {report, .metric = profile_timeline_metric(report->profile)}};
    hot_function_array functions = find_hot_functions(&selector);
    struct listing listing;

    describe_run(report);
    select_details(&selector, add_samples, &sampled);
    for (size_t i = 0; i < functions.count && i < limit; i++) {
        listing_make(&listing, report->profile, &report->conditions, &functions.items[i]);
        print_listing(&sampled, &listing, functions.items[i].label);
        listing_free(&listing);
    }
    if (functions.count > limit)
        SAY(report, STYLE_FAINT, "  ... and %zu more functions; --limit shows them",
            functions.count - limit);
    SAY(report, STYLE_FAINT,
        functions.count ? "  A sample usually lands just after the instruction that was slow."
                        : "  None of that code ran, or was sampled.");
    array_free(&functions);
    table_free(&sampled.samples);
    selector_free(&selector);
}
