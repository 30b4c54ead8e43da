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
    bool is_optional;
    bool keeps_start;
    bool ends_row;
};

/* A zeroed one is empty.  */
struct grid {
    ARRAY(struct cell) cells;
};

void grid_add_number(struct grid *grid, enum style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void grid_add_text(struct grid *grid, enum style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void grid_add_source(struct grid *grid, enum style style, const char *text); /* Of code.  */
void grid_add_blanks(struct grid *grid, size_t count);

/* Headings of columns of numbers, up to a null.  */
void grid_add_headings(struct grid *grid, const char *const *names);
#define GRID_ADD_HEADINGS(grid, ...) grid_add_headings(grid, (const char *[]){__VA_ARGS__, NULL})

/* As figure_in_unit spells it, and faint if it is NAN.  */
void grid_add_amount(struct grid *grid, double amount, const char *unit);

/* As a percentage, coloured by its size.  */
void grid_add_share(struct grid *grid, double part, double whole);

/* Puts a tilde before the last cell's number.  */
void grid_mark_estimate(struct grid *grid);
/* The columns of the last COUNT cells are left out if there is no room for them.  */
void grid_mark_optional(struct grid *grid, size_t count);

void grid_end_row(struct grid *grid);

/* The first also frees the grid.  */
void grid_print(struct grid *grid, FILE *out, bool with_colour);
void grid_free(struct grid *grid);

/* From now on, tables are cut and lines are broken to so many COLUMNS; or with 0, not at all.  */
void fit_text_to(size_t columns);

/* USUAL, or that width if it is less.  */
size_t fitted_width(size_t usual);

/* A line of its own.  Like the cells, it is escaped.  */
void print_line(FILE *out, bool with_colour, enum style style, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

#endif
