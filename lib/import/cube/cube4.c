/* Cube 4: a tar archive of anchor.xml, and of an index and data for each metric.  Some releases
   wrote wrong checksums, which libraries for tar refuse, so the archive is walked here.  */
#include "lib/import/common/bytes.h"
#include "lib/import/cube/cube.h"
#include "lib/import/common/importers.h"

#include <string.h>

enum {
    TAR_BLOCK = 512,
    TAR_NAME_SIZE = 100,
    TAR_SIZE_AT = 124,
    TAR_SIZE_SIZE = 12,
    TAR_MAGIC_AT = 257,
};

struct value_type {
    const char *name;
    size_t size;
    size_t offset; /* Of the number that is wanted.  */
    size_t width;
    char kind; /* 'f' for a double, and 's' or 'u' for an integer with or without a sign.  */
};

/* One metric's files.  */
struct matrix {
    struct cube *cube;
    const struct value_type *type;
    index_array nodes; /* Of its rows.  */
    struct reader data;
    byte_array unpacked;
};

static bool recognises(const struct contents *head)
{
    const char *name = (const char *)head->bytes.items;

    return head->bytes.count > TAR_BLOCK && after(name + TAR_MAGIC_AT, "ustar") &&
           (ends_with(name, ".data") || ends_with(name, ".index") || ends_with(name, ".spec") ||
            ends_with(name, "anchor.xml") ||
            memmem(name, head->bytes.count, "CUBEX.", strlen("CUBEX.")));
}

static uint64_t size_in(const uint8_t *header)
{
    char digits[TAR_SIZE_SIZE + 1] = {0};

    if (header[TAR_SIZE_AT] & 0x80)
        return integer_in(header + TAR_SIZE_AT + TAR_SIZE_SIZE - 8, 8, true);
    return strtoull(memcpy(digits, header + TAR_SIZE_AT, TAR_SIZE_SIZE), NULL, 8);
}

/* Fills MEMBERS with a reader for each name.  */
static void list_members(struct import *import, struct table *members)
{
    struct reader in = reader_of(import, false);

    for (const uint8_t *header;
         in.next < in.size && (header = read_bytes(&in, TAR_BLOCK)) && *header;) {
        char name[TAR_NAME_SIZE + 1] = {0};
        const uint64_t size = size_in(header);
        const struct reader member = {import, in.bytes + in.next, size, .base = in.next};

        memcpy(name, header, TAR_NAME_SIZE);
        if (read_bytes(&in, size))
            *(struct reader *)table_get(members, basename(name), strlen(basename(name)) + 1,
                                        sizeof member) = member;
        in.next += -size % TAR_BLOCK;
    }
}

static const struct reader *find_member(const struct table *members, const char *name)
{
    return table_look_up(members, name, strlen(name) + 1);
}

static bool read_magic(struct reader *in, const char *magic)
{
    if (in->size < strlen(magic) || memcmp(in->bytes, magic, strlen(magic)) != 0)
        return false;
    return read_bytes(in, strlen(magic));
}

static const struct value_type *type_named(const char *name)
{
    static const struct value_type types[] = {
        {"DOUBLE", 8, 0, 8, 'f'},    {"FLOAT", 8, 0, 8, 'f'},        {"MINDOUBLE", 8, 0, 8, 'f'},
        {"MAXDOUBLE", 8, 0, 8, 'f'}, {"TAU_ATOMIC", 36, 20, 8, 'f'}, {"INTEGER", 8, 0, 8, 's'},
        {"INT64", 8, 0, 8, 's'},     {"UINT64", 8, 0, 8, 'u'},       {"INT32", 4, 0, 4, 's'},
        {"UINT32", 4, 0, 4, 'u'},    {"INT16", 2, 0, 2, 's'},        {"UINT16", 2, 0, 2, 'u'},
        {"INT8", 1, 0, 1, 's'},      {"UINT8", 1, 0, 1, 'u'},
    };

    for (size_t i = 0; name && i < COUNT_OF(types); i++)
        if (strcmp(name, types[i].name) == 0)
            return &types[i];
    return NULL;
}

/* Inclusive metrics number a root, and then all of a node's children before they visit any.  The
   tree's own order is that of the visits.  */
static index_array order_by_siblings(const struct call_tree *tree)
{
    const size_t count = tree->nodes.count;
    uint32_t *first_child = MEMORY_NEW(uint32_t, count);
    uint32_t *next_sibling = MEMORY_NEW(uint32_t, count);
    index_array order = {0};

    for (uint32_t node = (uint32_t)count; node--;) {
        const uint32_t parent = tree->nodes.items[node].parent;
        if (parent != NO_INDEX) {
            next_sibling[node] = first_child[parent];
            first_child[parent] = node;
        }
    }
    for (uint32_t node = 0; node < count; node++) {
        if (tree->nodes.items[node].parent == NO_INDEX)
            array_push(&order, node);
        for (uint32_t child = first_child[node]; child; child = next_sibling[child])
            array_push(&order, child);
    }
    free(first_child);
    free(next_sibling);
    return order;
}

static void read_index(struct matrix *matrix, struct reader in, const index_array *order)
{
    const size_t count = matrix->cube->tree.nodes.count;

    in.import->line = 0;
    in.import->offset = in.base;
    if (!read_magic(&in, "CUBEX.INDEX"))
        import_fail(in.import, "a metric's index is damaged");
    matrix->data.is_big_endian = in.is_big_endian = read_integer(&in, 4) != 1;
    read_integer(&in, 2);

    const bool is_sparse = read_integer(&in, 1) == 1;
    const size_t rows = is_sparse ? read_checked_count(&in, read_integer(&in, 4), 4) : count;
    for (size_t i = 0; i < rows && !in.import->has_failed; i++) {
        const size_t position = is_sparse ? read_integer(&in, 4) : i;
        if (position >= count)
            import_fail(in.import, "the index names a call that is not defined");
        else
            array_push(&matrix->nodes, order ? order->items[position] : (uint32_t)position);
    }
}

static void unpack_rows(struct matrix *matrix, size_t wanted)
{
    struct reader *in = &matrix->data;
    const size_t count = read_checked_count(in, read_integer(in, 8), 24);
    struct reader streams = *in;
    struct failure failure;

    streams.next += 24 * count;
    for (size_t i = 0; i < count && matrix->unpacked.count < wanted; i++) {
        read_bytes(in, 16);

        const uint64_t size = read_integer(in, 8);
        const uint8_t *bytes = read_bytes(&streams, size);
        if (bytes && size && !unpack(bytes, size, &matrix->unpacked, &failure))
            import_fail(in->import, "%s", failure.message);
    }
    *in = (struct reader){in->import, matrix->unpacked.items, matrix->unpacked.count, 0,
                          in->base,   in->is_big_endian};
}

static double value_at(struct matrix *matrix, size_t row, size_t column)
{
    const struct value_type *type = matrix->type;
    struct reader in = matrix->data;

    in.next += (row * matrix->cube->threads.count + column) * type->size + type->offset;
    if (type->kind == 'f')
        return read_double(&in);

    const uint64_t bits = read_integer(&in, type->width);
    const uint64_t sign = UINT64_C(1) << (8 * type->width - 1);
    if (type->kind == 's' && (bits & sign))
        return -(double)(2 * sign - bits);
    /* Hardware counters that ran backwards show up near 2^64.  */
    return bits >> 63 ? 0 : (double)bits;
}

static void add_values(struct matrix *matrix, const struct element *element, bool is_inclusive)
{
    struct cube *cube = matrix->cube;
    const size_t row_size = cube->threads.count * matrix->type->size;
    const struct cube_metric metric = cube_metric_of(cube, element);

    if (read_magic(&matrix->data, "ZCUBEX.DATA"))
        unpack_rows(matrix, matrix->nodes.count * row_size);
    else if (!read_magic(&matrix->data, "CUBEX.DATA"))
        import_fail(cube->import, "a metric's data is damaged");

    const size_t rows = read_checked_count(&matrix->data, matrix->nodes.count, row_size);
    const bool is_summed =
        is_inclusive && metric.number != NO_INDEX &&
        cube->import->profile->metrics.items[metric.number].combination == COMBINE_SUM;
    for (size_t column = 0; rows && column < cube->threads.count; column++) {
        for (size_t row = 0; row < rows; row++) {
            if (is_summed)
                tree_put(&cube->tree, matrix->nodes.items[row], value_at(matrix, row, column));
            else
                cube_add_value(cube, metric, matrix->nodes.items[row], cube->threads.items[column],
                               value_at(matrix, row, column));
        }
        tree_flush(cube->import, &cube->tree, cube->threads.items[column], metric.number,
                   PRECISION_OF_SUMS);
    }
}

/* A metric without files is zero, or is Cube's to work out.  */
static void read_metrics(struct cube *cube, const struct table *members)
{
    index_array by_siblings = order_by_siblings(&cube->tree);

    for (uint32_t i = 0; i < table_count(&cube->metrics) && !cube->import->has_failed; i++) {
        const uint32_t id = *(const uint32_t *)table_key(&cube->metrics, i);
        const struct element *element = *(const struct element **)table_value(&cube->metrics, i);
        const struct reader *index =
            find_member(members, IMPORT_TEXT(cube->import, "%u.index", id));
        const struct reader *data = find_member(members, IMPORT_TEXT(cube->import, "%u.data", id));
        const char *kind = xml_attribute(element, "type");
        const bool is_inclusive = kind && strcmp(kind, "INCLUSIVE") == 0;
        if (!index || !data)
            continue;

        struct matrix matrix = {cube, type_named(xml_text(element, "dtype")), .data = *data};
        read_index(&matrix, *index, is_inclusive ? &by_siblings : NULL);
        if (matrix.type)
            add_values(&matrix, element, is_inclusive);
        else
            profile_add_notice(cube->import->profile,
                               "metric number %u is left out: its values are not plain numbers",
                               id);
        array_free(&matrix.nodes);
        array_free(&matrix.unpacked);
    }
    array_free(&by_siblings);
}

static struct element *read_anchor(struct import *import, const struct table *members,
                                   struct arena *arena)
{
    const struct reader *anchor = find_member(members, "anchor.xml");
    byte_array text = {0};
    struct failure failure;
    struct element *root = NULL;

    if (!anchor)
        import_fail(import, "the archive has no anchor.xml; it may be cut short");
    else if (anchor->size < 2 || anchor->bytes[0] != 0x1f)
        root = xml_parse(import, arena, (const char *)anchor->bytes, anchor->size, false)->children;
    else if (unpack(anchor->bytes, anchor->size, &text, &failure))
        root = xml_parse(import, arena, (const char *)text.items, text.count, false)->children;
    else
        import_fail(import, "in anchor.xml, %s", failure.message);
    array_free(&text);
    return root;
}

static void read_cube4(struct import *import)
{
    struct table members = {0};
    struct arena arena = {0};
    struct cube cube;

    list_members(import, &members);

    struct element *root = read_anchor(import, &members, &arena);
    if (!import->has_failed) {
        cube_define(&cube, import, root);
        read_metrics(&cube, &members);
        cube_free(&cube);
    }
    table_free(&members);
    arena_free(&arena);
}

const struct importer cube4_importer = {"cube4", .recognises = recognises,
                                        .read_bytes = read_cube4};
