/* Caliper's json-split: rows of cells, each a value or the number of a node in a tree of labels. */
#include "lib/import/caliper/caliper-record.h"
#include "lib/import/common/importers.h"

#include <jansson.h>
#include <string.h>

static const char *const parts[] = {"data", "columns", "column_metadata", "nodes"};

struct split {
    struct import *import;
    json_t *columns;
    json_t *descriptions;
    json_t *nodes;
    caliper_record record;
};

/* The data may come first, and be long.  */
static bool recognises(const struct contents *head)
{
    const char *data = strstr(head->text, "\"data\"");

    return head->text[strspn(head->text, " \t\r\n")] == '{' &&
           (strstr(head->text, "\"column_metadata\"") ||
            (data &&
             after(data + strlen("\"data\"") + strspn(data + strlen("\"data\""), " \t\r\n:"),
                   "[") &&
             !head->is_whole));
}

static const char *string_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static void add_labels(struct split *split, struct caliper_entry entry, const json_t *cell,
                       size_t depth)
{
    const json_t *node = json_is_integer(cell)
                             ? json_array_get(split->nodes, (size_t)json_integer_value(cell))
                             : NULL;
    const json_t *parent = json_object_get(node, "parent");

    if (!node || depth == DEEPEST_PATH) {
        import_fail(split->import,
                    "a cell of '%s' refers to a node that is not defined, or is its own ancestor",
                    entry.attribute);
        return;
    }
    if (parent && !json_is_null(parent))
        add_labels(split, entry, parent, depth + 1);
    entry.text = string_of(node, "label") ? string_of(node, "label") : "";
    array_push(&split->record, entry);
}

static void add_cell(struct split *split, size_t column, const json_t *cell)
{
    const json_t *description = json_array_get(split->descriptions, column);
    const char *name = json_string_value(json_array_get(split->columns, column));
    const char *alias = string_of(description, "attribute.alias");
    struct caliper_entry entry = {
        name ? name : "", alias && name && strcmp(alias, "Node order") == 0 ? alias : NULL,
        string_of(description, "attribute.unit"), .is_region = name && strcmp(name, "path") == 0};

    if (json_is_null(cell))
        return;
    if (!json_is_true(json_object_get(description, "is_value"))) {
        add_labels(split, entry, cell, 0);
        return;
    }
    entry.number = json_number_value(cell);
    if (json_is_string(cell) && !is_number(json_string_value(cell), &entry.number))
        entry.text = json_string_value(cell);
    array_push(&split->record, entry);
}

static void read_rows(struct split *split, const json_t *rows)
{
    split->import->item = "row";
    while (split->import->line < json_array_size(rows) && !split->import->has_failed) {
        const json_t *row = json_array_get(rows, split->import->line++);

        if (json_array_size(row) != json_array_size(split->columns))
            import_fail(split->import, "it has %zu cells, for %zu columns", json_array_size(row),
                        json_array_size(split->columns));
        split->record.count = 0;
        for (size_t column = 0; column < json_array_size(row) && !split->import->has_failed;
             column++)
            add_cell(split, column, json_array_get(row, column));
        caliper_add_record(split->import, &split->record);
    }
}

/* What is nested gets its path for a key.  */
static void add_globals(struct import *import, const char *key, json_t *value)
{
    const char *name;
    json_t *member;

    json_object_foreach (value, name, member) {
        char *path = memory_format("%s%s%s", key, *key ? "." : "", name);
        add_globals(import, path, member);
        free(path);
    }

    char *text = json_is_object(value) ? NULL : json_dumps(value, JSON_ENCODE_ANY);
    caliper_add_global(import, key, json_is_string(value) ? json_string_value(value) : text);
    free(text);
}

static void read_split(struct import *import)
{
    json_error_t error;
    json_t *root = json_loadb(import->contents.text, import->contents.length, 0, &error);
    struct split split = {import, json_object_get(root, "columns"),
                          json_object_get(root, "column_metadata"),
                          .nodes = json_object_get(root, "nodes")};

    if (!root) {
        import->line = (size_t)error.line;
        import_fail(import, "the JSON is damaged at column %d: %s", error.column, error.text);
    }
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (!json_is_array(json_object_get(root, parts[i])))
            import_fail(import, "it lacks the list '%s' of Caliper's json-split", parts[i]);
    read_rows(&split, json_object_get(root, "data"));
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        json_object_del(root, parts[i]);
    if (!import->has_failed)
        add_globals(import, "", root);
    array_free(&split.record);
    json_decref(root);
}

const struct importer caliper_importer = {"caliper", .recognises = recognises,
                                          .read_text = read_split};
