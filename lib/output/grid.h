/* Columns of text for a terminal.  */
#ifndef TAGPROF_OUTPUT_GRID_H
#define TAGPROF_OUTPUT_GRID_H

#include "lib/base/array.h"
#include "lib/output/figure.h"

#include <stdbool.h>
#include <stdio.h>

enum style {
    STYLE_PLAIN,
    STYLE_HEADING,
    STYLE_HOT,
    STYLE_WARM,
    STYLE_FAINT
};

struct cell {
    char *text;
    enum style style;
    bool is_number; /* And so set to the right.  */
    bool ends_row;
};

/* A zeroed one is empty.  */
struct grid {
    ARRAY(struct cell) cells;
};

/* These take TEXT over.  */
void grid_add_number(struct grid *grid, enum style style, char *text);
void grid_add_text(struct grid *grid, enum style style, char *text);

/* As a percentage, coloured by its size.  */
void grid_add_share(struct grid *grid, double part, double whole);
void grid_end_row(struct grid *grid);

/* Also frees the grid.  */
void grid_print(struct grid *grid, FILE *out, bool with_colour);

/* A line of its own.  Like the cells, it is escaped.  */
void print_line(FILE *out, bool with_colour, enum style style, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

#endif
