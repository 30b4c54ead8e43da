/* The hash table behind every join and group. An entry is a row whose first value is its key, and
   several entries may have the same key.

   Generated code calls these functions, and declares them in codegen.c's prelude. A profile by
   symbol can only say that hash_find is hot; tags say for which operator of which query. */

#ifndef HASH_H
#define HASH_H

#include "rows.h"

struct hash;

/* WIDTH is the number of values in an entry, the key included. */
struct hash *hash_new(size_t width);
void hash_free(struct hash *hash);

/* Returns a new entry, zero but for its key. The other entries may move. */
int64_t *hash_insert(struct hash *hash, int64_t key);

/* Return the first entry with KEY, and the next with ENTRY's key; null when there is none. */
int64_t *hash_find(const struct hash *hash, int64_t key);
int64_t *hash_next(const struct hash *hash, const int64_t *entry);

/* Returns all entries in the order of insertion. The rows are wider than the entries. */
const struct rows *hash_entries(const struct hash *hash);

#endif
