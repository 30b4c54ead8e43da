/* As laziness.c, with a split type of the program's own, whose pieces are copies.  */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tagprof-split.h>

struct list {
    size_t count;
    long *items;
};

static long live_lists;

static struct list *list_new(size_t count, const long *items)
{
    struct list *list = (struct list *)malloc(sizeof *list);

    __atomic_fetch_add(&live_lists, 1, __ATOMIC_RELAXED);
    list->count = count;
    list->items = (long *)calloc(count + 1, sizeof(long));
    if (items)
        memcpy(list->items, items, count * sizeof(long));
    return list;
}

static void list_free(struct list *list)
{
    __atomic_fetch_sub(&live_lists, 1, __ATOMIC_RELAXED);
    free(list->items);
    free(list);
}

static struct list *list_at(const void *value)
{
    return *(struct list *const *)value;
}

static void construct(int64_t *parameters)
{
    parameters[0] = (int64_t)((const struct list *)parameters[0])->count;
}

static void size(const void *value, const int64_t *parameters, struct tagprof_split_size *size)
{
    (void)parameters;
    size->elements = list_at(value)->count;
    size->element_size = sizeof(long);
    size->memory = list_at(value)->items;
    size->bytes = size->elements * sizeof(long);
}

static void split(const void *value, const int64_t *parameters, size_t start, size_t end,
                  void *piece)
{
    if ((size_t)parameters[0] != list_at(value)->count)
        abort();
    *(struct list **)piece = list_new(end - start, list_at(value)->items + start);
}

static void merge(void *value, const int64_t *parameters, void *pieces, size_t count)
{
    struct list **lists = (struct list **)pieces;
    size_t total = 0;

    (void)parameters;
    for (size_t i = 0; i < count; i++)
        total += lists[i]->count;

    struct list *whole = list_new(total, NULL);
    for (size_t i = count; i--; list_free(lists[i]))
        memcpy(whole->items + (total -= lists[i]->count), lists[i]->items,
               lists[i]->count * sizeof(long));
    *(struct list **)value = whole;
}

static void finish(const void *value, const int64_t *parameters, size_t start, size_t end,
                   void *piece, int is_written)
{
    (void)parameters;
    if (is_written)
        memcpy(list_at(value)->items + start, list_at(piece)->items, (end - start) * sizeof(long));
    list_free(list_at(piece));
}

TAGPROF_SPLIT_TYPE(ListSplit) = {construct, size, split, merge, finish};

/* clang-format off */
#pragma tagprof splittable(list: ListSplit(list), k: _) -> ListSplit(list)
static struct list *times(const struct list *list, long k);

#pragma tagprof splittable(mut list: S, other: S)
static void increase(struct list *list, const struct list *other);

#pragma tagprof splittable(list: S) -> S
static struct list *squares(const struct list *list);

#pragma tagprof splittable(list: S, k: _) -> unknown
static struct list *multiples(const struct list *list, long k);

#pragma tagprof splittable(list: S) -> ReduceSplit(sum)
static long total(const struct list *list);

#pragma tagprof splittable(mut list: unknown)
static void running_sums(struct list *list);
/* clang-format on */

static struct list *times(const struct list *list, long k)
{
    struct list *out = list_new(list->count, list->items);

    for (size_t i = 0; i < out->count; i++)
        out->items[i] *= k;
    return out;
}

static void increase(struct list *list, const struct list *other)
{
    for (size_t i = 0; i < list->count && i < other->count; i++)
        list->items[i] += other->items[i];
}

static struct list *squares(const struct list *list)
{
    struct list *out = list_new(list->count, list->items);

    for (size_t i = 0; i < out->count; i++)
        out->items[i] *= out->items[i];
    return out;
}

static struct list *multiples(const struct list *list, long k)
{
    struct list *out = list_new(list->count, NULL);

    out->count = 0;
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] % k == 0)
            out->items[out->count++] = list->items[i];
    return out;
}

static long total(const struct list *list)
{
    long sum = 0;

    for (size_t i = 0; i < list->count; i++)
        sum += list->items[i];
    return sum;
}

static void running_sums(struct list *list)
{
    for (size_t i = 1; i < list->count; i++)
        list->items[i] += list->items[i - 1];
}

static void print_and_free(struct list *list)
{
    unsigned long digest = 0;

    for (size_t i = 0; i < list->count; i++)
        digest = digest * 31 + list->items[i];
    printf("%zu %lu\n", list->count, digest);
    list_free(list);
}

/* Stages: 6 */
static void results_flow(struct list *input)
{
#pragma tagprof pipeline begin
    increase(input, input);
    struct list *tripled = times(input, 3);
    struct list *squared = squares(tripled);
    struct list *doubled = times(squared, 2);
    increase(tripled, doubled);
    increase(input, tripled);
#pragma tagprof pipeline end
    print_and_free(tripled);
    print_and_free(squared);
    print_and_free(doubled);
}

/* Stages: 4 */
static void unknown_flows_into_generics(struct list *input)
{
#pragma tagprof pipeline begin
    struct list *some = multiples(input, 3);
    struct list *squared = squares(some);
    increase(some, squared);
    const long sum = total(some);
#pragma tagprof pipeline end
    printf("%ld\n", sum);
    print_and_free(some);
    print_and_free(squared);
}

/* Stages: 2 1 1 1 */
static void unknowns_do_not_pair(struct list *input)
{
#pragma tagprof pipeline begin
    struct list *even = multiples(input, 2);
    struct list *thirds = multiples(input, 3);
    increase(even, thirds);
    struct list *fifths = multiples(input, 5);
    increase(input, fifths);
#pragma tagprof pipeline end
    print_and_free(even);
    print_and_free(thirds);
    print_and_free(fifths);
}

/* Stages: 1 1 1 */
static void unsplittable_and_aliased(struct list *input)
{
    struct list alias = *input;

#pragma tagprof pipeline begin
    increase(input, input);
    running_sums(input);
    increase(input, input);
    increase(&alias, &alias);
#pragma tagprof pipeline end
}

int main(void)
{
    void (*const cases[])(struct list *) = {results_flow, unknown_flows_into_generics,
                                            unknowns_do_not_pair, unsplittable_and_aliased};

    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct list *input = list_new(1000, NULL);
        for (long j = 0; j < 1000; j++)
            input->items[j] = j * j % 101;
        cases[i](input);
        print_and_free(input);
    }
    printf("%ld lists are left\n", live_lists);
    return 0;
}
