#include "lib/base/arena.h"

enum {
    SMALLEST_CHUNK = 1024,
    DOUBLINGS = 10
};

void *arena_new(struct arena *arena, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (!arena->next || size > arena->left) {
        size_t doublings = arena->chunks.count < DOUBLINGS ? arena->chunks.count : DOUBLINGS;
        arena->left = size + ((size_t)SMALLEST_CHUNK << doublings);
        arena->next = memory_new(arena->left, 1);
        array_push(&arena->chunks, arena->next);
    }
    void *piece = arena->next;
    arena->next += size;
    arena->left -= size;
    return piece;
}

void arena_free(struct arena *arena)
{
    ARRAY_EACH (chunk, &arena->chunks)
        free(*chunk);
    array_free(&arena->chunks);
    *arena = (struct arena){0};
}
