/* The database: three tables of made-up sales data, the same in every run. */

#ifndef DATA_H
#define DATA_H

#include "rows.h"

enum {
    MAX_COLUMNS = 16
};

struct columns {
    size_t count;
    const char *names[MAX_COLUMNS];
};

enum table {
    STORES,
    PRODUCTS,
    SALES,
    TABLE_COUNT
};

struct schema {
    const char *name;
    struct columns columns;
};

extern const struct schema schemas[TABLE_COUNT];

/* Fills TABLES, with SALES_COUNT rows in the sales table. */
void data_generate(struct rows *tables[TABLE_COUNT], size_t sales_count);
void data_free(struct rows *tables[TABLE_COUNT]);

#endif
