#include "lib/output/grid.h"

#include "lib/output/escape.h"

#include <math.h>
#include <string.h>

/* A column is not widened for a name longer than this, as C++ has.  */
enum {
    WIDEST_COLUMN = 48
};

/* Frees TEXT.  */
static void add_cell(struct grid *grid, enum style style, char *text, bool is_number)
{
    array_push(&grid->cells, {escape_for_terminal(text), style, is_number, false});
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
    const double share = 100.0 * part / whole;
    const enum style style = share >= 20 ? STYLE_HOT : share >= 5 ? STYLE_WARM : STYLE_PLAIN;

    if (whole > 0 && !isnan(part))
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

void grid_print(struct grid *grid, FILE *out, bool with_colour)
{
    size_t *widths = MEMORY_NEW(size_t, grid->cells.count);
    size_t column = 0;

    ARRAY_EACH (cell, &grid->cells) {
        size_t width = terminal_width(cell->text);
        if (width > widths[column] && width <= WIDEST_COLUMN)
            widths[column] = width;
        column = cell->ends_row ? 0 : column + 1;
    }
    ARRAY_EACH (cell, &grid->cells) {
        size_t width = terminal_width(cell->text);
        int padding = width < widths[column] ? (int)(widths[column] - width) : 0;
        fprintf(out, "  %*s", cell->is_number ? padding : 0, "");
        print_styled(out, with_colour, cell->style, cell->text);
        if (cell->ends_row)
            putc('\n', out);
        else if (!cell->is_number)
            fprintf(out, "%*s", padding, "");
        column = cell->ends_row ? 0 : column + 1;
    }
    grid_free(grid);
    free(widths);
}

void grid_free(struct grid *grid)
{
    ARRAY_EACH (cell, &grid->cells)
        free(cell->text);
    array_free(&grid->cells);
}

void print_line(FILE *out, bool with_colour, enum style style, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *line = memory_vformat(format, arguments);
    va_end(arguments);

    char *safe = escape_for_terminal(line);
    print_styled(out, with_colour, style, safe);
    putc('\n', out);
    free(safe);
    free(line);
}
