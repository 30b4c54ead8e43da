/* genhtml 2 stops at a tracefile that it finds inconsistent.  It demands that

   - a line with branches has a count, which is 0 if and only if none of them was taken;
   - a function's name has one line in its file, and that line has a count;
   - a function was called if and only if one of its lines ran.

   It takes a function's lines to be all those before the next function, and the functions that
   start on one line to be one.  That is wrong for a lambda, but genhtml 1 cannot read the records
   that would give a function's end.  True counts break each of these rules, so they are adapted
   here, in ways that leave the count of every function as it is.  */
#include "lib/report/export/tracefile.h"

#include "lib/format/names.h"
#include "lib/output/escape.h"

#include <inttypes.h>
#include <string.h>

static int in_order(const void *left, const void *right)
{
    const struct entry *a = left;
    const struct entry *b = right;

    return a->line != b->line       ? COMPARE(a->line, b->line)
           : a->kind != b->kind     ? COMPARE(a->kind, b->kind)
           : a->function            ? strcmp(a->function, b->function)
           : a->choice != b->choice ? COMPARE(a->choice, b->choice)
                                    : COMPARE(a->way, b->way);
}

/* A bit for each kind of entry that is excluded from a line.  */
enum {
    EXCLUDE_BRANCHES = 1 << ENTRY_BRANCH,
    EXCLUDE_ALL = 1 << ENTRY_FUNCTION | 1 << ENTRY_BRANCH | 1 << ENTRY_LINE
};

/* Those bits for each line of the file NAME; empty if its text is unknown.  A region includes the
   line that starts it, but not the one that stops it.  The LCOV_EXCL_EXCEPTION_BR markers have
   nothing to exclude, since exceptions are not counted as branches.  */
static byte_array read_markers(struct source_shelf *shelf, const char *name)
{
    byte_array excluded = {0};
    bool in_all = false;
    bool in_branches = false;

    for (const char *text; (text = source_line(shelf, name, excluded.count + 1));) {
        in_all = !strstr(text, "LCOV_EXCL_STOP") && (in_all || strstr(text, "LCOV_EXCL_START"));
        in_branches = !strstr(text, "LCOV_EXCL_BR_STOP") &&
                      (in_branches || strstr(text, "LCOV_EXCL_BR_START"));
        array_push(&excluded, in_all || strstr(text, "LCOV_EXCL_LINE")           ? EXCLUDE_ALL
                              : in_branches || strstr(text, "LCOV_EXCL_BR_LINE") ? EXCLUDE_BRANCHES
                                                                                 : 0);
    }
    return excluded;
}

/* Also drops the entries on lines that the file does not have, which #line can name.  */
static void drop_excluded(entry_array *entries, const byte_array *excluded)
{
    size_t kept = 0;

    ARRAY_EACH (entry, entries)
        if (entry->line &&
            (!excluded->count || (entry->line <= excluded->count &&
                                  !(excluded->items[entry->line - 1] & 1 << entry->kind))))
            entries->items[kept++] = *entry;
    entries->count = kept;
}

/* Adds to OUT the entries from FIRST to END, which are those of one line.  It ran at least as often
   as its first condition that was reached.  If it ran and reached none, its branches go.  */
static void reconcile_line(const struct entry *first, const struct entry *end, entry_array *out)
{
    struct entry line = {first->line, ENTRY_LINE,
                         .count = end[-1].kind == ENTRY_LINE ? end[-1].count : 0};
    const struct entry *reached = NULL;
    uint64_t evaluations = 0;

    for (const struct entry *entry = first; entry < end; entry++) {
        if (!reached && entry->is_reached)
            reached = entry;
        if (reached && entry->kind == ENTRY_BRANCH && entry->choice == reached->choice)
            evaluations += entry->count;
    }
    for (const struct entry *entry = first; entry < end; entry++)
        if (entry->kind == ENTRY_FUNCTION ||
            (entry->kind == ENTRY_BRANCH && (reached || !line.count)))
            array_push(out, *entry);
    line.count = line.count ? line.count : evaluations;
    if (end[-1].kind != ENTRY_FUNCTION)
        array_push(out, line);
}

static void reconcile_branches(entry_array *entries)
{
    const struct entry *end = entries->items + entries->count;
    entry_array out = {0};

    for (const struct entry *first = entries->items, *next; first < end; first = next) {
        for (next = first; next < end && next->line == first->line;)
            next++;
        reconcile_line(first, next, &out);
    }
    array_free(entries);
    *entries = out;
}

/* What genhtml takes for one function.  */
struct line_span {
    size_t first; /* Its entries, by index.  */
    size_t end;
    uint64_t calls;
    bool has_run_lines;
};

typedef ARRAY(struct line_span) span_array;

static bool is_lambda(const struct entry *function)
{
    char *name = readable_name(function->function);
    const bool found = strstr(name, "{lambda(");

    free(name);
    return found;
}

/* Lambdas start no span if genhtml is told to demangle, and so SKIPS_LAMBDAS.  */
static span_array find_spans(const entry_array *entries, bool skips_lambdas)
{
    span_array spans = {0};

    for (size_t i = 0; i < entries->count; i++) {
        const struct entry *entry = &entries->items[i];
        struct line_span *span = spans.count ? array_last(&spans) : NULL;
        const bool is_at_start = span && entries->items[span->first].line == entry->line;

        if (entry->function && !is_at_start && !(skips_lambdas && is_lambda(entry))) {
            array_push(&spans, {.first = i, .end = i + 1, .calls = entry->count});
        } else if (span) {
            span->end = i + 1;
            span->calls += entry->function && is_at_start ? entry->count : 0;
            span->has_run_lines |= entry->kind == ENTRY_LINE && entry->count;
        }
    }
    return spans;
}

/* Gives a function's first line the count of its calls, if it has none, or no line shows them.  */
static void add_first_lines(entry_array *entries)
{
    span_array spans = find_spans(entries, false);

    ARRAY_EACH (span, &spans) {
        const uint32_t start = entries->items[span->first].line;
        struct entry *line = NULL;

        for (size_t i = span->first; i < span->end; i++)
            if (entries->items[i].kind == ENTRY_LINE && entries->items[i].line == start)
                line = &entries->items[i];
        if (!line)
            array_push(entries, {start, ENTRY_LINE, .count = span->calls});
        else if (!span->has_run_lines)
            line->count = span->calls;
    }
    array_free(&spans);
    array_sort(entries, in_order);
}

/* A function that was never called may be followed by lines that ran: those of the function around
   it, or of one that has no entry.  It is listed at the line of the last function before it that
   was called, or failing that, of the first one after it.  If none was, it is left out.  */
static void move_uncalled(entry_array *entries, bool skips_lambdas)
{
    span_array spans = find_spans(entries, skips_lambdas);
    uint32_t host = 0;
    size_t waiting = 0; /* The first span since the host's that has not been moved.  */

    for (size_t i = spans.count; i--;)
        if (spans.items[i].calls)
            host = entries->items[spans.items[i].first].line;
    for (size_t i = 0; i < spans.count; i++) {
        if (spans.items[i].calls) {
            host = entries->items[spans.items[i].first].line;
            waiting = i + 1;
        }
        if (!spans.items[i].has_run_lines)
            continue;
        for (; waiting <= i; waiting++)
            for (size_t j = spans.items[waiting].first; j < spans.items[waiting].end; j++)
                if (entries->items[j].function && !entries->items[j].count)
                    entries->items[j].line = host;
    }
    array_free(&spans);
    drop_excluded(entries, &(byte_array){0});
    array_sort(entries, in_order);
}

/* The later functions of one name, as #if makes them, get their lines as a suffix.  */
static void tell_namesakes_apart(entry_array *entries, struct table *names)
{
    ARRAY_EACH (entry, entries) {
        if (!entry->function)
            continue;

        const bool is_taken = table_find_string(names, entry->function) != NO_INDEX;
        char *name = memory_format(is_taken ? "%s.%u" : "%s", entry->function, entry->line);
        entry->function = table_pool(names, name);
        free(name);
    }
}

static void write_entry(FILE *out, const struct entry *entry)
{
    if (entry->kind == ENTRY_FUNCTION) {
        fprintf(out, "FN:%u,", entry->line);
        print_escaped(out, entry->function, ",");
        fprintf(out, "\nFNDA:%" PRIu64 ",", entry->count);
        print_escaped(out, entry->function, ",");
        putc('\n', out);
    } else if (entry->kind == ENTRY_LINE) {
        fprintf(out, "DA:%u,%" PRIu64 "\n", entry->line, entry->count);
    } else {
        fprintf(out, "BRDA:%u,%u,%u,", entry->line, entry->choice, entry->way);
        fprintf(out, entry->is_reached ? "%" PRIu64 "\n" : "-\n", entry->count);
    }
}

static void write_entries(FILE *out, const entry_array *entries, enum entry_kind kind)
{
    static const char *const prefixes[] = {
        [ENTRY_FUNCTION] = "FN", [ENTRY_BRANCH] = "BR", [ENTRY_LINE] = "L"};
    size_t found = 0;
    size_t hit = 0;

    ARRAY_EACH (entry, entries) {
        if (entry->kind != kind)
            continue;
        found++;
        hit += entry->count > 0;
        write_entry(out, entry);
    }
    if (found || kind != ENTRY_BRANCH)
        fprintf(out, "%sF:%zu\n%sH:%zu\n", prefixes[kind], found, prefixes[kind], hit);
}

void tracefile_write(FILE *out, const char *place, entry_array *entries, struct source_shelf *shelf,
                     const char *name)
{
    byte_array excluded = read_markers(shelf, name);
    struct table names = {0};

    drop_excluded(entries, &excluded);
    array_sort(entries, in_order);
    tell_namesakes_apart(entries, &names);
    add_first_lines(entries);
    reconcile_branches(entries);
    move_uncalled(entries, false);
    move_uncalled(entries, true);
    /* There is no file for "<built-in>" or "<stdin>".  */
    if (entries->count && *place != '<') {
        fputs("TN:\nSF:", out);
        print_escaped(out, place, "");
        putc('\n', out);
        for (enum entry_kind kind = ENTRY_FUNCTION; kind <= ENTRY_LINE; kind++)
            write_entries(out, entries, kind);
        fputs("end_of_record\n", out);
    }
    array_free(entries);
    array_free(&excluded);
    table_free(&names);
}
