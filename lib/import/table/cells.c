#include "lib/import/table/cells.h"

#include <string.h>

/* Takes what is in quotes at *IN, and puts it at *OUT.  Returns whether they were closed.  */
static bool take_quoted(char **in, char **out, size_t *line)
{
    for (++*in; **in; ++*in) {
        if (**in == '"' && *++*in != '"')
            return true;
        *line += **in == '\n';
        if (**in != '\r' || (*in)[1] != '\n')
            *(*out)++ = **in;
    }
    return false;
}

/* Takes a cell, and returns the character that ended it.  */
static char take_cell(struct cells *cells, char **text, char separator, size_t *line)
{
    char *cell = *text + strspn(*text, " ");
    char *in = cell;
    char *out = cell;
    const size_t start = *line;

    if (*in == '"' && !take_quoted(&in, &out, line))
        cells->open_quote = start;
    while (*in && *in != separator && *in != '\r' && *in != '\n')
        *out++ = *in++;

    const char end = *in;
    *text = in + (end != 0) + (end == '\r' && in[1] == '\n');
    *out = 0;
    array_push(&cells->cells, trimmed(cell));
    return end;
}

struct cells cells_split(char *text, char separator)
{
    struct cells cells = {0};

    for (size_t line = 1; *text; line++) {
        struct cell_row row = {.line = line, .first = cells.cells.count};

        while (take_cell(&cells, &text, separator, &line) == separator)
            continue;
        while (cells.cells.count > row.first && !**array_last(&cells.cells))
            cells.cells.count--;
        row.count = cells.cells.count - row.first;
        if (row.count)
            array_push(&cells.rows, row);
    }
    return cells;
}

char *cell_at(const struct cells *cells, const struct cell_row *row, size_t column)
{
    return column < row->count ? cells->cells.items[row->first + column] : (char *)"";
}

void cells_free(struct cells *cells)
{
    array_free(&cells->cells);
    array_free(&cells->rows);
}
