#include "lib/base/array.h"

void *array_grow(void *items, size_t count, size_t *capacity, size_t extra, size_t size)
{
    *capacity = count + (extra > count ? extra : count);
    return memory_resize(items, *capacity, size);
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
