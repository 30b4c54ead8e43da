#include "lib/report/text/dictionary.h"

#include "lib/base/table.h"
#include "lib/format/names.h"
#include "lib/output/buffer.h"
#include "lib/output/escape.h"
#include "lib/output/grid.h"

#include <inttypes.h>
#include <string.h>

/* Longer vectors are shown only for functions that were asked for by name.  */
enum {
    LONGEST_VECTOR = 48
};

struct shown_function {
    const struct dictionary_function *function;
    const struct dictionary_unit *unit;
    int64_t *frequencies; /* Null without counts.  */
};

static bool is_wanted(const struct inspection *inspection, const char *symbol)
{
    ARRAY_EACH (pattern, inspection->patterns)
        if (name_matches(*pattern, symbol))
            return true;
    return inspection->patterns->count == 0;
}

/* As inspect calls a node, and an edge.  */
struct label {
    char text[48];
};

static struct label node_label(uint32_t node)
{
    struct label label = {"outside"};

    if (node != OUTSIDE_NODE)
        snprintf(label.text, sizeof label.text, "%u", segment_of_node(node));
    return label;
}

static struct label edge_label(const struct dictionary_function *function, uint32_t index)
{
    static const char *const kinds[LINK_KIND_COUNT] = {"fall",  "branch", "enter",
                                                       "leave", "call",   "setjmp"};
    const struct flow_edge *edge = &function->graph.edges.items[index];
    struct label label;

    if (index < function->segment_count)
        snprintf(label.text, sizeof label.text, "block %u", index);
    else
        snprintf(label.text, sizeof label.text, "%s %.10s -> %.10s",
                 kinds[function->link_kinds.items[index - function->segment_count]],
                 node_label(edge->from).text, node_label(edge->to).text);
    return label;
}

static void add_sum(struct grid *grid, const bool *added, const bool *subtracted, size_t count)
{
    text_buffer sum = {0};

    for (size_t i = 0; i < count; i++)
        if (added[i])
            buffer_add(&sum, " + ", "c%zu", i);
    for (size_t i = 0; i < count; i++)
        if (subtracted[i])
            buffer_add(&sum, " - ", "%sc%zu", sum.count ? "" : "-", i);
    grid_add_text(grid, STYLE_PLAIN, "%s", sum.count ? sum.items : "0");
    array_free(&sum);
}

static void add_vector(struct grid *grid, const bool *bits, size_t count)
{
    char *text = memory_new(count + 1, 1);

    for (size_t i = 0; i < count; i++)
        text[i] = bits[i] ? '1' : '0';
    grid_add_text(grid, STYLE_PLAIN, "%s", text);
    free(text);
}

static void add_names(struct grid *grid, const char *const *names)
{
    for (; *names; names++)
        if (**names)
            grid_add_text(grid, STYLE_HEADING, "%s", *names);
    grid_end_row(grid);
}

static void show_edges(const struct shown_function *shown, const struct flow_solver *solver,
                       bool with_vectors, FILE *out)
{
    const struct dictionary_function *function = shown->function;
    const size_t counters = solver->counter_count;
    bool *added = MEMORY_NEW(bool, counters);
    bool *subtracted = MEMORY_NEW(bool, counters);
    struct grid grid = {0};
    uint32_t counter = 0;

    add_names(&grid, (const char *[]){"edge", "role", shown->frequencies ? "count" : "",
                                      with_vectors ? "added" : "", with_vectors ? "subtracted" : "",
                                      "frequency", NULL});
    for (uint32_t i = 0; i < function->graph.edges.count; i++) {
        enum flow_role role = function->graph.edges.items[i].role;
        bool is_known = flow_expression(solver, i, added, subtracted);

        grid_add_text(&grid, STYLE_PLAIN, "%s", edge_label(function, i).text);
        if (role == FLOW_COUNTED)
            grid_add_text(&grid, STYLE_PLAIN, "counter c%u", counter++);
        else
            grid_add_text(&grid, STYLE_PLAIN, role == FLOW_TREE ? "tree" : "uncounted");
        if (shown->frequencies)
            grid_add_number(&grid, STYLE_PLAIN, is_known ? "%" PRId64 : "?", shown->frequencies[i]);
        if (with_vectors) {
            add_vector(&grid, added, is_known ? counters : 0);
            add_vector(&grid, subtracted, is_known ? counters : 0);
        }
        if (is_known)
            add_sum(&grid, added, subtracted, counters);
        else
            grid_add_text(&grid, STYLE_PLAIN, "unknown");
        grid_end_row(&grid);
    }
    grid_print(&grid, out, false);
    free(added);
    free(subtracted);
}

static void show_graph(const struct inspection *inspection, const struct shown_function *shown,
                       FILE *out)
{
    const struct dictionary_function *function = shown->function;
    const char *const *strings = shown->unit->strings.items;
    char *name = readable_name(strings[function->symbol]);
    struct flow_solver solver;

    putc('\n', out);
    print_line(out, false, STYLE_PLAIN,
               "function %s at %#" PRIx64 ", %s:%u: %u blocks, %zu counters", name, function->entry,
               strings[function->frames.items[0].file], function->frames.items[0].line,
               function->segment_count, function->steps.count);
    free(name);
    if (flow_solver_init(&solver, &function->graph) && (function->flags & FUNCTION_COUNTED))
        show_edges(shown, &solver,
                   inspection->patterns->count || solver.counter_count <= LONGEST_VECTOR, out);
    flow_solver_free(&solver);

    ARRAY_EACH (site, &function->sites) {
        fprintf(out, "  site at %#" PRIx64 ": c%u ", site->address, site->counter);
        if (site->kind != SITE_ADD_REGISTER)
            fprintf(out, "+= 1%s\n",
                    site->kind == SITE_JUMP       ? ", by a jump out of line"
                    : site->kind == SITE_RETARGET ? ", on the way to its target"
                                                  : "");
        else if (site->counter >= function->steps.count)
            fputs("+= a register, for counters of the source\n", out);
        else
            fprintf(out, "+= distance / %" PRId64 ", on leaving a counted loop\n",
                    function->steps.items[site->counter]);
    }
}

static void print_function(FILE *out, const char *symbol)
{
    char *name = readable_name(symbol);

    print_escaped(out, name, "");
    free(name);
}

static void print_inline_chain(FILE *out, const struct shown_function *shown, uint32_t frame)
{
    const struct dictionary_frame *frames = shown->function->frames.items;

    for (; frame != NO_INDEX; frame = frames[frame].parent) {
        print_function(out, shown->unit->strings.items[frames[frame].function]);
        fputs(frames[frame].parent == NO_INDEX ? "" : " <= ", out);
    }
}

static void print_tags(FILE *out, const struct dictionary_unit *unit, uint32_t context)
{
    text_buffer tags = {0};

    ARRAY_EACH (tag, &unit->contexts.items[context])
        buffer_add(&tags, ", ", "%s=%s", unit->strings.items[tag->level],
                   unit->strings.items[tag->name]);
    print_escaped(out, tags.count ? tags.items : "-", "");
    array_free(&tags);
}

static void show_ranges(const struct shown_function *shown, FILE *out)
{
    static const char *const kinds[] = {"code", "padding", "tagprof", "gap"};
    const char *const *strings = shown->unit->strings.items;

    ARRAY_EACH (range, &shown->function->ranges) {
        bool is_counted =
            shown->frequencies && (range->kind == RANGE_CODE || range->kind == RANGE_PADDING);
        fprintf(out, "%" PRIx64 "\t%" PRIx64 "\t%s\t", range->start, range->end,
                kinds[range->kind]);
        if (is_counted)
            fprintf(out, "%" PRId64 "\t", shown->frequencies[range->edge]);
        else
            fputs("-\t", out);
        print_function(out, strings[shown->function->symbol]);
        fprintf(out, "\t%s\t", edge_label(shown->function, range->edge).text);
        print_escaped(out, strings[range->file], "");
        fprintf(out, ":%u\t", range->line);
        print_inline_chain(out, shown, range->frame);
        putc('\t', out);
        print_tags(out, shown->unit, range->context);
        putc('\n', out);
    }
}

static void show_unit(const struct dictionary_unit *unit, FILE *out)
{
    const char *const *strings = unit->strings.items;
    struct table seen = {0};

    print_line(out, false, STYLE_PLAIN, "unit %s: %s", strings[unit->source],
               strings[unit->compiler]);
    if (unit->directory)
        print_line(out, false, STYLE_PLAIN, "  directory %s", strings[unit->directory]);
    ARRAY_EACH (level, &unit->levels)
        print_line(out, false, STYLE_PLAIN, "  level %s", strings[*level]);
    ARRAY_EACH (context, &unit->contexts) {
        ARRAY_EACH (tag, context) {
            uint32_t key[] = {tag->level, tag->name};
            if (!(*TABLE_GET(&seen, key, uint32_t))++)
                print_line(out, false, STYLE_PLAIN, "  tag %s=%s", strings[tag->level],
                           strings[tag->name]);
        }
    }
    table_free(&seen);
}

/* A function that several units have is listed once.  */
static void show_rules(const struct dictionary *dictionary, FILE *out)
{
    struct table rules = {0}; /* By title, a table of its lines.  */

    ARRAY_EACH (unit, &dictionary->units) {
        ARRAY_EACH (note, &unit->notes) {
            const char *const *strings = unit->strings.items;
            const char *title = strings[note->strings[0]];
            struct table *lines = note->kind == NOTE_IDLE_RULE || note->kind == NOTE_MATCHED_RULE
                                      ? table_get(&rules, title, strlen(title) + 1, sizeof *lines)
                                      : NULL;

            if (note->kind != NOTE_MATCHED_RULE)
                continue;

            char *function = readable_name(strings[note->strings[1]]);
            char *line = !*function ? memory_format("some code, which tagprof 0.1 did not list")
                         : note->strings[3]
                             ? memory_format("%s: %s=%s", function, strings[note->strings[2]],
                                             strings[note->strings[3]])
                             : memory_format("%s: an earlier rule wins", function);
            table_intern_string(lines, line);
            free(line);
            free(function);
        }
    }
    for (uint32_t i = 0; i < table_count(&rules); i++) {
        struct table *lines = table_value(&rules, i);

        print_line(out, false, STYLE_PLAIN, "rule %s matched%s", (const char *)table_key(&rules, i),
                   table_count(lines) ? "" : " nothing");
        for (uint32_t j = 0; j < table_count(lines); j++)
            print_line(out, false, STYLE_PLAIN, "  %s", (const char *)table_key(lines, j));
        table_free(lines);
    }
    table_free(&rules);
}

static void show_summary(const struct inspection *inspection, FILE *out)
{
    const struct dictionary *dictionary = inspection->dictionary;
    size_t blocks = 0;
    size_t counters = 0;
    size_t sites = 0;
    uint64_t code = 0;

    ARRAY_EACH (function, &dictionary->functions) {
        blocks += function->segment_count;
        counters += function->steps.count;
        sites += function->sites.count;
        ARRAY_EACH (range, &function->ranges)
            code += range->end - range->start;
    }
    print_line(out, false, STYLE_PLAIN,
               "%s: %zu functions, %zu blocks, %zu counters, %zu sites; %" PRIu64 " bytes of code; "
               "%zu of dictionary, with %zu in line and inline tables",
               inspection->path, dictionary->functions.count, blocks, counters, sites, code,
               inspection->size, dictionary->source_size);
    ARRAY_EACH (unit, &dictionary->units)
        if (unit->compiler)
            show_unit(unit, out);
    show_rules(dictionary, out);
}

size_t show_dictionary(const struct inspection *inspection, FILE *out)
{
    const struct dictionary *dictionary = inspection->dictionary;
    size_t matches = 0;

    if (inspection->view != VIEW_RANGES && inspection->patterns->count == 0)
        show_summary(inspection, out);
    for (size_t i = 0; i < dictionary->functions.count; i++) {
        const struct dictionary_function *function = &dictionary->functions.items[i];
        struct shown_function shown = {function, dictionary_unit_of(dictionary, function), NULL};

        if (!is_wanted(inspection, shown.unit->strings.items[function->symbol]))
            continue;
        matches++;
        if (inspection->counters && inspection->counters[i])
            shown.frequencies = dictionary_frequencies(function, inspection->counters[i],
                                                       dictionary_reading_size(function));
        if (inspection->view == VIEW_RANGES)
            show_ranges(&shown, out);
        else if (inspection->view == VIEW_GRAPHS)
            show_graph(inspection, &shown, out);
        free(shown.frequencies);
    }
    return matches;
}
