/* Delimited text as spreadsheets save it: RFC 4180, with any separator and any line ends.  */
#ifndef TAGPROF_IMPORT_TABLE_CELLS_H
#define TAGPROF_IMPORT_TABLE_CELLS_H

#include "lib/import/common/import.h"

struct cell_row {
    size_t line;
    size_t first; /* Among the cells.  */
    size_t count; /* Without the empty ones at its end.  */
};

/* A zeroed one is empty.  */
struct cells {
    ARRAY(char *) cells;         /* Trimmed.  */
    ARRAY(struct cell_row) rows; /* Without the empty ones.  */
    size_t open_quote;           /* The line of a row whose quote is never closed, or 0.  */
    struct arena arena;
};

/* The rows and cells of TEXT, to be freed with cells_free.  */
struct cells cells_split(const char *text, char separator);

/* "" beyond the row's end.  */
char *cell_at(const struct cells *cells, const struct cell_row *row, size_t column);
void cells_free(struct cells *cells);

#endif
