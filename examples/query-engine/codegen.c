/* Code generation in the produce/consume style.

   produce(node) writes the code that makes NODE's rows. Wherever a row is ready, with its columns
   in variables, it calls consume(node), which writes what NODE's parent does with that row.
   Filters and join probes pass the row straight on, so they end up inside the loop of the scan
   below them. Such a loop is a pipeline. It ends at an operator that must see all its input
   first: a group, a sort, or the building side of a join.

   After optimisation a pipeline is one tangle of instructions, in which a profiler that knows only
   symbols sees nothing. So each query and pipeline wraps its code in a tagged region. An operator
   is lowered to tasks, such as a join's build and probe. Only those are marked in the code, and
   links say which operators they came from. The regions nest as the code does, and the innermost
   one of each level wins.

   An operator's variables end in its line number, which keeps them apart. */

#include "codegen.h"
#include "writer.h"

#include <inttypes.h>

/* What generated code uses of rows.h and hash.h. The engine's executable exports it. */
static const char prelude[] =
    "#include <stddef.h>\n"
    "#include <stdint.h>\n"
    "\n"
    "#pragma GCC diagnostic ignored \"-Wunused-variable\"\n"
    "#pragma tagprof levels(query, pipeline, operator, task)\n"
    "\n"
    "struct rows *rows_new(size_t width);\n"
    "void rows_free(struct rows *rows);\n"
    "int64_t *rows_append(struct rows *rows);\n"
    "void rows_sort(struct rows *rows, int (*compare)(const void *, const void *));\n"
    "const int64_t *rows_begin(const struct rows *rows);\n"
    "const int64_t *rows_end(const struct rows *rows);\n"
    "size_t rows_width(const struct rows *rows);\n"
    "struct hash *hash_new(size_t width);\n"
    "void hash_free(struct hash *hash);\n"
    "int64_t *hash_insert(struct hash *hash, int64_t key);\n"
    "int64_t *hash_find(const struct hash *hash, int64_t key);\n"
    "int64_t *hash_next(const struct hash *hash, const int64_t *entry);\n"
    "const struct rows *hash_entries(const struct hash *hash);\n"
    "\n";

static void produce(struct writer *out, const struct node *node);
static void consume(struct writer *out, const struct node *from);

static const char *key_name(const struct node *node)
{
    return node->input->columns.names[node->key];
}

static void begin_task(struct writer *out, const struct node *node, const char *name)
{
    write_link(out, name, node->line, node->text, node->line);
    write_task(out, name, node->line);
}

/* Declares a variable for each of COLUMNS, from the array ROW<line> at OFFSET onwards. */
static void load_columns(struct writer *out, int line, const struct columns *columns,
                         const char *row, size_t offset)
{
    for (size_t i = 0; i < columns->count; i++)
        write_code(out, line, "int64_t %s = %s%d[%zu];", columns->names[i], row, line, offset + i);
}

/* Copies the variables of COLUMNS to the array slot<line>, at OFFSET onwards. */
static void store_columns(struct writer *out, int line, const struct columns *columns,
                          size_t offset)
{
    for (size_t i = 0; i < columns->count; i++)
        write_code(out, line, "slot%d[%zu] = %s;", line, offset + i, columns->names[i]);
}

/* Filters that follow each other are fused into one task, with one branch. */
static void consume_in_filters(struct writer *out, const struct node *first)
{
    const struct node *last = first;

    begin_task(out, first, "test");
    write_code(out, first->line, "int passes%d = 1;", first->line);
    for (const struct node *filter = first; filter && filter->kind == FILTER;
         filter = filter->parent) {
        if (filter != first)
            write_link(out, "test", first->line, filter->text, filter->line);
        write_code(out, filter->line, "passes%d &= %s %s %" PRId64 ";", first->line,
                   key_name(filter), comparison_names[filter->comparison], filter->constant);
        last = filter;
    }
    write_code(out, first->line, "if (passes%d) {", first->line);
    consume(out, last);
    write_code(out, first->line, "}");
}

static void consume_in_build(struct writer *out, const struct node *join)
{
    const struct columns *columns = &join->build->columns;
    int line = join->line;

    begin_task(out, join, "build");
    write_code(out, line, "int64_t *slot%d = hash_insert(hash%d, %s);", line, line,
               columns->names[join->build_key]);
    store_columns(out, line, columns, 1);
}

static void consume_in_probe(struct writer *out, const struct node *join)
{
    int line = join->line;

    begin_task(out, join, "probe");
    write_code(out, line, "const int64_t *match%d = hash_find(hash%d, %s);", line, line,
               key_name(join));
    write_code(out, line, "for (; match%d; match%d = hash_next(hash%d, match%d)) {", line, line,
               line, line);
    load_columns(out, line, &join->build->columns, "match", 1);
    consume(out, join);
    write_code(out, line, "}");
}

static void consume_in_group(struct writer *out, const struct node *group)
{
    const char *key = key_name(group);
    int line = group->line;

    begin_task(out, group, "aggregate");
    write_code(out, line, "int64_t *slot%d = hash_find(hash%d, %s);", line, line, key);
    write_code(out, line, "if (!slot%d) slot%d = hash_insert(hash%d, %s);", line, line, line, key);
    write_code(out, line, "slot%d[1] += %s;", line, group->input->columns.names[group->summed]);
    write_code(out, line, "slot%d[2]++;", line);
}

static void consume_in_sort(struct writer *out, const struct node *sort)
{
    begin_task(out, sort, "collect");
    write_code(out, sort->line, "int64_t *slot%d = rows_append(rows%d);", sort->line, sort->line);
    store_columns(out, sort->line, &sort->columns, 0);
}

static void consume_in_result(struct writer *out, const struct node *root)
{
    write_link(out, "emit", root->line, "result", root->line);
    write_task(out, "emit", root->line);
    write_code(out, root->line, "int64_t *slot%d = rows_append(result);", root->line);
    store_columns(out, root->line, &root->columns, 0);
}

/* Each of those opens its own task. */
static void consume(struct writer *out, const struct node *from)
{
    const struct node *node = from->parent;

    if (!node)
        consume_in_result(out, from);
    else if (node->kind == FILTER)
        consume_in_filters(out, node);
    else if (node->kind == JOIN && from == node->build)
        consume_in_build(out, node);
    else if (node->kind == JOIN)
        consume_in_probe(out, node);
    else if (node->kind == GROUP)
        consume_in_group(out, node);
    else
        consume_in_sort(out, node);
    write_end(out, "task");
}

/* Returns the operator that ends the pipeline through NODE, or null if the result does. */
static const struct node *pipeline_sink(const struct node *node)
{
    const struct node *parent = node->parent;

    if (parent && (parent->kind == FILTER || (parent->kind == JOIN && node == parent->input)))
        return pipeline_sink(parent);
    return parent;
}

/* Writes the pipeline that starts at SOURCE: a loop over rows<line>. */
static void write_pipeline(struct writer *out, const struct node *source)
{
    const struct node *sink = pipeline_sink(source);
    int line = source->line;
    char name[3 * MAX_LINE];

    snprintf(name, sizeof name, "%s -> %s", source->text, sink ? sink->text : "result");
    write_begin(out, "pipeline", name);
    if (source->kind == SORT) {
        begin_task(out, source, "sort");
        write_code(out, line, "rows_sort(rows%d, compare%d);", line, line);
        write_end(out, "task");
    }
    begin_task(out, source, "read");
    write_code(out, line, "const int64_t *row%d = rows_begin(rows%d), *end%d = rows_end(rows%d);",
               line, line, line, line);
    write_code(out, line,
               "for (size_t width = rows_width(rows%d); row%d != end%d; row%d += width) {", line,
               line, line, line);
    load_columns(out, line, &source->columns, "row", 0);
    consume(out, source);
    write_code(out, line, "}");
    write_end(out, "task");
    write_end(out, "pipeline");
}

static void produce(struct writer *out, const struct node *node)
{
    int line = node->line;

    write_flow(out, node->text, line, node->parent ? node->parent->text : "result",
               node->parent ? node->parent->line : line);
    begin_task(out, node, "prepare");
    switch (node->kind) {
    case SCAN:
        write_code(out, line, "const struct rows *rows%d = tables[%d];", line, node->table);
        write_pipeline(out, node);
        break;
    case FILTER:
        produce(out, node->input);
        break;
    case JOIN:
        write_code(out, line, "struct hash *hash%d = hash_new(%zu);", line,
                   1 + node->build->columns.count);
        produce(out, node->build);
        produce(out, node->input);
        write_code(out, line, "hash_free(hash%d);", line);
        break;
    case GROUP:
        write_code(out, line, "struct hash *hash%d = hash_new(%zu);", line, node->columns.count);
        produce(out, node->input);
        write_code(out, line, "const struct rows *rows%d = hash_entries(hash%d);", line, line);
        write_pipeline(out, node);
        write_code(out, line, "hash_free(hash%d);", line);
        break;
    case SORT:
        write_code(out, line, "struct rows *rows%d = rows_new(%zu);", line, node->columns.count);
        produce(out, node->input);
        write_pipeline(out, node);
        write_code(out, line, "rows_free(rows%d);", line);
        break;
    }
    write_end(out, "task");
}

static void write_comparison(struct writer *out, int line, size_t column, bool descending)
{
    write_code(out, line, "if (a[%zu] != b[%zu]) return a[%zu] %s b[%zu] ? -1 : 1;", column, column,
               column, descending ? ">" : "<", column);
}

/* Writes qsort's callback for each sort under NODE. The other columns break ties, which makes the
   order the same with any qsort. A callback needs no tags: it inherits its caller's. */
static void write_comparators(struct writer *out, const struct node *node)
{
    if (!node)
        return;
    write_comparators(out, node->build);
    write_comparators(out, node->input);
    if (node->kind != SORT)
        return;

    int line = node->line;
    write_code(out, line, "static int compare%d(const void *left, const void *right) {", line);
    write_code(out, line, "const int64_t *a = left, *b = right;");
    write_comparison(out, line, node->key, node->descending);
    for (size_t column = 0; column < node->columns.count; column++)
        if (column != node->key)
            write_comparison(out, line, column, false);
    write_code(out, line, "return 0;");
    write_code(out, line, "}");
}

static void write_query(struct writer *out, const struct query *query)
{
    write_comparators(out, query->root);
    write_begin(out, "query", query->name);
    write_code(out, query->line,
               "static void query%d(struct rows *const *tables, struct rows *result) {",
               query->line);
    produce(out, query->root);
    write_code(out, query->line, "}");
    write_end(out, "query");
    fputc('\n', out->file);
}

void codegen_write(const struct plan *plan, FILE *file)
{
    struct writer out = {.file = file};

    fputs(prelude, file);
    write_origin(&out, plan->path);
    for (size_t i = 0; i < plan->query_count; i++)
        write_query(&out, &plan->queries[i]);

    fputs("void (*const " QUERIES_SYMBOL "[])(struct rows *const *, struct rows *) = {\n", file);
    for (size_t i = 0; i < plan->query_count; i++)
        fprintf(file, "    query%d,\n", plan->queries[i].line);
    fputs("};\n", file);
}
