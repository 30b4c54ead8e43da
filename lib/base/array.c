#include "lib/base/array.h"

#include <string.h>

void *array_grow(void *items, size_t count, size_t *capacity, size_t extra, size_t size)
{
    if (!items || extra > *capacity - count) {
        *capacity = count + (extra > count ? extra : count);
        items = memory_resize(items, *capacity, size);
    }
    memset((char *)items + count * size, 0, extra * size);
    return items;
}

const void *array_search(const void *items, size_t count, size_t size, uint64_t key)
{
    size_t low = 0;
    size_t high = count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (*(const uint64_t *)((const char *)items + middle * size) <= key)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? (const char *)items + (low - 1) * size : NULL;
}

int array_compare_keys(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}
