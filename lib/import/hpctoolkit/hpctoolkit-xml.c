/* HPCToolkit's experiment.xml, with the threads' values from the .metric-db files beside it.
   Loops, statements and call sites are lines of the frame that holds them.  */
#include "lib/import/common/bytes.h"
#include "lib/import/common/importers.h"
#include "lib/import/common/tree.h"
#include "lib/import/common/xml.h"

#include <dirent.h>
#include <string.h>

/* The XML has six digits.  */
static const double precision_of_text = 2e-5;

struct column {
    uint32_t id;
    uint32_t metric;
    uint32_t thread;
};

struct experiment {
    struct import *import;
    struct table names; /* By the attribute that refers to them, and id.  */
    struct call_tree tree;
    ARRAY(const struct element *) elements; /* Of the tree's nodes.  */
};

static void define_names(struct experiment *experiment, const struct element *table,
                         const char *item, char kind)
{
    XML_EACH (element, table, item) {
        const uint32_t key[] = {(uint32_t)kind, xml_index(experiment->import, element, "i")};
        *TABLE_GET(&experiment->names, key, const char *) = xml_attribute(element, "n");
    }
}

static const char *name_in(struct experiment *experiment, const struct element *element,
                           const char *attribute, const char *otherwise)
{
    const char *text = xml_attribute(element, attribute);
    double id;

    if (!is_number(text, &id))
        return text ? text : otherwise;

    const uint32_t key[] = {(uint32_t)*attribute, index_in(experiment->import, text)};
    const char *name = *TABLE_GET(&experiment->names, key, const char *);
    return name ? name : otherwise;
}

/* A frame, and the code that called it.  */
struct scope {
    uint32_t caller;
    struct frame frame;
};

static void define_nodes(struct experiment *experiment, const struct element *holder,
                         uint32_t parent, const struct scope *outer)
{
    struct import *import = experiment->import;

    for (const struct element *element = holder->children; element; element = element->next) {
        if (xml_is(element, "M"))
            continue;

        const uint32_t id = xml_attribute(element, "i") ? xml_index(import, element, "i") : 0;
        struct scope scope = *outer;
        import->line = element->line;
        if (xml_is(element, "PF") || xml_is(element, "Pr"))
            scope = (struct scope){experiment->tree.nodes.items[parent].code,
                                   {name_in(experiment, element, "n", "<unknown procedure>"),
                                    name_in(experiment, element, "lm", outer->frame.module),
                                    .node = id + 1}};
        scope.frame.file = name_in(experiment, element, "f", scope.frame.file);
        scope.frame.line = xml_line_number(element, "l");
        array_push(&experiment->elements, element);
        define_nodes(experiment, element,
                     tree_add_node(&experiment->tree, id, parent,
                                   import_frame(import, scope.caller, scope.frame)),
                     &scope);
    }
}

/* Names read "CPUTIME (usec):Sum (I)", or for one thread "CPUTIME (usec).[1,0] (I)".  Other
   statistics than the sum give no metric, and neither do exclusive values, which follow from the
   inclusive ones.  */
static struct column column_of(struct import *import, const struct element *element,
                               const char *id_name)
{
    struct column column = {xml_index(import, element, id_name), NO_INDEX, NO_INDEX};
    const char *kind = xml_attribute(element, "t");
    char *name =
        memory_format("%s", xml_attribute(element, "n") ? xml_attribute(element, "n") : "");
    const bool is_inclusive = cut_at(name, " (I)") || (kind && strcmp(kind, "inclusive") == 0);
    static const char *const statistics[] = {":Mean", ":StdDev", ":CfVar",
                                             ":Min",  ":Max",    ":Source"};
    char *place = cut_at(name, ".[");
    bool is_wanted = is_inclusive;

    for (size_t i = 0; i < COUNT_OF(statistics); i++)
        is_wanted &= !strstr(name, statistics[i]);
    cut_at(name, ":Sum");
    if (is_wanted)
        column.metric = import_metric(import, trimmed(name), unit_in_name(import, trimmed(name)));
    if (is_wanted && place) {
        const uint32_t rank = (uint32_t)strtoul(place, &place, 10);
        column.thread = profile_numbered_thread(
            import->profile, rank, 0, *place == ',' ? (uint32_t)strtoul(place + 1, NULL, 10) : 0);
    }
    free(name);
    return column;
}

static void read_column(struct experiment *experiment, struct column column)
{
    struct import *import = experiment->import;

    for (uint32_t node = 1; node < experiment->elements.count; node++)
        XML_EACH (value, experiment->elements.items[node], "M")
            if (xml_index(import, value, "n") == column.id)
                tree_put(&experiment->tree, node, xml_number(import, value, "v"));
    tree_flush(import, &experiment->tree, column.thread, column.metric, precision_of_text);
}

static void read_own_values(struct experiment *experiment, const struct element *table)
{
    struct import *import = experiment->import;
    ARRAY(struct column) columns = {0};
    bool has_threads = false;

    XML_EACH (element, table, "Metric") {
        array_push(&columns, column_of(import, element, "i"));
        has_threads |= array_last(&columns)->thread != NO_INDEX;
    }
    if (!has_threads)
        profile_add_notice(
            import->profile,
            "there are no .metric-db files, so the values are sums over all threads");
    ARRAY_EACH (column, &columns) {
        if (!has_threads)
            column->thread = import_only_thread(import);
        if (column->metric != NO_INDEX && column->thread != NO_INDEX)
            read_column(experiment, *column);
    }
    array_free(&columns);
}

/* The name ends with -RANK-THREAD-HOST-PID-N.metric-db.  */
static uint32_t thread_in_name(struct import *import, const char *name)
{
    const char *dash = strchr(name, 0);
    char *end;

    for (int left = 5; left && dash; left--)
        dash = memrchr(name, '-', (size_t)(dash - name) - (left == 5 ? strlen("-db") : 0));
    if (!dash) {
        import_fail(import, "the name does not give a rank and a thread");
        return import_only_thread(import);
    }

    const uint32_t rank = (uint32_t)strtoul(dash + 1, &end, 10);
    return profile_numbered_thread(import->profile, rank, 0, (uint32_t)strtoul(end + 1, NULL, 10));
}

static void read_metric_file(struct experiment *experiment, const struct element *table)
{
    static const char magic[] = "HPCPROF-metricdb";
    struct import *import = experiment->import;
    const uint32_t thread = thread_in_name(import, basename(import->path));
    struct reader in = reader_of(import, true);

    if (!contents_start_with(&import->contents, magic, strlen(magic)))
        import_fail(import, "it does not start as a .metric-db file does");
    read_bytes(&in, 24);

    const uint64_t rows = read_integer(&in, 4);
    const uint64_t width = read_integer(&in, 4);
    const size_t start = in.next;
    const size_t count = read_checked_count(&in, rows, 8 * width);
    tree_add_thread(import, &experiment->tree, 1, thread);
    XML_EACH (element, table, "MetricDB") {
        const struct column column = column_of(import, element, "db-id");

        for (uint32_t row = 0; row < count && column.metric != NO_INDEX && column.id < width;
             row++) {
            const uint32_t node = tree_find_node(&experiment->tree, row + 1);
            in.next = start + 8 * (row * width + column.id);
            tree_put(&experiment->tree, node, read_double(&in));
        }
        tree_flush(import, &experiment->tree, thread, column.metric, PRECISION_OF_SUMS);
    }
}

static int is_metric_file(const struct dirent *entry)
{
    return ends_with(entry->d_name, ".metric-db");
}

/* Returns whether there were any.  */
static bool read_metric_files(struct experiment *experiment, const struct element *table)
{
    struct import *import = experiment->import;
    char *folder = path_beside(import->path, ".");
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, is_metric_file, versionsort);

    for (int i = 0; i < count; i++) {
        char *path = path_beside(import->path, entries[i]->d_name);
        const struct import outer = import_enter(import, path, false);

        if (!import->has_failed)
            read_metric_file(experiment, table);
        import_leave(import, &outer);
        free(path);
        free(entries[i]);
    }
    free(entries);
    free(folder);
    return count > 0;
}

static void read_root(struct import *import, struct element *root)
{
    const struct element *section = xml_child(root, "SecCallPathProfile");
    const struct element *header = xml_child(section, "SecHeader");
    const struct element *data = xml_child(section, "SecCallPathProfileData");
    const struct element *files = xml_child(header, "MetricDBTable");
    struct experiment experiment = {.import = import};

    if (!data) {
        import_fail(import, "the experiment has no call-path profile");
        return;
    }
    import_metadata(import, "command", xml_attribute(xml_child(root, "Header"), "n"));
    define_names(&experiment, xml_child(header, "LoadModuleTable"), "LoadModule", 'l');
    define_names(&experiment, xml_child(header, "FileTable"), "File", 'f');
    define_names(&experiment, xml_child(header, "ProcedureTable"), "Procedure", 'n');

    /* The root stands for no code, and takes no values.  */
    array_push(&experiment.elements, data);
    tree_add_node(&experiment.tree, NO_INDEX, NO_INDEX, NO_INDEX);
    define_nodes(&experiment, data, 0, &(struct scope){.caller = NO_INDEX});
    ARRAY_EACH (node, &experiment.tree.nodes)
        node->parent = node->parent ? node->parent : NO_INDEX;

    if (!xml_child(files, "MetricDB") || !read_metric_files(&experiment, files))
        read_own_values(&experiment, xml_child(header, "MetricTable"));
    table_free(&experiment.names);
    tree_free(&experiment.tree);
    array_free(&experiment.elements);
}

const struct importer hpctoolkit_xml_importer = {"hpctoolkit-xml", .root = "HPCToolkitExperiment",
                                                 .read_xml = read_root};
