/* HPCToolkit's meta.db, with the values in profile.db beside it.  Both are little-endian records
   that point to each other by offset.  Arrays are stepped through by the size that the file gives.
 */
#include "lib/import/common/bytes.h"
#include "lib/import/common/importers.h"
#include "lib/import/common/tree.h"

#include <string.h>

enum {
    MAJOR_VERSION = 4,
    VERSION_AT = 0x0e,
    CONTEXT_SIZE = 0x20, /* Without its extra words.  */
};

enum context_flags {
    HAS_FUNCTION = 1,
    HAS_LINE = 2,
    HAS_ADDRESS = 4,
};

struct database {
    struct import *import;
    struct reader in;
    struct call_tree tree;
    struct table metrics; /* By the id of their inclusive values.  */
    string_array kinds;   /* Of identifiers.  */
};

static bool recognises(const struct contents *head)
{
    return contents_start_with(head, "HPCTOOLKITmeta", VERSION_AT);
}

static uint64_t number_at(struct database *database, uint64_t record, size_t offset, size_t size)
{
    database->in.next = record + offset;
    return read_integer(&database->in, size);
}

static uint64_t pointer_at(struct database *database, uint64_t record, size_t offset)
{
    return number_at(database, record, offset, 8);
}

/* COUNT, if the file has room for as many items of SIZE bytes at START.  */
static size_t count_at(struct database *database, uint64_t start, uint64_t count, uint64_t size)
{
    database->in.next = start;
    return read_checked_count(&database->in, count, size);
}

/* The file's contents end with a zero.  */
static const char *string_at(struct database *database, uint64_t record, size_t offset)
{
    const uint64_t start = record ? pointer_at(database, record, offset) : 0;

    return start && count_at(database, start, 1, 1) ? (const char *)database->in.bytes + start
                                                    : NULL;
}

static void check_file(struct database *database, const char *footer)
{
    const struct reader *in = &database->in;
    const uint64_t version = number_at(database, 0, VERSION_AT, 1);

    if (version != MAJOR_VERSION)
        import_fail(database->import, "it is of version %u, and tagprof reads version %d",
                    (unsigned)version, MAJOR_VERSION);
    if (database->import->has_failed ||
        memcmp(in->bytes + in->size - strlen(footer), footer, strlen(footer)) == 0)
        return;
    database->import->offset = in->size;
    import_fail(database->import, "the file is cut short: it lacks its footer");
}

static void read_metrics(struct database *database, uint64_t section)
{
    struct import *import = database->import;
    const uint64_t first = pointer_at(database, section, 0);
    const size_t size = number_at(database, section, 0xc, 1);
    const size_t instance_size = number_at(database, section, 0xd, 1);
    const size_t count = count_at(database, first, number_at(database, section, 8, 4), size);

    for (size_t i = 0; i < count && i < MOST_METRICS; i++) {
        const uint64_t metric = first + i * size;
        const char *name = string_at(database, metric, 0);
        const uint64_t instances = pointer_at(database, metric, 8);

        for (size_t left =
                 count_at(database, instances, number_at(database, metric, 0x18, 2), instance_size);
             name && left--;) {
            const uint64_t instance = instances + left * instance_size;
            const char *scope = string_at(database, pointer_at(database, instance, 0), 0);
            const uint32_t id = (uint32_t)number_at(database, instance, 8, 2);

            if (scope && strcmp(scope, "execution") == 0)
                *TABLE_GET(&database->metrics, id, uint32_t) =
                    import_metric(import, name, unit_in_name(import, name));
        }
    }
}

/* Puts in FRAME what the context at RECORD says of itself.  */
static void describe_context(struct database *database, uint64_t record, struct frame *frame)
{
    const uint64_t flags = number_at(database, record, 0x14, 1);
    size_t word = CONTEXT_SIZE;

    if (flags & HAS_FUNCTION) {
        const uint64_t function = pointer_at(database, record, word);
        frame->function = string_at(database, function, 0);
        if (function) {
            frame->module = string_at(database, pointer_at(database, function, 8), 8);
            frame->file = string_at(database, pointer_at(database, function, 0x18), 8);
            frame->line = (uint32_t)number_at(database, function, 0x20, 4);
        }
        word += 8;
    }
    if (flags & HAS_LINE) {
        frame->file = string_at(database, pointer_at(database, record, word), 8);
        frame->line = (uint32_t)number_at(database, record, word + 8, 4);
        word += 16;
    }
    if (frame->function || !(flags & HAS_ADDRESS))
        return;
    frame->module = string_at(database, pointer_at(database, record, word), 8);
    frame->function =
        IMPORT_TEXT(database->import, "%s+0x%llx", frame->module ? basename(frame->module) : "",
                    (unsigned long long)pointer_at(database, record, word + 8));
}

/* Loops, lines and instructions belong to the frame around them, unless they were called.  */
static void read_children(struct database *database, uint64_t holder, uint32_t parent,
                          const struct frame *outer, size_t depth)
{
    struct import *import = database->import;
    const uint64_t start = pointer_at(database, holder, 8);
    const uint64_t end = start + count_at(database, start, pointer_at(database, holder, 0), 1);
    const uint32_t parent_code = database->tree.nodes.items[parent].code;

    if (depth > DEEPEST_PATH)
        import_fail(import, "the tree of contexts is too deep");
    for (uint64_t record = start; record < end && !import->has_failed;
         record += CONTEXT_SIZE + 8 * number_at(database, record, 0x17, 1)) {
        const uint32_t id = (uint32_t)number_at(database, record, 0x10, 4);
        const bool is_frame =
            number_at(database, record, 0x15, 1) != 0 || number_at(database, record, 0x16, 1) == 0;
        struct frame frame = is_frame ? (struct frame){.node = id + 1} : *outer;

        describe_context(database, record, &frame);
        frame.function = frame.function ? frame.function : "<unknown procedure>";
        if (tree_find_node(&database->tree, id) != NO_INDEX)
            import_fail(import, "context %u appears twice", id);

        const uint32_t code = import_frame(
            import, is_frame ? parent_code : profile_code_at(import->profile, parent_code)->caller,
            frame);
        read_children(database, record, tree_add_node(&database->tree, id, parent, code), &frame,
                      depth + 1);
    }
}

static void read_tree(struct database *database, uint64_t section)
{
    const uint64_t first = pointer_at(database, section, 0);
    const size_t size = number_at(database, section, 0xa, 1);
    const size_t count = count_at(database, first, number_at(database, section, 8, 2), size);

    for (size_t i = 0; i < count; i++) {
        const uint64_t entry = first + i * size;
        const uint32_t id = (uint32_t)number_at(database, entry, 0x10, 4);
        const struct frame frame = {string_at(database, entry, 0x18), .node = id + 1};

        read_children(database, entry,
                      tree_add_node(&database->tree, id, NO_INDEX,
                                    import_frame(database->import, NO_INDEX, frame)),
                      &frame, 0);
    }
}

/* A GPU's contexts are further processes of its rank, and their streams are threads.  */
static uint32_t thread_of(struct database *database, uint64_t tuple)
{
    uint32_t rank = 0;
    uint32_t process = 0;
    uint32_t thread = 0;

    for (size_t i = count_at(database, tuple, number_at(database, tuple, 0, 2), 16); i--;) {
        const size_t kind = number_at(database, tuple, 8 + 16 * i, 1);
        const uint32_t id = (uint32_t)number_at(database, tuple, 8 + 16 * i + 4, 4);
        const char *name = kind < database->kinds.count && database->kinds.items[kind]
                               ? database->kinds.items[kind]
                               : "";

        if (strcmp(name, "RANK") == 0)
            rank = id;
        else if (strcmp(name, "GPUCONTEXT") == 0)
            process = id + 1;
        else if (strcmp(name, "THREAD") == 0 || strcmp(name, "GPUSTREAM") == 0)
            thread = id;
    }
    return profile_numbered_thread(database->import->profile, rank, process, thread);
}

struct context_value {
    uint64_t metric;
    uint32_t node;
    double value;
};

static void read_profile(struct database *database, uint64_t profile)
{
    const size_t index_size = 12;
    const size_t value_size = 10;
    const uint32_t thread = thread_of(database, pointer_at(database, profile, 0x20));
    const uint64_t values = pointer_at(database, profile, 8);
    const uint64_t index = pointer_at(database, profile, 0x18);
    size_t end = count_at(database, values, pointer_at(database, profile, 0), value_size);
    ARRAY(struct context_value) found = {0};

    for (size_t i = count_at(database, index, number_at(database, profile, 0x10, 4), index_size);
         i--;) {
        const uint32_t node = tree_find_node(
            &database->tree, (uint32_t)number_at(database, index, i * index_size, 4));

        for (const uint64_t first = pointer_at(database, index, i * index_size + 4); end > first;
             end--) {
            const uint32_t id = (uint32_t)number_at(database, values, (end - 1) * value_size, 2);
            const uint32_t *metric = table_look_up(&database->metrics, &id, sizeof id);
            if (metric)
                array_push(&found, {*metric, node, read_double(&database->in)});
        }
    }
    tree_add_thread(database->import, &database->tree, 0, thread);
    array_sort(&found, array_compare_keys);
    ARRAY_EACH (value, &found) {
        tree_put(&database->tree, value->node, value->value);
        if (value == array_last(&found) || value[1].metric != value->metric)
            tree_flush(database->import, &database->tree, thread, (uint32_t)value->metric,
                       PRECISION_OF_SUMS);
    }
    array_free(&found);
}

static void read_profiles(struct database *database)
{
    const uint64_t is_summary = 1;

    database->in = reader_of(database->import, false);
    check_file(database, "_prof.db");

    const uint64_t section = pointer_at(database, 0, 0x18);
    const uint64_t first = pointer_at(database, section, 0);
    const size_t size = number_at(database, section, 0xc, 1);
    const size_t count = count_at(database, first, number_at(database, section, 8, 4), size);
    if (size < 0x28)
        import_fail(database->import, "its profiles are too small to be whole");

    /* The first is always the summary.  */
    for (size_t i = 1; i < count && !database->import->has_failed; i++)
        if (size < 0x2c || !(number_at(database, first + i * size, 0x28, 4) & is_summary))
            read_profile(database, first + i * size);
}

static void read_database(struct import *import)
{
    struct database database = {.import = import, .in = reader_of(import, false)};
    char *path = path_beside(import->path, "profile.db");

    check_file(&database, "_meta.db");
    import_metadata(import, "command", string_at(&database, pointer_at(&database, 0, 0x18), 0));

    const uint64_t kinds = pointer_at(&database, 0, 0x28);
    for (size_t i = 0, count = number_at(&database, kinds, 8, 1); i < count; i++)
        array_push(&database.kinds, string_at(&database, pointer_at(&database, kinds, 0), 8 * i));
    read_metrics(&database, pointer_at(&database, 0, 0x38));
    read_tree(&database, pointer_at(&database, 0, 0x48));

    const struct import outer = import_enter(import, path, false);
    read_profiles(&database);
    import_leave(import, &outer);

    free(path);
    tree_free(&database.tree);
    table_free(&database.metrics);
    array_free(&database.kinds);
}

const struct importer hpctoolkit_db_importer = {"hpctoolkit-db", .recognises = recognises,
                                                .read_bytes = read_database};
