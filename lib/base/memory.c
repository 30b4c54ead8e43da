#include "lib/base/memory.h"

#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

static void *checked(void *memory)
{
    if (!memory) {
        fputs("tagprof: out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *memory_new(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size));
}

void *memory_resize(void *old, size_t count, size_t size)
{
    return checked(reallocarray(old, count ? count : 1, size));
}

void memory_expect(size_t size)
{
    const size_t huge_page = 2 << 20;
    const size_t most = 32 << 20; /* That glibc will take from the heap in one piece.  */

    if (size < 2 * huge_page)
        return;
    size = size < most ? size : most - huge_page;
    mallopt(M_MMAP_THRESHOLD, (int)most);
    mallopt(M_TRIM_THRESHOLD, 2 * (int)most);

    char *room = malloc(size);
    const size_t skipped = -(uintptr_t)room % huge_page;
    if (room)
        madvise(room + skipped, size - skipped, MADV_HUGEPAGE);
    free(room);
}

char *memory_vformat(const char *format, va_list arguments)
{
    char *text;

    return checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *memory_format(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = memory_vformat(format, arguments);
    va_end(arguments);
    return text;
}
