/* Blocks come in powers of two, each size with a free list of its own. */

#include "arena.h"
#include "workload.h"

#include <string.h>

enum {
    SMALLEST_ORDER = 5,
    ORDERS = 64
};

struct block {
    struct block *next_free;
    size_t order; /* The block takes 2^order bytes, this header included. */
};

static _Thread_local struct {
    char *unused;
    size_t unused_size;
    struct block *free[ORDERS];
} arena;

void arena_use(void *memory, size_t size)
{
    arena.unused = memory;
    arena.unused_size = size;
}

void *arena_allocate(size_t size)
{
    size_t last_byte = size + sizeof(struct block) - 1;
    size_t order = ORDERS - __builtin_clzll(last_byte | 1U << (SMALLEST_ORDER - 1));
    struct block *block = arena.free[order];

    if (block) {
        arena.free[order] = block->next_free;
        return block + 1;
    }

    size_t block_size = (size_t)1 << order;
    if (block_size > arena.unused_size)
        workload_fail("the arena is full");
    block = (struct block *)arena.unused;
    block->order = order;
    arena.unused += block_size;
    arena.unused_size -= block_size;
    return block + 1;
}

void *arena_resize(void *memory, size_t size)
{
    if (!memory)
        return arena_allocate(size);

    const struct block *block = (struct block *)memory - 1;
    size_t capacity = ((size_t)1 << block->order) - sizeof *block;
    if (size <= capacity)
        return memory;

    void *larger = memcpy(arena_allocate(size), memory, capacity);
    arena_release(memory);
    return larger;
}

void arena_release(void *memory)
{
    if (!memory)
        return;

    struct block *block = (struct block *)memory - 1;
    block->next_free = arena.free[block->order];
    arena.free[block->order] = block;
}
