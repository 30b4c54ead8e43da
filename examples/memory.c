/* Three ways through memory, for `tagprof record --memory` to tell apart. It prints where the
   data of each lies. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    WORDS = 1 << 23
};

static uint64_t mixed(uint64_t key)
{
    key *= 0x9e3779b97f4a7c15U;
    return (key ^ key >> 29) * 0xbf58476d1ce4e5b9U >> 32;
}

#pragma tagprof tag(access, "scan")
static uint64_t scan(const uint64_t *column)
{
    uint64_t sum = 0;

    for (int pass = 0; pass < 4; pass++)
        for (size_t i = 0; i < WORDS; i++)
            sum = sum % 1000003 + column[i];
    return sum;
}

#pragma tagprof tag(access, "hash")
static uint64_t probe(const uint64_t *table)
{
    uint64_t sum = 0;

    for (uint64_t key = 0; key < 3 * (uint64_t)WORDS; key++)
        sum += table[mixed(key) % WORDS];
    return sum;
}

#pragma tagprof tag(access, "chase")
static void *chase(void *node)
{
    for (int i = 0; i < WORDS / 4; i++)
        node = *(void **)node;
    return node;
}

int main(void)
{
    static uint64_t column[WORDS];
    static uint64_t table[WORDS];
    static void *list[WORDS];

    for (size_t i = 0; i < WORDS; i++) {
        column[i] = table[i] = mixed(i);
        list[i] = (void *)&list[(i * 1664525 + 1013904223) % WORDS];
    }
    printf("scan %p %zu\n", (void *)column, sizeof column);
    printf("hash %p %zu\n", (void *)table, sizeof table);
    printf("chase %p %zu\n", (void *)list, sizeof list);

    const uint64_t sum = scan(column) + probe(table);
    return chase((void *)list) && sum ? EXIT_SUCCESS : EXIT_FAILURE;
}
