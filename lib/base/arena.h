/* Memory that is handed out in pieces and freed all at once.  A zeroed arena is empty.  */
#ifndef TAGPROF_BASE_ARENA_H
#define TAGPROF_BASE_ARENA_H

#include "lib/base/array.h"

struct arena {
    ARRAY(char *) chunks;
    char *next;
    size_t left;
};

/* Returns SIZE zeroed bytes, aligned for integers and pointers.  */
void *arena_new(struct arena *arena, size_t size) __attribute__((returns_nonnull));
void arena_free(struct arena *arena);

#endif
