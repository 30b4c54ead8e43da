/* Chained hashing. Entries move as the table grows, so a link is an entry's number, counted from
   one; zero ends a chain. Each entry's link follows its last value. */

#include "hash.h"
#include "support.h"

#include <stdlib.h>
#include <string.h>

enum {
    INITIAL_BITS = 6
};

struct hash {
    struct rows *entries;
    size_t width;
    int64_t *buckets;
    unsigned bits; /* There are 2^bits buckets. */
};

/* Multiplying by 2^64 over the golden ratio spreads consecutive keys evenly over the top bits. */
static int64_t *bucket_of(const struct hash *hash, int64_t key)
{
    return &hash->buckets[(uint64_t)key * 0x9e3779b97f4a7c15U >> (64 - hash->bits)];
}

static void link_entry(struct hash *hash, size_t index)
{
    int64_t *entry = rows_at(hash->entries, index);
    int64_t *bucket = bucket_of(hash, entry[0]);

    entry[hash->width] = *bucket;
    *bucket = (int64_t)index + 1;
}

static void rebuild_buckets(struct hash *hash, unsigned bits)
{
    free(hash->buckets);
    hash->bits = bits;
    hash->buckets = allocate((size_t)1 << bits, sizeof *hash->buckets);
    for (size_t i = 0; i < hash->entries->count; i++)
        link_entry(hash, i);
}

static int64_t *search_chain(const struct hash *hash, int64_t link, int64_t key)
{
    while (link != 0) {
        int64_t *entry = rows_at(hash->entries, link - 1);

        if (entry[0] == key)
            return entry;
        link = entry[hash->width];
    }
    return NULL;
}

struct hash *hash_new(size_t width)
{
    struct hash *hash = allocate(1, sizeof *hash);

    hash->width = width;
    hash->entries = rows_new(width + 1);
    rebuild_buckets(hash, INITIAL_BITS);
    return hash;
}

void hash_free(struct hash *hash)
{
    rows_free(hash->entries);
    free(hash->buckets);
    free(hash);
}

int64_t *hash_insert(struct hash *hash, int64_t key)
{
    size_t index = hash->entries->count;

    if (2 * index >= (size_t)1 << hash->bits)
        rebuild_buckets(hash, hash->bits + 1);

    int64_t *entry = rows_append(hash->entries);
    memset(entry, 0, hash->width * sizeof *entry);
    entry[0] = key;
    link_entry(hash, index);
    return entry;
}

int64_t *hash_find(const struct hash *hash, int64_t key)
{
    return search_chain(hash, *bucket_of(hash, key), key);
}

int64_t *hash_next(const struct hash *hash, const int64_t *entry)
{
    return search_chain(hash, entry[hash->width], entry[0]);
}

const struct rows *hash_entries(const struct hash *hash)
{
    return hash->entries;
}
