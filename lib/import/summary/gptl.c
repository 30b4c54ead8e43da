/* GPTL's timing files: a table of inclusive values for each thread, indented as a call tree.  */
#include "lib/import/common/importers.h"

#include <ctype.h>
#include <string.h>

static const char thread_mark[] = "Stats for thread ";

enum {
    MOST_COLUMNS = 64
};

/* What a column holds, if it is no metric.  */
enum {
    COLUMN_CALLS = NO_INDEX - 1,
    COLUMN_OTHER = NO_INDEX,
};

struct gptl_row {
    char *name;
    size_t indent;
    bool has_several_parents; /* Its numbers are for all of them.  */
    double values[MOST_COLUMNS];
};

struct gptl {
    struct import *import;
    uint32_t rank;
    uint32_t thread;
    bool is_nested;
    index_array columns; /* Those after the name.  */
    ARRAY(struct gptl_row) rows;
};

static bool is_summary_heading(const char *line)
{
    return after(line, "name ") && line_has(line, "wallmax");
}

static bool recognises_summary(const struct contents *head)
{
    for (const char *line = head->text; (line = find_line(line, "name ")); line = next_line(line))
        if (is_summary_heading(line))
            return true;
    return false;
}

static uint32_t column_named(struct gptl *gptl, const char *name)
{
    static const char *const ignored[] = {"On", "Recurse", "max", "min", "Percent", "Collide"};

    if (strcmp(name, "Called") == 0)
        return COLUMN_CALLS;
    if (strcmp(name, "Wallclock") == 0 || strcmp(name, "Wall") == 0)
        return import_metric(gptl->import, "Wallclock", "s");
    for (size_t i = 0; i < COUNT_OF(ignored); i++)
        if (strcmp(name, ignored[i]) == 0)
            return COLUMN_OTHER;
    if (ends_with(name, "OH") || strpbrk(name, "%/") || strstr(name, "per_sec") ||
        after(name, "AVG_") || after(name, "UTR"))
        return COLUMN_OTHER;
    return import_metric(gptl->import, name,
                         strcasecmp(name, "usr") == 0 || strcasecmp(name, "sys") == 0 ||
                                 strcasecmp(name, "usr+sys") == 0
                             ? "s"
                             : NULL);
}

static void read_heading(struct gptl *gptl, char *line)
{
    static const char *const continuations[] = {"of", "total", "Overhead", "/", "sec"};

    gptl->columns.count = 0;
    for (const char *name; *(name = take_word(&line));) {
        bool starts_column = true;

        /* An old layout sets its names to the right.  */
        if (strcmp(name, "Name") == 0)
            gptl->is_nested = starts_column = false;
        for (size_t i = 0; i < COUNT_OF(continuations); i++)
            starts_column &= strcmp(name, continuations[i]) != 0;
        if (strcmp(name, "e6") == 0)
            array_push(&gptl->columns, COLUMN_OTHER);
        else if (starts_column)
            array_push(&gptl->columns, column_named(gptl, name));
    }
    if (gptl->columns.count > MOST_COLUMNS)
        import_fail(gptl->import, "the table has more than %d columns", MOST_COLUMNS);
}

static char *unquoted(char *name)
{
    name = trimmed(name);
    if (*name != '"' || !ends_with(name + 1, "\""))
        return name;
    *strrchr(name, '"') = 0;
    return name + 1;
}

/* A name may be a number, or have blanks, so the columns are taken from the right.  */
static void read_row(struct gptl *gptl, char *line)
{
    struct gptl_row row = {.has_several_parents = *line == '*'};

    if (*line == '*' || *line == '!')
        *line = ' ';
    row.indent = strspn(line, " ");
    for (size_t i = gptl->columns.count; i--;) {
        char *word = strrchr(line + row.indent, ' ');
        if (!word) {
            import_fail(gptl->import, "the row has fewer columns than the heading");
            return;
        }
        if (gptl->columns.items[i] != COLUMN_OTHER)
            row.values[i] = number_in(gptl->import, word);
        *word = 0;
        trimmed(line);
    }
    row.name = unquoted(line);
    if (!gptl->import->has_failed)
        array_push(&gptl->rows, row);
}

/* Unknown if a child's numbers include what it did under other parents.  */
static double exclusive_of(const struct gptl *gptl, const struct gptl_row *row, size_t column)
{
    double rest = row->values[column];
    size_t indent = SIZE_MAX;

    if (!gptl->is_nested)
        return NAN;
    for (const struct gptl_row *child = row + 1;
         child <= array_last(&gptl->rows) && child->indent > row->indent; child++) {
        if (child->indent > indent)
            continue;
        indent = child->indent;
        rest -= child->has_several_parents ? NAN : child->values[column];
    }
    /* The numbers are rounded.  */
    return rest < 0 ? 0 : rest;
}

static void add_row(struct gptl *gptl, const struct gptl_row *row, uint32_t code)
{
    const struct place place = place_of(code, gptl->thread, EXTENT_PATH);

    for (size_t i = 0; i < gptl->columns.count; i++) {
        const uint32_t column = gptl->columns.items[i];
        if (column == COLUMN_CALLS)
            import_path_calls(gptl->import, place, as_count(gptl->import, row->values[i]));
        else if (column != COLUMN_OTHER)
            import_path_amount(gptl->import, place, column,
                               (struct amount){exclusive_of(gptl, row, i), row->values[i]});
    }
}

struct ancestor {
    size_t indent;
    uint32_t code;
};

/* A timer with several parents is listed, with its children, under each.  Paths start anew there.
 */
static void add_rows(struct gptl *gptl)
{
    ARRAY(struct ancestor) ancestors = {0};
    struct table seen = {0};

    ARRAY_EACH (row, &gptl->rows) {
        while (ancestors.count && array_last(&ancestors)->indent >= row->indent)
            ancestors.count--;

        const bool has_parent = gptl->is_nested && ancestors.count && !row->has_several_parents;
        const uint32_t code = import_function(
            gptl->import, has_parent ? array_last(&ancestors)->code : NO_INDEX, row->name);
        const uint32_t known = table_count(&seen);
        array_push(&ancestors, {row->indent, code});
        if (table_intern(&seen, &code, sizeof code) == known)
            add_row(gptl, row, code);
    }
    array_free(&ancestors);
    table_free(&seen);
}

static bool ends_table(const char *line)
{
    line += strspn(line, " ");
    return after(line, "Overhead sum") || after(line, "Total calls") || after(line, thread_mark);
}

/* A blank line ends it, unless the whole file is spaced so.  Returns the line that ended it.  */
static char *read_table(struct gptl *gptl)
{
    struct import *import = gptl->import;
    char *line = require_line(import, "the heading of a table");

    if (line)
        read_heading(gptl, line);
    gptl->rows.count = 0;
    for (size_t last = import->line; (line = take_filled_line(import)) && !ends_table(line);
         last = import->line) {
        const char *word = strrchr(line, ' ');
        if (import->line > last + 1 &&
            !(word && is_number(word, &(double){0}) && strstr(line, "  ") && !strchr(line, '=')))
            break;
        read_row(gptl, line);
    }
    add_rows(gptl);
    return line;
}

/* timing.summary has no ranks, so its sums stand as those of one.  */
static void read_summary_row(struct gptl *gptl, char *line, bool has_totals)
{
    struct import *import = gptl->import;
    char *name = line;
    double numbers[5];
    size_t count = 0;

    *strchrnul(line, '(') = 0;
    for (char *word; count < COUNT_OF(numbers) && (word = strrchr(trimmed(name), ' ')); *word = 0)
        numbers[count++] = number_in(import, word);
    if (count < COUNT_OF(numbers) || import->has_failed) {
        import_fail(import, "the row has fewer columns than the heading");
        return;
    }

    /* From the right: wallmax, and then either walltotal, count, threads and processes, or the
       deviation, the mean, the ranks and the calls.  Some have a column "on" before those.  */
    name = trimmed(name);
    if (ends_with(name, " -") || ends_with(name, " y"))
        *strrchr(name, ' ') = 0;

    const struct place place = {import_function(import, NO_INDEX, unquoted(name)),
                                gptl->thread,
                                NO_INDEX,
                                NO_INDEX,
                                NO_INDEX,
                                EXTENT_PATH};
    import_path_calls(import, place, as_count(import, numbers[has_totals ? 2 : 4]));
    import_path_amount(import, place, import_metric(import, "Wallclock", "s"),
                       (struct amount){NAN, has_totals ? numbers[1] : numbers[2] * numbers[3]});
}

static void read_summary(struct gptl *gptl)
{
    struct import *import = gptl->import;
    char *line;

    while ((line = take_filled_line(import)) && !is_summary_heading(trimmed(line)))
        continue;

    const bool has_totals = line && strstr(line, "walltotal");
    if (line && !has_totals && !strstr(line, "mean_time"))
        import_fail(import,
                    "this summary has only least and greatest times; give the ranks' files");
    gptl->thread = profile_numbered_thread(import->profile, 0, 0, 0);
    profile_add_notice(import->profile,
                       "GPTL's summary has no ranks; its times are sums over them");
    while ((line = take_filled_line(import)) && strchr(line, '('))
        read_summary_row(gptl, line, has_totals);
}

static void read_threads(struct gptl *gptl)
{
    struct import *import = gptl->import;

    for (char *line = take_filled_line(import), *rest; line;) {
        line = trimmed(line);
        if ((rest = after(line, thread_mark))) {
            cut_at(rest, ":");
            gptl->thread =
                profile_numbered_thread(import->profile, gptl->rank, 0, index_in(import, rest));
            line = read_table(gptl);
            continue;
        }
        if (strstr(line, "IMPERFECT NESTING"))
            gptl->is_nested = false;
        if (*line == '*' && (rest = strstr(line, "PROCESS"))) {
            gptl->rank = (uint32_t)strtoul(rest + strlen("PROCESS"), NULL, 10);
            gptl->is_nested = true;
        }
        line = take_filled_line(import);
    }
}

static void read_gptl(struct import *import)
{
    struct gptl gptl = {import, number_in_name(import->path, import->rank), .is_nested = true};

    if (find_line(import->rest, thread_mark))
        read_threads(&gptl);
    else
        read_summary(&gptl);
    array_free(&gptl.columns);
    array_free(&gptl.rows);
}

const struct importer gptl_importer = {"gptl", .mark = thread_mark, .read_text = read_gptl};
const struct importer gptl_summary_importer = {"gptl-summary", .recognises = recognises_summary,
                                               .read_text = read_gptl};
