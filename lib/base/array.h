/* The growable array.  A zeroed one is empty; growing it moves its items.  The macros
   evaluate their first argument more than once.  */
#ifndef TAGPROF_BASE_ARRAY_H
#define TAGPROF_BASE_ARRAY_H

#include "lib/base/memory.h"

#include <stdint.h>
#include <stdlib.h>

#define ARRAY(type)      \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

typedef ARRAY(uint8_t) byte_array;
typedef ARRAY(uint32_t) index_array;
typedef ARRAY(uint64_t) number_array;
typedef ARRAY(const char *) string_array;

/* Returns ITEMS with room for EXTRA items after the first COUNT.  */
void *array_grow(void *items, size_t count, size_t *capacity, size_t extra, size_t size)
    __attribute__((returns_nonnull));

/* Makes room for EXTRA more items.  */
#define array_reserve(array, extra)                                                \
    (void)((array)->items && (extra) <= (array)->capacity - (array)->count         \
               ? NULL                                                              \
               : ((array)->items = (__typeof__((array)->items))array_grow(         \
                      (array)->items, (array)->count, &(array)->capacity, (extra), \
                      sizeof *(array)->items)))

/* Appends EXTRA zeroed items and returns the first of them.  */
#define array_extend(array, extra)                                     \
    __extension__({                                                    \
        size_t extra_ = (extra);                                       \
        array_reserve(array, extra_);                                  \
        __builtin_memset((void *)((array)->items + (array)->count), 0, \
                         extra_ * sizeof *(array)->items);             \
        (array)->count += extra_;                                      \
        (array)->items + (array)->count - extra_;                      \
    })

#define array_push(array, ...)                            \
    __extension__({                                       \
        __typeof__(*(array)->items) item_ = __VA_ARGS__;  \
        array_reserve(array, 1);                          \
        (void)((array)->items[(array)->count++] = item_); \
    })

#define array_last(array) ((array)->items + (array)->count - 1)

/* Just past the last item.  C allows no arithmetic on the null pointer of an empty array.  */
#define array_end(array) ((array)->items ? (array)->items + (array)->count : NULL)

#define array_sort(array, compare)                                                           \
    ((array)->count ? qsort((array)->items, (array)->count, sizeof *(array)->items, compare) \
                    : (void)0)

#define array_free(array) \
    (free((void *)(array)->items), (array)->items = NULL, (array)->count = (array)->capacity = 0)

/* ITEM is the name of a new pointer, which cannot be put in parentheses.  */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define ARRAY_EACH(item, array)                              \
    for (__typeof__(*(array)->items) *item = (array)->items; \
         item && item < (array)->items + (array)->count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* For an array sorted by a uint64_t that each item starts with: the last item whose key is at
   most KEY, or null.  */
#define array_floor(array, key)                                               \
    ((__typeof__((array)->items))array_search((array)->items, (array)->count, \
                                              sizeof *(array)->items, (key)))
const void *array_search(const void *items, size_t count, size_t size, uint64_t key);

/* Orders such items, for array_sort.  */
int array_compare_keys(const void *left, const void *right);

/* Negative, zero or positive, as qsort wants.  */
#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))

#endif
