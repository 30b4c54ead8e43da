/* A recursive-descent parser. An operator's line comes before its inputs' lines, but names columns
   that only they define, so each line is kept aside and finished once the inputs are known. */

#include "plan.h"
#include "support.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

const char *const comparison_names[] = {
    [LESS] = "<",     [AT_MOST] = "<=",  [EQUAL] = "==",
    [UNEQUAL] = "!=", [AT_LEAST] = ">=", [GREATER] = ">",
};

static const char *const operator_names[] = {
    [SCAN] = "scan", [FILTER] = "filter", [JOIN] = "join", [GROUP] = "group", [SORT] = "sort",
};

static size_t read_column(struct line *line, const struct node *input)
{
    return line_choice(line, input->columns.names, input->columns.count);
}

static void add_column(const struct line *line, struct node *node, const char *name)
{
    struct columns *columns = &node->columns;

    for (size_t i = 0; i < columns->count; i++)
        if (strcmp(columns->names[i], name) == 0)
            line_fail(line, "this would yield two columns called '%s'", name);
    if (columns->count == MAX_COLUMNS)
        line_fail(line, "this would yield more than %d columns", MAX_COLUMNS);
    columns->names[columns->count++] = name;
}

static void add_columns(const struct line *line, struct node *node, const struct node *input)
{
    for (size_t i = 0; i < input->columns.count; i++)
        add_column(line, node, input->columns.names[i]);
}

/* scan TABLE */
static void finish_scan(struct line *line, struct node *scan)
{
    const char *names[TABLE_COUNT];

    for (int table = 0; table < TABLE_COUNT; table++)
        names[table] = schemas[table].name;
    scan->table = line_choice(line, names, TABLE_COUNT);
    scan->columns = schemas[scan->table].columns;
}

/* filter COLUMN COMPARISON INTEGER */
static void finish_filter(struct line *line, struct node *filter)
{
    filter->key = read_column(line, filter->input);
    filter->comparison = line_choice(line, comparison_names, COUNT_OF(comparison_names));
    filter->columns = filter->input->columns;

    const char *word = line_word(line, "an integer");
    char *end;
    errno = 0;
    filter->constant = strtoll(word, &end, 10);
    /* C has no literal for the lowest value. */
    if (*end != '\0' || errno != 0 || filter->constant == INT64_MIN)
        line_fail(line, "expected an integer within 63 bits, not '%s'", word);
}

/* join COLUMN = COLUMN */
static void finish_join(struct line *line, struct node *join)
{
    join->build_key = read_column(line, join->build);
    line_expect(line, "=");
    join->key = read_column(line, join->input);
    add_columns(line, join, join->build);
    add_columns(line, join, join->input);
}

/* group by COLUMN sum COLUMN */
static void finish_group(struct line *line, struct node *group)
{
    line_expect(line, "by");
    group->key = read_column(line, group->input);
    line_expect(line, "sum");
    group->summed = read_column(line, group->input);
    add_column(line, group, group->input->columns.names[group->key]);
    add_column(line, group, group->input->columns.names[group->summed]);
    add_column(line, group, "count");
}

/* sort by COLUMN ascending|descending */
static void finish_sort(struct line *line, struct node *sort)
{
    static const char *const directions[] = {"ascending", "descending"};

    line_expect(line, "by");
    sort->key = read_column(line, sort->input);
    sort->descending = line_choice(line, directions, COUNT_OF(directions)) == 1;
    sort->columns = sort->input->columns;
}

static void (*const finishers[])(struct line *, struct node *) = {
    [SCAN] = finish_scan,   [FILTER] = finish_filter, [JOIN] = finish_join,
    [GROUP] = finish_group, [SORT] = finish_sort,
};

/* Reads the operator at the current line, with its inputs. It belongs under the line ABOVE. */
static struct node *read_node(struct reader *reader, const struct line *above, struct node *parent)
{
    if (reader->line.indent <= above->indent)
        line_fail(above, "'%s' lacks an input, indented below it", above->text);

    struct line line = reader_take(reader);
    struct node *node = allocate(1, sizeof *node);
    node->kind = line_choice(&line, operator_names, COUNT_OF(operator_names));
    node->line = line.number;
    node->parent = parent;
    memcpy(node->text, line.text, sizeof node->text);

    if (node->kind == JOIN)
        node->build = read_node(reader, &line, node);
    if (node->kind != SCAN)
        node->input = read_node(reader, &line, node);
    if (reader->line.indent > line.indent)
        line_fail(&reader->line, "one input too many for '%s'", line.text);

    finishers[node->kind](&line, node);
    line_expect_end(&line);
    return node;
}

/* query NAME */
static struct query read_query(struct reader *reader)
{
    struct line line = reader_take(reader);
    struct query query = {.line = line.number};

    line_expect(&line, "query");
    const char *name = line_word(&line, "a name");
    for (const char *each = name; *each; each++)
        if (!isalnum((unsigned char)*each) && !strchr("-_.", *each))
            line_fail(&line, "a name holds only letters, digits, '-', '_' and '.'");
    snprintf(query.name, sizeof query.name, "%s", name);
    line_expect_end(&line);

    query.root = read_node(reader, &line, NULL);
    return query;
}

struct plan plan_read(const char *path)
{
    struct plan plan = {.path = path};
    struct reader reader;

    reader_open(&reader, path);
    while (reader.line.indent != END_OF_FILE) {
        plan.queries = resize(plan.queries, plan.query_count + 1, sizeof *plan.queries);
        plan.queries[plan.query_count++] = read_query(&reader);
    }
    reader_close(&reader);
    if (plan.query_count == 0)
        fail("%s holds no query", path);
    return plan;
}

static void free_node(struct node *node)
{
    if (!node)
        return;
    free_node(node->build);
    free_node(node->input);
    free(node);
}

void plan_free(struct plan *plan)
{
    for (size_t i = 0; i < plan->query_count; i++)
        free_node(plan->queries[i].root);
    free(plan->queries);
}
