#include "lib/import/table/cells.h"

#include <csv.h>
#include <string.h>

struct splitting {
    struct cells cells;
    struct cell_row row; /* The one that is being read.  */
    enum cell_text kind;
};

static void add_cell(void *text, size_t length, void *state)
{
    struct splitting *splitting = state;
    char *cell = memcpy(arena_new(&splitting->cells.arena, length + 1), text, length);

    array_push(&splitting->cells.cells, splitting->kind == CELLS_TIDIED ? trimmed(cell) : cell);
}

static void add_row(int terminator, void *state)
{
    struct cells *cells = &((struct splitting *)state)->cells;
    struct cell_row *row = &((struct splitting *)state)->row;

    (void)terminator;
    while (cells->cells.count > row->first && !**array_last(&cells->cells))
        cells->cells.count--;
    row->count = cells->cells.count - row->first;
    if (row->count)
        array_push(&cells->rows, *row);
    *row = (struct cell_row){.first = cells->cells.count};
}

static void *resize(void *old, size_t size)
{
    return memory_resize(old, size, 1);
}

/* libcsv does not count lines, so it is given one at a time.  */
struct cells cells_split(const char *text, char separator, enum cell_text kind)
{
    struct splitting state = {.kind = kind};
    struct csv_parser parser;

    csv_init(&parser, CSV_REPALL_NL | CSV_APPEND_NULL);
    csv_set_delim(&parser, (unsigned char)separator);
    csv_set_realloc_func(&parser, resize);
    csv_set_blk_size(&parser, strlen(text) + 2);
    for (size_t line = 1; *text; line++, text = next_line(text)) {
        const size_t length =
            kind == CELLS_TIDIED ? strcspn(text, "\r\n") : (size_t)(next_line(text) - text);

        if (!state.row.line)
            state.row.line = line;
        csv_parse(&parser, text, length, add_cell, add_row, &state);
        if (!length || !strchr("\r\n", text[length - 1]))
            csv_parse(&parser, "\n", 1, add_cell, add_row, &state);
    }
    state.cells.open_quote = state.row.line;
    csv_free(&parser);
    return state.cells;
}

struct cells cells_read(struct import *import, char separator, enum cell_text kind)
{
    struct cells cells = cells_split(import->rest, separator, kind);

    /* This finds a zero byte.  */
    while (take_line(import))
        continue;
    import->line = cells.open_quote;
    if (cells.open_quote)
        import_fail(import, "a quote is not closed");
    if (import->has_failed)
        cells.rows.count = 0;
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
    arena_free(&cells->arena);
}
