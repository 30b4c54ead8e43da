/* Caliper's own .cali: a line for each node of one tree, and for each record that points into it.
   Attributes are nodes too, whose ancestors describe them.  */
#include "lib/import/caliper/caliper-record.h"
#include "lib/import/common/importers.h"

#include <string.h>

/* Every stream has these nodes without defining them.  */
enum {
    NAME_ATTRIBUTE = 8,
    PROPERTIES_ATTRIBUTE = 10,
    FIRST_OWN_NODE = 12,
};

enum {
    IS_HIDDEN = 128,
    IS_NESTED = 256,
};

struct cali_node {
    const struct cali_node *parent;
    const struct cali_node *attribute; /* Null if it is one of those.  */
    uint32_t depth;
    const char *data;
    /* What the node and its ancestors say, were it an attribute.  */
    struct caliper_entry entry;
    uint64_t properties;
};

enum field {
    FIELD_KIND,
    FIELD_ID,
    FIELD_ATTRIBUTES,
    FIELD_DATA,
    FIELD_PARENT,
    FIELD_REFERENCES,
    FIELDS
};

struct stream {
    struct import *import;
    struct table nodes; /* By id.  */
    string_array fields[FIELDS];
    caliper_record record;
};

/* Takes a value up to a comma or an equals sign, which it puts in *END.  */
static const char *take_value(char **text, char *end)
{
    char *value = *text;
    char *out = value;
    char *in = value;

    for (; *in && *in != ',' && *in != '='; in++) {
        const bool is_escaped = *in == '\\' && in[1];
        in += is_escaped;
        *out++ = is_escaped && *in == 'n' ? '\n' : *in;
    }
    *end = *in;
    *text = in + (*in != 0);
    *out = 0;
    return value;
}

static void split_fields(struct stream *stream, char *line)
{
    static const char *const names[FIELDS] = {"__rec", "id", "attr", "data", "parent", "ref"};

    for (enum field field = 0; field < FIELDS; field++)
        stream->fields[field].count = 0;
    for (char end = ','; end;) {
        const char *name = take_value(&line, &end);
        enum field field = 0;

        while (field < FIELDS && strcmp(name, names[field]) != 0)
            field++;
        while (end == '=') {
            const char *value = take_value(&line, &end);
            if (field < FIELDS)
                array_push(&stream->fields[field], value);
        }
    }
}

static const char *first_of(const struct stream *stream, enum field field)
{
    return stream->fields[field].count ? stream->fields[field].items[0] : "";
}

static const struct cali_node *node_numbered(struct stream *stream, const char *text)
{
    const uint64_t id = count_in(stream->import, text);
    const struct cali_node *found = table_look_up(&stream->nodes, &id, sizeof id);

    if (!found && id >= FIRST_OWN_NODE)
        import_fail(stream->import, "node %s is not defined", text);
    return found;
}

static void read_node(struct stream *stream)
{
    struct import *import = stream->import;
    const uint64_t id = count_in(import, first_of(stream, FIELD_ID));
    const uint64_t attribute = count_in(import, first_of(stream, FIELD_ATTRIBUTES));
    const struct cali_node *parent = *first_of(stream, FIELD_PARENT)
                                         ? node_numbered(stream, first_of(stream, FIELD_PARENT))
                                         : NULL;
    struct cali_node node = parent ? *parent : (struct cali_node){.entry.attribute = ""};

    node.parent = parent;
    node.attribute = node_numbered(stream, first_of(stream, FIELD_ATTRIBUTES));
    node.data = first_of(stream, FIELD_DATA);
    if (attribute == NAME_ATTRIBUTE)
        node.entry.attribute = node.data;
    else if (attribute == PROPERTIES_ATTRIBUTE)
        node.properties = count_in(import, node.data);
    else if (node.attribute && strcmp(node.attribute->entry.attribute, "attribute.alias") == 0)
        node.entry.alias = node.data;
    else if (node.attribute && strcmp(node.attribute->entry.attribute, "attribute.unit") == 0)
        node.entry.unit = node.data;
    node.entry.is_region = node.properties & IS_NESTED;
    if (++node.depth > DEEPEST_PATH)
        import_fail(import, "the tree of nodes is too deep");
    if (table_find(&stream->nodes, &id, sizeof id) == NO_INDEX)
        *TABLE_GET(&stream->nodes, id, struct cali_node) = node;
}

static void add_entry(struct stream *stream, const struct cali_node *attribute, const char *data,
                      bool may_be_value)
{
    if (!attribute || (attribute->properties & IS_HIDDEN))
        return;

    struct caliper_entry entry = attribute->entry;
    if (!may_be_value || !is_number(data, &entry.number))
        entry.text = data;
    array_push(&stream->record, entry);
}

static void add_branch(struct stream *stream, const struct cali_node *node)
{
    if (!node)
        return;
    add_branch(stream, node->parent);
    add_entry(stream, node->attribute, node->data, false);
}

static void read_record(struct stream *stream, bool is_global)
{
    const string_array *attributes = &stream->fields[FIELD_ATTRIBUTES];

    stream->record.count = 0;
    if (attributes->count != stream->fields[FIELD_DATA].count)
        import_fail(stream->import, "the record's attributes and values differ in number");
    ARRAY_EACH (reference, &stream->fields[FIELD_REFERENCES])
        add_branch(stream, node_numbered(stream, *reference));
    for (size_t i = 0; i < attributes->count && !stream->import->has_failed; i++)
        add_entry(stream, node_numbered(stream, attributes->items[i]),
                  stream->fields[FIELD_DATA].items[i], !is_global);
    for (size_t i = 0; is_global && i < stream->record.count; i++)
        caliper_add_global(stream->import, stream->record.items[i].attribute,
                           stream->record.items[i].text);
    if (!is_global)
        caliper_add_record(stream->import, &stream->record);
}

static void read_stream(struct import *import)
{
    struct stream stream = {.import = import};

    for (char *line; (line = take_filled_line(import));) {
        split_fields(&stream, line);

        const char *kind = first_of(&stream, FIELD_KIND);
        if (strcmp(kind, "node") == 0)
            read_node(&stream);
        else if (strcmp(kind, "ctx") == 0 || strcmp(kind, "globals") == 0)
            read_record(&stream, *kind == 'g');
        else if (!*kind && table_count(&stream.nodes))
            import_fail(import, "a record starts with __rec=, and this does not");
    }
    for (enum field field = 0; field < FIELDS; field++)
        array_free(&stream.fields[field]);
    array_free(&stream.record);
    table_free(&stream.nodes);
}

const struct importer caliper_stream_importer = {"caliper-stream",
                                                 .mark = "__rec=", .read_text = read_stream};
