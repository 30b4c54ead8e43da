/* A growing list of rows of integers: a table, a result, or an operator's buffer.

   Generated code calls these functions, and declares them in codegen.c's prelude. They have no
   tags of their own, so their time goes to whichever operator called them. */

#ifndef ROWS_H
#define ROWS_H

#include <stddef.h>
#include <stdint.h>

struct rows {
    int64_t *values; /* Row after row. */
    size_t width;
    size_t count;
    size_t capacity;
};

struct rows *rows_new(size_t width);
void rows_free(struct rows *rows);

/* Returns a new last row for the caller to fill. The other rows may move. */
int64_t *rows_append(struct rows *rows);

/* COMPARE receives two rows, as in qsort. */
void rows_sort(struct rows *rows, int (*compare)(const void *, const void *));

static inline int64_t *rows_at(const struct rows *rows, size_t index)
{
    return rows->values + index * rows->width;
}

/* For generated code, to which the structure is opaque. */
const int64_t *rows_begin(const struct rows *rows);
const int64_t *rows_end(const struct rows *rows);
size_t rows_width(const struct rows *rows);

#endif
