#include "lib/output/grid.h"

#include "lib/output/escape.h"

#include <math.h>
#include <string.h>

/* A column is not widened for a name longer than this, as C++ has.  */
enum {
    WIDEST_COLUMN = 48,
    NARROWEST_COLUMN = 20, /* To which text is cut before a column of numbers is dropped.  */
    GAP = 2,
};

/* Frees TEXT.  */
static void add_cell(struct grid *grid, enum style style, char *text, bool is_number)
{
    array_push(&grid->cells, {escape_for_terminal(text), style, .is_number = is_number});
    free(text);
}

void grid_add_number(struct grid *grid, enum style style, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    add_cell(grid, style, memory_vformat(format, arguments), true);
    va_end(arguments);
}

void grid_add_text(struct grid *grid, enum style style, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    add_cell(grid, style, memory_vformat(format, arguments), false);
    va_end(arguments);
}

void grid_add_source(struct grid *grid, enum style style, const char *text)
{
    grid_add_text(grid, style, "%s", text);
    array_last(&grid->cells)->keeps_start = true;
}

void grid_add_blanks(struct grid *grid, size_t count)
{
    while (count--)
        grid_add_number(grid, STYLE_PLAIN, "%s", "");
}

void grid_add_headings(struct grid *grid, const char *const *names)
{
    for (; *names; names++)
        grid_add_number(grid, STYLE_HEADING, "%s", *names);
}

void grid_add_amount(struct grid *grid, double amount, const char *unit)
{
    grid_add_number(grid, isnan(amount) ? STYLE_FAINT : STYLE_PLAIN, "%s",
                    figure_in_unit(amount, unit).text);
}

void grid_add_share(struct grid *grid, double part, double whole)
{
    const double share = whole > 0 ? 100.0 * part / whole : NAN;
    const enum style style = share >= 20 ? STYLE_HOT : share >= 5 ? STYLE_WARM : STYLE_PLAIN;

    if (!isnan(share))
        grid_add_number(grid, style, "%.1f%%", share);
    else
        grid_add_number(grid, STYLE_PLAIN, "-");
}

void grid_mark_estimate(struct grid *grid)
{
    char *exact = array_last(&grid->cells)->text;

    array_last(&grid->cells)->text = memory_format("~%s", exact + strspn(exact, " "));
    free(exact);
}

void grid_end_row(struct grid *grid)
{
    array_last(&grid->cells)->ends_row = true;
}

static void print_styled(FILE *out, bool with_colour, enum style style, const char *text)
{
    static const char *const codes[] = {
        [STYLE_HEADING] = "1", [STYLE_HOT] = "31", [STYLE_WARM] = "33", [STYLE_FAINT] = "2"};

    if (with_colour && style != STYLE_PLAIN)
        fprintf(out, "\033[%sm%s\033[m", codes[style], text);
    else
        fputs(text, out);
}

void grid_free(struct grid *grid)
{
    ARRAY_EACH (cell, &grid->cells)
        free(cell->text);
    array_free(&grid->cells);
}

static size_t line_width;

void fit_text_to(size_t columns)
{
    line_width = columns;
}

size_t fitted_width(size_t usual)
{
    return line_width && line_width < usual ? line_width : usual;
}

void grid_mark_optional(struct grid *grid, size_t count)
{
    for (size_t i = grid->cells.count - count; i < grid->cells.count; i++)
        grid->cells.items[i].is_optional = true;
}

struct column {
    size_t width;  /* To which its cells are padded.  */
    size_t widest; /* To which they are cut.  */
    bool is_text;
    bool is_optional;
    bool is_dropped;
};

typedef ARRAY(struct column) column_array;

static column_array measure_columns(const struct grid *grid)
{
    column_array columns = {0};
    size_t index = 0;

    ARRAY_EACH (cell, &grid->cells) {
        const size_t width = terminal_width(cell->text);
        struct column *column =
            index < columns.count ? &columns.items[index] : array_extend(&columns, 1);

        column->width =
            width > column->width && (width <= WIDEST_COLUMN || line_width) ? width : column->width;
        column->widest = width > column->widest ? width : column->widest;
        column->is_text |= !cell->is_number;
        column->is_optional |= cell->is_optional;
        index = cell->ends_row ? 0 : index + 1;
    }
    return columns;
}

static size_t total_width(const column_array *columns)
{
    size_t total = 0;

    ARRAY_EACH (column, columns)
        total += column->is_dropped ? 0 : GAP + column->widest;
    return total;
}

/* Cuts the widest columns of text, but to no fewer than LEAST characters.  */
static void narrow_text(column_array *columns, size_t least)
{
    for (size_t total = total_width(columns); total > line_width; total--) {
        struct column *widest = NULL;

        ARRAY_EACH (column, columns)
            if (column->is_text && !column->is_dropped &&
                column->widest > (widest ? widest->widest : least))
                widest = column;
        if (!widest)
            return;
        widest->width = --widest->widest;
    }
}

/* Long text is cut first, then optional columns go from the right, and then all text is cut.  */
static void fit_columns(const struct grid *grid, column_array *columns)
{
    column_array trial = measure_columns(grid);

    narrow_text(&trial, WIDEST_COLUMN / 2 + NARROWEST_COLUMN / 2);
    for (size_t i = trial.count; i-- && total_width(&trial) > line_width;)
        columns->items[i].is_dropped = trial.items[i].is_dropped = trial.items[i].is_optional;
    narrow_text(columns, NARROWEST_COLUMN / 2);
    array_free(&trial);
}

/* The start of TEXT's next character.  */
static const char *after_character(const char *text)
{
    while ((*++text & 0xc0) == 0x80)
        continue;
    return text;
}

/* CELL's text within WIDTH, to be freed.  A path loses its start, source text its end, and a name
   its middle.  */
static char *cut_text(const struct cell *cell, size_t width)
{
    const bool is_source = cell->keeps_start;
    const size_t kept = is_source                                             ? width - 1
                        : strchr(cell->text, '/') && !strchr(cell->text, ' ') ? 0
                                                                              : (width - 1) / 3;
    const size_t whole = terminal_width(cell->text);
    const char *head = cell->text;

    if (whole <= width)
        return memory_format("%s", cell->text);
    while (whole - terminal_width(after_character(head)) <= kept)
        head = after_character(head);

    const char *tail = head;
    while (*tail && (is_source || terminal_width(tail) > width - 1 - kept))
        tail = after_character(tail);
    return memory_format("%.*s…%s", (int)(head - cell->text), cell->text, tail);
}

void grid_print(struct grid *grid, FILE *out, bool with_colour)
{
    column_array columns = measure_columns(grid);
    const struct column *column = columns.items;

    if (!column)
        return;
    if (line_width)
        fit_columns(grid, &columns);
    ARRAY_EACH (cell, &grid->cells) {
        char *text = cut_text(cell, column->widest);
        const size_t width = terminal_width(text);
        const int padding = width < column->width ? (int)(column->width - width) : 0;

        if (!column->is_dropped) {
            fprintf(out, "%*s", GAP + (cell->is_number ? padding : 0), "");
            print_styled(out, with_colour, cell->style, text);
            fprintf(out, "%*s", cell->is_number || cell->ends_row ? 0 : padding, "");
        }
        if (cell->ends_row)
            putc('\n', out);
        column = cell->ends_row ? columns.items : column + 1;
        free(text);
    }
    grid_free(grid);
    array_free(&columns);
}

/* Where LINE's text starts, after any label: "Note     the…".  */
static size_t hanging_indent(const char *line)
{
    const size_t label = 9;

    return strlen(line) > label && line[label - 1] == ' ' &&
                   (line[label - 2] == ' ' || line[0] != ' ') && line[0] != ' '
               ? label
               : strspn(line, " ");
}

/* Breaks it at spaces, or failing that anywhere.  */
static void print_within_width(FILE *out, bool with_colour, enum style style, char *line)
{
    const size_t indent = hanging_indent(line) < line_width / 2 ? hanging_indent(line) : 0;

    for (size_t room = line_width; line_width && strlen(line) > room; room = line_width - indent) {
        char *space = memrchr(line + indent, ' ', room + 1 - indent);
        char *end = space && space > line + indent ? space : line + room;

        while ((*end & 0xc0) == 0x80)
            end--;

        char *part = memory_format("%.*s", (int)(end - line), line);
        print_styled(out, with_colour, style, part);
        fprintf(out, "\n%*s", (int)indent, "");
        free(part);
        line = end + (*end == ' ');
    }
    print_styled(out, with_colour, style, line);
}

void print_line(FILE *out, bool with_colour, enum style style, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *line = memory_vformat(format, arguments);
    va_end(arguments);

    char *safe = escape_for_terminal(line);
    print_within_width(out, with_colour, style, safe);
    putc('\n', out);
    free(safe);
    free(line);
}
