/* Cube 3: one XML file, whose values are exclusive along the call tree.  */
#include "lib/import/cube/cube.h"
#include "lib/import/common/importers.h"

static void read_row(struct cube *cube, struct cube_metric metric, const struct element *row)
{
    struct import *import = cube->import;
    const uint32_t node = tree_find_node(&cube->tree, xml_index(import, row, "cnodeId"));
    char *rest = row->text;

    if (node == NO_INDEX)
        import_fail(import, "the row is of a call that is not defined");
    for (size_t i = 0; i < cube->threads.count && !import->has_failed; i++)
        cube_add_value(cube, metric, node, cube->threads.items[i], take_number(import, &rest));
    if (*rest)
        import_fail(import, "the row has more values than there are threads");
}

static void read_root(struct import *import, struct element *root)
{
    struct cube cube;

    cube_define(&cube, import, root);
    if (xml_child(xml_child(root, "system"), "systemtreenode"))
        import_fail(import, "this is only the anchor of a Cube 4 profile; give the .cubex file");
    XML_EACH (matrix, xml_child(root, "severity"), "matrix") {
        const uint32_t id = xml_index(import, matrix, "metricId");
        const struct element *defined = *TABLE_GET(&cube.metrics, id, const struct element *);

        if (!defined)
            import_fail(import, "the matrix is of a metric that is not defined");
        if (import->has_failed || !matrix->children)
            continue;

        const struct cube_metric metric = cube_metric_of(&cube, defined);
        XML_EACH (row, matrix, "row")
            read_row(&cube, metric, row);
    }
    cube_free(&cube);
}

const struct importer cube3_importer = {"cube3", .root = "cube", .read_xml = read_root};
