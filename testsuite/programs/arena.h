/* A malloc whose blocks lie at the same offsets in every run.

   Vectorised loops compare pointers to rule out overlap, so the order of blocks in memory decides
   which instructions run. With the C library's malloc that order differs under valgrind. */

#ifndef ARENA_H
#define ARENA_H

#include <stddef.h>

/* Gives the calling thread SIZE bytes to allocate from. MEMORY is aligned to 16 bytes. */
void arena_use(void *memory, size_t size);

/* Like malloc, realloc and free, within one thread. A full arena ends the program. */
void *arena_allocate(size_t size);
void *arena_resize(void *memory, size_t size);
void arena_release(void *memory);

#endif
