/* gprof's report: the flat profile and the call graph, in GNU's layout or BSD's.  */
#include "lib/import/common/importers.h"

#include <ctype.h>
#include <string.h>

enum part {
    PART_FLAT,
    PART_GRAPH,
    PART_PROSE,
};

struct gprof_function {
    struct amount amounts[PART_PROSE];
    uint64_t calls[PART_PROSE];
};

struct gprof {
    struct import *import;
    uint32_t thread;
    uint32_t metric;
    enum part part;
    size_t table_end;       /* The first line of the prose after a table, or 0.  */
    bool has_dots;          /* Before names, as on AIX.  */
    uint32_t primary;       /* The code whose callees are being listed.  */
    struct table functions; /* By code.  */
};

static bool starts_flat(const char *line)
{
    return *line == '%' && line_has(line, "cumulative") && line_has(line, "self");
}

static bool starts_graph(const char *line)
{
    return after(line, "index") && line_has(line, "time") && line_has(line, "self");
}

static bool recognises(const struct contents *head)
{
    for (const char *line = head->text; (line = find_line(line, "")); line += strcspn(line, "\r\n"))
        if (starts_flat(line) || starts_graph(line))
            return true;
    return false;
}

/* Cuts a last word in those brackets off NAME.  */
static void cut_suffix(char *name, const char *opening, char closing)
{
    char *start = strrchr(name, *opening);
    const char *number = start ? after(start, opening) : NULL;

    if (number && start > name && isdigit((unsigned char)*number) &&
        number[strspn(number, "0123456789")] == closing &&
        !number[strspn(number, "0123456789") + 1])
        *start = 0;
    trimmed(name);
}

/* NO_INDEX for a cycle as a whole, which is not a function.  */
static uint32_t code_named(struct gprof *gprof, uint32_t caller, char *name)
{
    name = trimmed(name);
    cut_suffix(name, "[", ']');
    if (after(name, "<cycle ") || after(name, "<spontaneous>"))
        return NO_INDEX;
    cut_suffix(name, "<cycle ", '>');
    if (!*name)
        import_fail(gprof->import, "a function's name is missing");
    return gprof->import->has_failed
               ? NO_INDEX
               : import_function(gprof->import, caller, name + (gprof->has_dots && *name == '.'));
}

static void add_function(struct gprof *gprof, uint32_t code, struct amount amount, uint64_t calls)
{
    const uint32_t known = table_count(&gprof->functions);
    struct gprof_function *function = TABLE_GET(&gprof->functions, code, struct gprof_function);
    uint64_t *sum = &function->calls[gprof->part];

    if (table_count(&gprof->functions) > known)
        *function = (struct gprof_function){{NO_AMOUNT, NO_AMOUNT}, {UNKNOWN_CALLS, UNKNOWN_CALLS}};
    function->amounts[gprof->part] =
        amount_combine(COMBINE_SUM, function->amounts[gprof->part], amount);
    if (calls != UNKNOWN_CALLS)
        *sum = *sum == UNKNOWN_CALLS ? calls : *sum + calls;
}

static void read_flat_row(struct gprof *gprof, char *line)
{
    struct import *import = gprof->import;
    uint64_t calls = UNKNOWN_CALLS;
    double unused;

    take_number(import, &line);
    take_number(import, &line);

    const double self = take_number(import, &line);
    if (isdigit((unsigned char)*trimmed(line))) {
        calls = take_count(import, &line);
        take_number(import, &line);
        try_number(&line, &unused);
    }

    const uint32_t code = code_named(gprof, NO_INDEX, line);
    if (code != NO_INDEX)
        add_function(gprof, code, (struct amount){self, NAN}, calls);
}

/* N, N/ALL, or N+M with M recursive calls.  */
static uint64_t take_calls(struct gprof *gprof, char **line)
{
    if (!isdigit((unsigned char)*trimmed(*line)))
        return UNKNOWN_CALLS;

    char *word = take_word(line);
    const char *recursive = cut_at(word, "+");
    cut_at(word, "/");
    return count_in(gprof->import, word) + (recursive ? count_in(gprof->import, recursive) : 0);
}

static struct amount take_times(struct import *import, char **line)
{
    const double self = take_number(import, line);

    return (struct amount){self, self + take_number(import, line)};
}

static void read_primary(struct gprof *gprof, char *line)
{
    char *rest = strchrnul(line, ']');

    rest += *rest != 0;
    take_number(gprof->import, &rest);

    const struct amount amount = take_times(gprof->import, &rest);
    const uint64_t calls = take_calls(gprof, &rest);
    gprof->primary = code_named(gprof, NO_INDEX, rest);
    if (gprof->primary != NO_INDEX)
        add_function(gprof, gprof->primary, amount, calls);
}

/* Calls within a cycle have no times.  */
static void read_callee(struct gprof *gprof, char *line)
{
    struct import *import = gprof->import;
    char *second = line + strcspn(line, " \t");
    const struct amount amount =
        isdigit((unsigned char)*trimmed(second)) ? take_times(import, &line) : NO_AMOUNT;
    const uint64_t calls = take_calls(gprof, &line);
    const uint32_t code = code_named(gprof, gprof->primary, line);

    if (code == NO_INDEX)
        return;

    const struct place place = place_of(code, gprof->thread, EXTENT_PATH);
    import_calls(import, place, calls);
    import_amount(import, place, gprof->metric, amount);
}

/* No line of gprof's prose, or of its index, starts with two numbers or is a rule.  */
static bool belongs_to_table(char *line)
{
    double first;
    double second;

    if (*line == '[' && strchr(line, ']'))
        line = strchr(line, ']') + 1;
    return after(line, "-----") || (try_number(&line, &first) && try_number(&line, &second));
}

static void read_prose(struct gprof *gprof, char *line)
{
    if (gprof->part != PART_PROSE)
        gprof->table_end = gprof->import->line;
    gprof->part = PART_PROSE;
    if (gprof->table_end && belongs_to_table(line)) {
        gprof->import->line = gprof->table_end;
        import_fail(gprof->import, "this is no part of the table that it interrupts");
    }
}

static void read_line(struct gprof *gprof, char *line)
{
    const bool has_numbers = isdigit((unsigned char)*line);

    gprof->has_dots |= strstr(line, " .__") != NULL || strstr(line, " .main") != NULL;
    if (starts_flat(line) || starts_graph(line))
        gprof->part = starts_flat(line) ? PART_FLAT : PART_GRAPH;
    else if (gprof->part == PART_FLAT && has_numbers)
        read_flat_row(gprof, line);
    else if (gprof->part == PART_GRAPH && *line == '[')
        read_primary(gprof, line);
    else if (gprof->part == PART_GRAPH && has_numbers && gprof->primary != NO_INDEX)
        read_callee(gprof, line);
    else if (gprof->part != PART_PROSE && after(line, "---"))
        gprof->primary = NO_INDEX;
    else if (gprof->part == PART_PROSE || (!has_numbers && !after(line, "time ") &&
                                           !after(line, "called/total") && *line != '<'))
        read_prose(gprof, line);
}

/* The graph leaves out the profiler's own functions, and the flat profile those without time.  */
static void add_functions(struct gprof *gprof)
{
    for (uint32_t i = 0; i < table_count(&gprof->functions); i++) {
        const struct gprof_function *function = table_value(&gprof->functions, i);
        const enum part part =
            amount_is_absent(function->amounts[PART_GRAPH]) ? PART_FLAT : PART_GRAPH;
        const struct place place = place_of(*(const uint32_t *)table_key(&gprof->functions, i),
                                            gprof->thread, EXTENT_FLAT);

        import_calls(gprof->import, place, function->calls[part]);
        import_amount(gprof->import, place, gprof->metric, function->amounts[part]);
    }
}

/* Some embedded ports count cycles.  */
static const char *unit_of(const char *text)
{
    const char *header = find_line(text, "time ");
    const char *sample = find_line(text, "Each sample counts as");

    return (header && line_has(header, "cycles") && line_has(header, "calls")) ||
                   (sample && line_has(sample, "cycle"))
               ? "cycles"
               : "s";
}

static void read_gprof(struct import *import)
{
    struct gprof gprof = {import, import_only_thread(import),
                          import_metric(import, "Time", unit_of(import->rest)), PART_PROSE,
                          .primary = NO_INDEX};

    for (char *line; (line = take_filled_line(import));)
        read_line(&gprof, trimmed(line));
    add_functions(&gprof);
    table_free(&gprof.functions);
}

const struct importer gprof_importer = {"gprof", .recognises = recognises, .read_text = read_gprof};
