/* The hash table, which is also the string pool.  It numbers its keys 0, 1, 2... in the order
   of their first appearance and keeps a copy of each, with an optional value beside it; both
   stay where they are until the table is freed.  Keys are compared as bytes, so a structure
   used as one must have no padding.  A zeroed table is empty.  */
#ifndef TAGPROF_BASE_TABLE_H
#define TAGPROF_BASE_TABLE_H

#include "lib/base/arena.h"

#include <stdbool.h>

struct table_entry {
    char *key;
    uint32_t size;
    uint32_t hash;
};

struct table {
    ARRAY(struct table_entry) entries;
    index_array buckets; /* An entry's number plus one, or zero.  */
    struct arena arena;
    char *spare; /* The room of a dropped entry, which starts with the address of the next.  */
};

/* The number of KEY, or NO_INDEX.  */
uint32_t table_find(const struct table *table, const void *key, size_t size);

/* The value of KEY, or null.  */
void *table_look_up(const struct table *table, const void *key, size_t size);

/* The number of KEY, which is added if it is new; by the second, with room for a value.  */
uint32_t table_intern(struct table *table, const void *key, size_t size);
uint32_t table_add(struct table *table, const void *key, size_t size, size_t value_size);

/* The value of KEY, zeroed if the key is new.  */
void *table_get(struct table *table, const void *key, size_t size, size_t value_size)
    __attribute__((returns_nonnull));
#define TABLE_GET(table, key, type) ((type *)table_get((table), &(key), sizeof(key), sizeof(type)))

uint32_t table_find_string(const struct table *table, const char *string);
uint32_t table_intern_string(struct table *table, const char *string);

/* The table's own copy of STRING, so that equal strings are equal pointers.  Null stays null.  */
const char *table_pool(struct table *table, const char *string);

static inline uint32_t table_count(const struct table *table)
{
    return (uint32_t)table->entries.count;
}

static inline const void *table_key(const struct table *table, uint32_t number)
{
    return table->entries.items[number].key;
}

static inline size_t table_key_size(const struct table *table, uint32_t number)
{
    return table->entries.items[number].size;
}

void *table_value(const struct table *table, uint32_t number) __attribute__((returns_nonnull));

/* Drops the entries that IS_KEPT refuses, and uses their room again.  The others stay where they
   are, but are numbered afresh.  All keys must have one size that is not 0, and all values one.  */
void table_keep(struct table *table, bool (*is_kept)(void *state, const void *key, void *value),
                void *state);

void table_free(struct table *table);

#endif
