#include "lib/base/table.h"

#include <string.h>
#include <xxhash.h>

static size_t value_offset(size_t key_size)
{
    return (key_size + 7) & ~(size_t)7;
}

/* The bucket that holds KEY, or the empty one where it belongs.  */
static uint32_t *find_bucket(const struct table *table, const void *key, size_t size, uint32_t hash)
{
    size_t mask = table->buckets.count - 1;

    for (size_t i = hash & mask;; i = (i + 1) & mask) {
        uint32_t *bucket = &table->buckets.items[i];
        if (!*bucket)
            return bucket;
        const struct table_entry *entry = &table->entries.items[*bucket - 1];
        if (entry->hash == hash && entry->size == size &&
            (size == 0 || memcmp(entry->key, key, size) == 0))
            return bucket;
    }
}

static void rehash(struct table *table, size_t count)
{
    table->buckets.count = 0;
    array_extend(&table->buckets, count);
    for (uint32_t i = 0; i < table_count(table); i++) {
        const struct table_entry *entry = &table->entries.items[i];
        *find_bucket(table, entry->key, entry->size, entry->hash) = i + 1;
    }
}

static char *find_room(struct table *table, size_t size)
{
    char *room = table->spare;

    if (!room)
        return arena_new(&table->arena, size);
    memcpy(&table->spare, room, sizeof table->spare);
    return memset(room, 0, size);
}

uint32_t table_add(struct table *table, const void *key, size_t size, size_t value_size)
{
    if (2 * table->entries.count >= table->buckets.count)
        rehash(table, table->buckets.count ? 2 * table->buckets.count : 16);

    uint32_t hash = (uint32_t)XXH3_64bits(key, size);
    uint32_t *bucket = find_bucket(table, key, size, hash);
    if (!*bucket) {
        char *copy = find_room(table, value_offset(size) + value_size);
        if (size)
            memcpy(copy, key, size);
        array_push(&table->entries, {copy, (uint32_t)size, hash});
        *bucket = table_count(table);
    }
    return *bucket - 1;
}

uint32_t table_find(const struct table *table, const void *key, size_t size)
{
    if (!table->buckets.count)
        return NO_INDEX;
    return *find_bucket(table, key, size, (uint32_t)XXH3_64bits(key, size)) - 1;
}

void *table_look_up(const struct table *table, const void *key, size_t size)
{
    const uint32_t found = table_find(table, key, size);

    return found == NO_INDEX ? NULL : table_value(table, found);
}

uint32_t table_intern(struct table *table, const void *key, size_t size)
{
    return table_add(table, key, size, 0);
}

void *table_get(struct table *table, const void *key, size_t size, size_t value_size)
{
    return table_value(table, table_add(table, key, size, value_size));
}

uint32_t table_find_string(const struct table *table, const char *string)
{
    return table_find(table, string, strlen(string) + 1);
}

uint32_t table_intern_string(struct table *table, const char *string)
{
    return table_intern(table, string, strlen(string) + 1);
}

const char *table_pool(struct table *table, const char *string)
{
    return string ? table_key(table, table_intern_string(table, string)) : NULL;
}

void *table_value(const struct table *table, uint32_t number)
{
    const struct table_entry *entry = &table->entries.items[number];
    return entry->key + value_offset(entry->size);
}

void table_keep(struct table *table, bool (*is_kept)(void *state, const void *key, void *value),
                void *state)
{
    size_t kept = 0;

    ARRAY_EACH (entry, &table->entries) {
        if (is_kept(state, entry->key, entry->key + value_offset(entry->size))) {
            table->entries.items[kept++] = *entry;
        } else {
            memcpy(entry->key, &table->spare, sizeof table->spare);
            table->spare = entry->key;
        }
    }
    if (kept < table->entries.count) {
        table->entries.count = kept;
        rehash(table, table->buckets.count);
    }
}

void table_free(struct table *table)
{
    table->spare = NULL;
    array_free(&table->entries);
    array_free(&table->buckets);
    arena_free(&table->arena);
}
