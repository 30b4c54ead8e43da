/* The interpreter is as unlike the generated code as it can be. It evaluates one whole operator at
   a time, and it joins and groups by sorting, without the hash table. */

#include "verify.h"

#include <string.h>

/* qsort passes no context to its callback. */
static size_t sort_key;
static size_t sort_width;

static int compare_rows(const void *left, const void *right)
{
    const int64_t *a = left;
    const int64_t *b = right;

    if (a[sort_key] != b[sort_key])
        return a[sort_key] < b[sort_key] ? -1 : 1;
    return memcmp(a, b, sort_width * sizeof *a);
}

/* Sorts by KEY, with ties in an order that depends on the rows' values alone. */
static void sort_by(struct rows *rows, size_t key)
{
    sort_key = key;
    sort_width = rows->width;
    rows_sort(rows, compare_rows);
}

static bool holds(int64_t value, enum comparison comparison, int64_t constant)
{
    if (value < constant)
        return comparison == LESS || comparison == AT_MOST || comparison == UNEQUAL;
    if (value > constant)
        return comparison == GREATER || comparison == AT_LEAST || comparison == UNEQUAL;
    return comparison == EQUAL || comparison == AT_MOST || comparison == AT_LEAST;
}

/* Copies the rows of INPUT, or for a filter those that pass it. */
static void copy_rows(const struct node *node, const struct rows *input, struct rows *output)
{
    for (size_t i = 0; i < input->count; i++) {
        const int64_t *row = rows_at(input, i);

        if (node->kind != FILTER || holds(row[node->key], node->comparison, node->constant))
            memcpy(rows_append(output), row, input->width * sizeof *row);
    }
}

static void merge_join(const struct node *join, struct rows *build, struct rows *input,
                       struct rows *output)
{
    size_t first = 0;

    sort_by(build, join->build_key);
    sort_by(input, join->key);
    for (size_t i = 0; i < input->count; i++) {
        const int64_t *row = rows_at(input, i);
        int64_t key = row[join->key];

        while (first < build->count && rows_at(build, first)[join->build_key] < key)
            first++;
        for (size_t j = first; j < build->count && rows_at(build, j)[join->build_key] == key; j++) {
            int64_t *joined = rows_append(output);

            memcpy(joined, rows_at(build, j), build->width * sizeof *row);
            memcpy(joined + build->width, row, input->width * sizeof *row);
        }
    }
}

static void sum_runs(const struct node *group, struct rows *input, struct rows *output)
{
    sort_by(input, group->key);
    for (size_t i = 0; i < input->count;) {
        int64_t key = rows_at(input, i)[group->key];
        int64_t sum = 0;
        int64_t count = 0;

        for (; i < input->count && rows_at(input, i)[group->key] == key; i++) {
            sum += rows_at(input, i)[group->summed];
            count++;
        }

        int64_t row[] = {key, sum, count};
        memcpy(rows_append(output), row, sizeof row);
    }
}

/* Returns NODE's rows in any order. */
static struct rows *evaluate(const struct node *node, struct rows *const tables[TABLE_COUNT])
{
    struct rows *output = rows_new(node->columns.count);

    if (node->kind == SCAN) {
        copy_rows(node, tables[node->table], output);
        return output;
    }

    struct rows *input = evaluate(node->input, tables);
    if (node->kind == JOIN) {
        struct rows *build = evaluate(node->build, tables);

        merge_join(node, build, input, output);
        rows_free(build);
    } else if (node->kind == GROUP) {
        sum_runs(node, input, output);
    } else {
        copy_rows(node, input, output);
    }
    rows_free(input);
    return output;
}

static bool is_sorted(const struct node *sort, const struct rows *rows)
{
    enum comparison order = sort->descending ? AT_LEAST : AT_MOST;

    for (size_t i = 1; i < rows->count; i++)
        if (!holds(rows_at(rows, i - 1)[sort->key], order, rows_at(rows, i)[sort->key]))
            return false;
    return true;
}

bool verify_result(const struct query *query, struct rows *const tables[TABLE_COUNT],
                   struct rows *result)
{
    if (query->root->kind == SORT && !is_sorted(query->root, result))
        return false;

    struct rows *expected = evaluate(query->root, tables);
    size_t size = result->count * result->width * sizeof *result->values;

    sort_by(expected, 0);
    sort_by(result, 0);
    bool same =
        expected->count == result->count && memcmp(expected->values, result->values, size) == 0;
    rows_free(expected);
    return same;
}
