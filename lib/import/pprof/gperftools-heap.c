/* gperftools' heap profile, which Go prints too: for each stack the objects and bytes that are in
   use, and in brackets all that it allocated.  The process's mappings follow.  */
#include "lib/import/common/importers.h"
#include "lib/import/pprof/mapped.h"

#include <string.h>

static const char mark[] = "heap profile:";
static const char *const metric_names[][2] = {{"inuse_space", "bytes"},
                                              {"inuse_objects", "count"},
                                              {"alloc_space", "bytes"},
                                              {"alloc_objects", "count"}};

struct heap {
    struct import *import;
    struct mappings files;
    double interval; /* The mean of bytes between samples, or 0 if all were counted.  */
};

/* The chance that an object was sampled grows with its size.  */
static void add_pair(struct heap *heap, uint32_t measurement, size_t first, double objects,
                     double bytes)
{
    const double chance = heap->interval > 1 && objects > 0 && bytes > 0
                              ? -expm1(-bytes / objects / heap->interval)
                              : 1;
    const double values[] = {bytes, objects};

    for (size_t i = 0; i < COUNT_OF(values) && chance > 0; i++)
        import_exclusive(
            heap->import, measurement,
            import_metric(heap->import, metric_names[first + i][0], metric_names[first + i][1]),
            trunc(values[i] / chance));
}

static void read_stack(struct heap *heap, char *line)
{
    struct import *import = heap->import;
    char *addresses = cut_at(line, "@");
    number_array stack = {0};
    uint32_t code = NO_INDEX;
    double numbers[COUNT_OF(metric_names)];

    for (char *c = line; (c = strpbrk(c, ":[]"));)
        *c = ' ';
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        numbers[i] = take_number(import, &line);
    if (!addresses)
        import_fail(import, "the numbers are not followed by @ and a stack");
    for (const char *word; addresses && *(word = take_word(&addresses));)
        array_push(&stack, strtoull(word, NULL, 16));
    for (size_t i = stack.count; i--;)
        code = import_frame(import, code, mapped_frame(import, &heap->files, stack.items[i], true));
    for (size_t i = 0; i < COUNT_OF(numbers) && !import->has_failed; i += 2)
        add_pair(heap, import_place(import, code, import_only_thread(import), EXTENT_STACK), i,
                 numbers[i], numbers[i + 1]);
    array_free(&stack);
}

/* Go's "heap/N" gives twice the interval.  */
static double interval_in(char *header)
{
    const char *kind = cut_at(header, "@");
    const char *slash = kind ? strchr(kind, '/') : NULL;

    return slash ? strtod(slash + 1, NULL) / (after(kind, "heap/") ? 2 : 1) : 0;
}

static void read_heap(struct import *import)
{
    const char *maps = find_line(import->rest, "MAPPED_LIBRARIES:");
    char *copy = memory_format("%s", maps ? maps : "");
    struct heap heap = {import, .files = mapped_parse(copy)};
    char *line;

    while ((line = take_filled_line(import)) && !after(trimmed(line), mark))
        continue;
    heap.interval = line ? interval_in(line) : 0;
    if (heap.interval > 1)
        profile_add_notice(import->profile,
                           "allocations were sampled, so their sums are estimates");
    while ((line = take_filled_line(import)) && !after(line = trimmed(line), "MAPPED_LIBRARIES:") &&
           !after(line, "--- "))
        if (*line != '#')
            read_stack(&heap, line);
    mapped_free(&heap.files);
    free(copy);
}

const struct importer gperftools_heap_importer = {"gperftools-heap", .mark = mark,
                                                  .read_text = read_heap};
