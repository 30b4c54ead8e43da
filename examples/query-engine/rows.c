#include "rows.h"
#include "support.h"

#include <stdlib.h>

enum {
    INITIAL_CAPACITY = 64
};

struct rows *rows_new(size_t width)
{
    struct rows *rows = allocate(1, sizeof *rows);

    rows->width = width;
    rows->capacity = INITIAL_CAPACITY;
    rows->values = allocate(rows->capacity, width * sizeof *rows->values);
    return rows;
}

void rows_free(struct rows *rows)
{
    free(rows->values);
    free(rows);
}

int64_t *rows_append(struct rows *rows)
{
    if (rows->count == rows->capacity) {
        rows->capacity *= 2;
        rows->values = resize(rows->values, rows->capacity, rows->width * sizeof *rows->values);
    }
    return rows_at(rows, rows->count++);
}

void rows_sort(struct rows *rows, int (*compare)(const void *, const void *))
{
    qsort(rows->values, rows->count, rows->width * sizeof *rows->values, compare);
}

const int64_t *rows_begin(const struct rows *rows)
{
    return rows->values;
}

const int64_t *rows_end(const struct rows *rows)
{
    return rows_at(rows, rows->count);
}

size_t rows_width(const struct rows *rows)
{
    return rows->width;
}
