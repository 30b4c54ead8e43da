/* Allocation that cannot fail: running out of memory ends the tool.  Nothing in lib/ runs
   inside a profiled program.  */
#ifndef TAGPROF_BASE_MEMORY_H
#define TAGPROF_BASE_MEMORY_H

#include <stdarg.h>
#include <stddef.h>

/* Returns COUNT zeroed elements, to be freed with free.  */
void *memory_new(size_t count, size_t size) __attribute__((returns_nonnull));
void *memory_resize(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
char *memory_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *memory_vformat(const char *format, va_list arguments)
    __attribute__((format(printf, 1, 0), returns_nonnull));

/* Has the heap use huge pages, where the kernel grants them, for about the next SIZE bytes.  That
   saves most of the time that fresh memory takes.  */
void memory_expect(size_t size);

#define MEMORY_NEW(type, count) ((type *)memory_new((count), sizeof(type)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* The index that names nothing.  */
#define NO_INDEX 0xffffffffu

#endif
