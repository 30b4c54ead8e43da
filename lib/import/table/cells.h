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
    ARRAY(char *) cells;
    ARRAY(struct cell_row) rows; /* Without the empty ones.  */
    size_t open_quote;           /* The line of a row whose quote is never closed, or 0.  */
    struct arena arena;
};

enum cell_text {
    CELLS_TIDIED,   /* Even in quotes, they lose the blanks at their ends, and CRLF becomes LF.  */
    CELLS_VERBATIM, /* What is in quotes is kept.  */
};

/* The rows and cells of TEXT, to be freed with cells_free.  */
struct cells cells_split(const char *text, char separator, enum cell_text kind);

/* The same for the import's file.  It fails if that is damaged, and then gives no rows.  */
struct cells cells_read(struct import *import, char separator, enum cell_text kind);

/* "" beyond the row's end.  */
char *cell_at(const struct cells *cells, const struct cell_row *row, size_t column);
void cells_free(struct cells *cells);

#endif
